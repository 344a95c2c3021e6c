"""The Gaussian process's posterior (Rasmussen and Williams 2006, Algorithm 2.1).

The smooth kernel is carried by a bounded number of centres, so that the exported graph stays
small. What they miss of a mix is counted as noise of its batch, as in the partially independent
training conditional (Quinonero-Candela and Rasmussen 2005). Every kernel in the mix is then the
inner product of a finite basis, and the posterior can be written as weights on that basis.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack, qr

from service.core.arrays import Floats
from training.strength.ageing import KNOTS, REFERENCE_KNOT
from training.strength.covariance import Hyperparameters
from training.strength.likelihood import JITTER
from training.strength.observations import Observations
from training.strength.results import means
from training.strength.surface import KernelUnits, Surface

_MOST_CENTRES = 256
_MISSED_SHARE = 0.02  # of the noise's variance: the most that the centres may leave unexplained
_FINEST, _COARSEST = 1e-6, 1e-2  # of the kernel's variance; any finer would be lost to rounding
# Four is the usual choice for robust regression (Lange, Little and Taylor 1989).
_STUDENT_FREEDOM, _REWEIGHTINGS = 4, 3
_PROBES, _PROBE_REACH = 40, 0.3  # new mixes, this many deviations from tested ones


def _inverse_root(covariance: Floats) -> Floats:
    """The inverse of the Cholesky factor, with which the precision is `root.T @ root`."""
    return lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)[0]


class Process:
    def __init__(self, observed: Observations, found: Hyperparameters) -> None:
        self.observed, self.found, self.in_age = observed, found, found.age_covariances()
        at_28 = {kind: knots[REFERENCE_KNOT, REFERENCE_KNOT] for kind, knots in self.in_age.items()}
        tolerance = _MISSED_SHARE * (at_28["batch"] + found.scatter**2) / at_28["smooth"]
        tested = observed.plain[np.unique(observed.series, return_index=True)[1]]
        everywhere = KernelUnits("cauchy", observed.frame.features.plain, found.lengths, tested)
        self.units = everywhere.thinned(np.clip(tolerance, _FINEST, _COARSEST), _MOST_CENTRES)
        # The whitened units' inner product is the kernel, as far as the centres carry it.
        self._whiten = _inverse_root(self.units.at(self.units.centres)).T
        self._basis = self._basis_at(observed.features)

        missed = np.sqrt((1 - (self._basis["smooth"] ** 2).sum(axis=1)).clip(min=0))
        self._steps = observed.steps * found.steps
        self._signal = self._in_batches("smooth", missed) + self._steps @ self._steps.T
        for kind, terms in self._basis.items():
            self._signal += terms @ terms.T * observed.between_cells(self.in_age[kind])
        self._noise = np.exp(found.unevenness * observed.weakness)  # of each cell, in proportion
        self._solve()

    def _solve(self) -> None:
        observed, scatter = self.observed, self.found.scatter * self._noise
        covariance = self._signal + self._in_batches("batch", self._noise)
        self.root = _inverse_root(covariance + np.diag(scatter**2 / observed.count + JITTER))
        self._solved = self.root.T @ (self.root @ observed.departure)
        self.drift = self.found.steps * (self._solved @ self._steps)  # each step's posterior mean

    def discount_erratic_batches(self) -> None:
        """Iterative reweighting towards Student's t noise, in place of normal."""
        for _ in range(_REWEIGHTINGS):
            error, variance = self.leave_one_out()
            squares = means(error**2 / variance, self.observed.batch)[self.observed.batch]
            self._noise *= np.sqrt((_STUDENT_FREEDOM + squares) / (_STUDENT_FREEDOM + 1))
            self._solve()

    def _basis_at(self, features: Floats) -> dict[str, Floats]:
        basis = self.observed.frame.features.trend_basis(features)
        basis["curves"] *= self.found.curve_sizes
        return basis | {"smooth": self.units(features) @ self._whiten}

    def _in_batches(self, kind: str, size: Floats) -> Floats:
        """A covariance in age, scaled for each cell, and zero between different batches."""
        batch, scaled = self.observed.batch, size[:, None] * self.observed.knot_weights
        return (batch[:, None] == batch) * (scaled @ self.in_age[kind] @ scaled.T)

    def _with_knots(self, kind: str) -> Floats:
        """The covariance in age between each cell and each knot."""
        return self.observed.knot_weights @ self.in_age[kind]

    def _on_served_terms(self, kind: str, weights: Floats) -> Floats:
        """From a line for each term of the basis to one for each of the trend's terms or units."""
        if kind == "smooth":
            return self._whiten @ weights
        return weights * self.found.curve_sizes[:, None] if kind == "curves" else weights

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """Each cell's error when predicted from the others, and its variance (their Eq. 5.12)."""
        precision = (self.root**2).sum(axis=0)
        return self._solved / precision, 1 / precision

    def noise_of_a_series(self) -> float:
        """The standard deviation of the mean of one batch's tests, at a typical strength."""
        tests = self.observed.count.sum() / (self.observed.series.max() + 1)
        of_batch = self.in_age["batch"][REFERENCE_KNOT, REFERENCE_KNOT]
        return float(np.sqrt(of_batch + self.found.scatter**2 / tests))

    @cached_property
    def surface(self) -> Surface:
        """The posterior mean, for the plant as it is now."""
        site, law, curves, readout = (
            self._on_served_terms(kind, (terms.T * self._solved) @ self._with_knots(kind))
            for kind, terms in self._basis.items()
        )
        frame = self.observed.frame
        trend = np.vstack([site + frame.growth, law + frame.features.slopes[:, None], curves])
        return Surface(trend, {self.units: readout})

    def variance_at(self, knot: int) -> tuple[Floats, Floats]:
        """The prior variance of each trend term's weight, and the matrix `explained`.

        The variance at the knot is `terms**2 @ prior - |explained @ (terms, units)|^2`.
        """
        with_cells = [
            self._on_served_terms(kind, terms.T * self._with_knots(kind)[:, knot])
            for kind, terms in self._basis.items()
        ]
        explained = self.root @ np.vstack(with_cells).T
        explained = qr(explained, mode="r")[0][: explained.shape[1]]  # the same, in fewer lines
        size = {kind: knots[knot, knot] for kind, knots in self.in_age.items()}
        # The smooth kernel's prior variance is the same for every mix, so it goes with the term 1.
        law = np.full(len(self.observed.frame.features.slopes), size["law"])
        curves = size["curves"] * self.found.curve_sizes**2
        return np.r_[size["site"] + size["smooth"], law, curves], explained

    def covariance_in_age(self, rng: np.random.Generator) -> Floats:
        """The posterior covariance between the knots, averaged over new mixes near those tested."""
        tested = self.observed.features
        probes = rng.choice(tested, _PROBES)
        probes += rng.normal(0, _PROBE_REACH, probes.shape) * tested.std(axis=0)
        prior, with_cells = self.in_age["smooth"].copy(), np.zeros((len(tested), _PROBES, 1))
        for kind, terms in self._basis_at(probes).items():
            if kind != "smooth":
                prior += (terms**2).sum(axis=1).mean() * self.in_age[kind]
            in_mix = self._basis[kind] @ terms.T
            with_cells = with_cells + in_mix[:, :, None] * self._with_knots(kind)[:, None]
        explained = (self.root @ with_cells.reshape(len(tested), -1)).reshape(-1, len(KNOTS))
        return prior - explained.T @ explained / _PROBES
