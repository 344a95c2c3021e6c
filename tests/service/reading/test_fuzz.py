"""Any damage to a file gives answers or an InputError. GROUTWALL_FUZZ sets how many tries."""

import csv
import io
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.core.errors import InputError
from service.reading.sheet import ReadOptions
from service.reports.answers import to_csv
from service.reports.predict import predict_file
from service.tasks import open_store
from tests.service.reading.grading.test_ags import FILE, SETTINGS
from tests.service.reading.test_sheet import CLEAN, HEADER, ROWS, SAVED, workbook

tries = settings(max_examples=int(os.environ.get("GROUTWALL_FUZZ", 150)))
PIECES = [
    *(bytes([b]) for b in b'",;\t\r\n\x00 .-e0(<>/'),
    b"1e400",
    b"9" * 400,
    b"\xc2\xb2",
    b"DATA",
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES) | st.binary(max_size=4)),
    min_size=1,
    max_size=4,
)


def damaged(data, changes):
    for place, length, piece in changes:
        at = int(place * len(data))
        data = data[:at] + piece + data[at + length :]
    return data


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("empty"))
    models = {task: store.active(task) for task in ("strength", "groutability")}

    def run(task, data, **options):
        try:
            sheet, _, columns, *_ = predict_file(models[task], data, ReadOptions(**options))
        except InputError as error:
            assert str(error)
        else:
            text = to_csv(columns).decode()
            assert len(list(csv.reader(io.StringIO(text)))) == len(sheet.rows) + 1

    return run


@tries
@given(st.sampled_from([CLEAN, SAVED["semicolons"], SAVED["row of units"]]), edits)
def test_text_tables(attempt, text, changes):
    attempt("strength", damaged(text.encode(), changes))


@tries
@given(edits)
def test_ags(attempt, changes):
    attempt("groutability", damaged(FILE.encode(), changes), settings=SETTINGS)


BOOK = workbook([HEADER, *ROWS], change=lambda page: page.merge_cells("D2:D3"))
PARTS = ["xl/worksheets/sheet2.xml", "xl/workbook.xml", "xl/sharedStrings.xml", "xl/styles.xml"]


@tries
@given(st.sampled_from([None, *PARTS]), edits)
def test_workbooks(attempt, part, changes):
    source, file = zipfile.ZipFile(io.BytesIO(BOOK)), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, damaged(source.read(name), changes * (name == part)))
    attempt("strength", damaged(file.getvalue(), changes * (part is None)))
