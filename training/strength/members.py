"""The network and the support vector regression of the default method.

Each takes the place of the process's curves and smooth term, and so learns for itself how a mix's
level departs from the law. They share the process's growth with age. A dozen mixes would choose
settings by chance, so both take from the process the noise and each input's relevance.
"""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from sklearn.svm import SVR

from service.core.arrays import Floats
from training.strength.ageing import KNOTS, REFERENCE_KNOT
from training.strength.network import epochs, leading_directions
from training.strength.process import Process
from training.strength.results import means
from training.strength.surface import KernelUnits, Surface, TanhUnits

# Weight decay is the noise's variance over the prior variance of a weight (MacKay 1992), with a
# least value for tests that have next to no noise. The decay, not the size, limits what is learnt.
_HIDDEN, _EPOCHS, _LEAST_DECAY, _WEIGHT_VARIANCE = 6, 12, 0.2, 0.3
# The SVR's tube follows the noise, as in Cherkassky and Ma (2004), and C goes inversely with it.
_TUBE_SHARE = 0.3
_GAMMA = 0.3  # of its Gaussian kernel; on the measured programmes, this erred less than a rougher 1
_THINNING = (1e-3, 128)  # see `KernelUnits.thinned`
_LEAST_NOISE = 0.05  # as a share of what is to be learnt; with less, the SVR is slow


class Member(NamedTuple):
    surface: Surface
    settings: dict[str, Any]


class Remainder:
    """What the law leaves of each batch's level, with inputs and target scaled to unit size."""

    def __init__(self, process: Process) -> None:
        observed, gp = process.observed, process.surface
        self._columns, series = observed.frame.features.plain, observed.series
        # The process without its curves, and without its smooth term's level at 28 days.
        trend = gp.trend.copy()
        trend[1 + len(observed.frame.features.slopes) :] = 0
        growth = gp.readouts[process.units] - gp.readouts[process.units][:, [REFERENCE_KNOT]]
        rest = Surface(trend, {process.units: growth})
        at_knots = rest(observed.features, np.hstack(list(observed.basis.values())))
        fitted = (at_knots * observed.knot_weights).sum(axis=1) + observed.steps @ process.drift
        left = means(observed.value - fitted, series)
        self._rest, self._mean = rest, left.mean()
        noise = process.noise_of_a_series()
        self._size = max(left.std(), noise)
        self._target = (left - self._mean) / self._size
        self._noise = max(noise / self._size, _LEAST_NOISE)
        # In all, the inputs vary by 1, unless they hardly vary at all.
        points, lengths = means(observed.plain, series), process.found.lengths
        self._units = lengths * np.sqrt(max((points / lengths).var(0).sum(), lengths.min() ** -2))
        self._inputs = points / self._units

    def network(self, rng: np.random.Generator) -> Member:
        directions = leading_directions(self._inputs)
        decay = _LEAST_DECAY + self._noise**2 / _WEIGHT_VARIANCE
        training = epochs(self._inputs @ directions, self._target, _HIDDEN, decay, rng)
        *_, (hidden, output) = islice(training, _EPOCHS)
        layer = TanhUnits(self._columns, directions @ hidden[1:] / self._units[:, None], hidden[0])
        readout = self._size * np.outer(output[1:], np.ones(len(KNOTS)))
        surface = self._rest.plus(self._mean + self._size * output[0], layer, readout)
        return Member(surface, {"hidden": _HIDDEN})

    def svr(self) -> Member:
        """Epsilon-SVR with a Gaussian kernel."""
        tube = round(_TUBE_SHARE * self._noise, 3)
        fitted = SVR(C=round(1 / self._noise, 2), epsilon=tube, gamma=_GAMMA)
        fitted.fit(np.pad(self._inputs, ((0, 0), (0, 1))), self._target)  # all at one age
        kernels, readout = at_knots(fitted, self._columns, self._units, 0 * KNOTS, *_THINNING)
        bias = self._mean + self._size * fitted.intercept_[0]
        return Member(self._rest.plus(bias, kernels, self._size * readout), svr_settings(fitted))


def at_knots(
    fitted: SVR, columns: slice, units: Floats, knots: Floats, tolerance: float, most: int
) -> tuple[KernelUnits, Floats]:
    """An SVR on features over `units` and then age, as kernels in the mix and their readout.

    The Gaussian kernel is the product of one in the mix and one in age, so all the support vectors
    of a mix come down to one unit, with a weight for each knot.
    """
    lengths = units / np.sqrt(fitted.gamma)
    if not len(fitted.support_):  # every result lies within epsilon of the intercept
        nothing = KernelUnits("gauss", columns, lengths, np.zeros((1, len(units))))
        return nothing, np.zeros((1, len(knots)))
    points, ages = fitted.support_vectors_[:, :-1] * units, fitted.support_vectors_[:, -1:]
    every = KernelUnits("gauss", columns, lengths, points)
    values = every.at(points) @ (fitted.dual_coef_.T * np.exp(-fitted.gamma * (ages - knots) ** 2))
    kept = every.thinned(tolerance, most)
    return kept, np.linalg.lstsq(kept.at(points), values, rcond=1e-8)[0]


def svr_settings(fitted: SVR) -> dict[str, Any]:
    return {name: getattr(fitted, name) for name in ("C", "gamma", "epsilon")}
