"""Results, ages, dates and tabs, where a wrong reading would change a verdict. All are made up."""

import csv

import pytest

from service.core.errors import InputError
from tests.service.reading.test_layouts import as_workbook
from tests.service.reading.test_sheet import asked, codes, read

MIX, KG = "cement,water,sand", "160,420,1400"


def table(headings, *rows):
    return "\n".join([f"{MIX},{headings}", *(f"{KG},{row}" for row in rows)])


def listed(values):
    return [None if value != value else value for value in values.tolist()]


def breaks(sheet):
    return list(zip(*(part.tolist() for part in sheet.rows.points), strict=True))


@pytest.mark.parametrize("heading", ["7-day UCS (MPa)", "Strength (MPa) (7 days)", "UCS 7", "7d"])
def test_an_earlier_result_beside_a_question_is_a_break(heading):
    sheet = read(table(f"age,{heading}", "28,0.55", "28,", "7,0.9"))
    assert breaks(sheet) == [(0, 7, 0.55)]
    assert listed(sheet.rows["strength_mpa"]) == [None, None, 0.9]


def test_every_specimen_of_a_set_is_kept_beside_a_question():
    sheet = read(table("age,UCS 1 (MPa),UCS 2 (MPa),Mean (MPa)", "28,2.2,0.6,1.4", "28,,,1.9"))
    assert breaks(sheet) == [(0, 28, 2.2), (0, 28, 0.6)]
    assert listed(sheet.rows["strength_mpa"]) == [None, 1.9]


def test_asking_at_another_age_does_not_move_the_result():
    sheet = read(table("Age (weeks),UCS (MPa)", "1,1.2"), settings=["age_days=90"])
    assert (breaks(sheet), listed(sheet.rows["strength_mpa"])) == ([(0, 7, 1.2)], [None])


def test_a_wide_sheet_with_limits_must_say_what_age_they_are_for():
    text = table("UCS 7d (MPa),UCS 28d (MPa),Min (MPa)", "1.1,1.9,1.7")
    assert [question.fields["role"] for question in asked(text)] == ["age_days"]
    assert read(text.replace("Min", "Min 28-day strength")).rows["age_days"] == 28


def test_a_limit_for_another_age_does_not_judge_a_row(client):
    text = table("age,UCS (MPa),spec_min_mpa,spec_age_days", "7,1,2.4,56", "56,1,2.4,56")
    answer = client.post("/compressive-strength/batch?extrapolate=true", content=text)
    rows = csv.DictReader(answer.text.splitlines())
    assert [row["conformity"] for row in rows] == ["uncertain", "below"]


def test_a_fresh_test_counts_once_and_a_property_keeps_its_own_age():
    headings = "Slump (cm),UCS 7d (MPa),UCS 28d (MPa),E 28d (GPa),k 56 days (cm/s)"
    rows = read(table(headings, "18,1.1,1.9,0.9,2.5e-9", "20,,2.1,,"), "train").rows
    assert {name: listed(rows[name]) for name in rows.layout.names[3:]} == {
        "age_days": [7, 28, 56, 28],
        "strength_mpa": [1.1, 1.9, None, 2.1],
        "slump_mm": [180, None, None, 200],
        "modulus_mpa": [None, 900, None, None],
        "permeability_m_s": [None, None, 2.5e-11, None],
    }


def test_a_property_with_no_age_among_several_is_asked_about():
    text = table("UCS 7d (MPa),UCS 28d (MPa),Modulus (MPa)", "1.1,1.9,900")
    assert codes(asked(text, "train")) == ["age_missing"]
    rows = read(text, "train", columns=["Modulus (MPa)=modulus_mpa at 28 days"]).rows
    assert listed(rows["modulus_mpa"]) == [None, 900]


def test_a_mean_beside_its_deviation_trains_and_the_specimens_are_reviewed():
    text = table(
        "Time,Strength1 (MPa),Strength2 (MPa),Strength (Mean),Strength (Std)", "7,1,1.2,1.1,0.14"
    )
    assert listed(read(text, "train").rows["strength_mpa"]) == [1.1]
    assert listed(read(text, "review").rows["strength_mpa"]) == [1, 1.2]


def test_an_error_in_a_wide_sheet_names_the_users_row_and_heading():
    sheet = read(table("UCS 7d (MPa),UCS 28d (MPa)", "1.1,1.9", "1.2,1900", "broken,2"), "train")
    sheet.rows.check_ranges()
    with pytest.raises(InputError) as error:
        sheet.refuse_bad_rows()
    assert str(error.value).splitlines()[1:] == [
        "row 3: UCS 28d (MPa): must be from 0 to 400; give MPa, not kPa or psi",
        "row 4: UCS 7d (MPa): is not a number; leave it blank if the specimen was not tested, "
        "or write 0 if it never set",
    ]


def test_a_bad_cell_spares_the_other_specimens_of_its_row():
    sheet = read(table("UCS 7d (MPa),UCS 28d (MPa)", "1.1x,1.9"), "review")
    assert (list(sheet.rows.problems), listed(sheet.rows["strength_mpa"])) == ([0], [None, 1.9])


def test_a_strength_with_no_unit_is_mpa_only_where_that_is_clear():
    assert read(table("age,Strength", "28,2.1"), "train").rows["strength_mpa"] == 2.1
    text = table("age,Strength", "28,21.4")
    assert codes(asked(text, "train")) == ["unit_missing"]
    rows = read(text, "train", columns=["Strength=strength (kg/cm2)"]).rows
    assert rows["strength_mpa"] == pytest.approx(21.4 * 0.0980665)


@pytest.mark.parametrize("name", ["cemented_soil_zhang2022.csv", "concrete_yeh1998.csv"])
def test_real_strengths_in_mpa_are_told_from_the_same_in_kg_cm2(reference_data, name):
    header, *lines = (reference_data / "strength" / name).read_text().splitlines()
    header = header.replace("strength_mpa", "Strength")
    assert len(read("\n".join([header, *lines]), "train").rows) == len(lines)
    parts = (line.rpartition(",") for line in lines)
    in_kg_cm2 = "\n".join([header, *(f"{a},{float(b) * 10.2}" for a, _, b in parts)])
    assert codes(asked(in_kg_cm2, "train")) == ["unit_missing"]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Slump,strength_mpa", "18,2"),
        ("Modulus,strength_mpa", "1.2,2"),
        ("Permeability,strength_mpa", "1e-7,2"),
        ("UCS (kg/cm2),Min strength", "21,17"),
        ("Side (mm),Max load", "100,21"),
    ],
)
def test_other_units_are_not_guessed_either(headings, cells):
    assert codes(asked(table(f"age,{headings}", f"28,{cells}"), "train")) == ["unit_missing"]


def test_cubes_and_cylinders_become_a_factor(site_model):
    text = table("age,Side (mm),Diameter (mm),Load (kN)", "28,100,,20", "28,0,100,15.708")
    rows = read(text, "train").rows
    assert rows["strength_mpa"] == pytest.approx([2, 2], rel=1e-5)
    assert rows.levels["specimen"].tolist() == ["cube", "cylinder"]
    model = site_model(site_model.factor("specimen", "Cube 100", "150x300 cylinder"))
    assert read(text, model=model).rows.levels["specimen"].tolist() == [
        "Cube 100",
        "100 mm cylinder",
    ]


def test_a_load_stands_in_only_for_a_missing_strength():
    text = table("age,Specimen,Load (kN),UCS (MPa)", "28,150 mm cube,45,2.1", "28,150 mm cube,45,")
    assert listed(read(text, "train").rows["strength_mpa"]) == [2.1, 2]


@pytest.mark.parametrize(
    "day",
    ["2026-04-23", "23/04/2026", "4/23/26", "23.04.26", "23-Apr-26", "April 23rd, 2026", "20260423",
     "46135", "2026/4/23 14:05", "2026年4月23日", "Thu 23/04/2026"],
)  # fmt: skip
def test_a_casting_date_in_any_usual_spelling(day):
    sheet = read(table("Date cast,age,UCS (MPa)", f'"{day}",28,2', ",28,2"), "review")
    assert sheet.rows.labels["cast_date"].tolist() == ["2026-04-23", ""]


def test_an_ambiguous_date_is_asked_about():
    text = table("Date cast,age,UCS (MPa)", "03/04/2026,28,2", "01/04/2026,28,2")
    assert codes(asked(text, "review")) == codes(asked(text, "train")) == ["date_order"]
    for form, first in (("dd/mm/yyyy", "2026-04-03"), ("mm/dd/yyyy", "2026-03-04")):
        sheet = read(text, "review", columns=[f"Date cast=cast_date ({form})"])
        assert sheet.rows.labels["cast_date"][0] == first


def test_an_age_is_never_worked_out_from_ambiguous_dates():
    text = table("Date cast,Date tested,UCS (MPa)", "02/03/2026,09/03/2026,1")
    assert codes(asked(text, "train")) == ["date_order"]


def test_an_age_must_agree_with_the_dates():
    rows = "2026-03-02,2026-03-31,28,2", "2026-03-02,2026-04-27,28,3"
    text = table("Date cast,Date tested,age,UCS (MPa)", *rows)
    assert list(read(text, "review").rows.problems) == [1]
    assert breaks(read(text)) == [(1, 56, 3)]


def test_the_day_on_which_a_test_is_due_is_no_result():
    assert read(table("age,28 days", "28,2026-03-30")).unused == ["28 days"]


def test_a_date_of_testing_gives_the_date_of_casting():
    sheet = read(table("Test date,age,UCS (MPa)", "2026-03-30,28,2"), "review")
    assert sheet.rows.labels["cast_date"][0] == "2026-03-02"


@pytest.mark.parametrize(
    "heading", ["Batch No", "Ticket #", "Sample No", "Set", "Batch", "Cube set"]
)
def test_the_batch_is_not_the_panel_or_the_specimen(heading):
    sheet = read(table(f"Panel,Cube No,{heading},age,UCS (MPa)", "P1,C7,41,28,2"), "review")
    assert sheet.rows.labels["reference"].tolist() == ["41"]


def test_a_truck_that_comes_back_names_a_batch_only_with_its_date():
    rows = "T4,2026-03-02,28,2", "T4,2026-03-03,28,2"
    assert (
        read(table("Truck,Date,age,UCS (MPa)", *rows), "review").rows.labels["reference"].tolist()
        == ["T4"] * 2
    )
    assert "Truck" in read(table("Truck,Seen,age,UCS (MPa)", *rows), "review").unused


def test_a_review_needs_no_weights_and_no_strength():
    rows = read("Mix No,Slump (mm)\nP1,180", "review").rows
    assert (listed(rows["cement_kg_m3"]), rows["slump_mm"], rows.problems) == ([None], 180, {})


MIXES = [
    ["Mix", *MIX.split(",")],
    ["A", 160, 420, 1400],
    ["B", 160, 420, 1400],
    ["B", 220, 420, 1350],
]
TESTS = [["Mix", "Age", "UCS (MPa)"], ["A", 28, 2], ["B", 28, 2], ["C", 28, 2]]


def test_a_mix_that_cannot_be_looked_up_is_never_guessed():
    data = as_workbook({"Mixes": MIXES, "Tests": TESTS})
    sheet = read(data, "train")
    assert sheet.error(2) == 'row 4: Mix: names no mix, or more than one, in tab "Mixes"'
    assert sorted(sheet.rows.problems) == [1, 2]
    assert listed(read(data, "review").rows["cement_kg_m3"]) == [160, None, None]


def test_an_error_names_its_tab():
    sheet = read(as_workbook({"Apr": TESTS, "May ": [TESTS[0], ["A", 7, "?"]]}), "review")
    assert sheet.error(3).startswith('tab "May ", row 2: UCS (MPa): is not a number')


@pytest.mark.parametrize(
    ("other", "code"),
    [(TESTS[:3], "tabs_repeat"), ([["Mix", "Batch", "UCS (MPa)"], ["A", 1, 3]], "tabs_differ")],
)
def test_tabs_are_joined_only_if_they_are_one_run(other, code):
    data = as_workbook({"All": TESTS, "May ": other})
    assert code in codes(asked(data, "review"))
    assert len(read(data, "review", sheet="all").rows) == 3


def test_a_row_of_averages_is_no_mix():
    sheet = read(f"Mix,{MIX},age\nA,{KG},28\nAverage,{KG},28")
    assert len(sheet.rows) == 1
    assert [rule.text for rule in sheet.layout.leave_out] == ["Average"]
