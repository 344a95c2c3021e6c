from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from service.concrete.specification import Spec
from service.design.chance import Requirements, rectangle_probability


def card(**correlations):
    properties = dict.fromkeys(["slump_mm", "modulus_mpa"])
    return SimpleNamespace(properties=properties, parameters={"error_correlation": correlations})


@given(seed=st.integers(0, 10_000), count=st.integers(1, 4))
def test_the_approximation_agrees_with_scipys_integration(seed, count):
    rng = np.random.default_rng(seed)
    correlation = np.atleast_2d(np.corrcoef(rng.normal(size=(count, 8))))
    lower = rng.uniform(-3, 0.5, count)
    upper = lower + rng.uniform(0.5, 6, count)
    exact = multivariate_normal(cov=correlation, seed=0).cdf(upper, lower_limit=lower)
    found = rectangle_probability(lower[:, None], upper[:, None], correlation)
    assert found == pytest.approx([exact], abs=0.015)


def test_two_correlated_minima_follow_sheppards_formula():
    """At both medians, the chance is 1/4 + arcsin(r) / (2 pi): one third for r = 0.5."""
    spec = Spec(min_mpa=2, limits={"modulus_mpa": {"min": 900}})
    known = card(strength_mpa={"modulus_mpa": 0.5}, modulus_mpa={"strength_mpa": 0.5})
    specification = Requirements.of(spec, known)
    margins = specification.margins(np.log([[2, 900]]), np.array([[0.1, 0.2]]))
    assert specification.joint_chance(margins) == pytest.approx([1 / 3], abs=0.002)


def test_with_no_correlation_the_chances_multiply_and_no_slump_is_below_zero():
    spec = Spec(max_mpa=4, limits={"slump_mm": {"min": 0, "max": 30}})
    specification = Requirements.of(spec, card())
    margins = specification.margins(np.array([[np.log(4) - 0.1, -10]]), np.array([[0.1, 20]]))
    assert specification.joint_chance(margins) == pytest.approx([norm.cdf(1) * norm.cdf(2)])
    assert specification.own_chances(margins)["slump_mm"] == pytest.approx([norm.cdf(2)])


def test_correlations_that_contradict_each_other_are_shrunk_until_they_do_not():
    names = ["strength_mpa", "slump_mm", "modulus_mpa"]
    spec = Spec(min_mpa=2, limits={name: {"min": 100} for name in names[1:]})
    impossible = card(**dict.fromkeys(names, dict.fromkeys(names, -0.9)))
    correlation = Requirements.of(spec, impossible).correlation
    assert np.linalg.eigvalsh(correlation)[0] == pytest.approx(0.05)
    assert correlation[0].tolist() == pytest.approx([1, -0.475, -0.475])
