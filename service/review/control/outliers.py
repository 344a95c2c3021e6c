"""Single outlying results, by Hampel's identifier on a moving window.

A result is an outlier if it lies far from the median of its neighbours, in a scale that outliers
cannot inflate (Davies and Gather 1993, J. Am. Stat. Assoc. 88, 782-801). The moving median follows
a drift or an offset, so neither is mistaken for outliers.
"""

from collections.abc import Sequence
from math import exp, sqrt
from statistics import median

import numpy as np

from service.core.arrays import Floats
from service.review.control.specimens import FINEST_SD, SMALLEST_GROUP, Specimen

OUTLIER_SD = 3.5  # chance alone goes this far in about one test of 2,000
_WINDOW = 11  # batches: the median holds against five outliers, and still follows a step
# The scale is the root mean square of the gaps within this many median gaps, or 4.7 deviations.
# That is as robust as the usual median absolute deviation, and far steadier in a short run.
_TRIM = 7
# The logarithm of a deviation from n batches has a standard error of about 0.7 / sqrt(n). The
# run's scatter is believed to differ from the model's only beyond about two of those.
_SCALE_MARGIN = 1.5


def screen(sets: Sequence[Sequence[Specimen]]) -> None:
    """Mark the outliers among one group's sets, which are in the order of casting.

    A group too small to show its own level and scatter is judged by the model's.
    """
    specimens, scale, spread = [one for own in sets for one in own], 1.0, 1.0
    if len(sets) >= SMALLEST_GROUP:
        levels = np.array([median([one.score for one in own]) for own in sets])
        for own, centre in zip(sets, _moving_median(levels).tolist(), strict=True):
            for one in own:
                one.expected_score = centre
        gaps = np.abs([one.score - one.expected_score for one in specimens])
        scatter = _trimmed_rms(gaps, FINEST_SD / median(one.log_sd for one in specimens))
        margin = exp(_SCALE_MARGIN / sqrt(len(sets)))
        spread = scatter if scatter > margin else 1.0
        scale = min(spread, scatter * margin)
    for one in specimens:
        one.is_outlier = abs(one.score - one.expected_score) > OUTLIER_SD * scale
        one.spread = spread


def _moving_median(values: Floats) -> Floats:
    """Near either end the window stops moving, and keeps its width."""
    width = min(_WINDOW, len(values))
    start = (np.arange(len(values)) - width // 2).clip(0, len(values) - width)
    return np.median(values[start[:, None] + np.arange(width)], axis=1)


def _trimmed_rms(gaps: Floats, finest: float) -> float:
    ordinary = gaps[gaps <= _TRIM * max(float(np.median(gaps)), finest)]
    return max(float(np.sqrt(np.mean(ordinary**2))), finest)
