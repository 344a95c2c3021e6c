import numpy as np
import pytest

from training.strength.validation import HeldOut, variance_factor


def factor(z, unit=None):
    rows = np.arange(len(z))
    held = HeldOut(rows, np.array(z, dtype=float), 0.0 * rows, np.ones(len(z)))
    return variance_factor([held], rows if unit is None else np.array(unit), 10)


def test_many_errors_set_the_factor_whatever_was_expected():
    assert factor(np.random.default_rng(0).normal(0, 0.5, 20_000)) == pytest.approx(0.25, rel=0.05)


def test_a_few_lucky_errors_hardly_narrow_the_interval():
    assert factor([0, 0, 0]) == pytest.approx(10 / 13)


def test_errors_too_large_for_chance_widen_it():
    assert factor([4] * 12) == pytest.approx((10 + 12 * 16) / 22)


def test_the_results_of_one_mix_count_once_and_a_wild_one_is_capped():
    assert factor([2, 2, 2, 100], [0, 0, 0, 1]) == pytest.approx((10 + 4 + 25) / 12)
