import csv
import io

import openpyxl
import pytest

from service.reports.answers import to_csv, to_xlsx

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=A1", " =A1", "-1+cmd|' /C calc'!A0", "{=A1}"]


@pytest.mark.parametrize("text", FORMULAS[:-1])
def test_csv_text_never_becomes_a_formula(text):
    rows = csv.reader(io.StringIO(to_csv([(text, [text, "-1.5"])]).decode()))
    assert list(rows) == [[f"'{text}"], [f"'{text}"], ["-1.5"]]


@pytest.mark.parametrize("text", [*FORMULAS, "<r></r></is><f>1+1</f><is><r></r>"])
def test_workbook_text_stays_text(text):
    cells = openpyxl.load_workbook(io.BytesIO(to_xlsx([(text, [text])]))).active["A"]
    assert [(cell.data_type, cell.value.strip()) for cell in cells] == [("s", text.strip())] * 2
