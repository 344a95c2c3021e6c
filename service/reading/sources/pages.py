"""A file as pages of numbered cells.

A laboratory's sheet repeats few values many times. Each different value is therefore held once,
and a page is an array of their numbers, which is small, and quick to cut, turn and fill.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.core.arrays import Ints
from service.core.errors import InputError, TooLargeError
from service.core.limits import MAX_CELLS, MAX_COLUMNS
from service.reading.sources import delimited
from service.reading.sources.grid import Cell, Grid, Merge

Codes = NDArray[np.int32]  # places in a list of values, of which the first is the blank

_ROWS_AT_ONCE = 500  # few enough to be freed before the garbage collector looks at them
_MOST_CELLS = 2 * MAX_CELLS  # blank lines and titles included
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip file, and the older compound file
_NO_TABLES = {  # a kind of file, its name in a sentence, and how it may begin
    "pdf": ("a PDF", (b"%PDF",)),
    "image": ("a picture", (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")),
    "json": ("JSON", (b'{"', b"{\n", b"{\r", b"[{")),
    "markup": (
        "a web page or XML, whatever its name says",
        (b"<html", b"<!doctype", b"<table", b"<?xml"),
    ),
}


class Dialect(NamedTuple):
    """How a text table is written. The answer to it is written in the same way."""

    separator: str = ","
    decimal_mark: str = "."
    byte_order_mark: bool = False


@dataclass
class Page:
    """One tab, or a whole text file."""

    name: str
    codes: Codes  # a line for each row
    values: list[Cell]  # shared by the pages of one file
    merges: Sequence[Merge] = ()
    hidden_rows: Sequence[int] = ()
    widths: Ints | None = None  # in a text file, the count of cells in each row


@dataclass
class Source:
    """All that was read of one file."""

    pages: list[Page]
    tab_names: Sequence[str] = ()  # of a workbook's visible tabs, read or not
    shows_percentages: bool = True
    remarks: list[str] = field(default_factory=list)


def is_workbook(data: bytes) -> bool:
    return data.startswith(_WORKBOOKS)


def other_kind(data: bytes) -> str:
    """What a file is, if it is plainly no table."""
    start = data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    for kind, (_, marks) in _NO_TABLES.items():
        if start.startswith(tuple(mark.lower() for mark in marks)):
            return kind
    return ""


def refuse_if_no_table(data: bytes) -> None:
    if not data or data.isspace():
        raise InputError("the file is empty")
    if kind := other_kind(data):
        name = _NO_TABLES[kind][0]
        raise InputError(f"the file is {name}, not a table; save the sheet as CSV or XLSX")


def of_workbook(data: bytes, tab: str | None) -> Source:
    """The named tab, or else every visible one."""
    from service.reading.sources import workbook  # not at start-up: it is large

    book = workbook.read(data, tab)
    return Source(_pages(book.grids), book.tab_names, book.shows_percentages)


def of_text(data: bytes, encoding: str, separator: str, quoted: bool = True) -> Source:
    rows: Any = delimited.rows(data, encoding, separator, quoted)
    return Source(_pages([Grid("", rows)], is_text=True))


def _pages(grids: Sequence[Grid], is_text: bool = False) -> list[Page]:
    """The grids' rows are used up, so that a large file is not held twice."""
    numbers: dict[Cell, int] = defaultdict(count().__next__)
    numbers[""]
    coded = []
    for grid in grids:
        coded.append(_numbered(grid.rows, numbers))
        grid.rows = []
    values = list(numbers)
    is_blank = np.array([isinstance(value, str) and value.isspace() for value in values])
    pages = []
    for grid, (codes, widths) in zip(grids, coded, strict=True):
        if is_blank.any():
            codes[is_blank[codes]] = 0
        own_widths = widths if is_text else None
        pages.append(Page(grid.name, codes, values, grid.merges, grid.hidden_rows, own_widths))
    return pages


def _numbered(rows: Iterable[list[Cell]], numbers: dict[Cell, int]) -> tuple[Codes, Ints]:
    """The rows as a rectangle that ends at the last filled column, and each row's own width."""
    parts, widths, width = [], [], 0
    rows = iter(rows)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        lengths = np.fromiter(map(len, some), np.intp, len(some))
        flat = np.fromiter(map(numbers.__getitem__, chain.from_iterable(some)), np.int32)
        place = np.arange(len(flat)) - np.repeat(lengths.cumsum() - lengths, lengths)
        filled = flat > 0
        own_width = int(place[filled].max(initial=-1)) + 1
        widths += lengths.tolist()
        width = max(width, own_width)
        if width * len(widths) > _MOST_CELLS or min(width, len(widths)) > MAX_COLUMNS:
            raise TooLargeError(
                f"the table has more than {MAX_COLUMNS} columns or {MAX_CELLS:,} cells; split it"
            )
        part = np.zeros((len(some), own_width), np.int32)
        part[np.repeat(np.arange(len(some)), lengths)[filled], place[filled]] = flat[filled]
        parts.append(part)
    codes = np.zeros((len(widths), width), np.int32, order="F")
    for number, part in enumerate(parts):
        codes[number * _ROWS_AT_ONCE :][: len(part), : part.shape[1]] = part
    return codes, np.array(widths, dtype=np.intp)
