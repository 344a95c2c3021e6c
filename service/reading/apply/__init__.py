"""Applying a layout. Nothing here guesses, or knows a synonym, a purpose or a model.

frame                   a page cut to its range and turned, and its header found by its headings
rows                    each row is a record, or is left out by a rule that the layout states
fill                    the cells that mean "as above"
records                 all the tabs' records as one table, with the fixed values
numbers, dates, units   one cell's text as a value
"""
