"""A site's own ingredient and factor, and two kinds of specimen, as its model's card lists them."""

import csv
import io
import itertools

import numpy as np
import pytest

ROUTE = "/compressive-strength/review"
BASE = {"water_kg_m3": 340, "bentonite_kg_m3": 40, "sand_kg_m3": 820, "gravel_kg_m3": 750}
OWN = ("zeolite_kg_m3", "plant")


def simulated(rng, cement, zeolite, plant, specimen, age):
    mpa = 2.4 * ((cement + zeolite) / 160) ** 1.8 * (age / 28) ** 0.3 * rng.lognormal(0, 0.03)
    mpa *= (0.75 if plant == "B" else 1) * (0.8 if specimen == "cylinder" else 1)
    return BASE | {
        "cement_kg_m3": cement,
        "zeolite_kg_m3": zeolite,
        "plant": plant,
        "specimen": specimen,
        "age_days": age,
        "strength_mpa": round(mpa, 2),
    }


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def own(trained, tmp_path_factory):
    rng = np.random.default_rng(0)
    trials = itertools.product((130, 150, 170), (0, 20), "AB", ("cube", "cylinder"), (7, 28))
    file = tmp_path_factory.mktemp("own") / "trials.csv"
    file.write_text(as_csv([simulated(rng, *trial) for trial in trials]))
    return trained(file, "--factor", "plant").client


@pytest.fixture
def results():
    rng = np.random.default_rng(1)
    return [
        {"reference": f"T{batch}", **simulated(rng, 150, 20, "B", specimen, 28)}
        for batch in range(8)
        for specimen in ("cube", "cube", "cylinder")
    ]


def test_a_file_and_json_give_one_review_with_the_sites_own_variables(own, results):
    from_file = own.post(ROUTE + "?set=spec_min_mpa=1.4", content=as_csv(results)).json()
    for result in results:
        result["other"] = {name: result.pop(name) for name in OWN}
    answer = own.post(ROUTE, json={"results": results, "spec": {"min_mpa": 1.4}}).json()
    assert answer["results"] == from_file["results"]
    cube, _, cylinder = answer["results"][:3]
    # 2.4 * (170 / 160) ** 1.8 * 0.75, and 0.8 of that
    predicted = cube["predicted_mpa"], cylinder["predicted_mpa"]
    assert predicted == pytest.approx((2.008, 1.606), rel=0.06)
    assert (answer["batches"], answer["acceptance"][0]["set_count"]) == (8, 16)
    assert (answer["outliers"], answer["verdict"]["outcome"]) == ([], "accepted")


def test_a_factor_that_the_model_needs_is_asked_for_but_does_not_sway_the_verdict(own, results):
    for result in results:
        del result["plant"]
    answer = own.post(ROUTE + "?set=spec_min_mpa=1.4", content=as_csv(results)).json()
    assert "plant" in answer["results"][0]["error"]
    assert answer["results"][0]["predicted_mpa"] is None
    assert answer["verdict"]["outcome"] == "accepted"


def test_weights_that_are_taken_from_the_model_do_not_sway_the_verdict(client, site):
    table = "Mix,Batch,Age,UCS (MPa)\nT01,A,28,60\nT01,B,28,62"  # far beyond the trials' T01
    bare, weighed = (
        one.post(ROUTE + "?set=spec_min_mpa=40", content=table).json()
        for one in (client, site.client)
    )
    assert weighed["results"][0]["predicted_mpa"] < 5
    assert weighed["verdict"] == bare["verdict"]
    assert bare["verdict"]["outcome"] == "accepted"
