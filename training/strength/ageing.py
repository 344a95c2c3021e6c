"""Age as the models see it: values at a few fixed ages, joined by straight lines in log age."""

import numpy as np

from service.concrete.catalogue import AGE
from service.core.arrays import Floats
from training.strength import law

REFERENCE_DAYS = law.REFERENCE_DAYS
# The usual test ages, and the two ends of what may be asked.
KNOTS = np.array([AGE.low, 1, 3, 7, 14, REFERENCE_DAYS, 56, 90, 180, 365, AGE.high])
REFERENCE_KNOT = KNOTS.tolist().index(REFERENCE_DAYS)

# Hardening slows, so time is counted by a clock that is zero at 28 days, runs as log age about
# there, and stops at two years.
_SLOWING = 0.2
CLOCK = (1 - (REFERENCE_DAYS / KNOTS.clip(max=2 * law.LAST_GROWTH_DAYS)) ** _SLOWING) / _SLOWING
# Covariances between the knots: of a random walk that leaves 28 days both ways, and of a straight
# line on either side of 28 days.
WALK = np.add.outer(abs(CLOCK), abs(CLOCK)) / 2 - abs(np.subtract.outer(CLOCK, CLOCK)) / 2
TWO_SLOPES = np.outer(CLOCK, CLOCK).clip(min=0)


def knot_weights(age_days: Floats) -> Floats:
    """The linear interpolation basis: a line for each age, with the weight of each knot."""
    at, knots = np.log(age_days), np.log(KNOTS)
    return np.column_stack([np.interp(at, knots, line) for line in np.eye(len(KNOTS))])


def expected_growth(has_clay: bool) -> Floats:
    """Log strength at each knot, less that at 28 days, as believed before any test.

    Plastic concrete follows the starter's law. That says nothing of the first week, which follows
    EN 1992-1-1, Eq. 3.2, with s = 0.25 for class N cement. A mix with no clay could be either
    plain concrete or cemented soil, and is taken midway between the two laws.
    """
    eurocode = 0.25 * (1 - np.sqrt(REFERENCE_DAYS / KNOTS))
    first_week = (eurocode - np.interp(7, KNOTS, eurocode)).clip(max=0)
    time = np.log(KNOTS.clip(7, law.LAST_GROWTH_DAYS) / REFERENCE_DAYS)
    plastic = time * np.where(time < 0, *law.AGE_SLOPES) + first_week
    return plastic if has_clay else (plastic + eurocode) / 2
