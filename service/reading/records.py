"""The rows under a header, as columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from service.core.errors import Problem
from service.core.limits import MAX_CELLS, MAX_ROWS
from service.reading import dates
from service.reading.table import Cell, Packed, Table, check_size, listed, text_of

FILLER = " \t\r\n\u00a0-=_`"  # a row of dashes is a rule, not a record
_ROWS_AT_ONCE = 500  # few enough to be freed before the garbage collector looks at them
_SUMMARY = re.compile(
    r"\s*(sub-?|(grand|overall|daily|weekly|monthly|set|\d+[ -]?d(ays?)?) )?"
    r"(totals?|sum|average|avg|mean|median|st(an)?d(ard)?\.? ?dev\w*|coeff\w*\.? of variation"
    r"|characteristic|(no\.?|number) of (tests|results|specimens|cubes|samples))"
    r"(\W+(of|for|at|strength|value|results?|set|\d+|d|days?|mpa|n/mm.))*\W*",
    re.I,
)
# These could be the names of mixes, and so count only in a table that has one of the others.
_FURTHER_SUMMARY = re.compile(
    r"\s*(min|max|minimum|maximum|lowest|highest|range|count|sd|std|co?v)( strength| value)?\W*",
    re.I,
)
_FIGURE = re.compile(r"\W*\d|#")  # or a spreadsheet's error, where a number should be
_FOOTNOTE = re.compile(r"\s*(\*+ ?\w|(notes?|remarks?|signature|\w+ed by)\b|[a-z .]+:)", re.I)


def table_of(
    header: list[str],
    tiers: Sequence[list[Cell]],
    rows: Iterable[list[Cell]],
    first: int,
    pack: bool,
) -> Table:
    """`tiers` are the header's rows as written, and `first` is the number of the first of `rows`.

    Blank rows, repeats of the header, rows of totals and columns with nothing in them are left out.
    """
    table = Table([], [], [])
    page_ends: list[int] = []
    records = _records(table, len(header), tiers, enumerate(rows, start=first), page_ends)
    # Room for the most rows allowed, which takes memory only as it is filled.
    room = min(MAX_ROWS, MAX_CELLS // max(len(header), 1))
    columns: list[Any] = [np.empty(room, np.dtypes.StringDType()) if pack else [] for _ in header]
    while some := list(islice(records, _ROWS_AT_ONCE)):
        check_size(len(table), len(header))
        for column, cells in zip(columns, zip(*some, strict=True), strict=True):
            column[len(table) - len(some) : len(table)] = cells
    for heading, filled in zip(header, columns, strict=True):
        column = Packed(filled[: len(table)]) if pack else filled
        if heading or any(cell != "" for cell in column):
            table.header.append(heading)
            table.columns.append(column)
    return _without_summaries(_without_notes(table, page_ends))


def _records(
    table: Table,
    width: int,
    tiers: Sequence[list[Cell]],
    rows: Iterable[tuple[int, list[Cell]]],
    page_ends: list[int],
) -> Iterator[list[Cell]]:
    """Each row at the header's width. Its number, and any problem, go into the table.

    `page_ends` gets the count of records before each repeat of the header.
    """
    for number, row in rows:
        if row in tiers:
            if page_ends[-1:] != [len(table)]:
                page_ends.append(len(table))
            continue
        if _is_blank(row):
            continue
        if len(row) != width:
            if not _is_blank(row[width:]):
                msg = (
                    f"has {len(row)} cells under {width} headings; "
                    "look for a separator or a decimal comma outside quotes"
                )
                table.problems[len(table)] = [Problem((), msg, "extra_cells")]
            row = row[:width] + [""] * (width - len(row))
        table.row_numbers.append(number)
        yield row


def _is_blank(row: Sequence[Cell]) -> bool:
    for cell in row:  # noqa: SIM110 (run for every row, and three times quicker than `all`)
        if not isinstance(cell, str) or cell.strip(FILLER):
            return False
    return True


def _without_notes(table: Table, page_ends: Sequence[int]) -> Table:
    """Titles and signatures around a repeated header, and notes under the last record."""
    notes = {row for page in pairwise([0, *page_ends]) for row in _wordy_end(*page, table)}
    for row in _wordy_end(0, len(table), table):
        # Without a blank line or a note's words, this may be a record that was only begun.
        is_apart = table.row_numbers[row] > table.row_numbers[row - 1] + 1
        if is_apart or _FOOTNOTE.match(text_of(_first_filled(row, table))[:100]):
            notes.update(range(row, len(table)))
            break
    return _without(notes, "Titles, notes and signatures", table)


def _wordy_end(first: int, end: int, table: Table) -> range:
    """The last of these rows that have no number in them. The first is always a record."""
    start = end
    while start > first + 1 and not any(_is_figure(cells[start - 1]) for cells in table.columns):
        start -= 1
    return range(start, end)


def _is_figure(cell: Cell) -> bool:
    """A number, however it is qualified, but not the date beside a signature."""
    return not isinstance(cell, str) or bool(_FIGURE.match(cell) and not dates.are_dates([cell]))


def _without_summaries(table: Table) -> Table:
    """A row of totals or averages would pass for one more mix or specimen."""
    if not table.columns:
        return table
    labels = list(table.columns[0])
    for row in [row for row, cell in enumerate(labels) if cell == ""] if "" in labels else ():
        labels[row] = _first_filled(row, table)
    texts = [label for label in labels if isinstance(label, str)]
    found = set(filter(_SUMMARY.fullmatch, texts))
    if not found:
        return table
    found.update(filter(_FURTHER_SUMMARY.fullmatch, texts))
    summaries = {row for row, label in enumerate(labels) if label in found}
    return _without(summaries, "Rows of totals or averages", table)


def _first_filled(row: int, table: Table) -> Cell:
    return next((column[row] for column in table.columns if column[row] != ""), "")


def _without(rows: set[int], what: str, table: Table) -> Table:
    if not rows:
        return table
    numbers = [table.row_numbers[row] for row in sorted(rows)]
    table.remarks.append(f"{what} were left out: {listed(numbers)}.")
    return table.take([row for row in range(len(table)) if row not in rows])
