"""The starter's screens, and what holds for the verdicts of every model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.groutability_sites import site, trained_on
from service.grouting import case, criteria
from service.grouting.monotonicity import RATIO
from tests.service.grouting.questions import BARE, FEW, SEEDS, SILT, ask, cases, codes, rows_of


def test_the_example_is_groutable_with_rules_in_words(starter):
    answer = ask(starter)
    assert (answer["verdict"], answer["domain"], answer["notes"]) == ("groutable", "inside", {})
    assert np.isnan(answer["probability"])
    assert answer["rule_1"].startswith("If D15/d85 is high (over 31), w/c is low")
    # D15/d85 on its ramp from 22 to 40, w/c from 0.5 to 6, and pressure from 0 to 200.
    assert answer["rule_1_weight"] == pytest.approx(13 / 18 * 5 / 5.5 * 0.75, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "verdict", "named"),
    [
        ({"grout_d95_um": 40}, "field_trial", "Burwell"),
        ({"pressure_kpa": 10}, "field_trial", "Akbulut"),
        (BARE | {"soil_d15_mm": 0.2, "grout_d85_um": 4}, "field_trial", "De Beer"),
        (BARE | {"soil_d15_mm": 0.275, "grout_d85_um": 11}, "field_trial", "Mitchell"),
        (BARE | {"soil_d15_mm": 0.132}, "field_trial", "Mitchell"),
        (BARE | {"soil_d15_mm": 0.131}, "not_groutable", ""),
        (SILT | {"pressure_kpa": 20000}, "not_groutable", ""),
    ],
)
def test_the_starter_names_the_criterion_in_doubt(starter, changes, verdict, named):
    answer = ask(starter, **changes)
    assert answer["verdict"] == verdict
    assert named in answer["notes"].get("criteria_disagree", "")


@FEW
@given(SEEDS)
def test_the_starter_says_groutable_only_where_no_criterion_doubts(starter, seed):
    columns = cases(seed)
    rows, passed = rows_of(columns), codes(starter, columns, True) == criteria.GROUTABLE
    assert passed.any() and (rows["d15_d85_ratio"][passed] > 25).all()
    for judged in criteria.judge(rows).values():
        assert (np.isin(judged[passed], (criteria.GROUTABLE, criteria.NOT_APPLICABLE))).all()


@FEW
@given(SEEDS, st.floats(1, 5), st.booleans())
def test_a_coarser_cement_never_does_better(either, seed, factor, extrapolate):
    columns = cases(seed)
    coarser = columns | {name: columns[name] * factor for name in case.GROUT_SIZES}
    assert RATIO in either.judge.scorer.ordered
    assert (codes(either, coarser, extrapolate) <= codes(either, columns, extrapolate)).all()


@FEW
@given(SEEDS, st.floats(1, 5), st.floats(0, 50), st.booleans())
def test_a_finer_soil_never_does_better_with_the_starter(starter, seed, factor, more, extrapolate):
    columns = cases(seed)
    finer = columns | {name: columns[name] / factor for name in case.GRADING[:2]}
    finer["passing_0_6mm_pct"] = np.minimum(columns["passing_0_6mm_pct"] + more, 100)
    assert (codes(starter, finer, extrapolate) <= codes(starter, columns, extrapolate)).all()


def test_a_sites_trials_outrank_the_criteria_with_a_note():
    x, _ = site("shifted", 0)(83)
    model = trained_on(x, (x[4] > 70).astype(float), simulated=True)[0].predictor
    answer = ask(model)
    assert answer["verdict"] == "not_groutable" and np.isnan(answer["probability"])
    assert "Mitchell" in answer["notes"]["criteria_disagree"]


def test_a_batch_gives_the_answers_of_single_rows(either):
    rows = rows_of(cases(0, 4000))
    whole = either.answer(rows, False)
    for row in range(0, 4000, 13):
        single = either.answer(rows.take(np.array([row])), False)
        assert single.notes.get(0) == whole.notes.get(row)
        for name, column in single.columns.items():
            np.testing.assert_array_equal(column, whole.columns[name][[row]])


def test_no_rows_give_no_answers(either):
    answers = either.answer(rows_of(cases(0, 0)), False)
    assert {len(column) for column in answers.columns.values()} == {0}


def test_a_table_gets_the_same_answers_without_the_weaker_rules(either):
    rows = rows_of(cases(1, 500))
    whole, flat = either.answer(rows, False).columns, either.answer(rows, False, flat=True).columns
    whole = {name: whole[name] for name in whole if not name.startswith(("rule_2", "rule_3"))}
    assert list(whole) == list(flat)
    for name, column in flat.items():
        np.testing.assert_array_equal(column, whole[name])
