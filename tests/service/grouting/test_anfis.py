from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.grouting.anfis import Engine, RuleBase, grid
from service.grouting.membership import FuzzySet
from service.grouting.monotonicity import COARSER, LIMITS, RATIO, never_worsens, output_limits
from training.groutability import partition

SEEDS = st.integers(0, 10_000)


@pytest.mark.parametrize(("rows", "rmse"), [("train", 0.0014834), ("check", 0.0016271)])
def test_jangs_parameters_give_his_errors(reference_data, rows, rmse):
    def read(name, columns):
        path = reference_data / "anfis" / f"jang_{name}.csv"
        return np.loadtxt(path, delimiter=",", skiprows=1, usecols=columns)

    bells = [FuzzySet("gbellmf", tuple(row)) for row in read("trained_premises", (2, 3, 4))]
    sets = [bells[i : i + 2] for i in range(0, 8, 2)]
    engine = Engine(RuleBase(sets, grid([2] * 4), read("trained_consequents", range(1, 6))))
    data = read(f"mackey_glass_{rows}", range(5)).T
    assert np.sqrt(np.mean((engine.output(data[:4]) - data[4]) ** 2)) == pytest.approx(
        rmse, abs=5e-8
    )


@given(SEEDS)
def test_any_choice_of_rules_and_shapes_follows_the_definition(seed):
    random = np.random.default_rng(seed)
    kinds = [("trimf", (-1, 0.3, 2)), ("gaussmf", (0.4, 0.5)), ("sigmf", (3, 0.5))]
    sets = [
        [
            FuzzySet(kinds[k][0], tuple(kinds[k][1] + random.uniform(0, 0.2, len(kinds[k][1]))))
            for k in random.integers(0, 3, count)
        ]
        for count in random.integers(2, 4, 5)
    ]
    rules = random.permutation(grid([len(group) for group in sets]))[: random.integers(3, 60)]
    planes, x = random.normal(size=(len(rules), 6)), random.random((5, 7))
    weight = np.array([prod(sets[i][j].grade(x[i]) for i, j in enumerate(rule)) for rule in rules])
    weight /= weight.sum(axis=0)
    found = Engine(RuleBase(sets, rules, planes)).infer(x, 3)
    assert found.output == pytest.approx((weight * (planes[:, :5] @ x + planes[:, 5:])).sum(axis=0))
    assert (found.rules == np.argsort(-weight, axis=0)[:3]).all()
    assert found.weights == pytest.approx(-np.sort(-weight, axis=0)[:3])


def test_proofs_claim_nothing_that_sampling_refutes():
    random = np.random.default_rng(0)
    base = partition.blank([(1, 3), (30, 70), (100, 200, 300, 500), (10, 60), (5, 10, 20, 40)])
    trend = partition.along(base, RATIO, np.log)
    middle = base.rules[:, RATIO] == 1
    proved = []
    for noise in np.geomspace(1e-6, 0.3, 60):
        planes = trend.copy()
        planes[middle] += (
            noise * random.normal(size=(middle.sum(), 6)) * [0.1, 0.01, 0, 0.01, 0.1, 1]
        )
        tried = base._replace(consequents=planes)
        x = random.uniform(LIMITS[:, :1], LIMITS[:, 1:], (5, 40)).repeat(60, axis=1)
        x[RATIO] = np.tile(np.linspace(1, 45, 60), 40)
        output = Engine(tried).output(x).reshape(40, 60)
        low, high = output_limits(tried)
        assert low - 1e-9 <= output.min() <= output.max() <= high + 1e-9
        proved.append(never_worsens(tried, RATIO))
        assert not proved[-1] or np.diff(output).min() > -1e-9
    assert proved[0] and not proved[-1]


def test_nothing_is_proved_of_other_shapes():
    base = RuleBase([[FuzzySet("gaussmf", (1.0, 1.0))]] * 5, grid([1] * 5), np.zeros((1, 6)))
    assert not any(never_worsens(base, line) for line in COARSER)
