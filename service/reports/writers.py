"""Columns as CSV, XLSX or JSON. Text never becomes a formula."""

import codecs
import csv
import datetime
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from service.core.errors import GroutwallError, TooLargeError
from service.core.limits import MAX_FILE_BYTES, MIB
from service.reading.sources.grid import text_of
from service.reading.sources.pages import Dialect

if TYPE_CHECKING:
    from xlsxwriter import Workbook

Column = Sequence[Any] | np.ndarray
Columns = list[tuple[str, Column]]  # headings may repeat
Tabs = Mapping[str, Columns]  # further tabs of a workbook, by title
NO_TABS: Tabs = {}
RESULTS_TAB = "Results"

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]?[0-9.,]*(?:[0-9][eE][+-]?[0-9]+)?")
_ISO_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")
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
        return orjson.dumps(list(zip(*map(_listed, piece), strict=True)))[1:-1]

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
    from xlsxwriter import Workbook  # slow to import, and seldom needed
    from xlsxwriter.exceptions import FileCreateError

    try:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "answer.xlsx")
            # With `constant_memory`, each row goes to a temporary file as soon as it is whole.
            with Workbook(path, {"constant_memory": True, "tmpdir": folder}) as book:
                for title, columns in tabs.items():
                    _write_tab(book, title, columns)
            with path.open("rb") as file:
                yield from iter(lambda: file.read(_PART_BYTES), b"")
    except (OSError, FileCreateError) as error:
        raise GroutwallError(
            f"cannot write the workbook in the temporary folder: {error}"
        ) from error


def _write_tab(book: "Workbook", title: str, columns: Columns) -> None:
    """Each cell is written by its type: XlsxWriter's own `write` takes some text for a formula."""
    tab, bold = book.add_worksheet(title), book.add_format({"bold": True})
    tab.freeze_panes(1, 0)
    date_formats = []
    for at, (name, cells) in enumerate(columns):
        tab.set_column(at, at, _width(name, cells))
        tab.write_string(0, at, name, bold)
        shown = _date_format(cells)
        date_formats.append(shown and book.add_format({"num_format": shown}))
    rows = (row for piece in _pieces(columns) for row in zip(*map(_listed, piece), strict=True))
    for number, row in enumerate(rows, start=1):
        for at, cell in enumerate(row):
            if isinstance(cell, str):
                if date_formats[at] and (moment := _as_date(cell)):
                    tab.write_datetime(number, at, moment, date_formats[at])
                elif cell:
                    tab.write_string(number, at, cell)  # cut to what a cell can hold
            elif isinstance(cell, bool):
                tab.write_boolean(number, at, cell)
            elif cell is not None and math.isfinite(cell):
                tab.write_number(number, at, cell)


def _listed(cells: Column) -> Sequence[Any]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def _date_format(cells: Column) -> str | None:
    """For a column that starts with a date as ISO text."""
    first = next((cell for cell in cells[:_ROWS_AT_ONCE] if cell), None)
    if not (isinstance(first, str) and _as_date(first)):
        return None
    has_times = any(isinstance(cell, str) and ":" in cell for cell in set(cells))
    return "yyyy-mm-dd hh:mm" if has_times else "yyyy-mm-dd"


def _as_date(text: str) -> datetime.datetime | None:
    with suppress(ValueError):
        return datetime.datetime.fromisoformat(text) if _ISO_DATE.fullmatch(text) else None
    return None


def _width(name: str, cells: Column) -> float:
    longest = max((len(cell) for cell in (name, *cells[:50]) if isinstance(cell, str)), default=0)
    return min(max(longest + 2, _WIDTHS[0]), _WIDTHS[1])
