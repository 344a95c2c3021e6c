"""Every file written out here is made up."""

import csv
import io
import math
from itertools import pairwise

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_ags4 import AGS4

from service.core.errors import InputError
from service.reading.grading import ags, ags_groups

SETTINGS = ["grout_d85_um=12", "water_cement_ratio=1", "pressure_kpa=200"]
FILE = """"GROUP","GRAT"
"HEADING","LOCA_ID","SAMP_TOP","SPEC_REF","GRAT_SIZE","GRAT_PERP"
"UNIT","","m","","mm","%"
"TYPE","ID","2DP","X","3SF","0DP"
"DATA","BH1","2.00","1","0.100","5"
"DATA","BH1","2.00","2","0.063","40"
"DATA","BH1","2.00","1","1.00","25"
"DATA","BH1","2.00","1","0.500",""
"DATA","BH1","2.00","2","2.00","100"
"DATA","BH2","3.50","1","0.063","trace"
"DATA","BH3","1.00","1","0.063",""
"""
CURVES = [[(0.1, 5), (1, 25)], [(0.063, 40), (2, 100)], [], []]
AGS3 = """"**DICT"
"*DICT_TYPE","*DICT_GRP","*DICT_HDNG"
"GROUP","GRAT",""
"HEADING","GRAD","GRAD_REM"

"**GRAD"
"*HOLE_ID","*SAMP_TOP","*?GRAD_REM",
"*SPEC_REF","*GRAD_SIZE","*?GRAD_PERP"
"<UNITS>","m","",
"","um","%"
"BH1","2.000","washed on the ","1","0.0000",""
"BH1","2.000","washed on the ","","",""
"<CONT>","","finest sieve","1","10",""
"<CONT>","","","","0","5"
"BH1","2.000","","1","1000","25"
"**?ISPT"
"*?HOLE_ID","*ISPT_TOP","*ISPT_NVAL"
"<UNITS>","m",""
"BH1","2.500","17"
\x1a"""


def read(text):
    data = text if isinstance(text, bytes) else text.encode()
    assert ags_groups.is_ags(data)
    return ags.read(ags_groups.in_file(data))


def column(table, name):
    return list(table.columns[table.header.index(name)])


def grat(*readings):
    """Each is a specimen's reference and depth, a size and a share, of one sample."""
    head = '"GROUP","GRAT"\n"HEADING","LOCA_ID","SAMP_TOP","SPEC_REF","SPEC_DPTH",'
    lines = (f'"DATA","BH1","6.00",{",".join(map(str, each))}\n' for each in readings)
    return head + '"GRAT_SIZE","GRAT_PERP"\n' + "".join(lines)


@pytest.mark.parametrize(
    "data",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        FILE.replace("\n", "  \n\n"),
        FILE.encode("utf-16"),
        FILE.replace('"', "").replace("\n", ",,\n"),
        FILE.replace(",", ";").replace("0.1", "0,1"),
        b'"GROUP","GEOL"\n"HEADING","GEOL_DESC"\n"DATA","2" \x81\xff\x00 cobbles\n\n'
        + FILE.encode(),
    ],
)
def test_every_curve_gets_a_row(data, curves_of):
    table = read(data)
    assert column(table, "location") == ["BH1", "BH1", "BH2", "BH3"]
    assert curves_of(table) == CURVES
    assert "GRAT_PERP in line" in table.problems[2][0].msg
    assert "no readings" in table.problems[3][0].msg


def test_quirks_lose_no_curve(curves_of):
    readings = [("0", "0"), ("0.002", "<1"), ("20", "100.1")]
    more = "".join(f'"DATA","BH1","2.0","1","{size}","{share}"\n' for size, share in readings)
    table = read(FILE + more)
    assert (len(table.row_numbers), sorted(table.problems)) == (4, [2, 3])
    assert curves_of(table)[0] == [(0.002, 1), (0.1, 5), (1, 25), (20, 100)]


def test_a_line_break_in_a_remark_keeps_the_curve_and_the_line_numbers(curves_of):
    text = FILE.replace('"\n', '",""\n').replace('"5",""', '"5","washed\n""DATA"", twice"')
    table = read(text.replace('PERP",""', 'PERP","GRAT_REM"'))
    assert curves_of(table) == CURVES
    assert "line 11" in table.problems[2][0].msg


@pytest.mark.parametrize(
    "text",
    [
        AGS3.replace("<UNITS>", "<units>"),
        AGS3.replace('"m"', '"mbgl"'),
        AGS3.replace('"m"', '"Metres"').replace('"%"', '"-"'),
        AGS3 + "\x1a\0\0\0",
    ],
)
def test_ags3_as_other_programs_write_it(curves_of, text):
    table = read(text)
    assert (curves_of(table), column(table, "spt_n")) == ([[(0.1, 5), (1, 25)]], ["17"])


def test_each_group_of_a_joined_file_has_its_own_unit(curves_of):
    table = read(FILE + FILE.replace('"mm"', '"cm"').replace("BH", "TP"))
    assert curves_of(table)[::4] == [[(0.1, 5), (1, 25)], [(1, 5), (10, 25)]]
    assert "line 21" in table.problems[6][0].msg


def test_ags3_with_wrapped_headings_and_continued_lines(curves_of):
    table = read(AGS3)
    assert curves_of(table) == [[(0.1, 5), (1, 25)]]
    assert (column(table, "depth_m"), column(table, "spt_n")) == (["2.000"], ["17"])


SIEVING = [(2, 100), (0.3, 70), (0.063, 19)]
SETTLING = [(0.063, 18), (0.02, 12), (0.002, 5)]


@pytest.mark.parametrize(
    ("first", "second", "readings", "count"),
    [
        (("", 6), ("", ""), SETTLING, 1),
        (("", ""), (1, 6), [(0.6, 92)], 1),
        ((1, 6), (2, 6.1), SETTLING, 1),
        ((1, 6), (2, 6), SIEVING, 2),
        ((1, 6), ("", ""), SIEVING, 2),
        ((1, 6), (2, 6), [(0.1, 30), (1, 90)], 2),
    ],
)
def test_parts_of_one_test_are_joined_and_two_tests_are_not(first, second, readings, count):
    table = read(grat(*(first + each for each in SIEVING), *(second + each for each in readings)))
    assert (len(table.row_numbers), table.problems) == (count, {})
    assert len(table.points.row) == len(SIEVING) + len(readings)
    assert column(table, "specimen_depth_m")[0] == "6"


@pytest.mark.parametrize(
    ("shares", "lines"),
    [
        ((100, 98, 9, 70, 42), [5]),
        ((100, 98, 90, 700, 42), [6]),
        ((80, 70, 50, 40, 99), [7]),
        ((100, 98, 60, 70, 42), [5, 6]),
    ],
)
def test_a_stray_reading_is_named_at_its_own_line(shares, lines):
    table = read(grat(*((1, 6, *each) for each in zip((5, 2, 1, 0.5, 0.2), shares, strict=True))))
    (problem,) = table.problems[0]
    assert [line for line in range(3, 8) if f"line {line}" in problem.msg] == lines
    assert table.row_numbers == lines[:1]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"GRAT"', '"GEOL"', "no grading curves"),
        ("GRAT_PERP", "GRAT_REM", "no GRAT_PERP"),
        ("SAMP_TOP", "SAMP_BASE", "no SAMP_TOP"),
        ("SPEC_REF", "GRAT_SIZE", "repeats the heading GRAT_SIZE"),
        ('"mm"', '"mesh"', "cannot be converted"),
        ('"m"', '"ft"', "must be in m"),
        (',"trace"', "", "line 10"),
        ('"25"', '"25""', "line 7"),
        ('"DATA","BH3"', '"DTA","BH3"', "line 11"),
    ],
)
def test_an_unusable_file(old, new, words):
    with pytest.raises(InputError, match=words):
        read(FILE.replace(old, new))


@settings(max_examples=400)
@given(st.sampled_from([FILE, AGS3]), st.data())
def test_any_damage_gives_a_table_or_an_input_error(text, data):
    damaged = bytearray(text.encode())
    for _ in range(3):
        start = data.draw(st.integers(0, len(damaged)))
        new = data.draw(st.sampled_from([b"", b'"', b",", b"\n", b"*", b"9e999", b"\xff", b"-"]))
        damaged[start : start + data.draw(st.integers(0, 12))] = new
    try:
        table = ags.read(ags_groups.in_file(bytes(damaged)))
    except InputError as error:
        assert len(str(error)) < 200
    else:
        assert set(table.points.row) | set(table.problems) == set(range(len(table.row_numbers)))


def predicted(groutwall, path):
    run = groutwall("predict", "groutability", path, "--set", *SETTINGS, "relative_density_pct=50")
    assert run.returncode == 0, run.stderr
    return list(csv.DictReader(io.StringIO(run.stdout.removeprefix("\ufeff"))))


@pytest.mark.parametrize(("name", "count"), [("site_a", 32), ("site_b", 58), ("site_c_ags3", 30)])
def test_real_investigations_run_whole(groutwall, client, reference_data, name, count):
    path = reference_data / "ags" / f"{name}.ags"
    rows = predicted(groutwall, path)
    assert len(rows) == count
    assert all(row["verdict"] and not row["error"] for row in rows)
    query = {"set": [*SETTINGS, "relative_density_pct=50"]}
    served = client.post("/groutability/batch", params=query, content=path.read_bytes())
    assert list(csv.DictReader(io.StringIO(served.text.removeprefix("\ufeff")))) == rows


@pytest.mark.parametrize("name", ["site_a", "site_b"])
def test_readings_agree_with_python_ags4(reference_data, name):
    path = reference_data / "ags" / f"{name}.ags"
    group = AGS4.AGS4_to_dict(path)[0]["GRAT"]
    headings = ("HEADING", "LOCA_ID", "SAMP_TOP", "GRAT_SIZE", "GRAT_PERP")
    theirs = [
        (hole, top, float(size), float(share))
        for kind, hole, top, size, share in zip(*map(group.get, headings), strict=True)
        if kind == "DATA" and size and share
    ]
    table = read(path.read_bytes())
    holes, tops = table.columns[:2]
    ours = [(holes[row], tops[row], x, y) for row, x, y in zip(*table.points, strict=True)]
    assert sorted(ours) == sorted(theirs)


def test_a_workbook_from_python_ags4_reads_as_its_file(reference_data, tmp_path, curves_of):
    path = reference_data / "ags/site_a.ags"
    AGS4.AGS4_to_excel(path, tmp_path / "site.xlsx")
    book = openpyxl.load_workbook(tmp_path / "site.xlsx")
    grids = {tab.title: [[cell or "" for cell in row] for row in tab.values] for tab in book}
    ours, theirs = ags.read(ags_groups.in_grids(grids.values())), read(path.read_bytes())
    assert (ours.header, ours.columns) == (theirs.header, theirs.columns)
    assert curves_of(ours) == curves_of(theirs)


def test_d60_agrees_with_the_laboratory(groutwall, reference_data):
    path = reference_data / "ags/site_a.ags"
    summary = AGS4.AGS4_to_dict(path)[0]["GRAG"]
    keys = zip(summary["LOCA_ID"], summary["SAMP_TOP"], strict=True)
    laboratory = dict(zip(keys, summary["GRAG_D60"], strict=True))
    errors = [
        abs(float(row["soil_d60_mm"]) / float(theirs) - 1)
        for row in predicted(groutwall, path)
        if (theirs := laboratory[row["location"], row["depth_m"]])
    ]
    assert len(errors) > 25
    assert np.median(errors) < 0.02


def size_by_hand(curve, percent):
    for (fine, below), (coarse, above) in pairwise(sorted(curve)):
        if below == percent:
            return fine
        if below < percent <= above:
            return fine * (coarse / fine) ** ((percent - below) / (above - below))
    return math.nan


def test_real_ags3_sizes_agree_with_a_calculation_by_hand(groutwall, reference_data):
    path = reference_data / "ags/site_c_ags3.ags"
    lines = path.read_text().split('"**GRAD"')[1].split('"**')[0].strip().splitlines()[2:]
    found = {}
    for cells in csv.reader(lines):
        if cells[7]:
            found.setdefault(tuple(cells[:6]), []).append((float(cells[6]), float(cells[7])))
    rows = predicted(groutwall, path)
    for row, (key, curve) in zip(rows, found.items(), strict=True):
        assert (row["location"], row["depth_m"]) == key[:2]
        for percent in (10, 15, 60):
            ours = float(row[f"soil_d{percent}_mm"] or "nan")
            assert ours == pytest.approx(size_by_hand(curve, percent), rel=1e-3, nan_ok=True)
