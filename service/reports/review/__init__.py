"""A review's way in from a file, and its ways out: a table, a workbook and a report."""
