import csv
import io
import tempfile
from datetime import datetime

import numpy as np
import openpyxl
import pytest

from service.core.errors import GroutwallError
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


def test_a_workbook_keeps_each_cells_type():
    columns = [
        ("cast", ["2026-03-04", "2026-02-30", 7.5]),
        ("cast", np.array([1.5, np.nan, 1e-9])),
        ("note", ["2026", None, "x" * 40_000]),
    ]
    book = openpyxl.load_workbook(io.BytesIO(to_xlsx(columns, after={"Empty": [("a", [])]})))
    assert list(book["Results"].values) == [
        ("cast", "cast", "note"),
        (datetime(2026, 3, 4), 1.5, "2026"),
        ("2026-02-30", None, None),
        (7.5, 1e-9, "x" * 32_767),
    ]
    assert (list(book["Empty"].values), book["Results"].freeze_panes) == ([("a",)], "A2")


def test_a_workbook_that_cannot_be_written_says_why(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(GroutwallError, match="temporary folder"):
        to_xlsx([("a", [1])])
