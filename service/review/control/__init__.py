"""Statistical control of strength. Its findings never change the verdict.

charts      each specimen scored, screened and charted
outliers    Hampel's identifier
subgroups   whether a point of a chart is a set or a day
cusum       Page's chart against the model, and Hawkins' against the run's earlier results
"""
