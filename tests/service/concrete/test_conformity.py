"""A measurement outranks a model, and the starter alone decides nothing."""

from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from service.api.app import create_app

SITE = Path(__file__).resolve().parents[2] / "fixtures" / "format-1"
MIX = {
    "cement_kg_m3": 150, "water_kg_m3": 340, "bentonite_kg_m3": 40, "sand_kg_m3": 820,
    "gravel_kg_m3": 760, "age_days": 28,
}  # fmt: skip
OUTSIDE = MIX | {"slag_kg_m3": 60}


@pytest.fixture(scope="module")
def site():
    return TestClient(create_app(SITE))


def ask(client, mix=MIX, **more):
    return client.post("/compressive-strength", json=mix | more).json()


def broke(mpa, age=28):
    return [{"age_days": age, "strength_mpa": mpa}]


@pytest.mark.parametrize("spec", [{"min_mpa": 0.1}, {"min_mpa": 100}, {"max_mpa": 0.1}])
def test_the_starter_is_uncertain_without_a_break(client, spec):
    assert ask(client, spec=spec)["conformity"] == "uncertain"


@given(st.floats(0.001, 25), st.sampled_from([MIX, OUTSIDE]), st.sampled_from([26, 28, 30]))
def test_a_result_beyond_a_limit_fails_whatever_the_model_says(client, site, mpa, mix, age):
    for asked in (client, site):
        answer = ask(asked, mix, breaks=broke(mpa, age), spec={"min_mpa": 1.5, "max_mpa": 4})
        expected = {"below"} if mpa < 1.5 else {"above"} if mpa > 4 else {"within", "uncertain"}
        assert answer["conformity"] in expected


def test_one_failed_specimen_is_not_hidden_by_the_others(site):
    answer = ask(site, breaks=broke(2.6) + broke(2.5) + broke(1.4), spec={"min_mpa": 1.5})
    assert answer["conformity"] == "below"


def test_a_pass_that_looks_like_a_slipped_decimal_point_is_no_pass(site):
    assert ask(site, breaks=broke(2.5), spec={"min_mpa": 1.5})["conformity"] == "within"
    assert ask(site, breaks=broke(25), spec={"min_mpa": 1.5})["conformity"] == "uncertain"


def test_a_tables_own_result_is_judged_but_leaves_the_estimate_alone(site):
    columns = {name: [value] * 4 for name, value in (MIX | {"spec_min_mpa": 1.7}).items()}
    body = {"columns": columns | {"strength_mpa": [None, 2.15, 0.62, 0]}}
    answer = site.post("/compressive-strength/batch", json=body).json()["columns"]
    assert answer["conformity"] == ["within", "within", "below", "below"]
    assert len(set(answer["predicted_mpa"])) == 1
    assert [note["code"] for note in answer["notes"][2]] == ["result_unlike_model"]


def test_a_limit_on_a_property_that_the_model_lacks_is_never_passed_over(site):
    answer = ask(site, spec={"limits": {"slump_mm": {"min": 160, "max": 220}}})
    blank = dict.fromkeys(("predicted", "lower", "upper"))
    assert answer["properties"]["slump_mm"] == blank | {
        "conformity": "uncertain",
        "domain": "outside",
    }
    assert answer["conformity"] == "uncertain"
    assert "property_not_modelled" in [note["code"] for note in answer["notes"]]
    assert ask(site)["properties"] == {}


@pytest.mark.parametrize(("age", "mpa"), [(28, 25), (7, 18)])
def test_a_slip_does_not_pass_the_starter_either(client, age, mpa):
    assert ask(client, breaks=broke(mpa, age), spec={"min_mpa": 4})["conformity"] == "uncertain"


def test_numbers_that_were_asked_for_outside_the_domain_decide_nothing(site):
    body = OUTSIDE | {"spec": {"min_mpa": 0.1}}
    answer = site.post("/compressive-strength?extrapolate=true", json=body).json()
    assert (answer["lower_mpa"] > 0.1, answer["conformity"]) == (True, "uncertain")


def test_outside_the_domain_a_result_passes_unless_it_is_a_gross_slip_or_a_zero(site):
    columns = {name: [value] * 3 for name, value in (OUTSIDE | {"spec_max_mpa": 40}).items()}
    body = {"columns": columns | {"strength_mpa": [3.5, 35, 0]}}
    answer = site.post("/compressive-strength/batch", json=body).json()["columns"]
    assert answer["conformity"] == ["within", "uncertain", "uncertain"]


@pytest.mark.parametrize("breaks", [(1.8, 1.7, 1.75), (4.4, 4.6, 4.5), (1.6, 2.5, 3.9)])
def test_passing_results_are_within_however_far_they_are_from_the_model(site, breaks):
    results = [one for mpa in breaks for one in broke(mpa)]
    assert ask(site, breaks=results, spec={"min_mpa": 1.5, "max_mpa": 5})["conformity"] == "within"


@pytest.mark.parametrize(
    ("slump", "overall"), [(190, "within"), (None, "uncertain"), (250, "above"), (100, "below")]
)
def test_conformity_is_the_verdict_on_every_limit(site, slump, overall):
    spec = {"min_mpa": 1.5, "limits": {"slump_mm": {"min": 160, "max": 220}}}
    answer = ask(site, breaks=broke(2.5), slump_mm=slump, spec=spec)
    assert answer["conformity"] == overall
    assert answer["properties"]["strength_mpa"]["conformity"] == "within"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (">2", "within"),
        (">1.5", "within"),
        (">1", "uncertain"),
        ("<2", "uncertain"),
        ("<1.5", "below"),
    ],
)
def test_a_bound_decides_where_every_value_within_it_would(site, result, expected):
    spec = {"min_mpa": 1.5}
    assert ask(site, breaks=broke(result), spec=spec)["conformity"] == expected
    assert ask(site, strength_mpa=result, spec=spec)["conformity"] == expected
    columns = {name: [value] for name, value in (MIX | {"spec_min_mpa": 1.5}).items()}
    body = {"columns": columns | {"strength_mpa": [result], "mix_id": ["A"]}}
    answer = site.post("/compressive-strength/batch", json=body).json()["columns"]
    assert (answer["conformity"], answer["domain"]) == ([expected], ["inside"])


def test_a_prediction_takes_the_fields_of_a_review(site):
    labels = {"mix_id": "A", "cast_date": "2026-03-02", "location": "P-1", "remarks": "wet"}
    assert ask(site, **labels) == ask(site)
    spec = {"min_mpa": 1.5}
    assert ask(site, breaks=broke(0.5), void=True, spec=spec) == ask(site, spec=spec)
    assert ask(site, strength_mpa=1.6, correction=0.9, spec=spec)["conformity"] == "below"


@pytest.mark.parametrize(
    ("cast_date", "is_date"),
    [("2026-03-02", True), ("2026-03-02T10:30:00", True), ("next week", False), (0, False)],
)
def test_a_casting_date_is_checked_in_rows_and_in_columns(client, cast_date, is_date):
    row, route = MIX | {"age_days": 28, "cast_date": cast_date}, "/compressive-strength/batch"
    for body in ({"rows": [row]}, {"columns": {name: [cell] for name, cell in row.items()}}):
        assert ("cast_date: " not in client.post(route, json=body).text) == is_date


def test_a_limit_fifty_times_the_estimate_is_questioned(site):
    def codes(most):
        return [note["code"] for note in ask(site, spec={"max_mpa": most})["notes"]]

    assert "limit_unlike_estimate" in codes(200)
    assert "limit_unlike_estimate" not in codes(20)
