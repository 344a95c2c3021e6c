"""What a JSON request about a soil gets back, beside its verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.api.examples import GROUTABILITY, MIX

INJECTION = {"water_cement_ratio": 1, "pressure_kpa": 150}
SOIL = {"soil_d10_mm": 0.5, "soil_d15_mm": 0.55, "passing_0_6mm_pct": 20, **INJECTION}
PLACE = {"location": "BH1", "depth_m": 8, "stratum": "Alluvium"}
CURVE = [(0.063, 2), (0.15, 6), (0.3, 12), (0.6, 25), (2, 70), (63, 100)]


def test_a_samples_place_is_given_back(client, monkeypatch):
    monkeypatch.setattr("service.api.batch_json.CHUNK_ROWS", 1)
    placed = GROUTABILITY | PLACE
    assert client.post("/groutability", json=placed).json().items() >= PLACE.items()
    batch = client.post("/groutability/batch", json={"rows": [GROUTABILITY, placed]})
    without, given = batch.json()["results"]
    assert given.items() >= PLACE.items() and not without.keys() & PLACE.keys()
    columns = {name: [GROUTABILITY.get(name), value] for name, value in placed.items()}
    answer = client.post("/groutability/batch", json={"columns": columns}).json()["columns"]
    assert {name: answer[name] for name in PLACE} == {k: [None, v] for k, v in PLACE.items()}


@pytest.mark.parametrize(("depth", "is_noted"), [(8, True), (8.5, False), (None, False)])
def test_a_pressure_above_the_overburden_is_noted(client, depth, is_noted):
    answer = client.post("/groutability", json=GROUTABILITY | {"depth_m": depth}).json()
    assert ("above_overburden" in [note["code"] for note in answer["notes"]]) == is_noted


def test_each_screen_is_given_over_the_range_of_a_d95(client):
    """A d95 of 16 um allows a d85 of 16 x (ln 0.15 / ln 0.05) ^ (1 / 0.65) = 7.92 um."""
    answer = client.post("/groutability?screens=true", json=SOIL | {"grout_d95_um": 16}).json()
    assert answer["verdict"] == "groutable"
    assert {screen["verdict"] for screen in answer["screens"].values()} == {"groutable"}
    mitchell, last = answer["screens"]["mitchell"], answer["screens"]["akbulut_saglamer"]
    assert (mitchell["lower"], mitchell["upper"]) == pytest.approx((550 / 16, 550 / 7.92), rel=1e-3)
    assert (last["lower"], last["upper"]) == (pytest.approx(500 / 16 + 2.5 + 1.5), None)
    at_worst = {"grout_d85_um": 16, "relative_density_pct": 100}
    rules = client.post("/groutability", json=SOIL | at_worst).json()["rules"]
    assert [rule["weight"] for rule in answer["rules"]] == [rule["weight"] for rule in rules]
    assert answer["rules"][0]["rule"].startswith("For the worst case") and answer["score"] is None


def test_a_screen_that_the_range_straddles_is_undecided(client):
    body = {"soil_d15_mm": 0.33, "passing_0_6mm_pct": 30, "grout_d95_um": 16, **INJECTION}
    answer = client.post("/groutability?screens=true", json=body).json()
    assert answer["screens"]["mitchell"]["verdict"] == answer["verdict"] == "field_trial"
    assert answer["would_decide"] == "grout_d85_um" and "could decide it" in answer["reason"]


@pytest.mark.parametrize(
    ("curve", "faults"),
    [
        ([], [("too_short",)]),
        (CURVE[:1], [("too_short",)]),
        ([*CURVE, (None, 5)], [("float_type", 6, "size_mm")]),
        ([*CURVE, ()], [("missing", 6, "size_mm"), ("missing", 6, "passing_pct")]),
        ([(63, 2), *CURVE[1:]], [("wrong_unit", 0, "size_mm")]),
        ([(0.6, 25), (63, 2), (150, 6)], [("wrong_unit", n, "size_mm") for n in (1, 2)]),
        ([*CURVE[:-1], (63, 10)], [("out_of_order", 5, "passing_pct")]),
    ],
)
def test_a_curves_fault_is_told_plainly_at_its_cell(client, curve, faults):
    points = [dict(zip(("size_mm", "passing_pct"), point, strict=False)) for point in curve]
    body = {"sieve_curve": points, "grout_d85_um": 12, **INJECTION}
    detail = client.post("/groutability", json=body).json()["detail"]
    assert [(fault["type"], *fault["loc"][2:]) for fault in detail] == faults
    assert all("give " in fault["msg"] or "correct" in fault["msg"] for fault in detail)


@pytest.mark.parametrize(
    ("path", "row"),
    [
        ("/groutability/batch", GROUTABILITY),
        ("/compressive-strength/batch", MIX | {"age_days": 28}),
    ],
)
@given(data=st.data())
def test_a_row_is_judged_alike_among_plain_rows_and_beside_a_faulty_one(client, path, row, data):
    """Plain rows are checked as columns, and any others one at a time."""
    names = st.sampled_from(
        [*row, "reference", "location", "cast_date", "depth_m", "d15_d85_ratio"]
    )
    row = row | data.draw(
        st.dictionaries(names, st.sampled_from([None, -1, 20, "x", True]), max_size=2)
    )
    alone, beside = (client.post(path, json={"rows": rows}).json() for rows in ([row], [row, 0]))
    assert alone["results"][0] == beside["results"][0]
