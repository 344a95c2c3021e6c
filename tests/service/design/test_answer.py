"""Design for strength alone, on the simulated example plant and on real mixes."""

from math import log
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from service.api.app import create_app
from service.concrete.catalogue import INGREDIENTS

PRICES = {"cement_kg_m3": 0.12, "bentonite_kg_m3": 0.3, "sand_kg_m3": 0.02, "gravel_kg_m3": 0.01}


def test_a_trained_model_designs_mixes_that_the_plant_really_puts_in_the_window(
    design, site, plant
):
    answer = design(site.client, count=5)
    assert (len(answer["mixes"]), answer["relax"]) == (5, [])
    assert "strength_only" in answer["codes"]
    for found in answer["mixes"]:
        assert 1.5 < plant.true_mpa(found["mix"], 28) < 4
        assert all(kg == round(kg) for kg in found["mix"].values())
    assert design(site.client, count=5) == answer


def test_the_safest_mix_is_no_stronger_than_its_chance_needs(design, known, plant):
    """A chance of 0.95 needs 2.5 MPa * exp(1.645 * 0.0781), which is 2.843 MPa."""
    answer = design(known.client, spec={"min_mpa": 2.5})
    assert (answer["mixes"][0]["chance"], answer["trial_mixes"]) == (0.95, [])
    assert 2.843 <= plant.true_mpa(answer["mixes"][0]["mix"], 28) < 2.95


def test_the_chance_is_the_intervals_own_rounded_down(design, known):
    for found in design(known.client, spec={"min_mpa": 2.2, "max_mpa": 3})["trade_off"]:
        sd = log(found["upper_mpa"] / found["lower_mpa"]) / (2 * 1.6448536)
        test = NormalDist(log(found["predicted_mpa"]), sd)
        assert 0 <= test.cdf(log(3)) - test.cdf(log(2.2)) - found["chance"] < 0.053


def test_no_random_mix_that_is_as_safe_is_cheaper(design, known, plant):
    best = design(known.client, prices_per_kg=PRICES)["mixes"][0]
    draws = np.random.default_rng(0).uniform([100, 280, 20, 0.4], [220, 410, 65, 0.65], (3000, 4))
    rows = [plant.recipe(*draw) | {"age_days": 28} for draw in draws]
    results = known.client.post("/compressive-strength/batch", json={"rows": rows}).json()[
        "results"
    ]
    costs = [
        sum(row[name] * price for name, price in PRICES.items())
        for row, result in zip(rows, results, strict=True)
        if result["domain"] == "inside" and result["lower_mpa"] > 1.52 and result["upper_mpa"] < 3.5
    ]
    assert best["cost_per_m3"] == round(sum(best["mix"][n] * p for n, p in PRICES.items()), 2)
    assert best["cost_per_m3"] <= min(costs)


def test_each_step_down_in_chance_saves_money(design, known):
    answer = design(known.client, spec={"min_mpa": 2.5}, prices_per_kg=PRICES)
    steps = answer["trade_off"]
    assert steps[0]["mix"] == answer["mixes"][0]["mix"]
    assert (steps[0]["chance"], steps[-1]["chance"]) == (0.95, 0.5)
    assert (np.diff([[step["chance"], step["cost_per_m3"]] for step in steps], axis=0) < 0).all()
    assert steps[0]["binding_limit"] == {"name": "strength_mpa", "end": "min", "value": 2.5}


def test_a_mix_whose_interval_crosses_a_limit_comes_with_trials(design, known):
    answer = design(known.client, spec={"min_mpa": 2.3, "max_mpa": 2.8})
    assert answer["codes"][0] == "not_settled"
    assert (len(answer["mixes"]), len(answer["trial_mixes"])) == (3, 4)


def test_a_window_too_narrow_for_the_model_gets_trial_mixes_only(design, known):
    answer = design(known.client, spec={"min_mpa": 2.45, "max_mpa": 2.55})
    assert "too_unsure" in answer["codes"]
    assert (answer["mixes"], answer["trade_off"]) == ([], [])
    expected = [found["predicted_mpa"] for found in answer["trial_mixes"]]
    assert expected == pytest.approx([2.5] * 4, rel=0.1)


def test_a_window_out_of_reach_gets_trials_toward_it_and_a_limit_that_works(design, known):
    answer = design(known.client, spec={"min_mpa": 20, "max_mpa": 30})
    assert answer["mixes"] == []
    assert "window_out_of_reach" in answer["codes"]
    assert max(found["kg"]["cement"] for found in answer["trial_mixes"]) > 210
    (option,) = answer["relax"]
    (limit,) = option["limits"]
    assert (limit["name"], limit["end"]) == ("strength_mpa", "min")
    relaxed = design(known.client, spec={"min_mpa": limit["value"], "max_mpa": 30})
    assert relaxed["mixes"][0]["chance"] > 0.7 and option["chance"] >= 0.8


def test_a_limit_on_an_ingredient_is_named_when_it_is_what_stands_in_the_way(design, known):
    asked = {"spec": {"min_mpa": 3.2}, "limits": {"cement_kg_m3": {"max": 130}}}
    options = {o["limits"][0]["name"]: o for o in design(known.client, **asked)["relax"]}
    assert options.keys() == {"strength_mpa", "cement_kg_m3"}
    (limit,) = options["cement_kg_m3"]["limits"]
    asked["limits"]["cement_kg_m3"]["max"] = limit["value"]
    assert design(known.client, **asked)["mixes"][0]["chance"] > 0.7


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"limits": {"slag_kg_m3": {"min": 80}}}, "slag_kg_m3"),
        ({"age_days": 2000}, "age_days"),
        ({"other": {"plant": "B"}}, "plant"),
    ],
)
def test_a_request_beyond_the_evidence_gets_trial_mixes_with_no_numbers(
    design, site, fields, cause
):
    answer = design(site.client, **fields)
    assert answer["mixes"] == []
    assert answer["codes"][0] == "no_mix_in_domain"
    assert cause in answer["notes"][0]["message"]
    assert [(m["predicted_mpa"], m["chance"]) for m in answer["trial_mixes"]] == [(None, None)] * 4


def test_a_site_with_no_gravel_still_gets_trial_mixes(design, site):
    answer = design(site.client, limits={"gravel_kg_m3": {"max": 0}})
    assert (answer["mixes"], len(answer["trial_mixes"])) == ([], 4)


def test_trials_that_are_asked_for_vary_an_ingredient_that_the_model_never_saw(design, known):
    answer = design(known.client, trials=6, limits={"zeolite_kg_m3": {"min": 0, "max": 40}})
    assert [found["kg"]["zeolite"] for found in answer["mixes"]] == [0] * 3
    doses = [found["kg"]["zeolite"] for found in answer["trial_mixes"]]
    assert len(doses) == 6
    assert max(doses) > 20 and len(set(doses)) >= 3


def test_trials_need_no_specification(design, site):
    answer = design(site.client, spec={}, trials=30)
    assert (answer["mixes"], len(answer["trial_mixes"])) == ([], 30)
    assert np.ptp([found["kg"]["cement"] for found in answer["trial_mixes"]]) > 90


def test_a_few_trials_with_no_specification_are_not_all_lean(design, known):
    answer = design(known.client, spec={}, trials=4)
    assert np.ptp([found["kg"]["cement"] for found in answer["trial_mixes"]]) > 60


@pytest.mark.parametrize("limit", ["min_mpa", "max_mpa"])
def test_a_limit_next_to_zero_overflows_nothing(design, client, site, limit):
    assert len(design(client, spec={limit: 5e-324})["trial_mixes"]) == 12
    assert bool(design(site.client, spec={limit: 5e-324})["mixes"]) == (limit == "min_mpa")


def test_a_fixed_amount_is_kept_and_a_missing_price_is_named(design, site):
    limits = {"bentonite_kg_m3": {"min": 42.5, "max": 42.5}, "water_kg_m3": {"min": 330}}
    answer = design(site.client, limits=limits, prices_per_kg={"cement_kg_m3": 0.1})
    assert len(answer["mixes"]) == 3
    assert (
        "sand, gravel and bentonite"
        in answer["notes"][answer["codes"].index("unpriced")]["message"]
    )


def test_a_format_1_model_designs(design):
    stored = TestClient(create_app(Path(__file__).parents[2] / "fixtures/format-1"))
    answer = design(stored, trials=2)
    assert (len(answer["mixes"]), len(answer["trial_mixes"])) == (3, 2)


def test_a_thin_domain_of_real_mixes_is_found(design, trained, reference_data):
    soil = trained(reference_data / "strength/cemented_soil_zhang2022.csv")
    mixes = design(soil.client, spec={"min_mpa": 1, "max_mpa": 3})["mixes"]
    assert [1 < found["predicted_mpa"] < 3 for found in mixes] == [True] * 3


def test_trials_stated_per_nominal_cubic_metre_get_mixes_stated_alike(
    design, trained, examples, read_csv, write_csv, tmp_path
):
    rows = [
        {name: 1.2 * float(cell) if "kg_m3" in name else cell for name, cell in row.items()}
        for row in read_csv((examples / "trial_mixes.csv").read_text())[:24]
    ]
    answer = design(trained(write_csv(tmp_path / "nominal.csv", rows)).client)
    assert "nominal_volume" in answer["codes"]
    assert [m["volume_m3"] for m in answer["mixes"]] == pytest.approx([1.2] * 3, abs=0.01)


def test_an_amount_that_was_never_varied_is_kept_to_its_last_digit(
    design, trained, examples, read_csv, write_csv, tmp_path
):
    rows = read_csv((examples / "trial_mixes.csv").read_text())[:24]
    fixed = write_csv(tmp_path / "fixed.csv", [row | {"admixture_kg_m3": 1.37} for row in rows])
    assert [found["kg"]["admixture"] for found in design(trained(fixed).client)["mixes"]] == [
        1.37
    ] * 3


NAMES = st.sampled_from([ingredient.name for ingredient in INGREDIENTS[:10]])
ENDS = st.lists(st.floats(0, 1200), min_size=2, max_size=2).map(sorted)
LIMITS = st.tuples(ENDS, st.sampled_from([("min",), ("max",), ("min", "max")])).map(
    lambda drawn: {end: drawn[0][end == "max"] for end in drawn[1]}
)


@settings(max_examples=30)
@given(
    is_new=st.booleans(),
    limits=st.dictionaries(NAMES, LIMITS, max_size=3),
    least=st.floats(0.01, 20),
    age_days=st.floats(0.25, 400),
)
def test_any_limits_get_a_sound_design_or_a_refusal(
    design, client, site, is_new, limits, least, age_days
):
    asked = client if is_new else site.client
    spec = {"min_mpa": least, "max_mpa": 3 * least}
    fields = {"limits": limits, "spec": spec, "age_days": age_days}
    response = asked.post("/compressive-strength/design", json=fields)
    if response.status_code == 422:
        assert response.json()["detail"][0]["loc"][:2] == ["body", "limits"]
    else:
        design(asked, **fields)


@pytest.mark.parametrize(
    ("fields", "loc"),
    [
        ({"spec": {}}, ["spec"]),
        ({"spec": {"min_mpa": 0}}, ["spec"]),
        ({"spec": {"min_mpa": 4, "max_mpa": 2}}, ["spec", "min_mpa"]),
        ({"spec": {"min_mpa": 1500}}, ["spec", "min_mpa"]),
        ({"spec": {"limits": {"slump_mm": {"min": 160}}}}, ["spec", "limits", "slump_mm"]),
        ({"limits": {"water_kg_m3": {"min": 400, "max": 300}}}, ["limits", "water_kg_m3"]),
        ({"limits": {"cement_kg_m3": {"max": 0}}}, ["limits", "cement_kg_m3"]),
        ({"limits": {"water_kg_m3": {"min": 700}, "sand_kg_m3": {"min": 900}}}, ["limits"]),
        ({"limits": {"lime": {"max": 3}}}, ["limits", "lime", "[key]"]),
        ({"limits": {"cemnt_kg_m3": {"max": 130}}}, ["limits", "cemnt_kg_m3"]),
        ({"prices_per_kg": {"sand_kg_m3": -1}}, ["prices_per_kg", "sand_kg_m3"]),
        ({"prices_per_kg": {"cemnt_kg_m3": 1}}, ["prices_per_kg", "cemnt_kg_m3"]),
        ({"other": {"zeolite_kg_m3": 12}}, ["other", "zeolite_kg_m3"]),
        ({"other": {"age_days": 12}}, ["other", "age_days"]),
        ({"count": 11}, ["count"]),
        ({"trials": 201}, ["trials"]),
    ],
)
def test_bad_input_is_named(site, fields, loc):
    asked = {"spec": {"min_mpa": 1.5}} | fields
    response = site.client.post("/compressive-strength/design", json=asked)
    assert response.status_code == 422
    assert [fault["loc"] for fault in response.json()["detail"]] == [["body", *loc]]
