"""Users' files become rows. `sheet.read_sheet` is the one reader, and takes these steps:

sources    bytes become pages of cells, within the limits
suggest    pages and the user's answers become a `layout`, and any `questions` that remain open.
           This is the only code that guesses, or that knows what laboratories call things
apply      pages and a layout become records, with every row accounted for
grading    a sieve sheet's records, or an AGS file, become samples with their curves
derive     records become variables in their own units: load over area, slurry, ratios, ages
reshape    results become a row for each specimen, or the breaks of a prediction
"""
