"""Cells that mean "as above": ditto marks, and the blanks of a row that continues a mix."""

from collections.abc import Sequence, Set

import numpy as np

from service.concrete.catalogue import AGE, BATCH, BREAK_AGE, BREAK_STRENGTH, MASS_SUFFIX, MIX_ID
from service.core.arrays import Ints, Mask
from service.reading.draft import Column, Draft
from service.reading.register import CAST_DATE, TEST_DATE, VOLUME
from service.reading.table import Cell, listed

_SIGNS = ('"', "''", "\u201d", "\u2033", "\u3003", "\u00bb", ",,", '-"-', "//", "-//-", "\u2193")
_WORDS = ("do", "do.", "-do-", "- do -", "ditto", "idem", "same", "as above", "same as above")
_MARKS = frozenset(_SIGNS).union(*({w, w.capitalize(), w.title(), w.upper()} for w in _WORDS))
_NO_AMOUNT: Set[Cell] = frozenset(("", "-", "0", 0.0))
_NAMES = (MIX_ID.name, BATCH.name, CAST_DATE.name)
_WHEN_TESTED = (AGE.name, TEST_DATE.name)
_NONE_OR_SAME = (
    'is blank, which in this sheet could mean "as above" or none of it; write the amount, or 0'
)
_WHOSE_WEIGHTS = (
    "is blank, and the row is not plainly of the mix and the casting above it; write its weights, "
    "or ditto marks"
)


def resolve_marks(column: Column, different_cells: Set[Cell], draft: Draft) -> None:
    if marks := _MARKS & different_cells:
        _fill(column, _holds(column, marks), draft)


def continue_rows(draft: Draft) -> None:
    """Many registers give a mix and its casting once, and then only each further specimen."""
    columns = [c for c in draft.columns if c.meaning.field and not (c.is_set or c.meaning.doubt)]
    weights = [c for c in columns if c.meaning.field.endswith(MASS_SUFFIX)]
    names = {column.meaning.field: column for column in columns if _is_name(column)}
    if not any("" in column.cells for column in weights or names.values()):
        return
    results = [column for column in columns if _is_result(column, draft)]
    timing = [column for column in columns if column.meaning.field in _WHEN_TESTED]
    if weights:
        volumes = [column for column in columns if column.meaning.field == VOLUME.name]
        is_short = _all_blank([*weights, *volumes], draft)
    else:
        is_short = np.any([_all_blank([column], draft) for column in names.values()], axis=0)
    is_short &= ~_all_blank([*results, *timing, *draft.of(BATCH.name)], draft)
    is_new = {field: _changes(column) for field, column in names.items()}
    # Where mixes have names, "Sample 2" under the same mix and date is a further specimen.
    telling = [new for f, new in is_new.items() if f != BATCH.name or MIX_ID.name not in names]
    continues = is_short & _follows_a_row(draft) & ~np.any(telling, axis=0)
    if continues.any():
        is_undated = _all_blank(timing, draft)
        continues &= ~(is_undated & _may_be_a_footer(continues, draft))
        for column in columns:
            if column not in results:
                rows = continues & is_undated if column in timing else continues
                _fill(column, rows & _holds(column, {""}), draft)
    if numbers := [draft.table.row_numbers[row] for row in np.flatnonzero(continues).tolist()]:
        draft.remarks.append(f'Blanks were read as "as above" in these rows: {listed(numbers)}.')
    is_same_batch = ~np.any(list(is_new.values()), axis=0) & bool(names)
    _refuse_unclear(
        weights, is_short & ~continues, ~is_short & (is_same_batch | continues.any()), draft
    )


def _may_be_a_footer(continues: Mask, draft: Draft) -> Mask:
    """An unlabelled average under a table looks like a further specimen of the last mix.

    A last row is taken for a specimen if no blank line stands before it and the other mixes, if
    there are any, have such rows too.
    """
    mixes = np.cumsum(~continues)
    is_last = np.isin(mixes, mixes[~np.roll(_follows_a_row(draft), -1)])
    is_habit = is_last.all() or (continues & ~is_last).any()
    is_apart = np.diff(draft.table.row_numbers, prepend=0) != 1
    return is_last & (is_apart | (not is_habit))


def _refuse_unclear(
    weights: Sequence[Column], has_none: Mask, may_repeat: Mask, draft: Draft
) -> None:
    """A blank beside other weights is zero, except in rows that `may_repeat` the amount above."""
    follows = _follows_a_row(draft)
    for column in weights:
        field = column.meaning.field
        if draft.variable(field).required:
            if draft.purpose != "review":  # acceptance needs no weights
                draft.refuse(has_none & follows, field, column.heading, _WHOSE_WEIGHTS, "missing")
        elif (may_repeat & follows).any():
            is_under_amount = follows & ~np.roll(_holds(column, _NO_AMOUNT), 1)
            where = may_repeat & is_under_amount & _holds(column, {""})
            draft.refuse(where, field, column.heading, _NONE_OR_SAME, "missing")


def _is_name(column: Column) -> bool:
    """Of a mix or a batch. A loose reference, such as "Cube No", is each specimen's own."""
    field = column.meaning.field
    return field in _NAMES and not (field == BATCH.name and column.meaning.loose)


def _is_result(column: Column, draft: Draft) -> bool:
    """A result belongs to its own row, and counts once."""
    field = column.meaning.field
    return draft.variable(field).role == "result" or field in (BREAK_AGE.name, BREAK_STRENGTH.name)


def _holds(column: Column, cells: Set[Cell]) -> Mask:
    return np.fromiter(map(cells.__contains__, column.cells), bool, len(column.cells))


def _all_blank(columns: Sequence[Column], draft: Draft) -> Mask:
    blank = np.ones(len(draft), dtype=bool)
    for column in columns:
        if blank.any():  # most sheets are settled by their first column
            blank &= _holds(column, {""})
    return blank


def _follows_a_row(draft: Draft) -> Mask:
    """False for the first row of each tab."""
    tabs = np.array(draft.table.tabs or [""] * len(draft), dtype=object)
    return np.concatenate([[False], tabs[1:] == tabs[:-1]])


def _nearest_above(skipped: Mask) -> Ints:
    """Each row's own index, or for a skipped row that of the last one that is not skipped."""
    return np.maximum.accumulate(np.where(skipped, 0, np.arange(len(skipped))))


def _changes(column: Column) -> Mask:
    """The rows that give another value than the last one given."""
    cells, blank = np.array(list(column.cells), dtype=object), _holds(column, {""})
    return ~blank & (cells != np.roll(cells[_nearest_above(blank)], 1))


def _fill(column: Column, where: Mask, draft: Draft) -> None:
    if where.any():
        cells, sources = list(column.cells), _nearest_above(where & _follows_a_row(draft))
        column.as_typed = column.as_typed or column.cells
        column.cells = [cells[row] for row in sources.tolist()]
