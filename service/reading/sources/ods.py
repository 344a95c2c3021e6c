"""What an OpenDocument spreadsheet says that calamine does not. The format is ODF 1.3, part 3."""

import io
import zipfile
from xml.etree import ElementTree

from service.reading.sources.grid import Merge
from service.reading.sources.markup import Markup

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def markups(data: bytes) -> dict[str, Markup]:
    """By tab. A zipped file of another kind has none."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "content.xml" not in archive.namelist():
        return {}
    found: dict[str, Markup] = {}
    markup, merges, row = Markup(), list[Merge](), 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):  # each as it ends
        if element.tag == f"{_TABLE}table-row":
            row += _read_row(element, row, markup, merges)
            element.clear()
        elif element.tag == f"{_TABLE}table":
            markup.merges = merges
            found[element.get(f"{_TABLE}name", "")] = markup
            markup, merges, row = Markup(), [], 0
    return found


def _read_row(element: ElementTree.Element, row: int, markup: Markup, merges: list[Merge]) -> int:
    """Note what a row shows, and return how many times it is repeated."""
    rows, column = _count(element, "rows-repeated"), 0
    if element.get(f"{_TABLE}visibility", "visible") != "visible":
        markup.hidden_rows.add(row, 0, rows)
    for cell in element:
        columns = _count(cell, "columns-repeated")
        height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        if height * width > 1:
            merges.append(Merge(column, row, row + height - 1, width))
        if cell.get(_VALUE_TYPE) == "percentage":
            markup.percentages.add(row, column, rows, columns)
        # A formula that gives an empty text has no type either, but has a paragraph.
        elif cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
            markup.uncalculated.add(row, column, rows, columns)
        column += columns
    return rows


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
