"""Encodings, workbooks, and what a spreadsheet makes of our output. The files are made up."""

import csv
import datetime
import io
import re
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from service.core.errors import TooLargeError
from service.reading.sources.delimited import decode
from tests.service.reading.test_sheet import CLEAN, HEADER, ROWS, numbers, read, workbook


@settings(derandomize=True)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=12), st.integers(0, 3))
def test_valid_utf_8_is_never_read_as_anything_else(label, rows):
    text = f"reference,{CLEAN * rows}\n{label}"
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", ["Prüfkörper Süd", "Größe", "Béton"]),
        ("cp1254", ["Şantiye güney", "Kuyu ışık", "Ağrı barajı"]),  # noqa: RUF001
        ("cp1252", ["fissuré"]),
        ("cp1254", ["Doğan"]),
        ("cp1251", ["Скважина", "Панель", "Проба"]),
        ("gbk", ["防渗墙", "试块", "槽段"]),
        ("utf-8", ["钻孔1", "钻孔2"]),
    ],
)
@pytest.mark.parametrize("repeats", [1, 100])
def test_labels_saved_by_windows_are_read_as_written(encoding, labels, repeats):
    labels = labels * repeats
    text = "reference,cement,water,age\r\n" + "".join(f"{name},160,330,28\r\n" for name in labels)
    assert read(text.encode(encoding)).rows.labels["reference"].tolist() == labels


@pytest.mark.parametrize("heading", ["Cement (kg/m³)", "d85 (µm)", "Résistance", "T (°C)"])
@pytest.mark.parametrize("rows", [2, 300])
def test_one_western_sign_among_many_numbers(heading, rows):
    lines = (f"P{n},{120 + n % 97},{n * 37 % 400 / 100}\r\n" for n in range(rows))
    text = f"Ref,{heading},UCS\r\n{''.join(lines)}"
    assert decode(text.encode("cp1252")) == text


def written(fill):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        page = book.add_worksheet("Pours")
        for number, row in enumerate([HEADER, *ROWS]):
            page.write_row(number, 0, row)
        fill(book, page)
    return file.getvalue()


def test_a_formula_saved_with_a_dummy_zero_is_not_a_zero():
    def fill(book, page):
        page.write_formula("D2", "=A2/4")
        page.write_formula("D3", "=A3/4", None, 35)

    sheet = read(written(fill))
    assert "bentonite_kg_m3: is a formula with no saved result" in sheet.error(0)
    assert (list(sheet.rows.problems), sheet.rows["bentonite_kg_m3"][1]) == ([0], 35)


def test_a_hidden_row_is_read_and_told():
    sheet = read(written(lambda book, page: page.set_row(2, options={"hidden": True})))
    assert len(sheet.rows) == 2
    assert 'Hidden rows of tab "Pours" were read too: 3.' in sheet.told()


def test_the_limit_on_cells_is_for_all_the_tabs_together():
    def fill(book, page):
        for _ in range(2):
            book.add_worksheet().write(9_000, 300, "stray")

    with pytest.raises(TooLargeError, match="stray cells"):
        read(written(fill))
    assert len(read(written(fill), sheet="Pours").rows) == 2


def test_a_long_text_counts_for_every_cell_that_holds_it():
    with pytest.raises(TooLargeError, match="too much text"):
        read(written(lambda book, page: page.write_column("G1", ["x" * 32_000] * 5000)))


def test_a_workbook_whose_cells_have_no_addresses():
    source, file = zipfile.ZipFile(io.BytesIO(workbook([HEADER, *ROWS]))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b'<c r="', b'<c was="'))
    assert numbers(file.getvalue()) == ROWS


def test_a_long_text_file_gives_the_same_rows():
    lines = CLEAN.partition("\n")[2] * 400
    assert numbers(f"{CLEAN}{lines}Total,1,1,1,1\n") == ROWS * 401


LOCALE_SETTING = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>{}</value></prop>
</item></oor:items>"""


@pytest.fixture(scope="module")
def calc(program, tmp_path_factory):
    """Have LibreOffice Calc open files and save them in another format."""
    soffice, profile = program("soffice"), tmp_path_factory.mktemp("profile")
    (profile / "user").mkdir()

    def convert(paths, target, *options, locale="en-US"):
        folder = tmp_path_factory.mktemp("converted")
        (profile / "user/registrymodifications.xcu").write_text(LOCALE_SETTING.format(locale))
        command = [soffice, f"-env:UserInstallation={profile.as_uri()}", "--headless", *options]
        command += ["--convert-to", target, "--outdir", folder, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        return [folder / f"{path.stem}.{target.partition(':')[0]}" for path in paths]

    return convert


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_kinds_of_workbook(calc, tmp_path, kind):
    (plain := tmp_path / "plain.xlsx").write_bytes(
        written(lambda _, page: page.merge_range("E2:E3", 28))
    )
    stray = written(lambda book, page: page.write(65_000, 255, "stray"))
    (sparse := tmp_path / "sparse.xlsx").write_bytes(stray)
    plain, sparse = calc([plain, sparse], kind)
    assert numbers(plain.read_bytes()) == [ROWS[0], [*ROWS[1][:4], 28]]
    with pytest.raises(TooLargeError):
        read(sparse.read_bytes())


def test_a_binary_workbook():
    """The file holds `ROWS` with the ages merged. SheetJS wrote it, since LibreOffice cannot."""
    data = (Path(__file__).parents[2] / "fixtures/pours.xlsb").read_bytes()
    assert numbers(data) == [ROWS[0], [*ROWS[1][:4], 28]]


def test_what_an_opendocument_spreadsheet_shows(calc, tmp_path):
    def fill(book, page):
        page.set_row(2, options={"hidden": True})
        page.write("F1", "SP (% of cement)")
        page.write("F2", 0.008, book.add_format({"num_format": "0.0%"}))
        page.write_formula("F3", '=""')
        page.write_formula("D2", "=20+20")

    (source := tmp_path / "pours.xlsx").write_bytes(written(fill))
    data = calc([source], "ods")[0].read_bytes()
    sheet = read(data)
    assert 'Hidden rows of tab "Pours" were read too: 3.' in sheet.told()
    assert sheet.rows["admixture_kg_m3"] == pytest.approx([160.5 * 0.008, 0])
    assert not sheet.rows.problems
    # A library that cannot calculate saves the formula alone.
    saved, file = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    result = rb'(table:formula="of:=20\+20")[^>]*>.*?</table:table-cell>'
    with zipfile.ZipFile(file, "w") as archive:
        for name in saved.namelist():
            archive.writestr(name, re.sub(result, rb"\1/>", saved.read(name)))
    assert "bentonite_kg_m3: is a formula with no saved result" in read(file.getvalue()).error(0)


def test_a_heading_merged_over_several_specimens():
    def fill(book, page):
        page.merge_range("F1:G1", "UCS (MPa)")
        page.write_row("F2", [2.1, 0.6])
        page.write_row("F3", [1.1, 1.2])

    assert read(written(fill), "review").rows["strength_mpa"].tolist() == [2.1, 0.6, 1.1, 1.2]


POURS = "Repère,Date cast,cement,water,sand,bentonite,Remark\n"
POURS += "Béton 1,2026-04-23,160.5,330,1550,40,=1+1\n"


@pytest.mark.parametrize(
    ("separator", "mark", "locale", "code"), [(",", ".", "en-US", 1033), (";", ",", "de-DE", 1031)]
)
def test_the_answer_opens_in_the_spreadsheet_that_it_came_from(
    calc, groutwall, tmp_path, separator, mark, locale, code
):
    """1033 and 1031 are the codes of American English and of German."""
    source = tmp_path / "pours.csv"
    source.write_bytes(POURS.translate({44: separator, 46: mark}).encode("cp1252"))
    text, book = tmp_path / "text.csv", tmp_path / "book.xlsx"
    for output in (text, book):
        groutwall(
            "predict", "strength", source, "--set", "age_days=28.5", "--extrapolate", "-o", output
        )
    assert text.read_bytes().startswith(b"\xef\xbb\xbf")
    (expected,) = csv.DictReader(io.StringIO(text.read_text("utf-8-sig")), delimiter=separator)
    options = f"--infilter=CSV:{ord(separator)},34,76,1,,{code},false,true"
    # Saved as it is shown, the workbook has the locale's mark only where a cell is a number.
    (shown,) = calc([book], "csv:Text - txt - csv (StarCalc):9,34,76", locale=locale)
    (row,) = csv.DictReader(io.StringIO(shown.read_text("utf-8")), delimiter="\t")
    assert (row["cement"], row["age_days"]) == (f"160{mark}5", f"28{mark}5")
    assert row["predicted_mpa"] == expected["predicted_mpa"]
    for opened in (*calc([text], "xlsx", options), *calc([book], "xlsx", locale=locale)):
        cells = dict(zip(*openpyxl.load_workbook(opened).worksheets[0].values, strict=True))
        assert (cells["Repère"], cells["cement"], cells["age_days"]) == ("Béton 1", 160.5, 28.5)
        assert cells["Date cast"] == datetime.datetime(2026, 4, 23)
        assert cells["predicted_mpa"] == float(expected["predicted_mpa"].replace(",", "."))
        assert cells["Remark"].lstrip("'") == "=1+1"
