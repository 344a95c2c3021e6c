"""What an OpenDocument spreadsheet says that calamine does not. The format is ODF 1.3, part 3."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

from service.reading.table import UNCALCULATED, Grid, Merge, as_percentage

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_WORTH_PARSING = re.compile(rb"-spanned=|:visibility=|:formula=|percentage")


@dataclass
class Markup:
    """Of one tab. Cells are given as ranges of rows and columns, since the file repeats them."""

    merges: list[Merge] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    percentages: list[tuple[range, range]] = field(default_factory=list)
    uncalculated: list[tuple[range, range]] = field(default_factory=list)

    def show(self, grid: Grid) -> None:
        """Mend the cells: 40% is stored as 0.4, and an uncalculated formula as a blank."""
        count = len(grid.rows)
        grid.hidden_rows = [n + 1 for rows in self.hidden_rows for n in rows[:count] if n < count]
        for blocks, shown in (
            (self.percentages, as_percentage),
            (self.uncalculated, lambda cell: UNCALCULATED),
        ):
            for rows, columns in blocks:
                for row in grid.rows[rows.start : rows.stop]:
                    at = slice(columns.start, columns.stop)
                    row[at] = map(shown, row[at])


def markups(data: bytes) -> dict[str, Markup] | None:
    """By tab; None if the file is no such spreadsheet."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive is None or "content.xml" not in archive.namelist():
        return None
    content = archive.read("content.xml")
    found: dict[str, Markup] = {}
    if not _WORTH_PARSING.search(content):
        return found
    markup, row = Markup(), 0
    for _, element in ElementTree.iterparse(io.BytesIO(content)):  # each element as it ends
        if element.tag == f"{_TABLE}table-row":
            rows = range(row, row := row + _count(element, "rows-repeated"))
            _read_row(element, rows, markup)
            element.clear()
        elif element.tag == f"{_TABLE}table":
            found[element.get(f"{_TABLE}name", "")], markup, row = markup, Markup(), 0
    return found


def _read_row(element: ElementTree.Element, rows: range, markup: Markup) -> None:
    if element.get(f"{_TABLE}visibility", "visible") != "visible":
        markup.hidden_rows.append(rows)
    column = 0
    for cell in element:
        columns = range(column, column := column + _count(cell, "columns-repeated"))
        height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        if height * width > 1:
            markup.merges.append(Merge(columns.start, rows.start, rows.start + height - 1, width))
        if cell.get(_VALUE_TYPE) == "percentage":
            markup.percentages.append((rows, columns))
        # A formula that gives an empty text has no type either, but has a paragraph.
        elif cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
            markup.uncalculated.append((rows, columns))


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
