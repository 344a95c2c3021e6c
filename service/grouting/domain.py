"""A groutability model's applicability domain: the soils and grouts that it can speak for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Mask
from service.core.domain import Range
from service.core.rows import Rows
from service.grouting.bounds import Bounds
from service.grouting.monotonicity import COARSER, PASSING, RATIO
from service.grouting.parameters import GradingLimits, VerdictParameters

# Added to each input before its logarithm is taken, so that a value of zero has one.
OFFSETS = np.array([[0.0], [20], [20], [10], [0]])


def logs(x: Floats) -> Floats:
    """The scale on which trials are compared. `x` has a line for each of the five inputs."""
    return np.log(x + OFFSETS)


class Placement(NamedTuple):
    """Where the ranges of some cases lie against the ranges of the trials."""

    nearest: Floats  # the point of each case's ranges that is nearest to the trials
    excused: Mask  # beyond the trials, but only in a direction that strengthens the verdict
    may_stray: Mask  # some part of a range is beyond the trials
    may_be_outside: Mask  # some part is beyond the margin round them, too
    is_outside: Mask  # the whole of a range is


class Envelope:
    """Three tests: each input's range, the inputs' combination, and the soil's grading."""

    def __init__(
        self, ranges: Sequence[Range], parameters: VerdictParameters, ordered: Sequence[int]
    ) -> None:
        """`ordered` has the inputs on which a coarser soil is proved never to score worse."""
        edges = np.array([[r.near_low, r.low, r.high, r.near_high] for r in ranges])
        self.near_low, self.low, self.high, self.near_high = edges.T[:, :, None]
        self._ordered = ordered
        self.grading = parameters.grading or GradingLimits()
        cloud = parameters.cloud
        self._cloud = (np.array(cloud.centre)[:, None], np.array(cloud.axes)) if cloud else None

    def place(self, low: Floats, high: Floats, passes: Mask, fails: Mask) -> Placement | None:
        """None if every case is wholly within the trials' ranges, as is usual."""
        if not ((low < self.low) | (high > self.high)).any():
            return None
        floor, ceiling = self._excuses(low, passes, fails)
        excused = np.any((low < floor) | (high > ceiling), axis=0)
        low, high = low.clip(floor, ceiling), high.clip(floor, ceiling)
        return Placement(
            nearest=((self.low + self.high) / 2).clip(low, high),
            excused=excused,
            may_stray=((low < self.low) | (high > self.high)).any(axis=0),
            may_be_outside=((low < self.near_low) | (high > self.near_high)).any(axis=0),
            is_outside=((high < self.near_low) | (low > self.near_high)).any(axis=0),
        )

    def _excuses(self, low: Floats, passes: Mask, fails: Mask) -> tuple[Floats, Floats]:
        """A soil that passes may be coarser than every trial, and one that fails may be finer.

        Such a value counts as lying on the trials' edge, which is the floor or ceiling returned.
        """
        floor, ceiling = np.full(low.shape, -np.inf), np.full(low.shape, np.inf)
        for line in self._ordered:
            may_be_above, may_be_below = (passes, fails) if COARSER[line] > 0 else (fails, passes)
            ceiling[line, may_be_above] = self.high[line]
            floor[line, may_be_below] = self.low[line]
        if RATIO in self._ordered:  # a gravel coarser than every trial has less sand than they, too
            floor[PASSING, passes & (low[RATIO] > self.high[RATIO])] = self.low[PASSING]
        return floor, ceiling

    def is_unusual(self, x: Floats) -> Mask:
        """Whether no trial combined the inputs like this, by Mahalanobis distance."""
        if self._cloud is None:
            return np.zeros(x.shape[1], dtype=bool)
        centre, axes = self._cloud
        return np.square(axes.dot(logs(x) - centre)).sum(axis=0) > 1

    def may_exceed_grading(self, bounds: Bounds) -> Mask:
        """Whether the soil can have more fines, or a wider D15/D10, than the trials had."""
        return self._exceeds(bounds.worst, bounds.best["soil_d15_mm"])

    def exceeds_grading(self, bounds: Bounds) -> Mask:
        """Whether it must."""
        return self._exceeds(bounds.best, bounds.worst["soil_d15_mm"])

    def _exceeds(self, rows: Rows, d15_mm: Floats) -> Mask:
        too_wide = d15_mm > self.grading.d15_d10_ratio * rows["soil_d10_mm"]
        return too_wide | self.has_more_fines(rows)

    def has_more_fines(self, rows: Rows) -> Mask:
        """Than the trials had; or than a clean soil has, where there were none."""
        return rows["fines_pct"] > self.grading.fines_pct
