import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.core.errors import InputError
from service.grouting import case
from service.reading.questions import QuestionsError
from service.reading.sheet import ReadOptions, read_sheet
from service.tasks import TASKS

HEADER = ["cement_kg_m3", "water_kg_m3", "sand_kg_m3", "bentonite_kg_m3", "age_days"]
ROWS = [[160.5, 330, 1550, 40, 28], [140, 325.25, 1600, 0, 7]]
CLEAN = ",".join(HEADER) + "\n160.5,330,1550,40,28\n140,325.25,1600,0,7\n"
BODY = CLEAN.partition("\n")[2]


def read(content, purpose="predict", task="strength", model=None, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_sheet(data, TASKS[task], purpose, ReadOptions(**options), model)


def asked(content, *arguments, **options):
    """The questions that stop the reading of a file."""
    with pytest.raises(QuestionsError) as stop:
        read(content, *arguments, **options)
    return stop.value.questions


def codes(questions):
    return [question.code for question in questions]


def offered(question):
    """What its answers say that a column is, or else their whole values."""
    return [answer.value.removeprefix(f"{question.heading}=") for answer in question.answers]


def faults(sheet, row):
    return [(error.heading, error.code) for error in sheet.cell_errors(row)]


def numbers(content):
    rows = read(content).rows
    assert not rows.problems
    return np.array([rows[name] for name in HEADER]).T.tolist()


def workbook(*sheets, change=lambda page: None):
    book = openpyxl.Workbook()
    for rows in sheets:
        page = book.create_sheet()
        for row in rows:
            page.append(row)
    change(page)
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "grouped points": CLEAN.replace(",", ";").replace(".", ",").replace("1550", "1.550"),
    "units after commas": "Cement, kg/m3;Water, kg/m3;Sand, kg/m3;Bentonite, kg/m3;Age, days\n"
    + BODY.replace(",", ";").replace(".", ","),
    "grouped spaces": CLEAN.replace("1550", "1\u00a0550"),
    "grouped commas": CLEAN.replace("1550", '"1,550"'),
    "full-width digits": CLEAN.replace("160.5", "\uff11\uff16\uff10\uff0e\uff15"),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.replace("_kg_m3", " (kg/m³)").encode("cp1252"),
    "title": 'Wall "B, cement and water log\n\nsep=,\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n,,,,\n\n,-,-,-,-\n"),
    "repeated header": CLEAN.replace("\n140", "\n" + ",".join(HEADER) + "\n140"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "blank zero": CLEAN.replace(",0,", ",,"),
    "typed headings": 'Cement (kg/m3),WATER [l/m³],"Sand\nkg/m3",Bentonite,Curing time\n' + BODY,
    "row of units": "Cement,Water,Sand,Bentonite,Age\nkg/m3,kg/m3,(kg/m3),kg/m3,days\n" + BODY,
    "two tiers": ",Mix (kg/m3),,,Age (days)\nCement,Water,Sand,Bentonite,\n" + BODY,
    "described": "Cement (OPC),Free water,Sand (0-4 mm),Bentonite content (dry) (kg/cum),"
    "Age in days\n" + BODY,
    "a share beside a mass": CLEAN.replace("\n", ",9\n").replace("days,9", "days,Bentonite (%)"),
    "unit in a cell": CLEAN.replace(",28", ",28 days"),
    "xlsx": workbook([["Notes on cement"], ["Age"]], [["Pours"], [], HEADER, ROWS[0], [], ROWS[1]]),
    "xlsx of text": workbook([HEADER, *([str(n).replace(".", ",") for n in row] for row in ROWS)]),
}  # fmt: skip


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_numbers(form):
    assert numbers(SAVED[form]) == ROWS


@pytest.mark.parametrize(
    ("heading", "stated", "field", "value"),
    [
        ("Strength (psi)", 1000, "strength_mpa", 6.894757),
        ("strength_kpa", 2100, "strength_mpa", 2.1),
        ("UCS [N/mm²]", 2, "strength_mpa", 2),
        ("Gravel (lb/yd3)", 1000, "gravel_kg_m3", 593.2764),
        ("Slag, lb/yd3", 100, "slag_kg_m3", 59.32764),
    ],
)
def test_stated_units_are_converted(heading, stated, field, value):
    rows = read(f'cement,water,age,"{heading}"\n160,330,28,{stated}').rows
    assert rows[field] == pytest.approx([value])


@pytest.mark.parametrize(
    ("heading", "code", "answer"),
    [
        ("Bentonite (%)", "unit_unknown", "bentonite_kg_m3 (% of cement)"),
        ("gravel_kg", "volume_missing", "volume_m3="),
        ("slag_kg_m3 (lb/yd3)", "unit_unknown", "slag_kg_m3 (lb/yd3)"),
        ("bentonie_kg_m3", "unknown_heading", "bentonite_kg_m3"),
        ("Bentonyte", "unknown_heading", "bentonite_kg_m3"),
        ("snad_kg_m3", "unknown_heading", "sand_kg_m3"),
        ("break_strenght_mpa", "unknown_heading", "break_strength_mpa"),
        ("Wyoming bentonite", "unknown_heading", "bentonite_kg_m3"),
        ("Bentonite (5% slurry) (kg/m3)", "unknown_heading", "slurry_kg_m3"),
        ("Sand (wet) (kg/m3)", "unknown_heading", "sand_kg_m3"),
        ("Slurry (L)", "concentration_missing", "slurry_pct="),
        ("Kaolin", "unknown_heading", "kaolin_kg_m3"),
        ("Retarder (L/m3)", "unit_unknown", "label"),
        ("Lujuus (MPa)", "unknown_heading", "strength_mpa"),
        ("Q28", "unknown_heading", "strength_mpa"),
        ("Load (kN)", "size_missing", "side_mm=150"),
        ("Slag (sacks)", "unit_unknown", "slag_kg_m3 (kg/m3)"),
        ("break_age_days", "column_missing", "break_strength_mpa="),
        ("Cement (kg/m3)", "rival_columns", "label"),
        ("Clay (kg/m3)", "several_meanings", "silty_clay_kg_m3"),
        ("break_strength_mpa", "column_missing", "break_age_days="),
    ],
)
def test_a_doubtful_column_is_asked_about(heading, code, answer):
    (question,) = asked(f"cement,water,age,{heading}\n160,330,28,40")
    assert question.code == code
    assert answer in offered(question)


def test_other_columns_pass_through():
    others = ["Operator", "Date", "Slump (mm)", "density_kg_m3", "Weather", "Stage"]
    others += ["Water temperature", "Cement factor (kg/m3)", "Water/cement"]
    sheet = read(f"cement,water,age,{','.join(others)}\n160,330,28{',1' * len(others)}")
    assert sheet.unused == others


@pytest.mark.parametrize("above", ["lb/yd3,lb/yd3,weeks", "Mix (lb/yd3),,Cured (weeks)"])
def test_units_above_the_names_are_not_ignored(above):
    rows = read(f"{above}\nCement,Water,Age\n100,1000,4").rows
    assert [rows[name][0] for name in rows.layout.required] == pytest.approx(
        [59.3276, 593.276, 28], 1e-5
    )


GROUTING = ["D15", "Passing 0.6mm sieve", "Dr", "w/c", "P"]


def test_a_capital_d85_is_the_soils():
    text = ",".join(GROUTING) + ",D85\n0.35,30,50,2:1,200,4.75"
    (question,) = asked(text, task="groutability")
    assert (question.code, question.fields["role"]) == ("column_missing", "grout_d85_um")
    sheet = read(text, task="groutability", settings=["d85=35"])
    assert (sheet.rows["grout_d85_um"], sheet.rows["water_cement_ratio"]) == (35, 2)


def test_a_cell_shown_as_a_percentage_is_read_as_shown():
    def show(page):
        page["B2"].number_format, page["C2"].number_format = "0.0%", '0"%"'

    data = workbook([[*GROUTING, "d85"], [0.7, 0.14, 40, 1, 200, 12]], change=show)
    rows = read(data, task="groutability").rows
    assert (rows["passing_0_6mm_pct"], rows["relative_density_pct"]) == (14, 40)


def test_an_uncalculated_formula_spoils_only_a_row_that_needs_it():
    sheet = read(
        workbook([[*HEADER, "Total"], [*ROWS[0], "=A2+B2"], [160, 330, 1550, "=A2/4", 28]])
    )
    assert list(sheet.rows.problems) == [1]
    assert "formula with no saved result" in sheet.error(1)


def test_a_clay_type_must_agree_with_the_amounts():
    assert "clay type: says" in read("cement,water,age,bentonite,clay type\n160,330,28,40,S").error(
        0
    )


def test_other_sizes_are_not_misspellings():
    text = "D15 (um),d85 (mm),soil_d60_mm,Passing 0.6 mm (%),Dr (%),w/c,P (bar)\n"
    sheet = read(f"{text}275,0.011,2,30%,40,1,1.5", task="groutability")
    case.check(sheet.rows)
    assert [sheet.rows[name][0] for name in case.INPUTS] == [1, 40, 150, 30, 25]
    assert sheet.unused == ["soil_d60_mm"]


def test_a_clay_amount_with_a_clay_type():
    rows = read(
        "cement,water,age,Clay (kg/m3),Clay type\n"
        "160,330,28,40,Bentonite\n160,330,28,30,1\n160,330,28,0,\n160,330,28,20,kaolin"
    ).rows
    assert rows["bentonite_kg_m3"][:3].tolist() == [40, 0, 0]
    assert rows["sepiolite_kg_m3"][:3].tolist() == [0, 30, 0]
    assert list(rows.problems) == [3]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("160,330,1550,forty,28", "bentonite_kg_m3: is not a number"),
        ("160,330,1550,n/a,28", "bentonite_kg_m3: is not a number"),
        ("160,330,1550,1e999,28", "too large"),
        ("160,330,1550,4_0,28", "not the column's unit"),
        ("160,330,1550,40,4 weeks", "not the column's unit"),
        ("160,5,330,1550,40,28", "more cells than the header"),
    ],
)
def test_a_bad_row_is_named_as_a_spreadsheet_numbers_it(row, words):
    sheet = read(f"Title\n{CLEAN}\n{row}\n")
    assert list(sheet.rows.problems) == [2]
    assert sheet.error(2).startswith("row 6: ")
    assert words in sheet.error(2)


@pytest.mark.parametrize("cell", ["1.550", "1,550"])
def test_a_number_that_could_be_either_is_not_guessed(cell):
    assert "thousands" in read(f"cement;water;sand;age\n160;330;{cell};28").error(0)


@given(
    st.lists(st.integers(0, 5_000_000), min_size=1, max_size=5),
    st.integers(0, 3),
    st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ",")]),
    st.sampled_from(";\t"),
)
def test_a_number_is_read_rightly_or_refused(integers, places, marks, separator):
    values = [number / 10**places for number in integers]
    cells = [f"{v:,.{places}f}".translate({44: marks[0], 46: marks[1]}) for v in values]
    rows = [("cement", "water", "age"), *((cell, "330", "28") for cell in cells)]
    rows = read("\n".join(map(separator.join, rows))).rows
    for row, value in enumerate(values):
        assert row in rows.problems or rows["cement_kg_m3"][row] == value


def test_a_setting_replaces_a_column():
    sheet = read(CLEAN, settings=["age=7", "age_days=90", "gravel_kg_m3=1,5"])
    assert (sheet.rows["age_days"].tolist(), sheet.rows["gravel_kg_m3"][0]) == ([90, 90], 1.5)
    assert sheet.table.header.count("age_days") == 1


@pytest.mark.parametrize("setting", ["age_days", "agedays2=7", "age_days=soon", "age_days=0"])
def test_a_bad_setting(setting):
    with pytest.raises(InputError, match="set"):
        read(CLEAN, settings=[setting])


def test_a_merged_cell_holds_for_all_its_rows():
    data = workbook([HEADER, *ROWS], change=lambda page: page.merge_cells("D2:D3"))
    assert read(data).rows["bentonite_kg_m3"].tolist() == [40, 40]


def test_an_error_cell_is_not_a_zero():
    sheet = read(workbook([HEADER, [160, 330, 1550, "#DIV/0!", 28]]))
    assert faults(sheet, 0) == [("bentonite_kg_m3", "spreadsheet_error")]


def test_a_sheet_can_be_named():
    data = workbook([HEADER, ROWS[0]], [HEADER, ROWS[1]])
    assert read(data, sheet="Sheet2").rows["age_days"].tolist() == [7]


UNUSABLE = {
    "empty": b"",
    "no rows": ",".join(HEADER),
    "has a password": b"\xd0\xcf\x11\xe0 and so on",
    "not a readable workbook": workbook([HEADER, *ROWS])[:-40],
    "stray cells": workbook([HEADER, *ROWS], change=lambda page: page.cell(1_000_000, 16_000, 1)),
}


@pytest.mark.parametrize("words", UNUSABLE)
def test_an_unusable_file_names_the_cause(words):
    with pytest.raises(InputError, match=words):
        read(UNUSABLE[words])


@pytest.mark.parametrize(
    ("content", "code", "fields"),
    [
        (BODY, "no_header", {}),
        ("cement,age\n160,28", "column_missing", {"role": "water_kg_m3"}),
        (CLEAN.replace("160.5", '"160.5'), "stray_quote", {"line": 2}),
        (workbook([HEADER, *ROWS], [HEADER, *ROWS]), "tabs_repeat", {}),
        (CLEAN + CLEAN.replace("bentonite", "sepiolite"), "second_header", {"place": "row 4"}),
        (f"{CLEAN}\n{CLEAN.replace('days', 'days,slag')}", "second_header", {"place": "row 5"}),
    ],
    ids=range(6),
)
def test_a_sheet_that_is_not_one_table_is_asked_about(content, code, fields):
    (question,) = asked(content)
    assert question.code == code
    assert fields.items() <= question.fields.items()


def test_a_quotation_that_never_ends_spoils_its_row():
    assert list(read(CLEAN.replace("140", '"140')).rows.problems) == [1]
