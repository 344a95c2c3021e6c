"""Grading curves from files. Each reader gives a table of samples, with curves as its points.

ags_groups   the groups of an AGS3 or AGS4 file, as columns
ags, spt     an investigation's samples, and the penetration test nearest to each
geology      the strata of its boreholes
sheets       from a sieve sheet's records to its samples
sieves       a sieve's size as it is written
retained     from what is retained to the percentage passing
readings     what all the readers share: readings become points, and faults are placed
"""
