"""The hyperparameters that make the results likeliest, given their prior.

This is type II maximum a posteriori estimation. The marginal likelihood and its gradient are
Eqs. 5.8 and 5.9 of Rasmussen and Williams (2006), Gaussian Processes for Machine Learning.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from service.core.arrays import Floats
from training.strength.ageing import WALK
from training.strength.covariance import SITE, TERMS, Hyperparameters, hyperprior
from training.strength.observations import Observations
from training.strength.surface import squared_distances

JITTER = 1e-8  # on the diagonal, so that results which agree exactly can still be factorised
_FURTHEST_SD = 5  # the search stays this close to the prior's mean
_MOST_EVALUATIONS = 40  # further ones change the held-out error by less than a percent of itself


class MarginalLikelihood:
    """Minus its logarithm, with the gradient, for the vector of `Hyperparameters.of`."""

    def __init__(self, observed: Observations) -> None:
        self._observed, law = observed, observed.basis["law"]
        self._site, self._walk = observed.between_cells(SITE), observed.between_cells(WALK)
        self._law, self._same_batch = law @ law.T, observed.batch[:, None] == observed.batch

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        observed, features = self._observed, self._observed.frame.features
        found = Hyperparameters.of(vector, observed.frame)
        points, steps = observed.plain / found.lengths, observed.steps * found.steps
        curves = observed.basis["curves"] * found.curve_sizes
        noise = np.exp(found.unevenness * observed.weakness)
        kernels = {
            "site": 1,
            "law": self._law,
            "curves": curves @ curves.T,
            "smooth": 1 / (1 + squared_distances(points, points)),
            "batch": self._same_batch * np.outer(noise, noise),
        }
        parts = {
            name: kernels[term.kernel] * (size * self._walk if term.grows else size)
            for (name, term), size in zip(TERMS.items(), found.amplitudes**2, strict=True)
        }
        test_variance = (found.scatter * noise) ** 2
        covariance = self._site + steps @ steps.T
        for part in parts.values():
            covariance += part
        covariance.flat[:: len(observed) + 1] += test_variance / observed.count + JITTER

        factor = np.linalg.cholesky(covariance)
        lower = lapack.dpotri(factor, lower=True)[0]
        precision = lower + np.tril(lower, -1).T
        solved = precision @ observed.departure
        of_means = observed.departure @ solved / 2 + np.log(factor.diagonal()).sum()
        # Replicates about their cell's mean are independent of it, and tell of the scatter alone.
        freedom, squares = observed.within_freedom, observed.within_squares / test_variance
        of_replicates = (freedom @ np.log(test_variance) + squares.sum()) / 2

        # The derivative in any parameter is half the sum of `sensitivity` times the covariance's.
        sensitivity = precision - np.outer(solved, solved)
        by_amplitude = [np.vdot(sensitivity, part) for part in parts.values()]
        by_noise = sensitivity.diagonal() * test_variance / observed.count + freedom - squares
        by_batch = np.einsum("ij,ij->i", sensitivity, parts["batch"] + parts["batch_growth"])
        steepness = 2 * sensitivity * (parts["smooth"] + parts["smooth_growth"]) * kernels["smooth"]
        by_length = steepness.sum(axis=1) @ points**2 - (points * (steepness @ points)).sum(axis=0)
        curves *= found.amplitudes[list(TERMS).index("curves")]
        by_curve, by_step = ((b * (sensitivity @ b)).sum(axis=0) for b in (curves, steps))
        owners = np.r_[features.curve_owner, features.owner]
        by_relevance = np.bincount(owners, np.r_[by_curve, -by_length])
        by_others = by_noise.sum(), by_length.sum(), (by_batch + by_noise) @ observed.weakness
        gradient = np.concatenate([by_amplitude, by_others, by_relevance, by_step])
        return of_means + of_replicates, gradient


def likeliest(observed: Observations, start: Floats | None = None) -> Floats:
    """The vector of `Hyperparameters.of`. From a good `start`, half the steps will do."""
    likelihood = MarginalLikelihood(observed)
    mean, covariance = hyperprior(observed.frame)
    root = np.linalg.cholesky(covariance)  # in its coordinates the prior is a standard normal
    shrink = np.sqrt(len(observed))  # keeps the search's first step short, however many cells

    def objective(standard: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood(mean + root @ standard)
        return (value + standard @ standard / 2) / shrink, (root.T @ gradient + standard) / shrink

    found = minimize(
        objective,
        0 * mean if start is None else np.linalg.solve(root, start - mean),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-_FURTHEST_SD, _FURTHEST_SD)] * len(mean),
        options={"ftol": 1e-4, "maxfun": _MOST_EVALUATIONS // (1 if start is None else 2)},
    )
    return mean + root @ found.x
