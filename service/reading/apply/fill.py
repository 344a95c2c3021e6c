"""Cells that mean "as above": ditto marks, and the blanks of columns that the layout fills down."""

from collections.abc import Sequence

import numpy as np

from service.core.arrays import Mask
from service.reading.table import Cells

_SIGNS = ('"', "''", "\u201d", "\u2033", "\u3003", "\u00bb", ",,", '-"-', "//", "-//-", "\u2193")
_WORDS = ("do", "do.", "-do-", "- do -", "ditto", "idem", "same", "as above", "same as above")
DITTO_MARKS = frozenset(_SIGNS).union(*({w, w.capitalize(), w.title(), w.upper()} for w in _WORDS))


def fill_down(cells: Cells, where: Mask, is_first: Mask) -> Cells:
    """These rows take the cell above. The first row of a tab has none above it."""
    skipped = where & ~is_first
    if not skipped.any():
        return cells
    return cells.take(np.maximum.accumulate(np.where(skipped, 0, np.arange(len(cells)))))


def without_dittos(cells: Cells, is_first: Mask) -> Cells:
    if DITTO_MARKS.isdisjoint(cells.different):
        return cells
    return fill_down(cells, cells.map(DITTO_MARKS.__contains__), is_first)


def continuing(names: Sequence[Cells], weights: Sequence[Cells], is_first: Mask) -> Mask:
    """The rows that continue the record above: they give no weights and no new name.

    In a sheet with no weights, such a row leaves out at least one of the names.
    """
    if weights:
        rows = ~np.any([cells.filled for cells in weights], axis=0)
    else:
        rows = np.any([~cells.filled for cells in names] or [is_first], axis=0)
    rows &= ~is_first
    for cells in names if rows.any() else ():
        rows &= ~changes(cells, is_first)
    return rows


def changes(cells: Cells, is_first: Mask) -> Mask:
    """The rows that give another value than the last one given."""
    latest = fill_down(cells, ~cells.filled, is_first).codes
    return cells.filled & (is_first | (cells.codes != np.roll(latest, 1)))
