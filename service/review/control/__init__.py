"""Statistical control of strength. Its findings never change the verdict.

specimens   each specimen's score, and the group that it is compared with
outliers    Hampel's identifier
points      whether a point of a chart is a set or a day
cusum       Page's chart against the model, and Hawkins' against the run's earlier results
run         those steps in order
"""
