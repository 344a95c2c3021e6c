import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.api.examples import GROUTABILITY, STRENGTH

JSON = {"Content-Type": "application/json"}
CURVE = [{"size_mm": 0.1, "passing_pct": 5}, {"size_mm": 1, "passing_pct": 60}]
ROUTES = {
    "/compressive-strength": STRENGTH,
    "/groutability": GROUTABILITY,
    "/empirical-formulas": GROUTABILITY,
}


def post(client, path, body):
    return client.post(path, content=json.dumps(body), headers=JSON)  # lets NaN through


def only_fault(response):
    assert response.status_code == 422
    (fault,) = response.json()["detail"]
    assert set(fault) == {"loc", "msg", "type"}
    return ".".join(map(str, fault["loc"][1:])), fault["msg"]


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"cement_kg_m3": True}, "cement_kg_m3", "valid number"),
        ({"cement_kg_m3": "160"}, "cement_kg_m3", "valid number"),
        ({"cement_kg_m3": float("nan")}, "cement_kg_m3", "finite"),
        ({"age_days": float("inf")}, "age_days", "finite"),
        ({"age_days": 0}, "age_days", "days"),
        ({"sand_kg_m3": -1}, "sand_kg_m3", "from 0"),
        ({"water_kg_m3": 0.33}, "water_kg_m3", "kg for one cubic metre"),
        ({"bentonit_kg_m3": 40}, "bentonit_kg_m3", "not permitted"),
        ({"gravel_kg_m3": 0}, "", "missing ingredient"),
        ({"sand_kg_m3": 1348, "gravel_kg_m3": 1264, "water_kg_m3": 556}, "", "one cubic metre"),
        ({"spec": {"min_mpa": 5, "max_mpa": 1}}, "spec", "below max_mpa"),
        ({"spec": {"max_mpa": 5000}}, "spec.max_mpa", "not kPa"),
        ({"breaks": [{"age_days": 7, "strength_mpa": 2100}]}, "breaks.0.strength_mpa", "kPa"),
        ({"breaks": [{"age_days": 7, "strength_mpa": 150}]}, "breaks.0.strength_mpa", "psi"),
        ({"breaks": STRENGTH["breaks"] * 31}, "breaks", "at most 30"),
    ],
)
def test_strength(client, change, field, words):
    found, msg = only_fault(post(client, "/compressive-strength", STRENGTH | change))
    assert found == field
    assert words in msg


@pytest.mark.parametrize("path", ["/groutability", "/empirical-formulas"])
@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"relative_density_pct": 0.4}, "relative_density_pct", "fraction"),
        ({"soil_d10_mm": 0.5}, "soil_d10_mm", "larger than soil D15"),
        ({"grout_d90_um": 19}, "grout_d90_um", "larger than cement d95"),
        ({"grout_d85_um": 0.012}, "grout_d85_um", "micrometres, not mm"),
        ({"soil_d15_mm": 420, "passing_0_6mm_pct": 12}, "soil_d15_mm", "mm, not micrometres"),
        ({"passing_0_6mm_pct": 4}, "passing_0_6mm_pct", "at least 15%"),
        ({"passing_0_6mm_pct": 0.3}, "passing_0_6mm_pct", "percentage"),
        ({"soil_d15_mm": 2}, "passing_0_6mm_pct", "at most 15%"),
        ({"pressure_kpa": 150_000}, "pressure_kpa", "kPa, not Pa"),
        ({"sieve_curve": CURVE * 101}, "sieve_curve", "at most 200"),
        (
            {"sieve_curve": CURVE, "soil_d10_mm": None, "passing_0_6mm_pct": None},
            "soil_d15_mm",
            "not both",
        ),
    ],
)
def test_grouting(client, path, change, field, words):
    found, msg = only_fault(post(client, path, GROUTABILITY | change))
    assert found == field
    assert words in msg


@pytest.mark.parametrize("field", ["soil_d15_mm", "grout_d85_um", "pressure_kpa"])
def test_the_model_needs_its_inputs(client, field):
    left_out = (field, "grout_d90_um", "grout_d95_um")  # either of which would stand in for d85
    body = {name: value for name, value in GROUTABILITY.items() if name not in left_out}
    (fault,) = post(client, "/groutability", body).json()["detail"]
    assert (fault["loc"], fault["type"]) == (["body", field], "missing")


@pytest.mark.parametrize("path", ROUTES)
@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"null", b"\xff\xfe", b"[" * 5000])
def test_a_body_that_is_no_object(client, path, body):
    assert client.post(path, content=body, headers=JSON).status_code == 422


def test_values_are_not_echoed(client):
    body = STRENGTH | {"cement_kg_m3": "<secret>", "age_days": 987654}
    assert "secret" not in post(client, "/compressive-strength", body).text
    assert "987654" not in post(client, "/compressive-strength", body | {"cement_kg_m3": 160}).text


@pytest.mark.parametrize("query", ["modle=x", "extrapolate=maybe"])
def test_a_bad_option_is_refused(client, query):
    response = client.post(f"/compressive-strength?{query}", json=STRENGTH)
    assert response.json()["detail"][0]["loc"] == ["query", query.split("=")[0]]


def test_json_must_not_be_labelled_as_something_else(client):
    body, headers = json.dumps(STRENGTH), {"Content-Type": "text/plain"}
    assert client.post("/compressive-strength", content=body, headers=headers).status_code == 415


values = st.floats() | st.floats(0, 1000) | st.integers() | st.none() | st.booleans() | st.text()


@given(path=st.sampled_from(list(ROUTES)), data=st.data())
def test_no_value_gives_a_500(client, path, data):
    change = data.draw(st.dictionaries(st.sampled_from(list(ROUTES[path])), values, max_size=3))
    assert post(client, path, ROUTES[path] | change).status_code in (200, 422)
