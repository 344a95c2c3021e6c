"""An XLSX tab is read alike however its XML is spelt. The workbooks are made up."""

import io
import re
import zipfile

import pytest
import xlsxwriter

from service.core.errors import InputError, TooLargeError
from service.reading.sources import workbook
from service.reading.sources.grid import UNCALCULATED

TAB = "xl/worksheets/sheet1.xml"
SPELLINGS = {
    "plain": lambda xml: xml,
    "prefixed": lambda xml: re.sub(r"<(/?)(?=\w+[ />])", r"<\1x:", xml).replace(
        "xmlns=", "xmlns:x="
    ),
    "single_quotes": lambda xml: xml.replace('"', "'"),
    "indented": lambda xml: re.sub(r"(</\w+>|/>)<", r"\1\n  <", xml),
    "no_addresses": lambda xml: re.sub(r'<(c|row) r="\w+"', r"<\1", xml),
}


def made(fill, change=lambda xml: xml, stale=True):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        fill(book, book.add_worksheet())
    source, changed = zipfile.ZipFile(file), io.BytesIO()
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            xml = source.read(name).decode()
            xml = xml if stale else xml.replace(' fullCalcOnLoad="1"', "")
            archive.writestr(name, change(xml) if name in (TAB, "xl/sharedStrings.xml") else xml)
    return changed.getvalue()


def every_kind_of_cell(book, page):
    page.write_row(0, 0, ["text", 0])
    page.write(0, 2, 0.4, book.add_format({"num_format": "0.0%"}))
    page.write(0, 3, 40, book.add_format({"num_format": '0"%"'}))
    for column, result in enumerate([0, 35, "#N/A", "word"]):
        page.write_formula(1, column, "=B1", None, result)
    page.set_row(1, options={"hidden": True})
    page.write_formula(2, 0, "=B1", None, 777)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("stale", "zero"), [(True, UNCALCULATED), (False, 0)])
def test_cells_are_as_the_spreadsheet_shows_them(spelling, stale, zero):
    def change(xml):
        return SPELLINGS[spelling](xml.replace("<v>777</v>", ""))

    book = workbook.read(made(every_kind_of_cell, change, stale), None)
    assert book.grids[0].rows == [
        ["text", 0, "40%", 40],
        [zero, 35, "#N/A", "word"],
        [UNCALCULATED, "", "", ""],
    ]
    assert book.grids[0].hidden_rows == [2]
    assert book.shows_percentages


def test_a_formula_that_gives_an_empty_text_is_a_blank():
    def fill(book, page):
        page.write_formula("A1", '=""', None, "gone")
        page.write("B1", 1)

    data = made(fill, lambda xml: xml.replace("gone", ""))
    assert workbook.read(data, None).grids[0].rows == [["", 1]]


def test_the_formula_of_a_sparkline_belongs_to_no_cell():
    def fill(book, page):
        page.write_row("A1", [1, 2])
        page.add_sparkline("C1", {"range": "A1:B1"})

    assert workbook.read(made(fill), None).grids[0].rows == [[1, 2]]


@pytest.mark.parametrize("spelling", ["plain", "prefixed", "single_quotes"])
@pytest.mark.parametrize(
    "fill",
    [
        lambda book, page: (page.write(0, 0, 1), page.write(500_000, 16_000, 1)),
        lambda book, page: page.write_column("A1", ["x" * 32_000] * 5000),
    ],
)
def test_the_limits_hold_before_the_cells_are_laid_out(spelling, fill):
    with pytest.raises(TooLargeError):
        workbook.read(made(fill, SPELLINGS[spelling]), None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<worksheet", '<!DOCTYPE a [<!ENTITY b "c">]><worksheet'),
        ("<sheetData>", "<a>" * 100_000 + "</a>" * 100_000 + "<sheetData>"),
        ("<sheetData>", f'<sheetData a="{"b" * 3_000_000}">'),
        ("</sheetData>", ""),
    ],
    ids=["entities", "deep", "long_tag", "unclosed"],
)
def test_xml_that_no_spreadsheet_writes_is_refused(old, new):
    with pytest.raises(InputError):
        workbook.read(made(every_kind_of_cell, lambda xml: xml.replace(old, new)), None)
