"""A file's bytes become grids of cells, within the limits."""
