"""How the results may depart from the law: the Gaussian process's covariance, term by term.

Each term is an amplitude squared, times a kernel in the mix, times a covariance in age. A term
either moves a mix's level at every age, or its growth from 28 days. The kernels in the mix are:

- `site`: 1, for what all mixes share;
- `law`: the inner product of the law's features, so that its slopes may be wrong;
- `curves`: a curve in each input by itself, and an effect of each level, as in an additive model;
- `smooth`: 1 / (1 + distance^2) in all the inputs together. This is the rational quadratic kernel
  with alpha = 1 (Rasmussen and Williams 2006, section 4.2);
- `batch`: 1 within a batch, and 0 between batches.

Each input has one relevance, which scales both its curve and its share of the distance (automatic
relevance determination; their section 5.1). Test scatter and a plant's `drift` are added.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from service.core.arrays import Floats
from training.strength import drift
from training.strength.ageing import TWO_SLOPES, WALK
from training.strength.observations import Frame


class Term(NamedTuple):
    kernel: str
    grows: bool


TERMS = {
    "slopes": Term("law", False),
    "curves": Term("curves", False),
    "smooth": Term("smooth", False),
    "smooth_growth": Term("smooth", True),
    "batch": Term("batch", False),
    "batch_growth": Term("batch", True),
}
# The hyperparameters that every fit has. All but the last are searched as logarithms.
SHARED = (*TERMS, "scatter", "length", "unevenness")
# One site cannot show how much sites differ, so its level and its rates of growth are left free:
# the level by a factor of 4.5 either way, and each rate by half of a usual one.
SITE = 1.5**2 + 0.15**2 * TWO_SLOPES
_LEVEL_MARK = np.sqrt(2)  # two levels are then as far apart as the two values of a standardised 0/1


class Hyperparameters(NamedTuple):
    amplitudes: Floats  # of each of `TERMS`
    scatter: float  # the standard deviation of one test
    unevenness: float  # the noise of a cell is multiplied by exp(unevenness * its weakness)
    lengths: Floats  # of the smooth kernel, for each plain feature
    curve_sizes: Floats  # the relevance of each term of the curves
    steps: Floats  # the standard deviation of each step of the drift

    @classmethod
    def of(cls, vector: Floats, frame: Frame) -> Self:
        """The vector has `SHARED`, then the logarithms of the relevances and of the steps."""
        features, positive = frame.features, np.exp(vector)
        scatter, length = positive[len(TERMS) : len(SHARED) - 1]
        relevances, steps = np.split(positive[len(SHARED) :], [features.owner[-1] + 1])
        lengths = length / relevances[features.owner]
        lengths[features.marks.start - features.plain.start :] /= _LEVEL_MARK
        sizes = relevances[features.curve_owner]
        return cls(positive[: len(TERMS)], scatter, vector[len(SHARED) - 1], lengths, sizes, steps)

    def age_covariances(self) -> dict[str, Floats]:
        """For each kernel in the mix, the sum of its terms' covariances between the knots."""
        summed = {"site": SITE}
        for term, amplitude in zip(TERMS.values(), self.amplitudes, strict=True):
            part = amplitude**2 * (WALK if term.grows else np.ones_like(WALK))
            summed[term.kernel] = summed.get(term.kernel, 0) + part
        return summed


def hyperprior(frame: Frame) -> tuple[Floats, Floats]:
    """The mean and the covariance of the normal prior on the vector of `Hyperparameters.of`."""
    priors, inputs, steps = frame.priors, frame.features.owner[-1] + 1, len(frame.periods.starts)
    shared = np.array([priors.means[name] for name in SHARED]) @ frame.traits
    return np.r_[shared, np.zeros(inputs), np.full(steps, np.log(drift.STEP))], block_diag(
        priors.covariance,
        priors.relevance_sd**2 * np.eye(inputs),
        drift.STEP_LOG_SD**2 * np.eye(steps),
    )
