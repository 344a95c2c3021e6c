"""What one point of a control chart stands for: a set, or all the sets of a day.

This is Shewhart's rational subgroup: results that vary together must enter a chart as one.
"""

from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.review.control.cusum import Subgroups
from service.review.control.grouping import (
    any_in_group,
    firsts,
    group_by,
    means,
    medians,
    numbered,
)
from service.review.control.outliers import Screening

_FEWEST_DAYS = 10  # to tell whether days differ, and to leave the charts enough points if they do
# One-sided 10% point of the normal. The test is lenient because to chart days needlessly costs
# only a little delay, while to chart correlated batches multiplies the false alarms.
_DAYS_DIFFER_Z = 1.28
# A squared step between days of this many times the median is 3 deviations: a shift, not scatter.
_LARGEST_STEP = 20


class Scores(NamedTuple):
    """A value for each specimen that is checked."""

    score: Floats
    log_sd: Floats
    predicted: Mask
    group: Ints
    set: Ints
    day: Floats  # of casting, or NaN
    screening: Screening


def rational_subgroups(scores: Scores, which: Ints) -> tuple[Ints, Subgroups, bool]:
    """These specimens as a chart: each one's point, the points, and whether they are days."""
    point, day = group_by(scores.set[which]), scores.day[which]
    points = _pooled(scores, which, point)
    if not _days_differ(points, day[firsts(point)]):
        return point, points, False
    undated = np.where(np.isnan(day), point, -1)  # such a set stays a point of its own
    point = numbered(group_by(day, undated, scores.group[which]).tolist())
    return point, _pooled(scores, which, point), True


def _pooled(scores: Scores, which: Ints, point: Ints) -> Subgroups:
    """Each point is the median of its specimens, less any outliers unless it has nothing else."""
    screening, first = scores.screening, which[firsts(point)]
    outlier = screening.outlier[which]
    only_outliers = ~any_in_group(~outlier, point)
    counted = ~outlier | only_outliers
    level = medians(scores.score[which][counted], point[counted])
    side = np.sign(level - screening.expected[first])
    return Subgroups(
        level=level,
        log_sd=scores.log_sd[first],
        spread=screening.spread[first],
        outlier_side=np.where(only_outliers[firsts(point)], side, 0),
        group=scores.group[first],
        predicted=scores.predicted[first],
    )


def _days_differ(points: Subgroups, day: Floats) -> bool:
    """Whether batches of one day vary together, as when they share a stockpile's moisture.

    This is the F test of a one-way analysis of variance, with the logarithm of F taken as normal.
    The variance between days comes from successive differences (von Neumann 1941), so that a drift
    does not pass for it.
    """
    used = np.isfinite(day) & (points.outlier_side == 0)
    level, group = points.level[used], points.group[used]
    label = group_by(group, day[used])
    size, mean = np.bincount(label), means(level, label)
    successive = np.diff(group[firsts(label)]) == 0
    within_degrees, between_degrees = len(level) - len(size), int(successive.sum())
    if min(within_degrees, between_degrees) < _FEWEST_DAYS:
        return False
    within = ((level - mean[label]) ** 2).sum() / within_degrees
    steps = (np.diff(mean) ** 2 / (1 / size[1:] + 1 / size[:-1]))[successive]
    between = steps[steps <= _LARGEST_STEP * np.median(steps)].mean()
    # Successive differences overlap, so three of them are worth two degrees of freedom.
    standard_error = np.sqrt(2 / within_degrees + 3 / between_degrees)
    return bool(between > within * np.exp(_DAYS_DIFFER_Z * standard_error))
