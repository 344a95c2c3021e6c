from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RationalQuadratic

from training.strength.ageing import REFERENCE_KNOT, WALK
from training.strength.covariance import SHARED, SITE, TERMS, Hyperparameters, hyperprior
from training.strength.likelihood import MarginalLikelihood
from training.strength.observations import Frame, Observations
from training.strength.priors import shipped
from training.strength.process import Process


@pytest.fixture
def results(trials, strengths):
    """With a category and dates, so that every term has a part."""
    found = strengths(*trials[0], plant=np.repeat(list("abcd" * 4), 3))
    return replace(found, cast_day=found.batch.astype(float))


def observe(results):
    """With hyperparameters somewhat off their prior, and lengths that need every centre."""
    observed = Observations(results, Frame.of(results, shipped()))
    vector = hyperprior(observed.frame)[0]
    vector += np.random.default_rng(0).normal(0, 0.3, len(vector))
    vector[SHARED.index("length")] -= 1.5
    return observed, vector, Hyperparameters.of(vector, observed.frame)


def textbook(observed, found):
    """The covariances of the signal, the drift and the noise, with scikit-learn's kernel."""
    uneven, law = np.exp(found.unevenness * observed.weakness), observed.basis["law"]
    kernels = {
        "site": 1,
        "law": law @ law.T,
        "curves": observed.basis["curves"] * found.curve_sizes**2 @ observed.basis["curves"].T,
        "smooth": RationalQuadratic(0.5**0.5, alpha=1)(observed.plain / found.lengths),
        "batch": (observed.batch[:, None] == observed.batch) * np.outer(uneven, uneven),
    }
    signal, noise = observed.between_cells(SITE), np.diag((found.scatter * uneven) ** 2)
    for term, amplitude in zip(TERMS.values(), found.amplitudes, strict=True):
        total = noise if term.kernel == "batch" else signal
        total += amplitude**2 * kernels[term.kernel] * (observed.between_cells(WALK) ** term.grows)
    return signal, observed.steps * found.steps**2 @ observed.steps.T, noise


def test_the_likelihood_is_the_normal_density(results):
    observed, vector, found = observe(results)
    density = multivariate_normal(cov=sum(textbook(observed, found)))
    constant = len(observed) / 2 * np.log(2 * np.pi)
    value = MarginalLikelihood(observed)(vector)[0]
    assert value + constant == pytest.approx(-density.logpdf(observed.departure), abs=1e-3)


def test_its_gradient_matches_finite_differences(results):
    twice = results.take(np.r_[:48, :9])
    observed, vector, _ = observe(replace(twice, value=twice.value * np.r_[[1] * 48, [1.1] * 9]))
    likelihood = MarginalLikelihood(observed)
    numeric = approx_fprime(vector, lambda moved: likelihood(moved)[0], 1e-6)
    assert likelihood(vector)[1] == pytest.approx(numeric, abs=2e-3)


def test_the_posterior_is_the_textbooks(results):
    observed, _, found = observe(results)
    signal, drift, noise = textbook(observed, found)
    inverse, process = np.linalg.inv(signal + drift + noise), Process(observed, found)
    solved = inverse @ observed.departure
    error, variance = process.leave_one_out()
    assert variance == pytest.approx(1 / inverse.diagonal(), rel=1e-4)
    assert error == pytest.approx(solved / inverse.diagonal(), abs=1e-5)
    assert observed.steps @ process.drift == pytest.approx(drift @ solved, abs=1e-5)
    terms = observed.frame.features.trend_terms(observed.features)
    fitted = (process.surface(observed.features, terms) * observed.knot_weights).sum(axis=1)
    assert fitted == pytest.approx(observed.value - (drift + noise) @ solved, abs=1e-5)
    prior, explained = process.variance_at(REFERENCE_KNOT)
    basis, month = (
        np.hstack([terms, process.units(observed.features)]),
        results.cells.age_days == 28,
    )
    served = terms**2 @ prior - np.square(basis @ explained.T).sum(axis=1)
    expected = (signal - signal @ inverse @ signal).diagonal()
    assert served[month] == pytest.approx(expected[month], abs=1e-7)
