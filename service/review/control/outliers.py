"""Single outlying results, by Hampel's identifier on a moving window.

A result is an outlier if it lies far from the median of its neighbours, in a scale that outliers
cannot inflate (Davies and Gather 1993, J. Am. Stat. Assoc. 88, 782-801). The moving median follows
a drift or an offset, so neither is mistaken for outliers.
"""

from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.review.control.cusum import FINEST_SD, SMALLEST_GROUP
from service.review.control.grouping import members

OUTLIER_SD = 3.5  # chance alone goes this far in about one test of 2,000
_WINDOW = 11  # batches: the median holds against five outliers, and still follows a step
# The scale is the root mean square of the gaps within this many median gaps, or 4.7 deviations.
# That is as robust as the usual median absolute deviation, and far steadier in a short run.
_TRIM = 7
# The logarithm of a deviation from n batches has a standard error of about 0.7 / sqrt(n). The
# run's scatter is believed to differ from the model's only beyond about two of those.
_SCALE_MARGIN = 1.5


class Screening(NamedTuple):
    """A value for each specimen."""

    expected: Floats  # the score that its neighbours lead one to expect
    outlier: Mask
    spread: Floats  # its group's scatter where that is clearly above the model's, else 1


def screen(score: Floats, log_sd: Floats, set_of: Ints, level: Floats, group: Ints) -> Screening:
    """`set_of` is each specimen's place in `level` and `group`, which are in the order of casting.

    A group too small to show its own level and scatter is judged by the model's.
    """
    centre = np.zeros(len(level))
    scale, spread = np.ones((2, len(score)))
    for sets, specimens in zip(members(group), members(group[set_of]), strict=True):
        if len(sets) < SMALLEST_GROUP:
            continue
        centre[sets] = _moving_median(level[sets])
        gaps = np.abs(score[specimens] - centre[set_of[specimens]])
        scatter = _trimmed_rms(gaps, FINEST_SD / float(np.median(log_sd[specimens])))
        margin = np.exp(_SCALE_MARGIN / np.sqrt(len(sets)))
        if scatter > margin:
            scale[specimens] = spread[specimens] = scatter
        else:
            scale[specimens] = min(1, scatter * margin)
    expected = centre[set_of]
    return Screening(expected, np.abs(score - expected) > OUTLIER_SD * scale, spread)


def _moving_median(values: Floats) -> Floats:
    """Near either end the window stops moving, and keeps its width."""
    width = min(_WINDOW, len(values))
    start = (np.arange(len(values)) - width // 2).clip(0, len(values) - width)
    return np.median(values[start[:, None] + np.arange(width)], axis=1)


def _trimmed_rms(gaps: Floats, finest: float) -> float:
    ordinary = gaps[gaps <= _TRIM * max(float(np.median(gaps)), finest)]
    return max(float(np.sqrt(np.mean(ordinary**2))), finest)
