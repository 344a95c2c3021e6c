"""What one point of a control chart stands for: a set, or all the sets of a day.

This is Shewhart's rational subgroup: results that vary together must enter a chart as one.
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from math import exp, sqrt
from statistics import fmean, median
from typing import NamedTuple

from service.review.control.specimens import Specimen
from service.review.grouping import grouped

_FEWEST_DAYS = 10  # to tell whether days differ, and to leave the charts enough points if they do
# One-sided 10% point of the normal. The test is lenient because to chart days needlessly costs
# only a little delay, while to chart correlated batches multiplies the false alarms.
_DAYS_DIFFER_Z = 1.28
# A squared step between days of this many times the median is 3 deviations: a shift, not scatter.
_LARGEST_STEP = 20


class Point(NamedTuple):
    specimens: list[Specimen]  # of one group
    level: float  # their median score, less any outliers unless there is nothing else
    outlier_side: int  # 1 or -1 if all of them are high or low outliers, and otherwise 0

    @property
    def first(self) -> Specimen:
        return self.specimens[0]


def point_of(specimens: list[Specimen]) -> Point:
    if ordinary := [one.score for one in specimens if not one.is_outlier]:
        return Point(specimens, median(ordinary), 0)
    level, expected = median(one.score for one in specimens), specimens[0].expected_score
    return Point(specimens, level, (level > expected) - (level < expected))


def by_day(sets: Sequence[Point]) -> list[Point]:
    """A point for each group and day. An undated set stays a point of its own."""
    days = grouped(sets, lambda one: (one.first.group, one.first.batch.cast or one.first.batch))
    return [point_of([s for one in day for s in one.specimens]) for day in days.values()]


def days_differ(sets: Sequence[Point]) -> bool:
    """Whether batches of one day vary together, as when they share a stockpile's moisture.

    This is the F test of a one-way analysis of variance, with the logarithm of F taken as normal.
    The variance between days comes from successive differences (von Neumann 1941), so that a drift
    does not pass for it.
    """
    used = (one for one in sets if one.first.batch.cast and not one.outlier_side)
    days_of_each_group = [
        [[one.level for one in day] for day in grouped(own, lambda p: p.first.batch.cast).values()]
        for own in grouped(used, lambda one: one.first.group).values()
    ]
    days = list(chain.from_iterable(days_of_each_group))
    successive = list(chain.from_iterable(map(pairwise, days_of_each_group)))
    within_degrees = sum(len(day) - 1 for day in days)
    if min(within_degrees, len(successive)) < _FEWEST_DAYS:
        return False
    within = sum(map(_sum_of_squares, days)) / within_degrees
    steps = [(fmean(a) - fmean(b)) ** 2 / (1 / len(a) + 1 / len(b)) for a, b in successive]
    largest = _LARGEST_STEP * median(steps)
    between = fmean(step for step in steps if step <= largest)
    # Successive differences overlap, so three of them are worth two degrees of freedom.
    standard_error = sqrt(2 / within_degrees + 3 / len(successive))
    return between > within * exp(_DAYS_DIFFER_Z * standard_error)


def _sum_of_squares(levels: Sequence[float]) -> float:
    mean = fmean(levels)
    return sum((level - mean) ** 2 for level in levels)
