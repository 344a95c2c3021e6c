"""The report of a ground investigation: which cement, for which ground."""
