"""Acceptance against calculations by hand, and against plain loops over exact fractions."""

import statistics
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

# Made-up results. The means are 2.1, 1.8, 2.2, 1.65667 and 2.1.
FIVE_SETS = [
    (2.1, 2.2, 2.0),
    (1.65, 1.9, 1.85),
    (2.2, 2.3, 2.1),
    (1.6, 1.62, 1.75),
    (2.0, 2.1, 2.2),
]
MINIMUM = {"min_mpa": 1.7}


def in_sets(sets, name="strength_mpa", prefix="T", **fields):
    return [
        {"reference": f"{prefix}{number}", name: value, **fields}
        for number, values in enumerate(sets, start=1)
        for value in values
    ]


def outcome(answer):
    return answer["verdict"]["outcome"]


def decisive(answer, of=0):
    failures = answer["acceptance"][of]["failures"]
    return [(found["clause"], found["reference"]) for found in failures if found["decisive"]]


def codes(answer):
    return [note["code"] for note in answer["notes"]]


@pytest.mark.parametrize("weights", [{}, {"cement_kg_m3": 160}, None])
def test_five_sets_give_the_figures_worked_by_hand_with_or_without_weights(ask, weights):
    given = {} if weights is None else {"weights": weights}
    answer = ask(in_sets(FIVE_SETS), spec=MINIMUM, **given)
    (found,) = answer["acceptance"]
    assert (found["specimens"]["below"], found["specimens"]["tested"]) == (3, 15)
    assert (found["sets"]["below"], found["sets"]["tested"]) == (1, 5)
    # 9.85667 / 5; the squares about that sum to 0.213769, and 0.213769 / 4 = 0.231176 ** 2.
    assert (found["mean"], found["sd"], found["cov_pct"]) == (1.97133, 0.231176, 11.73)
    assert decisive(answer) == [("set_mean", "T4")]
    assert outcome(answer) == "not_accepted"
    row = answer["results"][3]
    assert (row["in_spec"], row["set_in_spec"], row["set_mean_mpa"]) == ("below", "within", 1.8)
    assert row["error"] is None
    assert ("no_weights" in codes(answer)) == (weights is not None)


@pytest.mark.parametrize(
    ("rule", "failed"),
    [
        ({"required_share_pct": 80}, []),
        ({"required_share_pct": 81}, [("required_share", None)]),
        ({"required_share_pct": 80, "limits_apply_to": "specimens"}, []),  # 12 of 15
        ({"limits_apply_to": "specimens"}, [("specimen", "T2"), *[("specimen", "T4")] * 2]),
        ({"required_share_pct": 80, "specimen_min": 1.6}, []),
        ({"required_share_pct": 80, "specimen_min": 1.61}, [("specimen_bound", "T4")]),
        ({"required_share_pct": 80, "specimen_min_pct": 95}, [("specimen_bound", "T4")]),  # 1.615
        ({"required_share_pct": 80, "specimen_max": 2.25}, [("specimen_bound", "T3")]),
        ({"required_share_pct": 0, "moving_average_sets": 3}, []),
        (  # the averages are 2.03333, 1.88556 and 1.98556
            {"required_share_pct": 0, "moving_average_sets": 3, "moving_average_min": 1.9},
            [("moving_average", "T4")],
        ),
    ],
)
def test_each_clause_of_a_rule(ask, rule, failed):
    answer = ask(in_sets(FIVE_SETS), spec=MINIMUM, rules={"strength_mpa": rule})
    assert decisive(answer) == failed
    assert outcome(answer) == ("not_accepted" if failed else "accepted")


@given(
    sets=st.lists(st.lists(st.integers(12, 26), min_size=1, max_size=4), min_size=3, max_size=12),
    count=st.integers(2, 3),
    share=st.sampled_from([0, 50, 75, 100]),
    floor=st.integers(11, 16),
)
def test_any_rule_agrees_with_exact_arithmetic(ask, sets, count, share, floor):
    means = [Fraction(sum(values), len(values)) for values in sets]
    averages = [sum(means[end - count : end]) / count for end in range(count, len(means) + 1)]
    within = sum(17 <= mean <= 24 for mean in means)
    passes = (
        100 * within >= share * len(sets)
        and min(map(min, sets)) >= floor
        and all(17 <= average <= 24 for average in averages)
    )
    rule = {"specimen_min": floor / 10, "moving_average_sets": count, "required_share_pct": share}
    rule["min_specimens"] = 1
    results = in_sets([[tenths / 10 for tenths in values] for values in sets])
    answer = ask(results, spec={"min_mpa": 1.7, "max_mpa": 2.4}, rules={"strength_mpa": rule})
    (found,) = answer["acceptance"]
    assert outcome(answer) == ("accepted" if passes else "not_accepted")
    assert found["sets"]["within"] == within
    assert found["sd"] == pytest.approx(statistics.stdev(means) / 10, rel=1e-5, abs=1e-9)
    moving = [result["moving_average"] for result in found["set_results"]]
    assert moving[count - 1 :] == pytest.approx([float(mean) / 10 for mean in averages], rel=1e-5)


def test_a_mean_on_the_limit_is_within_and_one_just_below_shows_why_it_is_not(ask):
    assert ask(in_sets([(1.4, 1.7, 2.0)]), spec=MINIMUM)["acceptance"][0]["sets"]["within"] == 1
    (found,) = ask(in_sets([(1.69, 1.7, 1.7)]), spec=MINIMUM)["acceptance"][0]["failures"]
    assert "1.697 MPa" in found["message"]


def test_with_no_rule_a_weak_specimen_in_a_sound_set_is_left_open(ask):
    results = in_sets([(0.62, 2.4, 2.4)])
    assert outcome(ask(results, spec=MINIMUM)) == "undecided"
    by_sets = {"strength_mpa": {"limits_apply_to": "sets"}}
    assert outcome(ask(results, spec=MINIMUM, rules=by_sets)) == "accepted"
    assert outcome(ask(results)) == "no_spec"


def test_a_strong_mix_does_not_carry_a_weak_ones_moving_average(ask):
    weak, strong = (
        in_sets([[mpa]] * 3, prefix=name, mix_id=name) for name, mpa in (("A", 1.6), ("B", 3))
    )
    results = [result for pair in zip(weak, strong, strict=True) for result in pair]
    rules = {"strength_mpa": {"moving_average_sets": 3, "required_share_pct": 0}}
    assert decisive(ask(results, spec=MINIMUM, rules=rules)) == [("moving_average", "A3")]


def test_cubes_and_cylinders_are_one_batch_and_two_sets(ask):
    cubes = in_sets([(2.2, 2.3)], specimen="100 mm cube")
    cubes[1]["specimen"] = "Cube-100"
    answer = ask(cubes + in_sets([(1.5, 1.6)], specimen="cylinder"), spec=MINIMUM)
    assert answer["batches"] == 1
    groups = answer["acceptance"][0]["groups"]
    assert [(g["name"], g["mean"]) for g in groups] == [("100 mm cube", 2.25), ("cylinder", 1.55)]
    assert outcome(answer) == "not_accepted"


def test_a_tank_that_wanders_is_one_curing_regime_and_a_cold_one_is_another(ask):
    results = in_sets([(2.2, 1.2), (2.4, 1.4)])
    for result, celsius in zip(results, (19.6, 10, 21.2, 10), strict=True):
        result["curing_temperature_c"] = celsius
    groups = ask(results)["acceptance"][0]["groups"]
    assert sorted((group["name"], group["mean"]) for group in groups) == [
        ("cured at about 10 C", 1.3),
        ("cured at about 20 C", 2.3),
    ]


def test_every_property_is_judged_by_its_own_rule_and_age(ask):
    results = [
        *in_sets([(2.0, 2.1), (2.2, 2.3)], slump_mm=180),
        *in_sets([(2e-9, 4e-9), (8e-9, 3e-8)], "permeability_m_s", age_days=90),
        {"reference": "T3", "age_days": None, "slump_mm": 150},
    ]
    limits = {"slump_mm": {"min": 160, "max": 220}, "permeability_m_s": {"max": 1e-8}}
    rules = {"slump_mm": {"required_share_pct": 60}, "permeability_m_s": {"age_days": 90}}
    answer = ask(results, spec=MINIMUM | {"limits": limits}, rules=rules, spec_age_days=28)
    strength, slump, permeability = answer["acceptance"]
    assert (strength["outcome"], slump["outcome"]) == ("accepted", "accepted")
    assert (slump["specimens"]["tested"], slump["mean"]) == (3, 170)  # one for each batch
    assert [found["mean"] for found in permeability["set_results"]] == [3e-9, 1.9e-8]
    assert decisive(answer, of=2) == [("set_mean", "T2")]
    assert answer["results"][-1]["in_spec_slump_mm"] == "below"


def test_each_result_may_say_what_age_its_limit_is_for(ask):
    results = [
        {"reference": "T1", "age_days": age, "strength_mpa": mpa}
        for age, mpa in ((7, 1.3), (28, 2.0), (56, 2.9))
    ]
    assumed = ask(results, spec={"min_mpa": 2.4})
    assert (outcome(assumed), "spec_age_assumed" in codes(assumed)) == ("not_accepted", True)
    results[0]["spec_age_days"] = 56
    stated = ask(results, spec={"min_mpa": 2.4})
    assert (outcome(stated), stated["spec"]["age_days"]) == ("accepted", 56)
    for result, least in zip(results, (1.5, 1.7, 2.4), strict=True):
        result |= {"spec_age_days": result["age_days"], "spec": {"min_mpa": least}}
    assert [row["in_spec"] for row in ask(results)["results"]] == ["below", "within", "within"]


@pytest.mark.parametrize(
    "fault",
    [
        {"water_kg_m3": 3300},
        {"water_kg_m3": None},
        {"sand_kg_m3": 0, "gravel_kg_m3": 0},
        {"slag_kg_m3": 100},
        {"other": {"zeolite_kg_m3": 12}},
        {"slump_mm": 900},
        {"cement_kg_m3": 10},  # of which even 0.6 MPa is too much to believe
        {"breaks": [{"age_days": 7, "strength_mpa": 1500}]},
    ],
)
def test_a_measured_failure_counts_whatever_is_wrong_with_its_row(ask, fault):
    answer = ask([*in_sets([[2.1]]), {"strength_mpa": 0.6, **fault}], spec=MINIMUM)
    assert (outcome(answer), answer["results"][1]["in_spec"]) == ("not_accepted", "below")


def test_a_mistyped_weight_does_not_split_a_set(ask):
    results = in_sets([(1.5, 1.6, 1.9)])
    results[2]["water_kg_m3"] = 3300
    assert [s["specimens"] for s in ask(results)["acceptance"][0]["set_results"]] == [3]


@pytest.mark.parametrize(
    ("added", "reason"),
    [
        ({"reference": "T9", "age_days": 7, "strength_mpa": 1.5}, "not_yet_due"),
        ({"reference": "T9", "slump_mm": 180}, "not_yet_due"),
        ({"reference": "T1"}, "not_yet_due"),
        ({"reference": "T9", "age_days": 40, "strength_mpa": 2}, "late_test"),
        ({"reference": "T9", "age_days": -1, "strength_mpa": 2}, "row_in_error"),
        ({"reference": "T9", "strength_mpa": 2, "water_kg_m3": 3300}, "row_in_error"),
        ({"reference": "T1", "strength_mpa": 21}, "too_high"),
        ({"reference": "T1", "strength_mpa": 2100}, "too_high"),
        ({"reference": "T9", "strength_mpa": 2, "spec": None}, "no_limits"),
        (
            {"strength_mpa": 2, "spec": MINIMUM | {"limits": {"flow_mm": {"min": 400}}}},
            "no_result",
        ),
    ],
)
def test_a_run_with_anything_left_open_is_not_accepted(ask, added, reason):
    sound = in_sets([(2.0, 2.1, 2.2)] * 2, spec=MINIMUM)
    assert outcome(ask(sound)) == "accepted"
    verdict = ask([*sound, {"spec": MINIMUM} | added])["verdict"]
    assert verdict["outcome"] == "undecided"
    assert reason in [found["code"] for found in verdict["details"]]


def test_too_few_sets_for_the_moving_average_leave_the_run_open(ask):
    rules = {"strength_mpa": {"moving_average_sets": 3}}
    assert outcome(ask(in_sets([[2], [2]]), spec=MINIMUM, rules=rules)) == "undecided"


@pytest.mark.parametrize("early", [1.4, 0])
def test_a_zero_is_a_failed_specimen_and_is_named(ask, early):
    results = [
        {"reference": f"T{at}", "age_days": age, "strength_mpa": mpa}
        for at, pair in enumerate([(1.4, 2.1), (early, 0)])
        for age, mpa in zip((7, 28), pair, strict=True)
    ]
    answer = ask(results, spec=MINIMUM)
    (note,) = (note for note in answer["notes"] if note["code"] == "zero_strength")
    assert "T1 (result 4)" in note["message"]
    assert (outcome(answer), answer["spec"]["below"]) == ("not_accepted", 1)


def test_a_late_test_can_fail_a_batch_but_not_pass_it(ask):
    assert outcome(ask(in_sets([(1.5, 1.6)], age_days=40), spec=MINIMUM, spec_age_days=28)) == (
        "not_accepted"
    )
    leaky = in_sets([[3e-8]], "permeability_m_s", age_days=90)
    spec = {"limits": {"permeability_m_s": {"max": 1e-8}}}
    assert outcome(ask(leaky, spec=spec, spec_age_days=28)) == "not_accepted"


def test_a_period_is_judged_alone_but_its_moving_average_looks_back(ask):
    results = in_sets(FIVE_SETS)
    for at, result in enumerate(results):
        result["cast_date"] = f"2026-0{1 + at // 3}-15"
    rules = {"strength_mpa": {"moving_average_sets": 3}}
    answer = ask(results, spec=MINIMUM, rules=rules, cast_from="2026-05-01", cast_to="2026-05-31")
    (only,) = answer["acceptance"][0]["set_results"]
    assert (only["reference"], only["moving_average"]) == ("T5", 1.98556)
    assert (outcome(answer), answer["batches"]) == ("accepted", 1)
    assert answer["period"] == {"first": "2026-05-15", "last": "2026-05-15"}
    results.append({"strength_mpa": 0.5})
    assert outcome(ask(results, spec=MINIMUM, cast_from="2026-05-01")) == "not_accepted"


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"rules": {"strength_mpa": {"required_share_pct": 90}}}, "needs a limit"),
        ({"rules": {"strength_mpa": {"specimen_min_pct": 80}}}, "needs a minimum"),
        ({"rules": {"strength_mpa": {"specimen_min": 1400}}}, "not kPa"),
        ({"rules": {"strength_mpa": {"moving_average_min": 2}}}, "number of sets"),
        ({"rules": {"strength_mpa": {"required_share_pct": 0.9}}}, "give 90"),
        ({"cast_from": "2026-01-01"}, "needs casting dates"),
        ({"cast_from": "2026-02-01", "cast_to": "2026-01-01"}, "ends before"),
    ],
)
def test_terms_that_cannot_be_applied_are_refused(ask, terms, message):
    assert message in ask(in_sets(FIVE_SETS), status=422, **terms)["detail"][0]["msg"]
