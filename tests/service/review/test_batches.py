"""Which rows are one batch, and the order in which batches are charted."""

from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def register(batches=40, per_day=2, weaker_from=30):
    """Simulated: three specimens at 7 and at 28 days from each batch, weighed as batched."""
    rng = np.random.default_rng(0)
    return [
        {
            "reference": f"T{at + 1}",
            "cast_date": str(date(2026, 4, 1) + timedelta(at // per_day)),
            "mix_id": "P1",
            "water_kg_m3": 330 + at % 3,
            "age_days": age,
            "strength_mpa": round(mpa * level * rng.lognormal(0, 0.02), 2),
        }
        for at in range(batches)
        for level in [rng.lognormal(0, 0.05) * (0.7 if at >= weaker_from else 1)]
        for age, mpa in ((7, 3.4), (28, 5.2))
        for _ in range(3)
    ]


def without(results, *names):
    return [{key: value for key, value in r.items() if key not in names} for r in results]


def told(answer):
    drift = [(d["kind"], d["direction"], d["age_days"], d["shift_pct"]) for d in answer["drift"]]
    sets = [(s["specimens"], s["mean"]) for s in answer["acceptance"][0]["set_results"]]
    return answer["batches"], drift, sets


@pytest.fixture(scope="module")
def clean(ask):
    found = told(ask(register()))
    assert found[0] == 40
    assert {alarm[:3] for alarm in found[1]} == {("change", "weaker", 7), ("change", "weaker", 28)}
    return found


@settings(max_examples=10)
@given(random=st.randoms(use_true_random=True))
def test_dated_results_give_the_same_findings_in_any_order(ask, clean, random):
    results = register()
    random.shuffle(results)
    assert told(ask(results)) == clean


def test_a_register_that_runs_newest_first_is_put_in_date_order(ask, clean):
    answer = ask(register()[::-1])
    assert told(answer) == clean
    assert "put_in_date_order" in [note["code"] for note in answer["notes"]]


def test_a_reference_that_starts_again_each_day_names_a_batch_of_that_day(ask):
    results = without(register(), "water_kg_m3")
    for at, result in enumerate(results):
        result["reference"] = f"truck {at // 6 % 2}"
    assert ask(results)["batches"] == 40


def test_a_date_on_a_batchs_first_row_serves_for_all_of_it(ask, clean):
    results = [r | {"cast_date": None} if at % 6 else r for at, r in enumerate(register())]
    assert told(ask(results)) == clean


def test_a_few_results_with_nothing_to_join_them_are_not_averaged(ask):
    answer = ask([{"strength_mpa": mpa} for mpa in (3, 0.5, 3.1)], spec={"min_mpa": 1.5})
    assert (answer["batches"], answer["verdict"]["outcome"]) == (3, "not_accepted")
