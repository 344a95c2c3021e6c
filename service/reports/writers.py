"""Columns as CSV, XLSX or JSON. Text never becomes a formula."""

import codecs
import csv
import datetime
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import Any

import numpy as np
import orjson

from service.core.errors import TooLargeError
from service.core.limits import MAX_FILE_BYTES, MIB
from service.reading.table import Dialect, text_of

Column = Sequence[Any] | np.ndarray
Columns = list[tuple[str, Column]]  # headings may repeat
Tabs = Mapping[str, Columns]  # further tabs of a workbook, by title
NO_TABS: Tabs = {}
RESULTS_TAB = "Results"

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]?[0-9.,]*(?:[0-9][eE][+-]?[0-9]+)?")
_ISO_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")
_LONGEST_CELL = 32_767  # in a workbook
_LARGEST_ANSWER = 4 * MAX_FILE_BYTES  # reached only where a long text is repeated in every row
_ROWS_AT_ONCE = 2000  # to bound the memory that their texts take
_PART_BYTES = 4 * MIB
_WIDTHS = (12, 60)  # of a column, in characters


def to_csv(columns: Columns, dialect: Dialect | None = None) -> bytes:
    """UTF-8 with no byte-order mark; by default with commas and decimal points."""
    return b"".join(_csv_parts(columns, dialect or Dialect()))


def marked_csv_parts(columns: Columns, dialect: Dialect) -> Iterator[bytes]:
    """With a byte-order mark unless it is all ASCII, or Excel would take the local code page."""
    is_marked = dialect.byte_order_mark
    with SpooledTemporaryFile(_PART_BYTES) as file:
        for part in _csv_parts(columns, dialect):
            is_marked |= not part.isascii()
            file.write(part)
        file.seek(0)
        yield codecs.BOM_UTF8 if is_marked else b""
        yield from iter(lambda: file.read(_PART_BYTES), b"")


def _csv_parts(columns: Columns, dialect: Dialect) -> Iterator[bytes]:
    def lines(piece: Sequence[Column]) -> bytes:
        text = io.StringIO(newline="")
        rows = zip(*(_texts(cells, dialect) for cells in piece), strict=True)
        csv.writer(text, delimiter=dialect.separator).writerows(rows)
        return text.getvalue().encode()

    yield lines([[name] for name, _ in columns])
    yield from _limited(map(lines, _pieces(columns)))


def json_parts(columns: Columns) -> Iterator[bytes]:
    """The inside of a JSON array that has an array of cells for each row."""

    def arrays(piece: Sequence[Column]) -> bytes:
        listed = (cells.tolist() if isinstance(cells, np.ndarray) else cells for cells in piece)
        return orjson.dumps(list(zip(*listed, strict=True)))[1:-1]

    for number, part in enumerate(_limited(map(arrays, _pieces(columns)))):
        yield b"," + part if number else part


def _limited(parts: Iterable[bytes]) -> Iterator[bytes]:
    length = 0
    for part in parts:
        if (length := length + len(part)) > _LARGEST_ANSWER:
            raise TooLargeError(
                f"the answer would pass {_LARGEST_ANSWER // MIB} MiB; split the file"
            )
        yield part


def _pieces(columns: Columns) -> Iterator[list[Column]]:
    for start in range(0, max((len(cells) for _, cells in columns), default=0), _ROWS_AT_ONCE):
        yield [cells[start : start + _ROWS_AT_ONCE] for _, cells in columns]


def _texts(cells: Column, dialect: Dialect) -> list[str]:
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        listed = orjson.dumps(np.ascontiguousarray(cells), option=orjson.OPT_SERIALIZE_NUMPY)
        text = listed[1:-1].replace(b"null", b"").decode()
        return text.translate({ord(","): " ", ord("."): dialect.decimal_mark}).split(" ")
    safe = {cell: _inert(cell, dialect) for cell in set(cells)}
    return list(map(safe.__getitem__, cells))


def _inert(cell: Any, dialect: Dialect) -> str:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell
    return "" if cell is None or cell != cell else text_of(cell).replace(".", dialect.decimal_mark)


def to_xlsx(
    columns: Columns, before: Tabs = NO_TABS, after: Tabs = NO_TABS, title: str = RESULTS_TAB
) -> bytes:
    """A workbook with a tab of these columns, and any further tabs before and after it."""
    return b"".join(xlsx_parts({**before, title: columns, **after}))


def xlsx_parts(tabs: Tabs) -> Iterator[bytes]:
    from rustpy_xlsxwriter import write_worksheets  # seldom needed

    has_times = any(_has_times(cells) for tab in tabs.values() for _, cells in tab)
    with TemporaryDirectory() as folder:  # in memory, the writer would hold three copies
        path = Path(folder, "answer.xlsx")
        write_worksheets(
            [(name, _records(tab)) for name, tab in tabs.items()],
            path,
            freeze_panes={"general": {"row": 1}},
            bold_headers=True,
            datetime_format="yyyy-mm-dd hh:mm" if has_times else "yyyy-mm-dd",
            column_widths={name: [_width(*column) for column in tab] for name, tab in tabs.items()},
        )
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_PART_BYTES), b"")


def _records(columns: Columns) -> Iterator[dict[str, Any]]:
    """The writer takes a row as a mapping, so a repeated heading is told apart by a space."""
    names: list[str] = []
    for name, _ in columns:
        name = name[: _LONGEST_CELL - len(columns)]
        while name in names:
            name += " "
        names.append(name)
    dated = [_holds_dates(cells) for _, cells in columns]
    if not any(len(cells) for _, cells in columns):
        yield dict.fromkeys(names)
    for piece in _pieces(columns):
        for row in zip(*map(_values, piece, dated), strict=True):
            yield dict(zip(names, row, strict=True))


def _values(cells: Column, dated: bool) -> Sequence[Any]:
    if isinstance(cells, np.ndarray) and cells.dtype.kind != "O":
        return cells.tolist()
    different = set(cells)
    changed = {c: c[:_LONGEST_CELL] for c in different if isinstance(c, str) and c[_LONGEST_CELL:]}
    for cell in different if dated else ():
        with suppress(ValueError):
            if cell and _ISO_DATE.fullmatch(cell):
                changed[cell] = datetime.datetime.fromisoformat(cell)  # type: ignore[assignment]
    return [changed.get(cell, cell) for cell in cells] if changed else list(cells)


def _holds_dates(cells: Column) -> bool:
    """With no numbers among them, which the writer would show as dates too."""
    some = (cell for cell in cells[:_ROWS_AT_ONCE] if cell)
    first = next(some, None)
    is_date = isinstance(first, str) and _ISO_DATE.fullmatch(first)
    return bool(is_date) and all(cell is None or isinstance(cell, str) for cell in set(cells))


def _has_times(cells: Column) -> bool:
    return _holds_dates(cells) and any(cell and ":" in cell for cell in set(cells))


def _width(name: str, cells: Column) -> float:
    longest = max((len(cell) for cell in (name, *cells[:50]) if isinstance(cell, str)), default=0)
    return min(max(longest + 2, _WIDTHS[0]), _WIDTHS[1])
