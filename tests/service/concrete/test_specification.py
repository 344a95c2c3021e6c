"""One specification, saved once, on every route. All the figures are made up."""

import csv
import io
import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app
from service.api.examples import MIX

SINGLE = "/compressive-strength"
WALL = {
    "min_mpa": 2,
    "age_days": 28,
    "rules": {"strength_mpa": {"age_tolerance_days": 4}},
    "mixes": {"Rich": {"min_mpa": 4}},
}


@pytest.fixture
def site(tmp_path):
    client = TestClient(create_app(tmp_path))
    assert client.put("/specs/wall", json=WALL).status_code == 200
    return client


def broke(mpa, age=28, **more):
    return MIX | {"age_days": 28, "breaks": [{"age_days": age, "strength_mpa": mpa}]} | more


def test_the_command_and_the_route_save_the_same_document(groutwall, site, tmp_path):
    first = site.get("/specs").json()["specs"][0]
    options = ["--set", "spec_min_mpa=2", "spec_age_days=28", "--rule", "age_tolerance_days=4"]
    store = ["--models", tmp_path / "other"]
    groutwall("spec", "save", "wall", *options, "--mix", "Rich", "spec_min_mpa=4", *store)
    assert groutwall("spec", "show", "wall", *store).stdout == site.get("/specs/wall").text
    assert first["sha256"][:12] in groutwall("spec", "list", *store).stdout
    assert first["specification"] == WALL | {"version": 1, "name": "wall"}


def test_an_earlier_version_stays_readable_by_its_hash(site):
    earlier = site.get("/specs").json()["specs"][0]["sha256"]
    site.put("/specs/wall", json={"min_mpa": 3})
    assert site.get("/specs/wall").json()["min_mpa"] == 3
    assert site.get(f"/specs/{earlier[:12]}").json()["min_mpa"] == 2
    assert site.get("/specs/other").status_code == 404


def test_saving_needs_the_admin_key(tmp_path):
    client = TestClient(create_app(tmp_path, api_key="a" * 20, admin_key="b" * 20))
    statuses = [
        client.put("/specs/wall", json=WALL, headers={"X-API-Key": key * 20}).status_code
        for key in "cab"
    ]
    assert statuses == [401, 403, 200]
    assert client.get("/specs/wall", headers={"X-API-Key": "a" * 20}).status_code == 200


@pytest.mark.parametrize(
    ("document", "loc", "code"),
    [
        ({"min_mpa": 5, "max_mpa": 1}, "min_mpa", "out_of_order"),
        ({"min_mpa": 2000}, "min_mpa", "out_of_range"),
        ({"limits": {"slump_mm": {"max": 900}}}, "limits.slump_mm.max", "out_of_range"),
        ({"mixes": {"A": {"min_mpa": 2}, "a": {"min_mpa": 3}}}, "mixes.a", "repeated"),
        ({"version": 2}, "version", "literal_error"),
        (
            {"rules": {"strength_mpa": {"required_share_pct": 0.9}}},
            "rules.strength_mpa.required_share_pct",
            "not_a_percentage",
        ),
        (
            {"max_mpa": 4, "rules": {"strength_mpa": {"specimen_min_pct": 80}}},
            "rules.strength_mpa.specimen_min_pct",
            "needs_limit",
        ),
    ],
)
def test_a_fault_is_located_at_its_field(site, document, loc, code):
    (fault,) = site.put("/specs/new", json=document).json()["detail"]
    assert (".".join(fault["loc"][1:]), fault["type"]) == (loc, code)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (broke(3), "within"),
        (broke(1.9), "below"),
        (broke(1.9, age=32), "below"),  # by the specification's own tolerance
        (broke(3, mix_id="rich"), "below"),
        (broke(3, age=90, age_days=90), "uncertain"),  # the limits are for 28 days
    ],
)
def test_every_way_of_giving_it_gives_one_verdict(site, body, expected):
    answers = [
        site.post(SINGLE, params={"spec": "wall"}, json=body).json(),
        site.post(SINGLE, params={"spec": json.dumps(WALL)}, json=body).json(),
        site.post(SINGLE, json=body | {"spec": WALL}).json(),
        site.post(f"{SINGLE}/batch?spec=wall", json={"rows": [body]}).json()["results"][0],
        site.post(
            f"{SINGLE}/curve?spec=wall", json=body | {"ages_days": [body["age_days"]]}
        ).json()["points"][0],
    ]
    assert [answer["conformity"] for answer in answers] == [expected] * len(answers)
    assert answers[0]["specification"]["name"] == "wall"


def test_a_files_rows_keep_their_own_limits(groutwall, tmp_path):
    (spec := tmp_path / "wall.json").write_text(json.dumps(WALL))
    mix = ",".join(map(str, MIX.values()))
    lines = [f"{','.join(MIX)},mix_id,age_days,strength_mpa,spec_min_mpa"]
    lines += [f"{mix},A,28,3,", f"{mix},Rich,28,3,", f"{mix},A,28,3,3.5", f"{mix},A,28,1.8,1.5"]
    (table := tmp_path / "pours.csv").write_text("\n".join(lines))
    done = groutwall("predict", "strength", table, "--spec", spec)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["conformity"] for row in rows] == ["within", "below", "below", "within"]
    assert ["laxer" in row["notes"] for row in rows] == [False, False, False, True]


def test_a_design_takes_its_limits_and_its_age(tmp_path):
    client = TestClient(create_app(Path(__file__).resolve().parents[2] / "fixtures" / "format-1"))
    spec = {"min_mpa": 2, "max_mpa": 5}
    route = f"{SINGLE}/design"
    by_query = client.post(route, params={"spec": json.dumps(spec | {"age_days": 56})}, json={})
    assert by_query.json() == client.post(route, json={"spec": spec, "age_days": 56}).json()
    assert by_query.json()["age_days"] == 56
