"""What an XLSX file says that calamine does not: a tab's extent, and how its cells are shown.

The format is ECMA-376, part 1. Elements are known by their local names, as calamine knows them.
"""

import io
import zipfile
from array import array
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from string import ascii_letters, ascii_uppercase, digits
from xml.etree import ElementTree
from xml.parsers import expat

from service.core.errors import TooLargeError
from service.core.limits import MAX_UNPACKED_BYTES, MIB
from service.reading.sources.grid import Merge
from service.reading.sources.markup import Markup, check_extent, parse_in_pieces

_PERCENT_FORMATS = ("9", "10")  # built in: 0% and 0.00%
_LARGEST_INDEX = 8 * MIB  # of the parts that are parsed whole; real ones are far smaller
_TRUE = ("1", "true")
_NO_DIGITS, _NO_LETTERS = (str.maketrans("", "", dropped) for dropped in (digits, ascii_letters))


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
        for part, name in self._parts.items():
            if not part.startswith("xl/worksheets/"):
                self._zip.read(name)  # fails where a part is larger than it claims

    def survey(self, tab: str) -> "Survey":
        settings = self._tree("xl/workbook.xml").iterfind("{*}calcPr")
        is_stale = any(entry.get("fullCalcOnLoad") in _TRUE for entry in settings)
        survey = Survey(self._string_lengths, self._percent_styles, is_stale)
        for _ in parse_in_pieces(survey.parser, self._zip.open(self._tab_parts[tab])):
            survey.measure()
        survey.end_value()
        return survey

    @cached_property
    def _string_lengths(self) -> Sequence[int]:
        """Of the texts that are stored once, however many cells hold them, in bytes of XML."""
        name = self._parts.get("xl/sharedstrings.xml")
        if name is None:
            return ()
        parser, starts = expat.ParserCreate("utf-8"), array("q")

        def start(tag: str, _: object) -> None:
            if tag.rpartition(":")[2] == "si":
                starts.append(parser.CurrentByteIndex)

        parser.StartElementHandler = start
        for _ in parse_in_pieces(parser, self._zip.open(name)):
            pass
        starts.append(self._zip.getinfo(name).file_size)
        return array("q", (end - start for start, end in pairwise(starts)))

    @cached_property
    def _percent_styles(self) -> set[str]:
        styles = self._tree("xl/styles.xml")
        formats = set(_PERCENT_FORMATS) | {
            entry.get("numFmtId")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
            if _shows_percentage(entry.get("formatCode", ""))
        }
        used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(number) for number, style in used if style.get("numFmtId") in formats}

    @cached_property
    def _tab_parts(self) -> dict[str | None, str]:
        links = self._tree("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        parts = {}
        for tab in self._tree("xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
            (link,) = (value for key, value in tab.items() if key.endswith("}id"))
            part = "xl/" + targets.get(link, "").lstrip("/").removeprefix("xl/")
            if tab.get("name") in parts:
                raise ValueError("two tabs have one name")
            parts[tab.get("name")] = self._parts.get(part.lower(), "")
        return parts

    def _tree(self, part: str) -> ElementTree.Element:
        if part not in self._trees:
            content = self._zip.read(self._parts[part]) if part in self._parts else b"<absent/>"
            if len(content) > _LARGEST_INDEX:
                raise TooLargeError("the workbook has too many styles or names; save it as CSV")
            self._trees[part] = ElementTree.fromstring(content)
        return self._trees[part]


class Survey:
    """One pass over a tab. A cell is a `c`, which may hold a formula `f` and a value `v` or `is`.

    A library that cannot calculate saves a formula with no value. Or else it saves a zero, and
    marks the workbook as stale, to be calculated on opening.
    """

    def __init__(self, lengths: Sequence[int], percent_styles: set[str], is_stale: bool) -> None:
        self._merges: list[Merge] = []  # calamine would parse the tab again to find them
        self.markup = Markup(merges=self._merges)
        self.width = self.height = 0
        self.shared_text = 0  # in bytes, once each cell has its own copy
        self.has_addresses = True  # they are optional, and the extent is sure only with them
        self.parser = expat.ParserCreate("utf-8")
        self.parser.StartElementHandler = self._start
        self._lengths, self._percent_styles, self._is_stale = lengths, percent_styles, is_stale
        self._row = 0
        self._cell: dict[str, str] = {}  # the attributes of the latest cell
        self._address = ""  # of that cell, if it is in this row
        self._filled: list[str] = []  # the addresses since the last measuring
        self._has_formula = False
        self._value: list[str] | None = None  # its text, only where that is needed

    def measure(self) -> None:
        """Take the latest cells into the extent, and stop as soon as that is too large."""
        addresses = " ".join(self._filled)
        columns = set(addresses.translate(_NO_DIGITS).split())
        rows = set(addresses.translate(_NO_LETTERS).split())
        self.width = max([self.width, *map(_column_number, columns)])
        self.height = max([self.height, *map(int, rows)])
        self._filled.clear()
        check_extent(self.width * self.height, self.height)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        """Called for each of millions of elements, so a plain number takes the shortest path."""
        if tag == "c":
            self._cell = attributes
            self._address = attributes["r"] if "r" in attributes else self._next_address()
            if "s" in attributes and attributes["s"] in self._percent_styles:
                self.markup.percentages.add(*_place(self._address))
        elif tag == "v" or tag == "is":
            self._filled.append(self._address)
            if "t" in self._cell and self._cell["t"] == "s":
                self._listen()
        elif tag == "row":
            self._row, self._address = int(attributes.get("r", self._row + 1)), ""
            if attributes.get("hidden") in _TRUE:
                self.markup.hidden_rows.add(self._row - 1, 0)
        elif tag == "f" and self._address:
            self._filled.append(self._address)
            self._has_formula = True
            self.parser.StartElementHandler = self._start_within_cell
        elif tag == "mergeCell":
            first, _, last = attributes["ref"].partition(":")
            (top, left), (bottom, right) = _place(first), _place(last or first)
            self._merges.append(Merge(left, top, bottom, right - left + 1))
        elif tag == "ext":  # the `f` of a validation or a sparkline belongs to no cell
            self._address = ""
        elif ":" in tag:
            self._start(tag.rpartition(":")[2], attributes)

    def _start_within_cell(self, tag: str, attributes: dict[str, str]) -> None:
        """The handler while a cell's value matters: a formula's, or a shared text's number."""
        if self._value is None and tag.rpartition(":")[2] in ("v", "is"):
            self._listen()
        else:
            self.end_value()
            self._start(tag, attributes)

    def _listen(self) -> None:
        self._value = []
        self.parser.CharacterDataHandler = self._value.append
        self.parser.StartElementHandler = self._start_within_cell

    def end_value(self) -> None:
        """Judge the latest cell, now that the whole of its value has been seen."""
        text, kind = "".join(self._value or ()).strip(), self._cell.get("t")
        if kind == "s" and text:
            self.shared_text += self._lengths[int(text)]
        elif self._has_formula:
            is_text = self._value is not None and kind in ("str", "inlineStr")  # it may be empty
            if not is_text and (not text or (self._is_stale and text == "0")):
                self.markup.uncalculated.add(*_place(self._address))
        self._has_formula, self._value = False, None
        self.parser.CharacterDataHandler = None
        self.parser.StartElementHandler = self._start

    def _next_address(self) -> str:
        """For a cell that states none."""
        self.has_addresses = False
        letters, number = "", _place(self._address)[1] + 2 if self._address else 1
        while number:
            number, letter = divmod(number - 1, 26)
            letters = ascii_uppercase[letter] + letters
        return f"{letters}{self._row}"


def _place(address: str) -> tuple[int, int]:
    """The row and the column, from zero."""
    return int(address.lstrip(ascii_letters)) - 1, _column_number(address.rstrip(digits)) - 1


def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper()[:6]:
        number = 26 * number + ascii_uppercase.index(letter) + 1
    return number


def _shows_percentage(number_format: str) -> bool:
    """Whether it has a percent sign that is neither quoted nor escaped."""
    unescaped = number_format.replace("\\\\", "").replace('\\"', "").replace("\\%", "")
    return any("%" in unquoted for unquoted in unescaped.split('"')[::2])
