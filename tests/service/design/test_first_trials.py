from itertools import combinations

import numpy as np
import pytest


def amounts(answer, name):
    return np.array([found["kg"][name] for found in answer["trial_mixes"]])


def between(**ends):
    return {f"{name}_kg_m3": {"min": low, "max": high} for name, (low, high) in ends.items()}


def test_the_starter_gives_twelve_workable_trials_and_no_mix(design, client):
    answer = design(client)
    assert {"too_unsure", "starter_model", "strength_only"} <= set(answer["codes"])
    assert (answer["mixes"], answer["trade_off"], len(answer["trial_mixes"])) == ([], [], 12)
    cement, water, clay = (amounts(answer, name) for name in ("cement", "water", "bentonite"))
    assert (clay >= 30).all() and (cement + clay >= 150).all()
    assert (water.min(), water.max()) == pytest.approx((280, 420), abs=10)
    assert not amounts(answer, "sepiolite").any()
    strengths = [found["predicted_mpa"] for found in answer["trial_mixes"]]
    assert min(strengths) < 2 < 4 < max(strengths)
    assert {(m["domain"], m["chance"]) for m in answer["trial_mixes"]} == {("inside", None)}
    assert design(client, spec={"min_mpa": 0.01})["mixes"] == []


def test_the_trials_span_the_limits_and_can_show_every_interaction(design, client):
    ends = {"cement": (110, 210), "water": (290, 400), "bentonite": (25, 60)}
    answer = design(client, limits=between(**ends))
    coded = []
    for name, (low, high) in ends.items():
        coded.append(2 * (amounts(answer, name) - low) / (high - low) - 1)
        assert (coded[-1].min(), coded[-1].max()) == pytest.approx((-1, 1), abs=0.1)
        assert len(set(coded[-1])) >= 8
    terms = np.array([*coded, *(a * b for a, b in combinations(coded, 2))])
    variance_inflation = np.linalg.inv(np.corrcoef(terms)).diagonal()
    assert variance_inflation.max() < 3  # 5 is the usual threshold for confounded terms


def test_wide_limits_still_give_no_lean_paste(design, client):
    answer = design(client, trials=30, limits=between(cement=(70, 250), bentonite=(5, 80)))
    cement, clay = amounts(answer, "cement"), amounts(answer, "bentonite")
    assert (clay >= 0.1 * (cement + clay)).all() and (cement + clay >= 150).all()


def test_limits_that_allow_no_workable_paste_are_followed_and_told(design, client):
    answer = design(client, limits=between(bentonite=(2, 8)))
    assert "unusual_paste" in answer["codes"]
    assert len(answer["trial_mixes"]) == 12


def test_a_weaker_window_gets_leaner_trials(design, client):
    weak, strong = (design(client, spec={"min_mpa": a, "max_mpa": 2 * a}) for a in (0.7, 6))
    assert np.median(amounts(weak, "cement")) + 50 < np.median(amounts(strong, "cement"))


@pytest.mark.parametrize(
    ("limits", "varied"),
    [
        ({"bentonite_kg_m3": {"max": 0}}, {"sepiolite"}),
        ({"sepiolite_kg_m3": {"min": 30}}, {"sepiolite"}),
        (between(bentonite=(15, 40), sepiolite=(15, 40)), {"bentonite", "sepiolite"}),
        ({"slag_kg_m3": {"max": 90}}, {"bentonite", "slag"}),
        (between(zeolite=(0, 30), admixture=(1, 3)), {"bentonite", "zeolite", "admixture"}),
        (between(gravel=(0, 0), silty_clay=(100, 220)), {"bentonite", "silty_clay"}),
    ],
)
def test_one_clay_is_varied_and_whatever_else_has_limits(design, client, limits, varied):
    answer = design(client, limits=limits)
    used = {name for name in answer["trial_mixes"][0]["kg"] if amounts(answer, name).any()}
    assert used - {"cement", "water", "sand", "gravel"} == varied
    assert all(len(set(amounts(answer, name))) >= 7 for name in used)


@pytest.mark.parametrize("fields", [{"trials": 1}, {"count": 20}, {"trials": 60, "spec": {}}])
def test_any_number_of_trials_can_be_asked_for(design, client, fields):
    assert len(design(client, **fields)["trial_mixes"]) == next(iter(fields.values()))


def test_limits_that_fix_the_mix_give_it_once_and_say_so(design, client):
    fixed = {"cement": 150, "water": 340, "bentonite": 40, "sand": 800}
    answer = design(client, limits=between(**{name: (kg, kg) for name, kg in fixed.items()}))
    assert amounts(answer, "gravel").tolist() == [780]  # 2.65 * (1000 - 47.6 - 340 - 16) - 800
    assert "few_trials" in answer["codes"]


def test_with_no_aggregate_the_trials_are_cement_bentonite_slurries(design, client):
    answer = design(client, spec={"min_mpa": 0.3}, limits=between(sand=(0, 0), gravel=(0, 0)))
    cement, clay = amounts(answer, "cement"), amounts(answer, "bentonite")
    assert len(cement) == 12
    assert (cement <= 250).all() and (clay <= 80).all() and (amounts(answer, "water") > 880).all()


def test_slag_takes_the_place_of_some_cement(design, client):
    plain, with_slag = (design(client, limits=ends) for ends in ({}, between(slag=(150, 200))))
    assert amounts(with_slag, "cement").max() + 40 < amounts(plain, "cement").max()
