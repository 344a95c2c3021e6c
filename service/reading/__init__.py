"""Users' files in, and tables of answers out. `sheet.read_sheet` is the one reader.

pipeline                            the steps below, in order
delimited, workbook, xlsx, ods      bytes become grids of cells
header, tiers, records, tabs        grids become one `table`
words, wording, qualifiers,
headings, instructions              what a heading means, by its words and by the user's options
mapping, abbreviations, suspects    what a column means, by its cells and its neighbours
draft, ditto, numbers, dates        the table as it is being read, and its cells as values
convert, masses, proportions,
ages, specimens, results,
unstated, lookup                    columns, and those of a `register`, become variables
reshape                             results become rows or breaks
telling, inspection                 how the file was read, in sentences and for the page
output, writers, templates          the way back out
"""
