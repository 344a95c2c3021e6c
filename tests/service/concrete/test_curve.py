from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.api.examples import MIX, STRENGTH

SHOWN = ("predicted_mpa", "lower_mpa", "upper_mpa", "domain", "conformity")


def curve(client, query="", **fields):
    response = client.post(f"/compressive-strength/curve{query}", json=MIX | fields)
    assert response.status_code == 200, response.text
    return response.json()


def single(client, age_days, **fields):
    return client.post("/compressive-strength", json=MIX | fields | {"age_days": age_days}).json()


def codes(answer):
    return [note["code"] for note in answer["notes"]]


def test_every_point_is_the_single_prediction(client):
    answer = curve(client, **STRENGTH)
    for point in answer["points"]:
        alone = client.post(
            "/compressive-strength", json=STRENGTH | {"age_days": point["age_days"]}
        )
        assert [point[name] for name in SHOWN] == [alone.json()[name] for name in SHOWN]
    assert (answer["reference"], answer["confidence"], answer["target"]) == ("panel 12", 0.9, None)
    assert answer["model"] == alone.json()["model"]
    assert "starter_model" in codes(answer)


def test_the_default_ages_include_the_usual_ones_the_breaks_and_the_age_asked_for(client):
    answer = curve(client, age_days=33, breaks=[{"age_days": 8, "strength_mpa": 3}])
    ages = [point["age_days"] for point in answer["points"]]
    assert {7, 8, 28, 33, 90} <= set(ages)
    assert ages == sorted(set(ages))
    assert all(a["predicted_mpa"] <= b["predicted_mpa"] for a, b in pairwise(answer["points"]))


def test_an_age_beyond_the_evidence_is_null_unless_extrapolated(client):
    answer = curve(client, ages_days=[1000, 28, 28])
    assert [(p["age_days"], p["domain"]) for p in answer["points"]] == [
        (28, "inside"),
        (1000, "outside"),
    ]
    assert answer["points"][1]["predicted_mpa"] is None
    assert answer["domain"] == "inside"
    assert "ages_beyond_evidence" in codes(answer)
    assert curve(client, age_days=1000)["domain"] == "outside"
    assert curve(client, "?extrapolate=true", ages_days=[1000])["points"][0]["predicted_mpa"] > 0


@given(target=st.floats(2.2, 2.8))
def test_the_target_is_reached_on_its_day_and_not_the_day_before(client, target):
    breaks = STRENGTH["breaks"]
    found = curve(client, breaks=breaks, target_mpa=target)["target"]
    ends = {
        "earliest_age_days": "upper_mpa",
        "age_days": "predicted_mpa",
        "latest_age_days": "lower_mpa",
    }
    for name, end in ends.items():
        before, on = (single(client, found[name] - d, breaks=breaks)[end] for d in (1, 0))
        assert (before or 0) < target <= on


def test_a_target_beyond_the_evidence_has_no_day(client):
    answer = curve(client, breaks=STRENGTH["breaks"], target_mpa=8)
    assert (answer["target"]["age_days"], answer["target"]["latest_age_days"]) == (None, None)
    assert "target_not_reached" in codes(answer)
    assert "target_reached_early" in codes(curve(client, target_mpa=0.1))


def test_a_mix_outside_the_evidence_has_no_numbers(client):
    answer = curve(client, slag_kg_m3=100, target_mpa=1)
    assert answer["domain"] == "outside"
    assert {point["predicted_mpa"] for point in answer["points"]} == {None}
    assert list(answer["target"].values()) == [1, None, None, None]
    assert "slag_kg_m3" in answer["notes"][0]["message"]


@pytest.mark.parametrize(
    ("fields", "loc"),
    [
        ({"ages_days": [7, 0]}, ["ages_days", 1]),
        ({"ages_days": []}, ["ages_days"]),
        ({"ages_days": [7] * 61}, ["ages_days"]),
        ({"age_days": -1}, ["age_days"]),
        ({"target_mpa": 3000}, ["target_mpa"]),
        ({"breaks": [{"age_days": 7, "strength_mpa": 150}]}, ["breaks", 0, "strength_mpa"]),
        ({"sand_kg_m3": 0}, []),
    ],
)
def test_bad_input_is_named(client, fields, loc):
    response = client.post("/compressive-strength/curve", json=MIX | fields)
    assert response.status_code == 422
    assert [fault["loc"] for fault in response.json()["detail"]] == [["body", *loc]]
