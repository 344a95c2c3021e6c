"""What an XLSX file says that calamine does not: a tab's extent, and how its cells are shown.

The format is ECMA-376, part 1. A tab's XML is searched with patterns, which is many times quicker
than parsing it a second time.
"""

import io
import re
import zipfile
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from operator import itemgetter
from xml.etree import ElementTree

from service.core.errors import TooLargeError
from service.core.limits import MAX_LINES, MAX_UNPACKED_BYTES, MIB
from service.reading.table import UNCALCULATED, Cell, Grid, as_percentage

_FILLED_CELL = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)([0-9]{1,12})["'][^<>/]*>""")
# A cell's address is optional, and without it the extent cannot be told.
_NO_ADDRESS = re.compile(rb"""<c(?! r=")(?:>|\s(?![^>]*\sr\s*=))""")
_PREFIXED = re.compile(rb":c[\s>]")
_HIDDEN_ROW = re.compile(rb'<row(?=[^>]* hidden="(?:1|true)")[^>]* r="([0-9]+)"')
_FORMULA = rb'<c (?![^>]*t="str")[^>]*?r="([A-Z]+)([0-9]+)"[^>]*><f[^>]*>(?:[^<]*</f>)?'
_NO_RESULT = re.compile(_FORMULA + rb"(?:<v ?/>|<v></v>)?</c>")
# Libraries that cannot calculate save a zero, and ask for the workbook to be calculated on opening.
_NO_RESULT_OR_ZERO = re.compile(_FORMULA + rb"(?:<v ?/>|<v>0?</v>)?</c>")
_SHARED_STRING = re.compile(rb"""t=["']s["'][^>]*>\s*<v>([0-9]{1,9})""")
_STRING_END = re.compile(rb"si ?/?>(?=\s*<(?:\w+:)?si|\s*</(?:\w+:)?sst)")
_PERCENT_FORMATS = ("9", "10")  # built in: 0% and 0.00%
_LITERAL = re.compile(r'"[^"]*"|\\.')  # in a number format
_PIECE, _OVERLAP = 16_000, 1000  # bytes searched at once, so that few matches are held
_LARGEST_INDEX = 8 * MIB  # of the parts that are parsed whole; real ones are far smaller


@dataclass
class Survey:
    """Of one tab."""

    is_usual: bool  # every cell has its address, so that the rest can be relied on
    has_formulas: bool
    width: int = 0
    height: int = 0
    shared_text: int = 0  # in bytes, once each cell has its own copy
    hidden_rows: list[int] = field(default_factory=list)


class Package:
    """The parts of a zipped workbook."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in self._zip.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // MIB
            raise TooLargeError(f"the workbook unpacks to more than {limit} MiB")
        self._parts = {name.lower(): name for name in self._zip.namelist()}
        self.is_xlsx = "xl/workbook.xml" in self._parts
        self._trees: dict[str, ElementTree.Element] = {}
        for part in self._parts:
            if not part.startswith("xl/worksheets/"):
                self._read(part)  # fails where a part is larger than it claims

    def survey(self, tab: str) -> Survey:
        content = self._tab(tab)
        survey = Survey(_is_usual(content), has_formulas=b"<f>" in content or b"<f " in content)
        for start in range(0, len(content), _PIECE):
            if cells := _FILLED_CELL.findall(content, start, start + _PIECE + _OVERLAP):
                columns, rows = set(map(itemgetter(0), cells)), set(map(itemgetter(1), cells))
                survey.width = max(survey.width, *map(_column_number, columns))
                survey.height = max(survey.height, *map(int, rows))
            if survey.height > MAX_LINES:
                return survey
        survey.shared_text = self._shared_text(content)
        if b' hidden="' in content:
            survey.hidden_rows = list(map(int, _HIDDEN_ROW.findall(content)))
        return survey

    def show(self, grid: Grid, survey: Survey) -> None:
        """Mend the cells: 40% is stored as 0.4, and an uncalculated formula as blank or zero."""
        grid.hidden_rows = survey.hidden_rows
        rows, styles = grid.rows, self._percent_styles()
        content = self._tab(grid.name) if styles or survey.has_formulas else b""
        if styles:
            pattern = rb'<c(?=[^>]* s="(?:%b)")[^>]* r="([A-Z]+)([0-9]+)"' % b"|".join(styles)
            for row, at in _cells(re.compile(pattern), content, rows):
                row[at] = as_percentage(row[at])
        if survey.has_formulas:
            settings = self._tree("xl/workbook.xml").iterfind("{*}calcPr")
            stale = any(entry.get("fullCalcOnLoad") in ("1", "true") for entry in settings)
            for row, at in _cells(_NO_RESULT_OR_ZERO if stale else _NO_RESULT, content, rows):
                row[at] = UNCALCULATED

    def _shared_text(self, content: bytes) -> int:
        """A text is stored once, however many cells hold it."""
        lengths = self._string_lengths
        uses = (int(found[1]) for found in _SHARED_STRING.finditer(content)) if lengths else ()
        return sum(lengths[number] for number in uses if number < len(lengths))

    @cached_property
    def _string_lengths(self) -> Sequence[int]:
        part = "xl/sharedstrings.xml"
        content = self._read(part) if part in self._parts else b""
        ends = (found.end() for found in _STRING_END.finditer(content))
        return array("q", (end - start for start, end in pairwise(chain([0], ends))))

    def _percent_styles(self) -> list[bytes]:
        styles = self._tree("xl/styles.xml")
        formats = set(_PERCENT_FORMATS) | {
            entry.get("numFmtId")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
            if "%" in _LITERAL.sub("", entry.get("formatCode", ""))
        }
        used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        return [b"%d" % number for number, style in used if style.get("numFmtId") in formats]

    def _tab(self, name: str) -> bytes:
        links = self._tree("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        tabs = self._tree("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        (tab,) = (tab for tab in tabs if tab.get("name") == name)
        (link,) = (value for key, value in tab.items() if key.endswith("}id"))
        return self._read("xl/" + targets[link].lstrip("/").removeprefix("xl/"))

    def _read(self, part: str) -> bytes:
        return self._zip.read(self._parts[part.lower()])

    def _tree(self, part: str) -> ElementTree.Element:
        if part not in self._trees:
            content = self._read(part) if part in self._parts else b"<absent/>"
            if len(content) > _LARGEST_INDEX:
                raise TooLargeError("the workbook has too many styles or names; save it as CSV")
            self._trees[part] = ElementTree.fromstring(content)
        return self._trees[part]


def _is_usual(content: bytes) -> bool:
    return not (_NO_ADDRESS.search(content) or _PREFIXED.search(content))


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper()[:8]:
        number = 26 * number + letter - ord("A") + 1
    return number


def _cells(
    pattern: re.Pattern[bytes], content: bytes, rows: list[list[Cell]]
) -> Iterator[tuple[list[Cell], int]]:
    """The row, and the place in it, of each cell whose address the pattern finds."""
    for found in pattern.finditer(content):
        number, at = int(found[2]), _column_number(found[1]) - 1
        if 0 < number <= len(rows) and at < len(rows[number - 1]):
            yield rows[number - 1], at
