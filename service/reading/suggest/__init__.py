"""Suggesting a layout. All of the reader's guessing is here, and it only suggests.

vocabulary, names/      what laboratories call things, as data
grammar, sieve_grammar  a heading's meaning, if every word of it is declared
brief                   what is known already: the user's options, a layout, and saved answers
tables, header          the dialect, the tabs, the direction of the records, and the header's rows
headings, rivals        each column's role, settled where the sheet allows only one
rows                    the rows to leave out, and the columns to fill down
measures                units, ages and the order of dates
sieves                  a sieve sheet's sizes and readings
needs                   what is still missing, and the values that the title gives
completion              these steps, in order
"""
