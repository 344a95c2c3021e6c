"""Follows each mix's log strength at one age, and reads each new set against that level.

A mix's level is a local level model (Durbin and Koopman 2001), restarted when a CUSUM finds that
it has shifted. The scatter of batches and of specimens is pooled over the mixes.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

LEAST_MPA = 0.005  # below what a press reads; a specimen that crumbled gets this for a logarithm
GROSS = 2.5  # deviations: one ordinary result in 80 is further out
_DRIFT = 0.008**2  # of a level, each day: 8% in a hundred days, the order of a season's swing
_MAX_VARIANCE = 0.5**2  # however stale a level is, it is the same mix within a factor of two
_BATCH_SD = 0.10  # between batches until the register shows its own: middling control
_SPECIMEN_SD = 0.06  # within a set, likewise
_OFF_MODEL_RATE = 0.2  # the latest five sets or so say how far the plant is from a site model
_SPOILT = 4.0  # specimen deviations from the rest of its set: 1 sound pair in 200 differs so
_LEAST_SPOILT = 0.15  # a smaller gap is never called spoilt, however good the laboratory
# How much of a gross departure from the level is real, and the deviation of that share. When
# several specimens agree, it is nearly all. One alone may be spoilt, so the interval then reaches
# from the whole departure to none of it.
_GROSS_SHARE_OF_SET = (0.9, 0.2)
_GROSS_SHARE_OF_ONE = (0.6, 0.3)


class Break(NamedTuple):
    """A set of specimens. With none, it asks what a set of that batch would be expected to give."""

    known_day: float
    series: int
    mix: int
    cast_day: float
    age_days: float
    specimens: Sequence[float]


class Reading(NamedTuple):
    log_mpa: float  # of the set, less spoilt specimens and the doubtful part of a gross departure
    variance: float  # of `log_mpa`, beyond that of an ordinary set
    departure: float  # from the mix's level, as far as it is ordinary
    origin: float  # the log strength at which that level began
    drifted: float  # how far it has since moved gradually
    jumped: float  # and how far by shifts
    shifts: float  # the sum of the squares of all the shifts that were found up to this batch
    roughness: float  # the variance of the plant's batches so far, over that of a middling plant
    level_day: float  # when the latest batch behind the level was cast


class Cusum:
    """A two-sided CUSUM of errors (Page 1954), tuned to a shift of 1.5 deviations.

    Errors are clipped, so that one gross result raises no alarm and two in a row do. A steady
    process raises one in about a thousand results.
    """

    _ALLOWANCE, _LIMIT, _CLIP = 0.75, 4.0, 3.0

    def __init__(self) -> None:
        self._high = self._low = 0.0
        self._run: list[float] = []  # the errors since both sums were last at zero

    def shift(self, error: float, sd: float) -> float:
        """Take one more error. Returns the size of the shift that it confirms, or else zero."""
        z = max(-self._CLIP, min(error / sd, self._CLIP))
        self._high = max(self._high + z - self._ALLOWANCE, 0.0)
        self._low = max(self._low - z - self._ALLOWANCE, 0.0)
        self._run.append(error)
        if max(self._high, self._low) > self._LIMIT:
            found = median([one for one in self._run if one * error > 0])
            self._high, self._low, self._run = 0.0, 0.0, []
            return found
        if not (self._high or self._low):
            self._run = []
        return 0.0


class _Scatter:
    """A running variance. Its first guess counts as two results, and it remembers about fifty."""

    def __init__(self, sd: float) -> None:
        self.variance, self._count = sd**2, 2

    def learn(self, z: float) -> None:
        self._count = min(self._count + 1, 50)
        self.variance *= 1 + (min(z * z, GROSS**2) - 1) / self._count
        self.variance = max(self.variance, 0.01**2)  # results are rounded to about 1%


@dataclass(slots=True)
class _Level:
    origin: float
    mean: float
    variance: float
    cast_day: float  # of the latest batch
    drifted: float = 0.0
    jumped: float = 0.0
    cusum: Cusum = field(default_factory=Cusum)


class Levels:
    """Give it the breaks of one age in the order in which they became known."""

    def __init__(self) -> None:
        self._levels: dict[int, _Level] = {}
        self._batches, self._specimens = _Scatter(_BATCH_SD), _Scatter(_SPECIMEN_SD)
        self._shift_days: list[float] = []
        self._shift_sums = [0.0]
        self._off_model = 0.0  # how far the plant has lately been from the site model

    def expect(self, asked: Break, offset: float, model_sd: float | None) -> Reading | None:
        """The reading to expect of a batch that has no break, if its mix has a level."""
        level = self._level(asked, offset, model_sd)
        if level is None:
            return None
        shifts = self._shifts_by(asked.cast_day)
        unseen = abs(shifts - self._shifts_by(level.cast_day))  # shifts in other mixes, or since
        stale = level.variance + _DRIFT * abs(asked.cast_day - level.cast_day) + unseen
        variance = min(stale, _MAX_VARIANCE) + self._batches.variance
        return self._reading(level.mean + offset, variance, 0.0, level, shifts)

    def read(self, new: Break, offset: float, model_sd: float | None) -> Reading:
        """Read a set against its mix's level, and then move the level.

        The level is of log strength less `offset`. With a `model_sd`, that is a site model's.
        """
        level = self._level(new, offset, model_sd)
        usual = None if level is None else level.mean + offset
        log_mpa, count, doubt = self._sound_mean(new.specimens, usual)
        value = log_mpa - offset
        if level is None:
            level = _Level(log_mpa, value, self._batches.variance, new.cast_day)
            if max(new.specimens) > LEAST_MPA:  # a set that crumbled is no level to start from
                self._levels[new.mix] = level
            return self._reading(log_mpa, doubt, 0.0, level, self._shift_sums[-1])

        self._levels[new.mix] = level
        departure, excess = self._update(level, value, new.cast_day)
        if model_sd is not None:
            self._off_model += _OFF_MODEL_RATE * (level.mean - self._off_model)
        share, share_sd = _GROSS_SHARE_OF_SET if count > 1 else _GROSS_SHARE_OF_ONE
        log_mpa -= (1 - share) * excess
        doubt += (share_sd * excess) ** 2
        return self._reading(log_mpa, doubt, departure, level, self._shift_sums[-1])

    def _reading(
        self, log_mpa: float, variance: float, departure: float, level: _Level, shifts: float
    ) -> Reading:
        # Within a factor of two in deviation: more than that is mixes that share a name.
        roughness = max(0.25, min(self._batches.variance / _BATCH_SD**2, 4.0))
        moves = level.origin, level.drifted, level.jumped
        return Reading(log_mpa, variance, departure, *moves, shifts, roughness, level.cast_day)

    def _level(self, batch: Break, offset: float, model_sd: float | None) -> _Level | None:
        """The mix's level. A new one is as far off a site model as the rest, give or take half."""
        level = self._levels.get(batch.mix)
        if level is None and model_sd is not None:
            variance = model_sd**2 + (self._off_model / 2) ** 2
            return _Level(offset, self._off_model, variance, batch.cast_day)
        return level

    def _update(self, level: _Level, value: float, cast_day: float) -> tuple[float, float]:
        """Move the level. Returns the ordinary and the gross part of the departure from it."""
        scatter = self._batches.variance
        level.variance = min(
            level.variance + _DRIFT * abs(cast_day - level.cast_day), _MAX_VARIANCE
        )
        level.cast_day = cast_day
        sd = math.sqrt(level.variance + scatter)
        error = value - level.mean
        self._batches.learn(error / sd)
        if shift := level.cusum.shift(error, sd):
            level.mean, level.variance = level.mean + shift, scatter
            self._shift_days.append(cast_day)
            self._shift_sums.append(self._shift_sums[-1] + min(shift**2, _MAX_VARIANCE))
            level.jumped += shift
            error -= shift
        ordinary = max(-GROSS * sd, min(error, GROSS * sd))  # Huber's bounded influence
        gain = level.variance / (level.variance + scatter)
        level.mean += gain * ordinary
        level.drifted += gain * ordinary
        level.variance *= 1 - gain
        return (1 - gain) * ordinary, error - ordinary

    def _sound_mean(self, mpa: Sequence[float], usual: float | None) -> tuple[float, int, float]:
        """The log mean of the specimens that agree, their number, and the variance of that choice.

        They must agree with the median. Of two middle ones, the one nearer to the usual strength
        stands for it, or with no history the higher, since a spoilt specimen reads low.
        """
        if len(mpa) == 1:
            return math.log(max(mpa[0], LEAST_MPA)), 1, 0.0
        logs = [math.log(max(one, LEAST_MPA)) for one in mpa]
        sd = math.sqrt(self._specimens.variance)
        self._specimens.learn((logs[0] - logs[1]) / (sd * math.sqrt(2)))  # any two are a sample
        logs.sort()
        low, middle = logs[(len(logs) - 1) // 2], logs[len(logs) // 2]
        if usual is not None and abs(low - usual) < abs(middle - usual):
            middle = low
        gap = max(_SPOILT * sd, _LEAST_SPOILT)
        sound = [math.exp(one) for one in logs if abs(one - middle) <= gap]
        # With no majority, the choice may be wrong by as much as sound specimens can differ.
        doubt = 0.0 if 2 * len(sound) > len(logs) else (gap / 3) ** 2
        return math.log(sum(sound) / len(sound)), len(sound), doubt

    def _shifts_by(self, cast_day: float) -> float:
        return self._shift_sums[bisect_right(self._shift_days, cast_day)]
