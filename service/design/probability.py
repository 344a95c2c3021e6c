"""The normal distribution, and how finely a chance may be stated."""

from math import erfc, sqrt

import numpy as np

from service.core.arrays import Floats

# The intervals are checked at 90%. Finer steps, or anything further into the tails, would be
# the bell curve's claim and not the evidence's.
CHANCE_STEPS = 20
_erfc = np.vectorize(erfc, otypes=[float])


def normal_cdf(z: Floats) -> Floats:
    """The standard normal distribution function, which numpy lacks."""
    return _erfc(-z / sqrt(2)) / 2


def stated(chance: Floats) -> Floats:
    """Rounded down to a step, and never certain."""
    return np.floor(chance * CHANCE_STEPS).clip(0, CHANCE_STEPS - 1) / CHANCE_STEPS
