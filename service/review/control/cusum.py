"""Two CUSUM charts, on scores: log(measured / predicted) in the model's deviations.

`off_model` is Page's chart (1954, Biometrika 41, 100-115), and asks whether results are off the
model. That alone would miss much and mislead often: a production mix shares one model error among
all its results, and a plant may scatter far less than the model's interval. So `change` is Hawkins'
self-starting chart (1987, The Statistician 36, 299-316). It scores each result against the earlier
ones of its own group, whatever their level and scatter, and so needs no model.

`benchmarks/review_simulation.py` measures the run lengths of the two together.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import copysign, log1p, nan, sqrt
from statistics import median
from typing import Literal, NamedTuple

from service.review.control.points import Point
from service.review.control.specimens import FINEST_SD, SMALLEST_GROUP, Specimen

Kind = Literal["off_model", "change"]
Direction = Literal["weaker", "stronger"]

FALSE_ALARM_INTERVAL = 300  # results; the limits below keep the mean interval near this or above it
_FEWEST_DEGREES = SMALLEST_GROUP - 2  # of freedom, in the batches before the last of such a group
_LARGEST_SCORE = 3.0  # scores are winsorised here, so that no single result raises an alarm


class Tuning(NamedTuple):
    allowance: float  # Page's k: half of the shift that the chart finds soonest
    limit: float  # Page's h, set by simulation to give FALSE_ALARM_INTERVAL


# A self-starting chart absorbs a shift as it learns, so it is tuned to a smaller one.
TUNING: dict[Kind, Tuning] = {"off_model": Tuning(0.5, 5.4), "change": Tuning(0.4, 6.1)}


class Alarm(NamedTuple):
    kind: Kind
    direction: Direction
    since: Specimen
    at: Specimen
    log_shift: float  # the median over that stretch


@dataclass
class _Side:
    direction: Direction
    total: float = 0.0
    since: int = 0  # where the sum last left zero
    has_signalled: bool = False


class _Cusum:
    """Page's tabular CUSUM: S = max(0, S + score - k) on each side, with an alarm at S >= h.

    A side that has signalled keeps quiet until its sum is back at zero, so one stretch is one
    alarm. The sum is held at h, so that it comes back soon after the stretch ends.
    """

    def __init__(self, kind: Kind) -> None:
        self._allowance, self._limit = TUNING[kind]
        self._upper, self._lower = _Side("stronger"), _Side("weaker")

    def add(self, at: int, score: float) -> _Side | None:
        """Gives the side that this score makes signal, if any."""
        score, signalled = max(-_LARGEST_SCORE, min(_LARGEST_SCORE, score)), None
        for side, step in ((self._upper, score), (self._lower, -score)):
            if not side.total:
                side.since, side.has_signalled = at, False
            total = side.total + step - self._allowance
            if total >= self._limit and not side.has_signalled:
                signalled, side.has_signalled = side, True
            side.total = max(0.0, min(total, self._limit))
        return signalled

    def silence(self, direction: Direction) -> None:
        """The other chart has already told of this stretch."""
        (self._upper if direction == "stronger" else self._lower).has_signalled = True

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


def chart(points: Sequence[Point]) -> list[Alarm]:
    """Run both charts over one series, and give each specimen its point's readings.

    An outlier counts only straight after another on the same side: that is no longer an accident.
    After a change, every group's level is learnt afresh.
    """
    off_model, change = _Cusum("off_model"), _Cusum("change")
    histories: dict[Hashable, _History] = defaultdict(_History)
    mean_before: dict[Specimen, float] = {}  # of its group, for each point that `change` scored
    alarms, last_side = [], 0
    for at, (specimens, level, outlier_side) in enumerate(points):
        first, changed = specimens[0], None
        history = histories[first.group]
        if outlier_side in (0, last_side):
            if first.is_predicted and (side := off_model.add(at, level / first.spread)):
                alarms.append(_alarm("off_model", side, points[side.since : at + 1], mean_before))
            if (score := history.score(level, FINEST_SD / first.log_sd)) is not None:
                mean_before[first], changed = history.mean, change.add(at, score)
            if not outlier_side:
                history.add(level)
        last_side = outlier_side
        readings = off_model.reading if first.is_predicted else nan, change.reading
        for one in specimens:
            one.readings = readings
        if changed:
            alarms.append(_alarm("change", changed, points[changed.since : at + 1], mean_before))
            off_model.silence(changed.direction)
            change = _Cusum("change")
            for history in histories.values():
                history.forget_level()
    return alarms


def _alarm(
    kind: Kind, side: _Side, stretch: Sequence[Point], mean_before: dict[Specimen, float]
) -> Alarm:
    """With the shift from the model, or from each group's mean before the stretch moved it."""
    shifts, bases = [], dict[Hashable, float]()
    for (first, *_), level, _ in stretch:
        if kind == "off_model" and first.is_predicted:
            shifts.append(level * first.log_sd)
        elif kind == "change" and first in mean_before:
            base = bases.setdefault(first.group, mean_before[first])
            shifts.append((level - base) * first.log_sd)
    return Alarm(kind, side.direction, stretch[0].first, stretch[-1].first, median(shifts))
