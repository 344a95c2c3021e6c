"""Sheets as laboratories keep them, each with its right reading. All are made up."""

import csv
import math
from pathlib import Path

import pytest

from tests.service.reading.test_registers import listed
from tests.service.reading.test_sheet import asked, codes, faults, read

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
MINIMUM = {"set": "spec_min_mpa=1.5"}
GROUT = {
    "set": ["relative_density_pct=50", "water_cement_ratio=1.5", "pressure_kpa=200"],
    "cement": "ordinary=35/42/52",
}


def register(name):
    return (FIXTURES / "reading" / name).read_bytes()


@pytest.fixture
def review(client):
    def review(name, **query):
        answer = client.post("/compressive-strength/review", params=query, content=register(name))
        assert answer.status_code == 200, answer.text
        return answer.json()

    return review


@pytest.mark.parametrize(
    ("name", "query", "outcome", "reason"),
    [
        ("rows_after_a_blank.csv", MINIMUM, "undecided", "row_in_error"),
        ("limit_na.xlsx", {}, "undecided", "row_in_error"),
        ("wide_formula_prefixed.xlsx", MINIMUM, "undecided", "row_in_error"),
        ("unit_against_memory.csv", MINIMUM, "not_accepted", "set_mean"),
        ("lone_quote_dittos.csv", MINIMUM | {"read": "quoted=no"}, "not_accepted", "set_mean"),
        ("unbroken_cubes_as_zero.xlsx", {"set": "spec_min_mpa=20"}, "undecided", "not_yet_due"),
        ("numbered_clays.csv", MINIMUM, "undecided", "open_column"),
        (
            "specimen_number_as_age.csv",
            MINIMUM | {"column": "UCS 4 (MPa)=strength_mpa"},
            "not_accepted",
            "set_mean",
        ),
    ],
)
def test_a_register_is_not_accepted_by_misreading(review, name, query, outcome, reason):
    verdict = review(name, **query)["verdict"]
    assert verdict["outcome"] == outcome
    assert reason in [one["code"] for one in verdict["details"]]


@pytest.mark.parametrize(
    ("name", "purpose", "questions"),
    [
        ("specimen_number_as_age.csv", "review", ["age_or_specimen"]),
        ("dates_dmmm.csv", "review", ["year_missing"]),
        ("lone_quote_dittos.csv", "review", ["stray_quote"]),
        ("tabs_in_two_units.xlsx", "train", ["tabs_differ"]),
        ("effective_water.csv", "train", ["unknown_heading"]),
        ("numbered_clays.csv", "train", ["several_meanings"] * 3),
    ],
)
def test_every_question_comes_at_once(name, purpose, questions):
    assert codes(asked(register(name), purpose)) == questions


@pytest.mark.parametrize(
    ("name", "twin", "options"),
    [
        ("dates_dmmm.csv", "dates_iso.csv", {"read": "year=2026"}),
        ("untested_as_zero.xlsx", "untested_as_zero_twin.xlsx", {}),
        ("size_in_title.xlsx", "loads_across.xlsx", {}),
    ],
)
def test_a_sheet_is_reviewed_as_its_twin_is(review, name, twin, options):
    ours, twins = review(name, **MINIMUM, **options), review(twin, **MINIMUM)
    for key in ("name", "cast_date", "status", "strength_mpa", "forecast"):
        assert [one[key] for one in ours["by_batch"]] == [one[key] for one in twins["by_batch"]]


def test_loads_over_the_size_in_the_title():
    rows = read(register("size_in_title.xlsx"), "review").rows
    assert rows["strength_mpa"][:3] == pytest.approx([35.5 / 22.5, 34.8 / 22.5, 36.4 / 22.5])


def test_two_panels_of_one_day_are_two_batches(review):
    batches = review("two_panels_a_day.xlsx", **MINIMUM)["by_batch"]
    failed = [batch["location"] for batch in batches if batch["status"] == "failed"]
    assert (len(batches), failed) == (12, ["P-06"])


def test_two_grades_are_two_mixes(review):
    batches = review("grades_pooled.csv", set="spec_min_mpa=20")["by_batch"]
    assert {batch["mix_id"] for batch in batches} == {"M20", "M45"}


def test_a_stated_order_of_dates_is_kept():
    rows = read(register("stated_date_order.csv"), "review").rows
    assert rows.labels["cast_date"].tolist() == ["2026-03-04", "2026-03-05"]


def test_bars_are_converted():
    rows = read(register("french_bars.csv"), "train").rows
    assert (listed(rows["age_days"][:2]), listed(rows["strength_mpa"][:2])) == (
        [7, 28],
        [0.39, 0.56],
    )


def test_sizes_in_one_cell_count_as_they_would_in_columns():
    sheet = read(register("size_text.csv"))
    assert {row: faults(sheet, row) for row in sheet.rows.problems} == {
        row: [("Size", "shape")] for row in (1, 2, 3, 4)
    }
    areas = [math.pi * 50**2, math.pi * 51**2]
    assert sheet.rows["strength_mpa"][[0, 5]] == pytest.approx([12500 / areas[0], 52000 / areas[1]])


def test_tabs_in_two_units_can_be_joined():
    rows = read(register("tabs_in_two_units.xlsx"), "train", read=["tabs=all"]).rows
    assert rows["strength_mpa"] == pytest.approx([33, 38, 43] * 2, rel=1e-3)


def test_a_no_break_space_does_not_split_a_batch(client):
    table = "Batch,Age,UCS (MPa)\nP 1,7,1.2\nP\u00a01,28,2.1"
    answer = client.post("/compressive-strength/review", params=MINIMUM, content=table)
    assert [batch["reference"] for batch in answer.json()["by_batch"]] == ["P 1"]


def test_plain_headings_need_no_option(review):
    assert review("plain_english_headings.csv", **MINIMUM)["verdict"]["outcome"] == "accepted"


def test_a_web_page_under_a_workbooks_name_is_refused(client):
    answer = client.post("/compressive-strength/review", content=register("html_table.xls"))
    assert (answer.status_code, "web page" in answer.text) == (422, True)


@pytest.fixture
def soils(client):
    def send(name, **query):
        content = (FIXTURES / "sieves" / name).read_bytes()
        return client.post("/groutability/batch", params=GROUT | query, content=content)

    return send


def samples(answer):
    assert answer.status_code == 200, answer.text
    return list(csv.DictReader(answer.content.decode("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("name", "question", "answers", "d15_mm"),
    [
        ("two_tables_side_by_side.csv", "tables_side_by_side", {"read": "range=A:E"}, [0.284]),
        ("two_tables_side_by_side.csv", "tables_side_by_side", {"read": "range=F:"}, [6.87]),
        ("size_column_as_sample.csv", None, {}, [0.125]),
        (
            "sizes_row_as_sample.csv",
            "second_header",
            {"read": "end_at=Blend worked out"},
            [0.152, 1.04],
        ),
        ("bs_mesh.csv", None, {}, [0.6]),
        # By hand: of 1,000 g, 60 g pass 0.25 mm and 180 g pass 0.5 mm, so D15 is 0.25 * 2^(9/12).
        (
            "masses_under_another_heading.csv",
            "unknown_heading",
            {"column": "Fraction weight (g)=retained on each sieve (g)"},
            [0.420],
        ),
        ("size_heading_with_symbol.csv", None, {}, [0.276, 0.195]),
        ("second_block_of_sieves.csv", "second_header", {"read": "range=:7"}, [0.276, 0.289]),
        # By hand: 12% passes 4.75 mm and 30% passes 12.5 mm, so D15 is 4.75 * (12.5/4.75)^(3/18).
        ("inch_cp1252.csv", "unknown_heading", {"read": "encoding=cp1252"}, [5.58]),
    ],
)
def test_a_sieve_sheet_is_read_after_one_round_at_most(soils, name, question, answers, d15_mm):
    if question:
        assert {error["type"] for error in soils(name).json()["detail"]} == {question}
    found = [float(sample["soil_d15_mm"]) for sample in samples(soils(name, **answers))]
    assert found == pytest.approx(d15_mm, rel=4e-3)


@pytest.mark.parametrize("name", ["micron_headings_no_unit.csv", "phi_sizes.csv"])
def test_sizes_with_no_unit_are_asked_about(soils, name):
    assert soils(name).json()["detail"][0]["type"] == "sieve_unit"


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("merged_boreholes.xlsx", [("B1", 2), ("B1", 4.5), ("B2", 2), ("B2", 4.5)]),
        ("location_and_borehole.csv", [("B1", 2), ("B2", 2), ("B2", 4)]),
        ("tab_for_each_borehole.xlsx", [("BH1", 2), ("BH1", 4.5), ("BH2", 2), ("BH2", 4.5)]),
        ("column_for_each_borehole.csv", [("B1", 2), ("B2", 4.5)]),
    ],
)
def test_each_sample_has_its_borehole_and_depth(soils, client, name, places):
    answer = soils(name)
    assert [(one["location"], float(one["depth_m"])) for one in samples(answer)] == places
    again = client.post("/groutability/batch", params=GROUT, content=answer.content)
    verdicts = ([one["verdict"] for one in samples(each)] for each in (answer, again))
    assert next(verdicts) == next(verdicts)
