"""A workbook's tabs as grids: XLSX, XLS, XLSB or ODS, all read by calamine.

Calamine lays a tab out as a full rectangle, so two cells far apart can take gigabytes. The extent
of an XLSX tab is measured first. Any other workbook is read by a process whose memory is limited.
"""

import datetime
import io
import os
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import orjson
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from service.core.errors import InputError, TooLargeError
from service.core.limits import MAX_UNPACKED_BYTES, MIB
from service.reading.sources import ods
from service.reading.sources.grid import Book, Cell, Grid, Merge
from service.reading.sources.markup import TOO_LARGE, Markup, check_extent
from service.reading.sources.xlsx import Package, Survey
from service.reading.words import listed

_UNREADABLE = (
    "the file is not a readable workbook, or it has a password; save it again as XLSX or CSV"
)
_PLAIN = frozenset((float, str))
_CHILD_MEMORY = 400 * MIB
_CHILD_SECONDS = 120
_REFUSED = 2  # the child's exit status, with a message as its output


def read(data: bytes, tab: str | None) -> Book:
    """The named tab, or else every visible one."""
    with _readable():
        package = Package(data) if data.startswith(b"PK") else None
        if package and package.is_xlsx:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            surveys = _surveys(package, _chosen(book, tab))
            if all(survey.has_addresses for survey in surveys.values()):
                grids = [_grid(book, name, survey.markup) for name, survey in surveys.items()]
                return Book(grids, _visible(book))
    return _read_in_child(data, tab)


@contextmanager
def _readable() -> Iterator[None]:
    damage = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, ExpatError, EOFError)
    try:
        yield
    except (*damage, LookupError, OverflowError, RuntimeError, ValueError):
        raise InputError(_UNREADABLE) from None


def _surveys(package: Package, names: list[str]) -> dict[str, Survey]:
    """Of an XLSX file's tabs, which must be within the limits together."""
    surveys, cells, text = {}, 0, 0
    for name in names:
        surveys[name] = survey = package.survey(name)
        check_extent(cells := cells + survey.width * survey.height, survey.height)
        if (text := text + survey.shared_text) > MAX_UNPACKED_BYTES:
            raise TooLargeError("the workbook's cells hold too much text; split it")
    return surveys


def _markups(data: bytes, names: list[str]) -> dict[str, Markup]:
    """By tab. The binary formats have none."""
    if not data.startswith(b"PK"):
        return {}
    if (package := Package(data)).is_xlsx:
        return {name: survey.markup for name, survey in _surveys(package, names).items()}
    return ods.markups(data)


def _visible(book: CalamineWorkbook) -> list[str]:
    return [
        tab.name
        for tab in book.sheets_metadata
        if tab.visible == SheetVisibleEnum.Visible and tab.typ == SheetTypeEnum.WorkSheet
    ]


def _chosen(book: CalamineWorkbook, tab: str | None) -> list[str]:
    """A name need not be typed with the tab's own capitals and stray spaces."""
    if tab is None:
        return _visible(book)
    if tab in book.sheet_names:
        return [tab]
    alike = [name for name in book.sheet_names if name.strip().lower() == tab.strip().lower()]
    if len(alike) != 1:
        raise InputError(f"the workbook has no such sheet; it has {listed(_visible(book), 40)}")
    return alike


def _grid(book: CalamineWorkbook, name: str, markup: Markup) -> Grid:
    merges = markup.merges
    page = book.get_sheet_by_name(name, load_merged_cells=merges is None)
    bottom, right = page.end or (0, 0)
    check_extent((bottom + 1) * (right + 1), bottom)
    rows: list[list[Any]] = page.to_python(skip_empty_area=False, preserve_errors=True)
    for row in rows:
        if not _PLAIN.issuperset(map(type, row)):
            row[:] = [cell if type(cell) in _PLAIN else _cell(cell) for cell in row]
    if merges is None:
        merges = [
            Merge(left, top, end, last - left + 1)
            for (top, left), (end, last) in page.merged_cell_ranges
        ]
    check_extent(
        sum(min(merge.bottom, bottom) - merge.top for merge in merges if merge.top < bottom), 0
    )
    grid = Grid(name, rows, merges)
    markup.show(grid)
    return grid


def _cell(value: Any) -> Cell:
    if type(value) is int:
        return float(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(getattr(value, "value", value))  # an error such as #DIV/0!, or a boolean


def _read_in_child(data: bytes, tab: str | None) -> Book:
    # -P keeps the working folder, which may hold anything, out of the child's import path.
    start = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as m; m.answer_parent()"
    command = [sys.executable, "-P", "-c", start]
    try:
        child = subprocess.run(
            command,
            input=orjson.dumps(tab) + b"\n" + data,
            capture_output=True,
            timeout=_CHILD_SECONDS,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
        )
    except subprocess.TimeoutExpired:
        raise TooLargeError(TOO_LARGE) from None
    if child.returncode == _REFUSED:
        raise InputError(child.stdout.decode())
    if child.returncode:
        too_large = any(word in child.stderr for word in (b"TooLarge", b"emory", b"alloc"))
        raise TooLargeError(TOO_LARGE) if too_large else InputError(_UNREADABLE)
    names, tabs, shows_percentages = orjson.loads(child.stdout)
    grids = [
        Grid(name, rows, [Merge(*merge) for merge in merges], hidden)
        for name, rows, merges, hidden in tabs
    ]
    return Book(grids, names, shows_percentages=shows_percentages)


def answer_parent() -> None:
    """The child's work: a tab's name and a workbook in, and its grids out as JSON."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_CHILD_MEMORY, _CHILD_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    tab = orjson.loads(sys.stdin.buffer.readline())
    tabs, cells = [], 0
    try:
        with _readable():
            data = sys.stdin.buffer.read()
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            names = _chosen(book, tab)
            markups = _markups(data, names)
            for name in names:
                grid = _grid(book, name, markups.get(name, Markup()))
                cells += sum(map(len, grid.rows))
                check_extent(cells, len(grid.rows))
                tabs.append((name, grid.rows, list(map(list, grid.merges)), grid.hidden_rows))
    except TooLargeError:
        raise
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(_REFUSED)
    sys.stdout.buffer.write(orjson.dumps([_visible(book), tabs, bool(markups)]))
