"""Blanks and marks that mean "as above". All the tables are made up."""

import csv

import openpyxl
import pytest

from tests.service.reading.test_layouts import as_workbook
from tests.service.reading.test_registers import listed
from tests.service.reading.test_sheet import read

HEADER = "Mix,Date cast,Cement,Water,Sand,Bentonite,Age,Slump (mm),UCS (MPa)"
FIRST = "A,2026-03-02,160,330,1500,40,28,180,2.1"


def after_the_first(*rows):
    return read("\n".join([HEADER, FIRST, *rows]), "train")


@pytest.mark.parametrize(
    "row", [",,,,,,,,0.6", "A,,,,,,28,,0.6", "do,-do-,〃,idem,'',Same,28,,0.6"]
)
def test_a_further_specimen_is_of_the_mix_above(row):
    sheet = after_the_first(row)
    assert (sheet.rows.labels["mix_id"].tolist(), sheet.rows.problems) == (["A", "A"], {})
    assert sheet.rows["bentonite_kg_m3"].tolist() == [40, 40]
    assert sheet.rows["age_days"].tolist() == [28, 28]
    assert listed(sheet.rows["slump_mm"]) == [180, None]


@pytest.mark.parametrize("row", ["B,,,,,,28,,2", ",2026-03-09,,,,,28,,2", "\n,,,,,,,,2"])
def test_another_mix_or_casting_does_not_take_the_weights_above(row):
    assert listed(after_the_first(row).rows["cement_kg_m3"]) == [160, None]


@pytest.mark.parametrize(
    "rows",
    [
        [",,,,,,,,2.2", "B,2026-03-09,180,330,1500,,28,,2"],  # in a sheet with that habit
        ["A,2026-03-02,160,330,1500,,28,,2"],  # in the same batch
    ],
)
def test_a_blank_that_may_mean_as_above_is_not_zero(rows):
    assert 'Bentonite: is blank, which in this sheet could mean "as above"' in after_the_first(
        *rows
    ).error(len(rows))


def test_a_lone_number_under_a_table_is_no_specimen_unless_that_is_the_habit():
    second, lone = "B,2026-03-09,180,330,1500,40,28,,2", ",,,,,,,,2.05"
    assert listed(after_the_first(second, lone).rows["age_days"]) == [28, 28, None]
    assert listed(after_the_first("", lone, second, lone).rows["age_days"]) == [28] * 4


def test_elsewhere_a_blank_ingredient_is_zero():
    sheet = after_the_first("B,2026-03-09,180,330,1500,,28,,2")
    assert (sheet.rows["bentonite_kg_m3"].tolist(), sheet.rows.problems) == ([40, 0], {})


def test_a_new_age_does_not_take_the_test_date_above():
    text = "Mix,Date cast,Date tested,Age,UCS (MPa)\nA,2026-03-02,2026-03-09,7,1.1\n,,,28,2"
    sheet = read(text, "review")
    assert (sheet.rows["age_days"].tolist(), sheet.rows.problems) == ([7, 28], {})


def test_a_ticket_that_is_written_once_names_its_set():
    sheet = read("Ticket,Age,UCS (MPa)\n41,28,2\n,,2.1\n42,28,1", "review")
    assert sheet.rows.labels["reference"].tolist() == ["41", "41", "42"]


def test_a_tab_does_not_continue_the_one_before():
    header = ["Cement", "Water", "Age"]
    tabs = {"Jan": [header, [160, 330, 28]], "Feb": [header, ['"', '"', 7], [170, 330, 28]]}
    assert list(read(as_workbook(tabs)).rows.problems) == [1]


def test_the_answer_keeps_the_cells_as_they_were_typed(groutwall, tmp_path):
    (source := tmp_path / "pours.csv").write_text(
        "Cement,Water,Sand,Bentonite,Age\n160,330,1550,40,28\n,,,,90\ndo,do,do,do,28"
    )
    for name in ("out.csv", "out.xlsx"):
        groutwall("predict", "strength", source, "--extrapolate", "-o", tmp_path / name)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["Cement"] for row in rows] == ["160", "", "do"]
    assert rows[2]["predicted_mpa"] == rows[0]["predicted_mpa"] != ""
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[0]["A"]
    assert [cell.value or "" for cell in column[1:]] == [160, "", "do"]
