"""What a forecast takes and what it gives."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_T_95 = 1.9432  # the 95th percentile of Student's t with 6 degrees of freedom


@dataclass(frozen=True)
class Series:
    """The specimens of one batch and one kind."""

    mix: Hashable  # the mix together with the kind of specimen
    cast_day: int | None  # `date.toordinal()`, or None if the batch is undated
    strengths: Mapping[float, Sequence[float]]  # nominal age in days -> each specimen's MPa
    # Where a site model applies: age -> the mean and deviation of log MPa, from the mix alone.
    # It is of most use when it has the target age and each age in `strengths`.
    expected: Mapping[float, tuple[float, float]] = field(default_factory=dict)


class Forecast(NamedTuple):
    """The mean of a set at the target age: its median and its 90% interval."""

    predicted_mpa: float
    lower_mpa: float
    upper_mpa: float

    def chance_between(self, least: float | None, most: float | None) -> float:
        """The chance that the set's mean is within the limits. None is no limit."""
        below_most = 1.0 if most is None else self._chance_below(most)
        below_least = 0.0 if least is None else self._chance_below(least)
        return max(below_most - below_least, 0.0)

    def _chance_below(self, mpa: float) -> float:
        """Student's t in log strength, since test results have heavier tails than the normal.

        With 6 degrees of freedom its distribution function has this closed form.
        """
        if mpa <= 0:
            return 0.0
        t = _T_95 * math.log(mpa / self.predicted_mpa)
        t /= math.log(self.upper_mpa / self.predicted_mpa)
        angle = math.atan(t / math.sqrt(6))
        cos2 = math.cos(angle) ** 2
        return 0.5 + 0.5 * math.sin(angle) * (1 + cos2 / 2 + 3 * cos2**2 / 8)


@dataclass(frozen=True)
class RegisterForecast:
    """Forecasts by the index of their series. One that cannot be forecast is in neither."""

    awaiting: dict[int, Forecast]  # series with no result at the target age
    checked: dict[int, Forecast]  # series with one: the forecast that would have been made
    mean_error_pct: float | None  # over `checked`, relative to each set's measured mean
    coverage_pct: float | None  # the share of those means that lay within their intervals

    @property
    def count(self) -> int:
        return len(self.checked)
