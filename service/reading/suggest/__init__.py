"""Suggesting a layout. All of the reader's guessing is here, and it only suggests.

vocabulary, names/   what laboratories call things, as data
wording, grammar     a heading taken apart, and its meaning if every word of it is declared
brief                what is known already: the user's options, a layout, and saved answers
tables, header       the dialect, the tabs, the direction of the records, and the header's rows
headings             each column's role, by an answer or by its name
meanings, rivals     a name with several meanings, and several columns with one
rows, filling        the rows to leave out, and the columns to fill down
measures, date_forms units, ages, the decimal mark, and the order of dates
sieves, readings     a sieve sheet's curves, the unit of its sizes, and what was measured
fixed_values         values for every row, from the user or the title
missing              what the job needs and the sheet does not give
completion           these steps, in order
"""
