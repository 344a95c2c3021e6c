"""Two CUSUM charts, on scores: log(measured / predicted) in the model's deviations.

`off_model` is Page's chart (1954, Biometrika 41, 100-115), and asks whether results are off the
model. That alone would miss much and mislead often: a production mix shares one model error among
all its results, and a plant may scatter far less than the model's interval. So `change` is Hawkins'
self-starting chart (1987, The Statistician 36, 299-316). It scores each result against the earlier
ones of its own group, whatever their level and scatter, and so needs no model.

`benchmarks/review_simulation.py` measures the run lengths of the two together.
"""

from collections import defaultdict
from dataclasses import dataclass
from math import copysign, log1p, sqrt
from typing import Literal, NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask

Kind = Literal["off_model", "change"]
Direction = Literal["weaker", "stronger"]

FALSE_ALARM_INTERVAL = 300  # results; the limits below keep the mean interval above this
SMALLEST_GROUP = 6  # batches: fewer say too little about their own level and scatter
_FEWEST_DEGREES = SMALLEST_GROUP - 2  # of freedom, in the batches before the last of such a group
FINEST_SD = 0.02  # of log strength: results that agree better than this were rounded
_LARGEST_SCORE = 3.0  # scores are winsorised here, so that no single result raises an alarm


class Tuning(NamedTuple):
    allowance: float  # Page's k: half of the shift that the chart finds soonest
    limit: float  # Page's h, set by simulation to give FALSE_ALARM_INTERVAL


# A self-starting chart absorbs a shift as it learns, so it is tuned to a smaller one.
TUNING: dict[Kind, Tuning] = {"off_model": Tuning(0.5, 5.4), "change": Tuning(0.4, 6.1)}


class Subgroups(NamedTuple):
    """The points of one chart in the order of casting: a set each, or a day's sets."""

    level: Floats  # the median score
    log_sd: Floats  # what one unit of score is, in log strength
    spread: Floats  # the run's scatter in those units, if it is clearly above 1
    outlier_side: Floats  # 1 or -1 if all of its specimens are high or low outliers, else 0
    group: Ints  # points of one group share a level and a scatter
    predicted: Mask  # False where the score is plain log strength, for want of a prediction


class Alarm(NamedTuple):
    kind: Kind
    since: int  # where the sum last left zero
    at: int
    rising: bool
    log_shift: float = 0.0  # the median over that stretch

    @property
    def direction(self) -> Direction:
        return "stronger" if self.rising else "weaker"


@dataclass
class _Side:
    total: float = 0.0
    since: int = 0
    has_signalled: bool = False


class _Cusum:
    """Page's tabular CUSUM: S = max(0, S + score - k) on each side, with an alarm at S >= h.

    A side that has signalled keeps quiet until its sum is back at zero, so one stretch is one
    alarm. The sum is held at h, so that it comes back soon after the stretch ends.
    """

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._allowance, self._limit = TUNING[kind]
        self._upper, self._lower = _Side(), _Side()

    def add(self, at: int, score: float) -> Alarm | None:
        score, alarm = max(-_LARGEST_SCORE, min(_LARGEST_SCORE, score)), None
        for side, step in ((self._upper, score), (self._lower, -score)):
            if not side.total:
                side.since, side.has_signalled = at, False
            total = side.total + step - self._allowance
            if total >= self._limit and not side.has_signalled:
                alarm = Alarm(self._kind, side.since, at, rising=side is self._upper)
                side.has_signalled = True
            side.total = max(0.0, min(total, self._limit))
        return alarm

    def silence(self, rising: bool) -> None:
        """The other chart has already told of this stretch."""
        (self._upper if rising else self._lower).has_signalled = True

    @property
    def reading(self) -> float:
        """The larger sum as a share of the limit, negative for weak results."""
        high, low = self._upper.total, self._lower.total
        return (high if high >= low else -low) / self._limit


@dataclass
class _History:
    """A group's mean since the last change, and its variance pooled over the whole run so far.

    Both are updated by Welford's method (1962, Technometrics 4, 419-420).
    """

    count: int = 0
    mean: float = 0.0
    sum_of_squares: float = 0.0
    degrees_of_freedom: int = 0

    def add(self, value: float) -> None:
        if self.count:
            self.degrees_of_freedom += 1
        gap = value - self.mean
        self.count += 1
        self.mean += gap / self.count
        self.sum_of_squares += gap * (value - self.mean)

    def forget_level(self) -> None:
        self.count = 0

    def score(self, value: float, finest: float) -> float | None:
        """Hawkins' score of a new value: its Student's t, as the normal deviate of that chance."""
        degrees = self.degrees_of_freedom
        if not self.count or degrees < _FEWEST_DEGREES:
            return None
        variance = max(self.sum_of_squares / degrees, finest**2) * (1 + 1 / self.count)
        return normal_deviate((value - self.mean) / sqrt(variance), degrees)


def normal_deviate(t: float, degrees: int) -> float:
    """Wallace's approximation (1959, Ann. Math. Stat. 30, 1121-1130)."""
    size = (8 * degrees + 1) / (8 * degrees + 3) * sqrt(degrees * log1p(t**2 / degrees))
    return copysign(size, t)


class Charted(NamedTuple):
    readings: Floats  # a line for each kind in `TUNING`
    alarms: list[Alarm]


def chart(points: Subgroups) -> Charted:
    """Both charts over one series. After a change, every group's level is learnt afresh.

    An outlier counts only straight after another on the same side: that is no longer an accident.
    """
    off_model, change = _Cusum("off_model"), _Cusum("change")
    histories: dict[int, _History] = defaultdict(_History)
    readings, alarms = np.empty((len(TUNING), len(points.level))), []
    mean_before = np.full(len(points.level), np.nan)
    last_side = 0.0
    columns = zip(*(column.tolist() for column in points), strict=True)
    for at, (level, log_sd, spread, outlier_side, group, predicted) in enumerate(columns):
        history, changed = histories[group], None
        if outlier_side in (0, last_side):
            if predicted and (alarm := off_model.add(at, level / spread)):
                alarms.append(_with_shift(alarm, points, None))
            if (score := history.score(level, FINEST_SD / log_sd)) is not None:
                mean_before[at], changed = history.mean, change.add(at, score)
            if not outlier_side:
                history.add(level)
        last_side = outlier_side
        readings[0, at] = off_model.reading if predicted else np.nan
        readings[1, at] = change.reading
        if changed:
            alarms.append(_with_shift(changed, points, mean_before))
            off_model.silence(changed.rising)
            change = _Cusum("change")
            for history in histories.values():
                history.forget_level()
    return Charted(readings, alarms)


def _with_shift(alarm: Alarm, points: Subgroups, mean_before: Floats | None) -> Alarm:
    """The shift from the model, or from each group's mean before the stretch moved it."""
    stretch = slice(alarm.since, alarm.at + 1)
    if mean_before is None:
        base = np.where(points.predicted[stretch], 0.0, np.nan)
    else:
        base, group = mean_before[stretch].copy(), points.group[stretch]
        known = np.flatnonzero(~np.isnan(base))
        _, first, place = np.unique(group[known], return_index=True, return_inverse=True)
        base[known] = base[known[first]][place]
    shifts = (points.level[stretch] - base) * points.log_sd[stretch]
    return alarm._replace(log_shift=float(np.nanmedian(shifts)))
