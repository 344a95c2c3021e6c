"""The register's own forecasts. Every register here is simulated."""

import math
from dataclasses import replace

import numpy as np
import pytest

from service.review.forecast import MAX_CHECKED, Forecast, Series, forecast_register

DAY = 739_000


def plant(count=80, seed=0, ratios=None, cubes=3, mpa=2.0, mix="A", start=0):
    """A batch a day, whose strength at each age is `mpa` times that age's ratio."""
    rng = np.random.default_rng(seed)
    return [
        Series(
            mix,
            DAY + start + at,
            {
                age: (mpa * level * ratio * rng.lognormal(0, 0.04, cubes)).tolist()
                for age, ratio in (ratios or {7: 1, 28: 1.7}).items()
            },
        )
        for at, level in enumerate(rng.lognormal(0, 0.06, count))
    ]


def next_batch(history, strengths, age=28, mix="A", expected=None):
    day = history[-1].cast_day + 1 if history else DAY
    register = [*history, Series(mix, day, strengths, expected or {})]
    return forecast_register(register, age).awaiting.get(len(history))


def width(forecast):
    return math.log(forecast.upper_mpa / forecast.lower_mpa)


def test_a_first_break_is_carried_by_the_ageing_law_as_worked_by_hand():
    # Growth: 0.22 ln 4 + 0.75 (1/7 - 1/28) = 0.38534. Variance: the law 0.19^2; the mean guesses
    # for season 0.001850, spell 0.000455 and mix 0.006542; noise 2 x 0.05^2. In all, 0.04995.
    forecast = next_batch([], {7: [2.0, 2.0]})
    half = 1.645 * math.sqrt(0.04995)
    assert forecast == pytest.approx(2 * np.exp(0.38534 + np.array([0, -half, half])), 1e-4)


@pytest.mark.parametrize(
    ("early", "late", "ratios"),
    [(7, 28, (1.2, 1.85)), (28, 90, (1.09, 1.8)), (3, 28, (1.35, 3.0))],
)
def test_with_no_history_the_interval_spans_ordinary_and_plastic_concrete(early, late, ratios):
    forecast = next_batch([], {early: [1.0]}, late)
    assert forecast.lower_mpa < ratios[0] and ratios[1] < forecast.upper_mpa


def test_chances_are_those_of_students_t():
    # From tables for 6 degrees of freedom: 0.718, 1.943 and 3.143 at 75%, 95% and 99%.
    forecast = Forecast(1.0, math.exp(-0.1943), math.exp(0.1943))
    assert forecast.chance_between(None, math.exp(0.0718)) == pytest.approx(0.75, abs=1e-3)
    assert forecast.chance_between(math.exp(-0.3143), None) == pytest.approx(0.99, abs=1e-4)
    assert forecast.chance_between(*forecast[1:3]) == pytest.approx(0.9, abs=1e-4)
    assert forecast.chance_between(None, None) == forecast.chance_between(0, None) == 1


@pytest.mark.parametrize(
    ("ratios", "target"),
    [
        ({7: 1, 28: 1.15}, 28),
        ({3: 1, 28: 3}, 28),
        ({7: 1, 56: 2.4}, 56),
        ({28: 1, 90: 1.7}, 90),
        ({3: 1, 7: 1.5, 14: 1.8, 28: 2}, 28),
        ({56: 1.2, 28: 1}, 28),
    ],
)
def test_any_pair_of_ages_is_learnt(ratios, target):
    breaks = {age: [2 * ratio] * 3 for age, ratio in ratios.items() if age != target}
    forecast = next_batch(plant(ratios=ratios), breaks, target)
    assert forecast.predicted_mpa == pytest.approx(2 * ratios[target], rel=0.03)
    assert width(forecast) < 0.2


def test_a_neighbouring_age_shares_the_history():
    forecast = next_batch(plant(), {8: [2.1, 2.1]})
    assert forecast.predicted_mpa == pytest.approx(3.4, rel=0.04)
    assert width(forecast) < 0.2


def test_a_batch_with_no_break_needs_its_mixs_history_or_a_model():
    history = plant()
    forecast = next_batch(history, {})
    assert forecast.predicted_mpa == pytest.approx(3.4, rel=0.05)
    assert width(forecast) > width(next_batch(history, {7: [2.0, 2.0]}))
    assert next_batch(plant(ratios={28: 1.7}), {}).predicted_mpa == pytest.approx(3.4, rel=0.05)
    assert next_batch(history, {}, mix="B") is None
    modelled = next_batch([], {}, expected={28: (math.log(3), 0.1)})
    half = 1.645 * math.hypot(0.1, 0.1)  # the model's deviation, and a middling plant's batches'
    assert modelled[:3] == pytest.approx(3 * np.exp([0, -half, half]))


def test_an_age_that_is_no_longer_tested_does_not_hold_the_level_back():
    history = plant(30) + plant(30, 1, {28: 1.2}, start=30)
    assert next_batch(history, {}).predicted_mpa == pytest.approx(2.4, rel=0.05)


def test_a_new_mix_is_taken_to_be_as_far_off_the_model_as_the_others():
    history = [replace(one, expected={28: (math.log(3.4 / 0.75), 0.06)}) for one in plant(30)]
    forecast = next_batch(history, {}, mix="B", expected={28: (math.log(2), 0.06)})
    assert forecast.predicted_mpa == pytest.approx(1.5, rel=0.05)


def test_a_site_model_is_the_starting_point_until_the_register_overrules_it():
    expected = {7: (math.log(2), 0.08), 28: (math.log(4.2), 0.08)}
    first = next_batch([], {7: [2.0, 2.0]}, expected=expected)
    assert first.predicted_mpa == pytest.approx(4.2)
    assert width(first) < width(next_batch([], {7: [2.0, 2.0]}))
    history = [replace(one, expected=expected) for one in plant(30)]
    for breaks in ({7: [2.0, 2.0]}, {}):
        later = next_batch(history, breaks, expected=expected)
        assert later.predicted_mpa == pytest.approx(3.4, rel=0.05)


def test_a_new_mix_borrows_the_plants_growth():
    ratios = {7: 1, 28: 1.95}
    mixes = [plant(8, at, ratios, mpa=2 + at / 10, mix=at, start=8 * at) for at in range(14)]
    forecast = next_batch([one for mix in mixes for one in mix], {7: [2.5, 2.5]}, mix="new")
    assert forecast.predicted_mpa == pytest.approx(2.5 * 1.95, rel=0.04)


def test_a_shift_widens_the_interval_until_late_results_show_its_growth():
    before, after = plant(), plant(30, 1, {7: 1, 28: 2.2}, mpa=1.3, start=80)
    unconfirmed = [replace(one, strengths={7: one.strengths[7]}) for one in after[:10]]
    steady = next_batch(before, {7: [2.0] * 3})
    unsure = next_batch(before + unconfirmed, {7: [1.3] * 3})
    learnt = next_batch(before + after, {7: [1.3] * 3})
    assert unsure.lower_mpa < 1.3 * 1.7 and unsure.upper_mpa > 1.3 * 2.2
    assert width(unsure) > 2 * max(width(steady), width(learnt))
    assert learnt.predicted_mpa == pytest.approx(1.3 * 2.2, rel=0.04)
    assert next_batch(before + unconfirmed, {}).predicted_mpa < 2.7


def test_a_change_that_only_late_results_show_is_followed():
    history = plant() + plant(6, 1, {7: 1, 28: 1.3}, start=80)
    assert next_batch(history, {7: [2.0] * 3}).predicted_mpa == pytest.approx(2.6, rel=0.05)


@pytest.mark.parametrize("cubes", [1, 2, 3])
@pytest.mark.parametrize("age", [7, 28])
@pytest.mark.parametrize("factor", [0, 0.4, 10])
@pytest.mark.parametrize("at", [0, 20, 39])
def test_a_spoilt_cube_in_the_history_changes_little(cubes, age, factor, at):
    history = plant(40, cubes=cubes)
    clean = next_batch(history, {7: [2.0] * cubes})
    history[at].strengths[age][0] *= factor
    spoilt = next_batch(history, {7: [2.0] * cubes})
    assert spoilt.predicted_mpa == pytest.approx(clean.predicted_mpa, rel=0.03)
    assert width(spoilt) < 1.6 * width(clean)


@pytest.mark.parametrize("cubes", [[2, 2, 0], [2, 0.9], [20, 2], [2, 1.2, 2]])
def test_a_spoilt_cube_in_the_batch_raises_no_warning(cubes):
    assert next_batch(plant(), {7: cubes}).chance_between(2.8, 4.2) > 0.9


@pytest.mark.parametrize("cubes", [[1.2], [1.2, 1.25], [1.2, 1.2, 2.0], [0], [0, 0]])
def test_a_weak_batch_is_warned_of(cubes):
    assert next_batch(plant(), {7: cubes}).chance_between(2.8, None) < 0.5


@pytest.mark.parametrize("age", [7, 14])
def test_a_weak_latest_break_is_warned_of_after_a_sound_one(age):
    history = plant(ratios={3: 0.7, 7: 1, 28: 1.7})
    assert next_batch(history, {3: [1.4, 1.4], age: [1.1]}).chance_between(2.8, None) < 0.8


def ragged_register(seed):
    """Fourteen mixes, with gaps, odd ages, spoilt cubes, a shift, and a model for some batches."""
    rng = np.random.default_rng(seed)
    register = []
    for day in np.sort(rng.integers(0, 120, 90)).tolist():
        mix = int(rng.integers(14) if rng.random() < 0.4 else 0)
        level = (2 + mix) * rng.lognormal(0, 0.08) * (0.6 if day > 60 else 1)
        ages = [age for age in (3, 6, 7, 14, 28, 56) if rng.random() < (0.8 if age == 28 else 0.4)]
        cubes = [rng.lognormal(0, 0.05, rng.integers(1, 4)) * (rng.random() > 0.03) for _ in ages]
        strengths = {a: (level * a**0.3 * c).tolist() for a, c in zip(ages, cubes, strict=True)}
        model = {age: (math.log((2 + mix) * age**0.25), 0.15) for age in (3, 6, 7, 14, 28, 56)}
        register.append(Series(mix, DAY + day, strengths, model if rng.random() < 0.5 else {}))
    return register


@pytest.mark.parametrize("seed", range(6))
def test_a_checked_forecast_is_the_one_that_was_made_on_the_day(seed):
    register = ragged_register(seed)
    checked = forecast_register(register, 28).checked
    assert len(checked) > 50
    for at, forecast in list(checked.items())[::2]:
        early = [age for age in register[at].strengths if age < 28]
        today = register[at].cast_day + max(early, default=0)
        then = [
            replace(one, strengths={a: v for a, v in one.strengths.items() if cast + a <= today})
            for one in register
            if (cast := one.cast_day) <= today
        ]
        assert forecast_register(then, 28).awaiting[at] == pytest.approx(forecast)


def test_the_self_check_reports_the_error_and_coverage_of_its_forecasts():
    register = plant(400)
    found = forecast_register(register, 28)
    pairs = [(np.mean(register[at].strengths[28]), one) for at, one in found.checked.items()]
    errors = [abs(one.predicted_mpa / mean - 1) for mean, one in pairs]
    held = [one.lower_mpa <= mean <= one.upper_mpa for mean, one in pairs]
    assert found.count == 400
    assert found.mean_error_pct == pytest.approx(100 * np.mean(errors))
    assert found.coverage_pct == pytest.approx(100 * np.mean(held))
    assert 85 < found.coverage_pct < 95


def test_an_undated_register_is_read_as_a_batch_a_day():
    dated = plant(50)
    undated = [replace(one, cast_day=None) for one in dated]
    assert forecast_register(undated, 28) == forecast_register(dated, 28)


def test_an_overdue_batch_is_forecast_from_the_plant_as_it_then_was():
    register = plant(100) + plant(100, 1, {7: 1, 28: 1.2}, start=100)
    register[0] = replace(register[0], strengths={7: [2.0] * 3})
    forecast = forecast_register(register, 28).awaiting[0]
    assert forecast.predicted_mpa == pytest.approx(3.4, rel=0.04)


def test_only_the_latest_batches_are_checked():
    found = forecast_register(plant(MAX_CHECKED + 10, cubes=1), 28)
    assert list(found.checked) == list(range(10, MAX_CHECKED + 10))


@pytest.mark.parametrize("register", [[], [Series("A", None, {})], [Series("A", DAY, {7: []})]])
def test_with_nothing_to_go_on_nothing_is_forecast(register):
    found = forecast_register(register, 28)
    assert (found.awaiting, found.count, found.mean_error_pct) == ({}, 0, None)
