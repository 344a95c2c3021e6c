"""Every record here is made up, in the forms that real files use."""

import csv
import io

import pytest

from tests.service.reading.grading.test_ags import read as read_ags

GRAT = """"GROUP","GRAT"
"HEADING","LOCA_ID","SAMP_TOP","GRAT_SIZE","GRAT_PERP"
"DATA","BH1","2.20","0.1","5"
"DATA","BH1","2.20","2","95"
"""


def with_tests(*tests):
    tests = [{"LOCA_ID": "BH1", "ISPT_TOP": "2.5", **test} for test in tests]
    headings = list(dict.fromkeys(name for test in tests for name in test))
    text = io.StringIO()
    records = (["DATA", *(test.get(name, "") for name in headings)] for test in tests)
    csv.writer(text).writerows([["GROUP", "ISPT"], ["HEADING", *headings], *records])
    return GRAT + text.getvalue()


def spt_of(text):
    table = read_ags(text)
    assert (table.header[-2:], table.problems) == (["spt_n", "spt_in_file"], {})
    return table.columns[-2][0], table.columns[-1][0]


def increments(*lengths):
    return {f"ISPT_PEN{number}": length for number, length in enumerate(lengths, 1)}


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([("BH1", 3), ("BH1", 2), ("BH1", 1.5)], ("11", "N = 11 at 2 m")),
        ([("BH1", 1.2)], ("10", "N = 10 at 1.2 m")),
        ([("BH1", 1.19), ("BH1", 3.21), ("BH2", 2.2)], ("", "")),
    ],
)
def test_the_nearest_test_in_the_hole_within_a_metre(places, expected):
    tests = (
        {"LOCA_ID": hole, "ISPT_TOP": top, "ISPT_NVAL": 10 + number}
        for number, (hole, top) in enumerate(places)
    )
    assert spt_of(with_tests(*tests)) == expected


@pytest.mark.parametrize(
    ("test", "blows"),
    [
        ({"ISPT_NVAL": 0, "ISPT_NPEN": 450}, "0"),
        ({"ISPT_NVAL": 62}, "62"),
        ({"ISPT_NVAL": 15, "ISPT_REP": "N=15 (2,2/2,4,4,5)"}, "15"),
        ({"ISPT_NVAL": 50, "ISPT_NPEN": 450}, "50"),
        ({"ISPT_NVAL": 22, "ISPT_NPEN": 0.45}, "22"),
        ({"ISPT_NVAL": 22, "ISPT_NPEN": 300}, "22"),
        ({"ISPT_NVAL": 22, **increments(150, 150, 150)}, "22"),
        ({"ISPT_NVAL": 48, "ISPT_NPEN": 400, **increments(75, 25, 75, 75, 75, 75)}, "48"),
        ({"ISPT_REP": "2,2/2,4,4,5 N=15"}, "15"),
        ({"ISPT_MAIN": 31, "ISPT_NPEN": 450}, "31"),
    ],
)
def test_a_whole_drive_gives_its_n(test, blows):
    assert spt_of(with_tests(test))[0] == blows


@pytest.mark.parametrize(
    "test",
    [
        {"ISPT_NVAL": "50/75mm"},
        {"ISPT_NVAL": ">50"},
        {"ISPT_NVAL": 50},
        {"ISPT_NVAL": 214},
        {"ISPT_NVAL": 50, "ISPT_NPEN": 300},
        {"ISPT_NVAL": 200, "ISPT_NPEN": 225},
        {"ISPT_NVAL": 50, **increments(75, 75, 75, 75, 75, 32)},
        {"ISPT_REP": "N=43 (9,10/43 for 90mm)"},
        {"ISPT_MAIN": 0, "ISPT_NPEN": 70, "ISPT_REP": "50*/70"},
    ],
)
def test_a_refusal_gives_no_n_and_no_farther_test_stands_in(test):
    farther = {"ISPT_TOP": 1.5, "ISPT_NVAL": 8}
    assert spt_of(with_tests(farther, test)) == ("", "refusal at 2.5 m")


def test_a_broken_group_of_tests_is_told_and_spoils_no_curve():
    blows, words = spt_of(with_tests({"ISPT_NVAL": 9}) + '"DATA","BH1"\n')
    assert (blows, words[:16]) == ("", "not read: line 8")


@pytest.mark.parametrize(
    ("setting", "blows"), [("spt_n=30", "30"), ("relative_density_pct=50", "9")]
)
def test_a_setting_does_not_clash_with_the_file(groutwall, tmp_path, setting, blows):
    (tmp_path / "site.ags").write_text(with_tests({"ISPT_NVAL": 9}))
    grout = ["grout_d85_um=12", "water_cement_ratio=1", "pressure_kpa=200"]
    run = groutwall("predict", "groutability", tmp_path / "site.ags", "--set", *grout, setting)
    (row,) = csv.DictReader(io.StringIO(run.stdout))
    assert (run.returncode, row["spt_n"], row["error"]) == (0, blows, "")


@pytest.mark.parametrize("test", [{"ISPT_NVAL": 0}, {"ISPT_NVAL": 0, "ISPT_NPEN": 0}])
def test_a_zero_with_no_penetration_is_not_taken_for_the_loosest_soil(test):
    assert spt_of(with_tests(test)) == ("", "no N at 2.5 m")


def test_a_solid_cone_is_named():
    test = {"ISPT_NVAL": 10, "ISPT_TYPE": "C"}
    assert spt_of(with_tests(test)) == ("10", "N = 10 at 2.5 m with a solid cone")


def test_a_cell_of_any_length_gives_no_n():
    assert spt_of(with_tests({"ISPT_NVAL": 10, "ISPT_REP": "1" * 100_000}))[0] == ""


@pytest.mark.parametrize(
    ("stated", "expected"),
    [("45", (39, 80)), ("95", (56, 100)), ("0", (39, 100)), ("0.6", (39, 100))],
)
def test_the_hammers_energy_ratio_narrows_the_density(groutwall, tmp_path, stated, expected):
    """At 2.2 m and 45%: sqrt(9 x 0.75 x sqrt(100 / 46.2) / 65), and sqrt(11 x 0.75 x 2 / 26)."""
    (file := tmp_path / "site.ags").write_text(with_tests({"ISPT_NVAL": 10, "ISPT_ERAT": stated}))
    settings = "water_cement_ratio=1", "pressure_kpa=20", "grout_d85_um=12"
    run = groutwall("predict", "groutability", file, "--set", *settings)
    (row,) = csv.DictReader(io.StringIO(run.stdout))
    ends = (float(row[f"{end}_relative_density_pct"]) for end in ("lower", "upper"))
    assert tuple(ends) == expected
