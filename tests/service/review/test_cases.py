"""Registers as laboratories keep them, each with its right verdict. All are made up."""

from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[2] / "fixtures" / "acceptance"
MINIMUM = "spec_min_mpa=2"
TIGHT = {"set": [MINIMUM, "spec_max_permeability_m_s=1e-9"]}
CORES = {"set": [MINIMUM, "specimen=core"]}
AVERAGED = {"set": "spec_min_mpa=1.9", "rule": ["moving_average_sets=3", "required_share_pct=60"]}


@pytest.fixture
def review(client):
    def review(name, **query):
        content = (CASES / f"{name}.csv").read_bytes()
        params = {"set": MINIMUM} | query
        response = client.post("/compressive-strength/review", params=params, content=content)
        assert response.status_code == 200, response.text
        return response.json()

    return review


@pytest.mark.parametrize(
    ("name", "query", "outcome", "reasons"),
    [
        ("core_in_register", {"column": "Type=specimen"}, "not_accepted", {"core": ["P-2 / 1002"]}),
        ("later_fail", {}, "not_accepted", {"later_result": ["1003"]}),
        ("k_later_fail", TIGHT, "not_accepted", {"later_result": ["1002"]}),
        ("no_cubes", {}, "undecided", {"location_unsampled": ["P-3"]}),
        ("slump_only_trucks", {}, "accepted", {}),
        ("short_set", {}, "undecided", {"short_set": ["1002"]}),
        (
            "short_set",
            {"rule": "max_range_pct=20"},
            "undecided",
            {"short_set": ["1002"], "wide_range": ["1003"]},
        ),
        ("void", {"column": "Status=void"}, "accepted", {}),
        ("late_test", {}, "undecided", {"late_test": ["1003"]}),
        ("late_test", {"rule": "age_tolerance_days=3"}, "accepted", {}),
        ("k_bound", TIGHT, "accepted", {}),
        ("cores_wall", CORES, "accepted", {}),
        (
            "cores",
            CORES | {"column": "Date cored=label"},
            "not_accepted",
            {"core": ["P-022 / C2-2"], "bound_undecided": ["P-010 / C1-3"]},
        ),
        (
            "references_overruled",
            {"set": "spec_min_mpa=1.5"},
            "undecided",
            {"not_yet_due": ["B1", "B3", "B5"]},
        ),
        ("order_a", AVERAGED, "accepted", {}),
        ("order_b", AVERAGED, "accepted", {}),
    ],
)
def test_each_case_has_its_verdict_and_names_its_cause(review, name, query, outcome, reasons):
    verdict = review(name, **query)["verdict"]
    assert {one["code"]: one["names"] for one in verdict["details"]} == reasons
    assert verdict["outcome"] == outcome


def test_cores_under_an_unknown_heading_are_never_accepted(review):
    assert review("core_in_register")["verdict"]["outcome"] == "not_accepted"


def test_remarks_stand_beside_what_is_named(review):
    assert "cylinders did not set" in review("no_cubes")["verdict"]["reasons"][0]
    (void,) = review("void", column="Status=void")["void"]
    assert (void["reference"], void["remarks"]) == ("1002", "dropped on demoulding - disregard")


def test_every_core_is_judged_alone(review):
    assert [row["in_spec"] for row in review("cores_wall", **CORES)["results"]] == ["within"] * 6
    results = review("cores", **CORES)["acceptance"][0]["set_results"]
    sides = {one["specimen_id"]: one["in_spec"] for one in results if one["in_spec"] != "within"}
    assert sides == {"C1-3": "uncertain", "C2-2": "below"}


def test_a_column_of_unknown_meaning_leaves_a_sound_run_open(client):
    def review(**query):
        table = "Batch,Age,UCS (MPa),Zq\nA,28,2.4,0.7"
        params = {"set": MINIMUM} | query
        return client.post("/compressive-strength/review", params=params, content=table).json()

    (reason,) = review()["verdict"]["details"]
    assert (reason["code"], reason["names"]) == ("open_column", ["Zq"])
    assert review()["by_batch"][0]["status"] == "open"
    assert review(column="Zq=label")["verdict"]["outcome"] == "accepted"


def test_the_report_carries_labels_and_says_that_a_setting_replaced_a_column(client):
    table = "Batch,Age,UCS (MPa),Min (MPa),Technician\nA,28,2.4,3,night shift"
    params = {"set": MINIMUM, "format": "html"}
    page = client.post("/compressive-strength/review", params=params, content=table).text
    assert "Technician: night shift" in page
    assert "Min (MPa)&#34; of the file was not used" in page
