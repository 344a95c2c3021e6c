import csv
import datetime
import io

import openpyxl
import pytest

from service.reports.templates import TEMPLATES
from tests.service.reading.test_layouts import as_workbook

HEADER = ["Repère", "Cement (kg/m3)", "Water", "Sand", "Bentonite", "Age"]
ROW = ["- cracked", 160.5, 330, 1550, 40, 28]
SEMICOLONS = f"{';'.join(HEADER)}\n- cracked;160,5;330;1550;40;28\nB;;330;1550;40;28\n"
SOILS = "D15,Passing 0.6 mm,Dr,w/c,P\n0.35,30,50,2,200"
BATCH = "/compressive-strength/batch"


def inspect(client, content, task="strength", **query):
    response = client.post(f"/tables/{task}/inspect", content=content, params=query)
    assert response.status_code == 200
    return response.json()


def test_inspection_marks_a_faulty_cell(client):
    report = inspect(client, SEMICOLONS)
    assert (report["ok"], report["task"], report["row_count"]) == (True, "strength", 2)
    assert [column["field"] for column in report["columns"]][:2] == ["reference", "cement_kg_m3"]
    assert report["errors"] == [
        {"index": 1, "row": 3, "tab": "", "heading": "Cement (kg/m3)", "field": "cement_kg_m3",
         "code": "missing", "message": "must not be blank"}
    ]  # fmt: skip


def test_a_doubtful_column_comes_with_an_answer_that_works(client):
    text = SEMICOLONS.replace("Bentonite", "Bentonyte")
    report = inspect(client, text)
    (column,) = (column for column in report["columns"] if column["status"] == "doubtful")
    assert (report["ok"], "--" in report["error"]) == (False, False)
    assert inspect(client, text, column=f"{column['heading']}={column['suggestion']}")["ok"]


@pytest.mark.parametrize(
    ("content", "kind", "task"),
    [
        (SOILS, "table", "groutability"),
        ("Sieve size (mm),Passing (%)\n2,70\n0.6,30\n0.1,4", "table", "groutability"),
        ('"GROUP","GRAT"\n"HEADING","LOCA_ID"\n', "ags", "groutability"),
        ("%PDF-1.7", "pdf", None),
    ],
)
def test_a_file_for_something_else_is_recognised(client, content, kind, task):
    report = inspect(client, content)
    assert (report["ok"], report["kind"], report["task"]) == (False, kind, task)


def test_tabs_are_listed_to_choose_from(client):
    data = as_workbook({"Notes": [["None"]], "A ": [HEADER, ROW], "B": [HEADER, ROW]})
    report = inspect(client, data)
    assert [tab["name"] for tab in report["tabs"] if tab["has_table"]] == ["A ", "B"]
    assert not report["ok"]
    assert [tab["read"] for tab in inspect(client, data, sheet="A ")["tabs"]] == [
        False,
        True,
        False,
    ]


def test_csv_comes_back_as_it_was_written(client):
    content = client.post(BATCH, content=SEMICOLONS, params={"set": "gravel_kg_m3=0.5"}).content
    assert content.startswith(b"\xef\xbb\xbf")
    row, _ = csv.DictReader(io.StringIO(content.decode("utf-8-sig")), delimiter=";")
    assert (row["Cement (kg/m3)"], row["gravel_kg_m3"], row["confidence"]) == (
        "160,5",
        "0,5",
        "0,9",
    )
    names = list(row)
    assert names[7] == "predicted_mpa"
    assert names.index("domain") < names.index("notes") < names.index("ann_mpa")


def test_json_has_the_cells_as_typed_and_each_fault_at_its_heading(client):
    table = client.post(BATCH, content=SEMICOLONS, params={"format": "json"}).json()
    assert table["rows"][0][: table["input_columns"]] == SEMICOLONS.splitlines()[1].split(";")
    assert [(error["index"], error["heading"]) for error in table["errors"]] == [(1, HEADER[1])]


def test_a_workbook_keeps_the_users_cells_and_records_every_setting(client):
    cells = [0.35, 30, 50, 2, 200, datetime.datetime(2026, 4, 23), "007", "b"]
    data = as_workbook(
        {"Soils": [[*SOILS.split("\n")[0].split(","), "Day", "Hole", "Hole"], cells]}
    )
    query = {"format": "xlsx", "cement": "micro=12/14/18", "extrapolate": True}
    content = client.post("/groutability/batch", content=data, params=query).content
    book = openpyxl.load_workbook(io.BytesIO(content))
    header, row = book["Results"].values
    assert list(row[:8]) == cells
    assert row[header.index("settings")] == "cement micro=12/14/18; extrapolate"
    assert book.sheetnames == ["Results", "Settings"]
    assert inspect(client, content, "groutability", cement="micro=12")["row_count"] == 1


@pytest.mark.parametrize("kind", TEMPLATES)
def test_every_column_of_a_template_is_read(client, groutwall, kind):
    text = client.get(f"/templates/{kind}").text
    assert groutwall("template", kind).stdout == text
    names = text.strip().split(",")
    book = openpyxl.load_workbook(io.BytesIO(client.get(f"/templates/{kind}?format=xlsx").content))
    page = book.worksheets[0]
    assert list(next(page.values)) == names
    for at, name in enumerate(names, start=1):
        page.cell(2, at, "2026-04-23" if "date" in name else 1)
    book.save(filled := io.BytesIO())
    purpose = {"trials": "train", "injections": "train", "register": "review"}.get(kind, "predict")
    report = inspect(client, filled.getvalue(), TEMPLATES[kind].task, purpose=purpose)
    assert (report["ok"], [column["field"] for column in report["columns"]]) == (True, names)


def test_a_template_does_not_replace_a_file(groutwall, tmp_path):
    (path := tmp_path / "register.csv").write_text("filled in")
    assert groutwall("template", "register", "-o", path).returncode == 2
    assert path.read_text() == "filled in"


def test_inspection_for_training_finds_a_fault_between_columns(client):
    text = "cement_kg_m3,water_kg_m3,sand_kg_m3,gravel_kg_m3,age_days,strength_mpa\n"
    text += "160,330,800,750,28,2.1\n160,330,80,75,28,2.1\n"  # the second fills half a cubic metre
    report = inspect(client, text, purpose="train")
    assert [error["row"] for error in report["errors"]] == [3]


def test_the_answer_to_a_sieve_sheet_keeps_its_readings(client):
    text = "Hole;2 mm;0,6 mm;0,25 mm;0,075 mm\nB1;70;25,5;6;1\n"
    settings = ["water_cement_ratio=1.5", "pressure_kpa=200", "grout_d85_um=12"]
    query = {"set": settings, "format": "xlsx"}
    headers = {"Content-Type": "text/csv"}
    answer = client.post("/groutability/batch", content=text, params=query, headers=headers)
    cells = dict(
        zip(*openpyxl.load_workbook(io.BytesIO(answer.content)).active.values, strict=True)
    )
    assert [cells[name] for name in ("2 mm", "0,6 mm", "0,25 mm", "0,075 mm")] == [70, 25.5, 6, 1]
    assert cells["passing_0_6mm_pct"] == 25.5
