"""The groups of an AGS file, as columns. Only a group that is asked for is ever parsed.

An AGS4 group is a GROUP line, a HEADING line, a UNIT line, a TYPE line and DATA lines. An AGS3
group is rewritten in that form as it is read, and so is a workbook's tab.
"""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from operator import itemgetter
from typing import NamedTuple

from service.core.errors import InputError, TooLargeError
from service.core.limits import MAX_COLUMNS, MAX_LINES, MAX_TEXT_LENGTH
from service.reading.grading.readings import Cells
from service.reading.sources.delimited import decode
from service.reading.sources.grid import HEADER_SEARCH_ROWS, text_of

Records = Iterator[tuple[int, list[str]]]  # each with the number of the line that it starts on

# These search the whole file, so every repetition in them has a limit.
_AGS4_START = re.compile(rb'GROUP"? {0,99}([,;\t]) {0,99}"?(?P<name>\w{1,99})')
_AGS3_START = re.compile(rb'\*\*\??(?P<name>[A-Z0-9]{4})"?[ ,]{0,999}[\r\n]')
_METRES = ("", "m", "metre", "metres", "meter", "meters")
_DOS_PADDING = b"\x1a\x00"  # an end-of-file mark, and the rest of its disk sector
_HEAD_BYTES = 20_000  # within which a file's first group must start
_MOST_REPEATS = 200  # of one group, where a file for each hole was joined into one
# What AGS4 calls the AGS3 groups and headings that are read here.
_AGS4_NAMES = {
    "GRAD": "GRAT", "GRAD_SIZE": "GRAT_SIZE", "GRAD_PERP": "GRAT_PERP", "HOLE_ID": "LOCA_ID",
}  # fmt: skip


class Wanted(NamedTuple):
    """A group and its headings, under their AGS4 names."""

    group: str
    key: Sequence[str]  # the hole and the depth, which a file must have, then any others
    values: Sequence[str]


class Group(NamedTuple):
    """The records of one group. A run is a stretch of them with one key, such as a curve."""

    keys: dict[str, list[str]]  # a cell for each run, blank where the file lacks the heading
    runs: list[range]
    values: dict[str, list[str]]  # a cell for each record, for the headings that the file has
    lines: list[int]
    units: dict[str, str]
    written: dict[str, str]  # each heading as the file spells it

    def record(self, at: int) -> dict[str, str]:
        return {heading: cells[at].strip() for heading, cells in self.values.items()}

    def require_metres(self, *headings: str) -> None:
        for heading in headings:
            unit = self.units.get(heading, "").lower().removesuffix("bgl")  # below ground level
            if unit.strip() not in _METRES:
                raise InputError(f"{heading} must be in m")


# Finds each occurrence of a group in a file: files that were joined have several.
Source = Callable[[Wanted], list[Group]]


def is_ags(data: bytes) -> bool:
    head = _as_single_bytes(data[:_HEAD_BYTES])
    is_ags4 = any(_starts(_AGS4_START, head)) and b"HEADING" in head
    return is_ags4 or _is_ags3(head)


def is_ags_grid(grid: Cells) -> bool:
    kinds = {row[0] for row in islice(grid, HEADER_SEARCH_ROWS) if row}
    return {"HEADING", "DATA"} <= kinds


def in_file(data: bytes) -> Source:
    data = _as_single_bytes(data)
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise TooLargeError(f"the file has more than {MAX_LINES:,} lines; split it")
    is_ags3 = _is_ags3(data[:_HEAD_BYTES])
    starts = list(_starts(_AGS3_START if is_ags3 else _AGS4_START, data))
    spans = list(pairwise([*(start for start, _ in starts), len(data)]))
    line_end = b"\n" if b"\n" in data[:_HEAD_BYTES] else b"\r"

    def groups(wanted: Wanted) -> list[Group]:
        found: list[Group] = []
        line, counted = 1, 0
        for (_, match), (start, end) in zip(starts, spans, strict=True):
            written = match["name"].decode()
            if _AGS4_NAMES.get(written, written) != wanted.group:
                continue
            if len(found) == _MOST_REPEATS:
                raise TooLargeError(f"group {written} stands over {_MOST_REPEATS} times; split it")
            line, counted = line + data.count(line_end, counted, start), start
            separator = "," if is_ags3 else match[1].decode()
            records = _records(decode(data[start:end]), separator, line)
            next(records)  # the line that names the group
            found.append(_group(written, _as_ags4(records) if is_ags3 else records, wanted))
        return found

    return groups


def in_grids(grids: Iterable[Cells]) -> Source:
    """A workbook has a tab for each group, or all of them in one. Its headings name each."""
    parts = []
    for grid in grids:
        starts = [at for at, row in enumerate(grid) if row and row[0] == "HEADING"]
        parts += [(start, grid[start:end]) for start, end in pairwise([*starts, len(grid)])]

    def records(start: int, rows: Cells) -> Records:
        width = min(len(rows[0]), MAX_COLUMNS)
        for line, row in enumerate(rows, start + 1):
            if row and row[0] != "GROUP":
                yield line, [*map(text_of, row), *[""] * (width - len(row))]

    def groups(wanted: Wanted) -> list[Group]:
        own = {name for name in (*wanted.key, *wanted.values) if name.startswith(wanted.group)}
        return [
            _group(wanted.group, records(start, rows), wanted)
            for start, rows in parts
            if own.intersection(text_of(heading).strip() for heading in rows[0])
        ]

    return groups


def _as_single_bytes(data: bytes) -> bytes:
    """Groups are found before any text is decoded, so a bad byte in another group does no harm."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    return data.removeprefix(codecs.BOM_UTF8).rstrip(_DOS_PADDING)


def _is_ags3(head: bytes) -> bool:
    """The first group decides, since the dictionary of an AGS3 file has GROUP lines too."""
    first = next(_starts(_AGS3_START, head), None)
    if first is None or any(_starts(_AGS4_START, head[: first[0]])):
        return False
    return head[first[1].end() :].lstrip(b'\r\n "').startswith(b"*")


def _starts(pattern: re.Pattern[bytes], data: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Each match that opens a line, with where that line starts."""
    for match in pattern.finditer(data):
        start = match.start()
        while start and data[start - 1] in b'" \t':
            start -= 1
        if not start or data[start - 1] in b"\r\n":
            yield start, match


def _records(text: str, separator: str, first_line: int) -> Records:
    """A quoted cell may hold a line break."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(f"line {line} of the AGS file has an unclosed quotation mark") from None


def _as_ags4(records: Records) -> Records:
    """AGS3 lines hold 240 characters: headings and units wrap, and data go on in <CONT> lines."""
    line, kind, whole, width = 0, "", list[str](), 0
    for number, cells in records:
        first = cells[0].strip() if cells else ""
        if not first and not "".join(cells).strip() and len(whole) >= width:
            continue
        if first == "<CONT>":
            for at, more in enumerate(cells[1 : len(whole)], start=1):
                whole[at] = (whole[at] + more)[:MAX_TEXT_LENGTH]  # only remarks are longer
        elif kind == "HEADING" and first.startswith("*"):
            whole += _ags3_headings(cells)
            width = len(whole)
        elif kind == "UNIT" and len(whole) < width and _wraps(whole, cells, width):
            whole[-1:] = cells  # the comma that ends a wrapped line leaves an empty cell
        else:
            if kind:
                yield line, [kind, *whole]
            line, whole = number, cells
            if first.startswith("*") and not kind:
                kind, whole = "HEADING", _ags3_headings(cells)
                width = len(whole)
            else:
                kind = "UNIT" if first.upper() == "<UNITS>" else "DATA"
    if kind:
        yield line, [kind, *whole]


def _wraps(units: list[str], cells: list[str], width: int) -> bool:
    return not units[-1] and 0 < len(cells) < width


def _ags3_headings(cells: list[str]) -> list[str]:
    """A star marks each heading, and a question mark one that is not in the standard."""
    return [cell.strip("*? ") for cell in cells if cell.strip()]


def _group(name: str, records: Records, wanted: Wanted) -> Group:
    header = _header(name, records, wanted)
    headings, width = [_AGS4_NAMES.get(heading, heading) for heading in header], len(header)
    key_headings = [heading for heading in wanted.key if heading in headings]
    key_of = itemgetter(*map(headings.index, key_headings))
    values: dict[str, list[str]] = {heading: [] for heading in wanted.values if heading in headings}
    places = [(headings.index(heading), column) for heading, column in values.items()]

    keys: list[tuple[str, ...]] = []
    lines: list[int] = []
    starts, units, key = [], {}, None
    for line, cells in records:
        if len(cells) != width or cells[0] != "DATA":
            kind = _kind(name, line, cells, width)
            if kind == "UNIT":
                stated = (cell.strip()[:MAX_TEXT_LENGTH] for cell in cells)
                units = dict(zip(headings, stated, strict=False))
            if kind != "DATA":
                continue
        if key_of(cells) != key:
            keys.append(key := key_of(cells))
            starts.append(len(lines))
        for at, column in places:
            column.append(cells[at])
        lines.append(line)

    key_columns = dict.fromkeys(wanted.key, [""] * len(keys))
    for at, heading in enumerate(key_headings):
        key_columns[heading] = [key[at].strip() for key in keys]
    runs = [range(start, end) for start, end in pairwise([*starts, len(lines)])]
    return Group(key_columns, runs, values, lines, units, dict(zip(headings, header, strict=True)))


def _header(name: str, records: Records, wanted: Wanted) -> list[str]:
    line, cells = next((record for record in records if "".join(record[1]).strip()), (0, [""]))
    header = [heading.strip() for heading in cells[: MAX_COLUMNS + 1]]
    if header[0] != "HEADING":
        raise InputError(f"group {name} of the AGS file does not start with its headings")
    while not header[-1]:
        header.pop()
    headings = [_AGS4_NAMES.get(heading, heading) for heading in header]
    for heading in (*wanted.key, *wanted.values):
        if headings.count(heading) > 1:
            raise InputError(f"group {name} repeats the heading {heading} in line {line}")
        if heading in wanted.key[:2] and heading not in headings:
            raise InputError(f"group {name} has no {heading} heading")
    return header


def _kind(name: str, line: int, cells: list[str], width: int) -> str:
    """What a record is, or "" if it is blank. Data that may have slipped a column are refused."""
    if not "".join(cells).strip():
        return ""
    kind = cells[0].strip()
    if kind not in ("UNIT", "TYPE", "DATA"):
        raise InputError(f"line {line}, in group {name}, does not start with DATA, UNIT or TYPE")
    if kind == "DATA" and (len(cells) < width or "".join(cells[width:]).strip()):
        raise InputError(
            f"line {line}, in group {name}, has {len(cells) - 1} values under {width - 1} "
            "headings; look for a missing comma or a stray quotation mark"
        )
    return kind
