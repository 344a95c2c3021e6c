"""Decides what each series is forecast from and when, and checks forecasts against results."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.review.forecast.growth import Estimates, ageing_law, forecast_growth
from service.review.forecast.levels import LEAST_MPA, Break, Levels, Reading
from service.review.forecast.series import Forecast, RegisterForecast, Series

MAX_CHECKED = 3000  # the self-check covers this many of the latest series that have a result
_Z_95 = 1.645  # the normal's 95th percentile
_SETTLED = 5  # results learnt; forecasts from fewer share one error, which is the prior's
_CALIBRATION_WINDOW = 150  # errors: fifteen of them lie beyond their 90th percentile
_CALIBRATION_PRIOR = 30  # the filters' own variance counts as this many errors
_TARGET = 0  # the stage of the target age itself


def forecast_register(
    series: Sequence[Series], age_days: float, as_of_day: int | None
) -> RegisterForecast:
    """Forecast the series that await a result at `age_days`, and check those that have one.

    `series` is in casting order. A result exists from its casting day plus its age, and one that
    would exist only after `as_of_day` is left out; with None, all are used. A series is checked
    as of its latest earlier break, or with none as of its casting day. If no series is dated, one
    is taken to have been cast each day. Otherwise an undated one takes the date before it.
    """
    days = _casting_days(series)
    stages = _breaks(series, days, age_days, as_of_day)
    measured = {one.series: sum(one.specimens) / len(one.specimens) for one in stages[_TARGET]}
    from_ages: dict[int, list[float]] = defaultdict(list)
    for stage in stages.keys() - {_TARGET}:
        for one in stages[stage]:
            if stage > 0 or one.series not in measured:
                from_ages[one.series].append(one.age_days)
    asked_on = {at: math.inf for at in range(len(series)) if at not in measured}
    for at in list(measured)[-MAX_CHECKED:]:
        asked_on[at] = days[at] + max(from_ages.get(at, [0]))

    unbroken = [at for at in asked_on if at not in from_ages]
    found = _combine(_estimates(series, days, age_days, stages, asked_on, unbroken))
    index = found.series.tolist()
    actual = np.array([measured.get(at, math.nan) for at in index])
    result_day = np.array([days[at] + age_days for at in index])
    day = np.array([asked_on[at] for at in index])
    half = _Z_95 * np.sqrt(found.variance)
    errors = np.abs(np.log(np.maximum(actual, LEAST_MPA)) - found.mean) / half
    broken = np.array([at in from_ages for at in index], dtype=bool)
    for kind in (broken, ~broken):
        alike = kind & (found.learnt >= _SETTLED)
        half[alike] *= _calibration(errors[alike], result_day[alike], day[alike])

    bounds = np.exp([found.mean, found.mean - half, found.mean + half])
    awaiting: dict[int, Forecast] = {}
    checked: dict[int, Forecast] = {}
    for at, predicted, lower, upper in zip(index, *bounds.tolist(), strict=True):
        forecast = Forecast(predicted, lower, upper, tuple(sorted(from_ages.get(at, ()))))
        (checked if at in measured else awaiting)[at] = forecast
    return RegisterForecast(awaiting, checked, *_score(bounds, actual, ~np.isnan(actual)))


def _casting_days(series: Sequence[Series]) -> list[int]:
    day = next((one.cast_day for one in series if one.cast_day is not None), None)
    if day is None:
        return list(range(len(series)))
    days = []
    for one in series:
        day = day if one.cast_day is None else one.cast_day
        days.append(day)
    return days


@lru_cache(maxsize=256)
def _stage(age_days: float, target_days: float) -> int:
    """Ages within a factor of about two share a history, as 6, 7 and 8 days should.

    Earlier stages are positive and later ones negative. The furthest takes all beyond it.
    """
    if age_days == target_days:
        return _TARGET
    halvings = math.log2(target_days / max(age_days, 1e-3))
    return int(math.copysign(1 + min(round(abs(halvings)), 5), halvings))


def _breaks(
    series: Sequence[Series], days: list[int], age_days: float, as_of_day: int | None
) -> dict[int, list[Break]]:
    """The sets that exist, by stage."""
    stages: dict[int, list[Break]] = defaultdict(list, {_TARGET: []})
    for at, (one, day, mix) in enumerate(zip(series, days, _mix_numbers(series), strict=True)):
        last_day = math.inf if as_of_day is None or one.cast_day is None else as_of_day
        for age, mpa in one.strengths.items():
            if len(mpa) and day + age <= last_day:
                stages[_stage(age, age_days)].append(
                    Break(day + age, at, mix, day, age, tuple(mpa))
                )
    return stages


def _mix_numbers(series: Sequence[Series]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(one.mix, len(numbers)) for one in series]


def _estimates(
    series: Sequence[Series],
    days: list[int],
    age_days: float,
    stages: dict[int, list[Break]],
    asked_on: dict[int, float],
    unbroken: list[int],
) -> list[Estimates]:
    """A forecast from each of a series' breaks, or with none from each level of its mix."""
    mixes = _mix_numbers(series)
    questions = [Break(asked_on[at], at, mixes[at], days[at], age_days, ()) for at in unbroken]
    at_target = _read(series, stages[_TARGET], questions)
    late = {one.series: reading for one, reading in at_target if one.specimens}
    still_open = {at: day for at, day in asked_on.items() if at not in late}
    found = []
    for stage in sorted(stages.keys() - {_TARGET}):
        early = _read(series, stages[stage], questions if stage > 0 else [])
        found.append(
            forecast_growth(series, age_days, early, late, asked_on if stage > 0 else still_open)
        )

    # Early results are weeks fresher than late ones, so once growth is learnt they alone are used.
    served = {at for one in found for at in one.series[one.learnt >= _SETTLED].tolist()}
    direct = {
        at: series[at].expected[age_days] for at in unbroken if age_days in series[at].expected
    }
    learnt = dict.fromkeys(direct, 0)
    for one, reading in at_target:
        if not one.specimens:
            direct[one.series] = reading.log_mpa, math.sqrt(reading.variance)
            learnt[one.series] = _SETTLED
    wanted = [at for at in direct if at not in served]
    mean, sd = np.array([direct[at] for at in wanted]).reshape(-1, 2).T
    counts = np.array([learnt[at] for at in wanted], dtype=int)
    return [*found, Estimates(np.array(wanted, dtype=int), mean, sd.clip(min=0.01) ** 2, counts)]


def _read(
    series: Sequence[Series], breaks: list[Break], questions: Iterable[Break]
) -> list[tuple[Break, Reading]]:
    """Read one stage's sets as they became known, and answer each question on its day.

    A question is put at the age of its mix's latest set. A mix's level is kept relative to the
    site model if its first set had one, and otherwise to the ageing law.
    """
    levels, readings = Levels(), []
    reading: Reading | None
    ages: dict[int, float] = {}
    beyond_law: dict[int, float | None] = {}  # the model's latest mean for the mix, less the law
    mixes = {one.mix for one in breaks}
    asked = [one for one in questions if one.mix in mixes]
    for one in sorted(breaks + asked, key=itemgetter(0)):
        if one.specimens:
            ages[one.mix] = one.age_days
        elif one.mix in ages:
            one = one._replace(age_days=ages[one.mix])
        else:
            continue
        law = ageing_law(one.age_days)
        mean, sd = series[one.series].expected.get(one.age_days, (None, None))
        offset = beyond_law.setdefault(one.mix, None if mean is None else mean - law)
        if offset is not None and mean is not None:
            offset = mean - law
        if one.specimens:
            beyond_law[one.mix] = offset
            reading = levels.read(one, law + (offset or 0.0), None if offset is None else sd)
        else:
            reading = levels.expect(one, law + (offset or 0.0))
        if reading is not None:
            readings.append((one, reading))
    return readings


def _combine(estimates: list[Estimates]) -> Estimates:
    """One forecast for each series: the mixture of its several, so that disagreement widens it.

    Their errors are mostly shared, and the best weights then favour the surer one by more than
    its precision (Bates and Granger 1969). The square of the precision is close to them.
    """
    series, mean, variance, learnt = map(np.concatenate, zip(*estimates, strict=True))
    index, owner = np.unique(series, return_inverse=True)
    weight = variance**-2.0
    weight /= np.bincount(owner, weight)[owner]
    centre = np.bincount(owner, weight * mean).astype(float)
    spread = np.bincount(owner, weight * (variance + (mean - centre[owner]) ** 2)).astype(float)
    most = np.zeros(len(index), dtype=int)
    np.maximum.at(most, owner, learnt)
    return Estimates(index, centre, spread, most)


def _calibration(errors: Floats, result_day: Floats, asked_on: Floats) -> Floats:
    """The factor on each interval that would have made the latest ones before it hold 90%.

    `errors` are in half-widths, and NaN where there is no result. This is conformal prediction
    over a sliding window (Vovk, Gammerman and Shafer 2005), drawn toward 1 while errors are few.
    It takes in what the filters leave out, such as spoilt specimens in a set's mean.
    """
    have = np.flatnonzero(~np.isnan(errors))
    have = have[np.argsort(result_day[have], kind="stable")]
    known: Ints = np.searchsorted(result_day[have], asked_on, side="right")
    ends, which = np.unique(known, return_inverse=True)
    padded = np.concatenate([np.full(_CALIBRATION_WINDOW, np.inf), errors[have], [1.0]])
    windows = np.sort(padded[ends[:, None] + np.arange(_CALIBRATION_WINDOW)], axis=1)
    count = ends.clip(max=_CALIBRATION_WINDOW)
    rank = np.minimum(np.rint(0.9 * (count + 1)).astype(int), count)
    # Bounded, since a run of misses after a change says little of the batches that follow.
    percentile = windows[np.arange(len(ends)), rank - 1].clip(0.5, 2)
    return (percentile ** (count / (count + _CALIBRATION_PRIOR)))[which]


def _score(bounds: Floats, actual: Floats, checked: Mask) -> tuple[float | None, float | None]:
    """The mean relative error and the coverage, in percent. A mean of zero is an error of 100%."""
    if not checked.any():
        return None, None
    (predicted, lower, upper), actual = bounds[:, checked], actual[checked]
    error = np.abs(predicted - actual) / np.where(actual > 0, actual, predicted)
    return 100 * float(error.mean()), 100 * float(((lower <= actual) & (actual <= upper)).mean())
