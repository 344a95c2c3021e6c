"""A review as its answer gives it. Nothing is judged here.

schema     the JSON
verdict    each property's figures, failures and open points, and the reasons for the whole
findings   each batch and location, void specimens, early warnings, drift and outliers
wording    the verdict's sentences
notes      how the figures came about
columns    what is written beside each row
"""
