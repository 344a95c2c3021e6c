"""Fit the concrete model's priors across programmes, by empirical Bayes.

    python benchmarks/fit_priors.py > training/strength/priors.json

A programme's hyperparameters are taken to be normal, with a mean that is linear in its `traits`.
That mean and covariance are found by expectation-maximisation, with Laplace's approximation to
each programme's posterior (Gelman et al. 2013, Bayesian Data Analysis, chapters 5 and 13).

All but two of the measured programmes are of concretes far stronger than a wall's. So that the
priors reach plastic concrete, ten SIMULATED sites are fitted with them. They are an assumption
about how much such mixes scatter, and play no part in the interval's size.
"""

import sys
from typing import NamedTuple

import numpy as np
from programmes import CONCRETE, DATA, SOIL, dataset, read, studies
from scipy.optimize import brentq
from simulated_sites import Site, as_table
from threadpoolctl import threadpool_limits
from wall_sites import WallSite, random_programme

from service.concrete.catalogue import PROPERTIES, STRENGTH
from service.concrete.regressor import CONFIDENCE, Z
from training.strength.covariance import SHARED, hyperprior
from training.strength.ensemble import Ensemble, Settings
from training.strength.likelihood import MarginalLikelihood, likeliest
from training.strength.observations import Frame, Observations
from training.strength.priors import Priors, traits
from training.strength.programme import Programme
from training.strength.results import Results

ROUNDS, MOST_ROWS = 12, 400
# The priors' own prior is vague. It is also where the search starts.
START = np.r_[np.log([0.7, 0.02, 0.2, 0.05, 0.03, 0.02, 0.03, 5]), 0.1]
START_SD = np.r_[np.full(len(SHARED) - 1, 0.7), 0.1]
START_PROGRAMMES = 3  # the start's covariance counts as this many
TRAIT_SDS = np.array([10, 1, 1, 1])  # of each coefficient, in `START_SD`
RELEVANCE_SDS = (0.3, 0.4, 0.5, 0.65, 0.8)


class Series(NamedTuple):
    """One property of one programme."""

    results: Results
    is_measured: bool


def tables(without):
    for name, group, table, _, _ in studies():
        if group not in without and name not in without:
            yield table, True
    for name in SOIL, CONCRETE:
        if name not in without:
            yield read(DATA / "strength" / f"{name}.csv"), True
    for site in map(Site, range(900, 908)):
        yield as_table(*site.cast(site.mixes(24))), False
    for seed in 908, 909:
        yield WallSite(seed).fill(random_programme(24, seed)), False


def every_series(without, priors):
    rng = np.random.default_rng(0)
    for table, is_measured in tables(without):
        programme = Programme.of(dataset(table))
        for measured in PROPERTIES:
            results = programme.results(measured)
            if not len(results):
                continue
            results = results.take(results.sample_rows(MOST_ROWS, rng))
            if measured is STRENGTH:
                strength = Ensemble(results, Settings("default", priors, rng))
            elif measured.donor:
                results = results.with_donor(STRENGTH, strength.predict(results.inputs).mean)
            yield Series(results, is_measured)


class Posterior:
    """Laplace's approximation, with the curvature by finite differences of the gradient."""

    def __init__(self, series, priors):
        self.observed = observed = Observations(series.results, Frame.of(series.results, priors))
        self.mode, likelihood = (
            likeliest(observed, likeliest(observed)),
            MarginalLikelihood(observed),
        )
        mean, covariance = hyperprior(observed.frame)
        root, (value, gradient) = np.linalg.cholesky(covariance), likelihood(self.mode)
        bends = [(likelihood(self.mode + 1e-4 * step)[1] - gradient) @ root for step in root.T]
        sizes, axes = np.linalg.eigh((bends + np.transpose(bends)) / 2e-4)
        precisions, standard = 1 + sizes.clip(min=0), np.linalg.solve(root, self.mode - mean)
        self.covariance = root @ (axes / precisions) @ axes.T @ root.T
        self.log_evidence = -value - standard @ standard / 2 - np.log(precisions).sum() / 2


def means_and_covariance(found, series, priors):
    """A damped Newton step for the means, where EM would crawl, and an EM step for the rest."""
    count, design = len(SHARED), np.array([traits(one.results) for one in series])
    coefficients = np.array([priors.means[name] for name in SHARED]).T
    gaps = np.array([one.mode[:count] for one in found]) - design @ coefficients
    spreads, precision = (
        [one.covariance[:count, :count] for one in found],
        np.linalg.inv(priors.covariance),
    )
    curvature = np.diag(np.outer(TRAIT_SDS, START_SD).ravel() ** -2.0)
    slope = curvature @ (np.outer([1, 0, 0, 0], START) - coefficients).ravel()
    for line, gap, spread in zip(design, gaps, spreads, strict=True):
        curvature += np.kron(np.outer(line, line), 1.1 * precision - precision @ spread @ precision)
        slope += np.kron(line, precision @ gap)
    coefficients += 0.7 * np.linalg.solve(curvature, slope).reshape(coefficients.shape)
    squares = gaps.T @ gaps + sum(spreads) + START_PROGRAMMES * np.diag(START_SD**2)
    return {
        "means": dict(zip(SHARED, coefficients.T.round(3).tolist(), strict=True)),
        "covariance": (squares / (len(found) + START_PROGRAMMES)).round(4).tolist(),
    }


def batches_to_double(series, priors):
    """The value with which the interval holds its share of held-out mixes, over the programmes."""
    rng, errors = np.random.default_rng(0), []
    for results in (one.results for one in series if one.is_measured):
        lines = np.empty((3, len(results)))
        for held in results.folds(5, rng):
            ensemble = Ensemble(results.take(~held), Settings("default", priors, rng), final=False)
            predicted = ensemble.predict(results.inputs[held])
            lines[:, held] = (results.scaled[held] - predicted.mean) ** 2, *predicted.variances
        errors.append((lines[0], lines[1:], round(0.8 * results.batches)))

    def excess(value):
        factors = priors.model_copy(update={"batches_to_double": value}).expected_factors
        held = [squares < Z**2 * factors(batches) @ parts for squares, parts, batches in errors]
        return np.mean([np.mean(one) for one in held]) - CONFIDENCE

    return round(brentq(excess, 0, 100), 1)


def fit(without=()):
    """The priors from every programme but those of the groups, or the names, in `without`."""
    priors = Priors(
        means={name: [mean, 0, 0, 0] for name, mean in zip(SHARED, START, strict=True)},
        covariance=np.diag(START_SD**2).tolist(),
        relevance_sd=0.5,
        batches_to_double=0,
    )
    with threadpool_limits(1):
        series = list(every_series(without, priors))
        for done in range(ROUNDS):
            sds = RELEVANCE_SDS if done == ROUNDS // 2 else [priors.relevance_sd]
            tried = [priors.model_copy(update={"relevance_sd": sd}) for sd in sds]
            priors, found = max(
                ((one, [Posterior(each, one) for each in series]) for one in tried),
                key=lambda pair: sum(each.log_evidence for each in pair[1]),
            )
            priors = priors.model_copy(update=means_and_covariance(found, series, priors))
        return priors.model_copy(update={"batches_to_double": batches_to_double(series, priors)})


if __name__ == "__main__":
    text = fit().model_dump_json()
    sys.stdout.write(text.replace("],", "],\n").replace("},", "},\n") + "\n")
