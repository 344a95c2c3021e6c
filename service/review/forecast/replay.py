"""Replays a register: what each series is forecast from and when, and how forecasts turned out."""

import math
from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from functools import lru_cache
from operator import attrgetter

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
# A batch's latest break has at least this share of the weight of all its others, however unsure
# it is, so that a weak one always shows.
_LATEST_WEIGHT = 0.5
_TARGET = 0  # the stage of the target age itself


def forecast_register(series: Sequence[Series], age_days: float) -> RegisterForecast:
    """Forecast the series that await a result at `age_days`, and check those that have one.

    `series` is in casting order. A result exists from its casting day plus its age. A series is
    checked as of its latest earlier break, or with none as of its casting day. If no series is
    dated, one is taken to have been cast each day. Otherwise an undated one takes the date
    before it.
    """
    days = _casting_days(series)
    stages = _breaks(series, days, age_days)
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
    found = _combine(_estimates(series, days, age_days, stages, asked_on, unbroken), from_ages)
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
    for at, band in zip(index, bounds.T.tolist(), strict=True):
        (checked if at in measured else awaiting)[at] = Forecast(*band)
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


def _breaks(series: Sequence[Series], days: list[int], age_days: float) -> dict[int, list[Break]]:
    """The sets that exist, by stage and in the order in which they became known."""
    stages: dict[int, list[Break]] = defaultdict(list, {_TARGET: []})
    for at, (one, day, mix) in enumerate(zip(series, days, _mix_numbers(series), strict=True)):
        for age, mpa in one.strengths.items():
            if len(mpa):
                stages[_stage(age, age_days)].append(
                    Break(day + age, at, mix, day, age, tuple(mpa))
                )
    for breaks in stages.values():
        breaks.sort(key=attrgetter("known_day"))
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
    first_late = _first_known(stages[_TARGET])
    level_day = {
        one.series: reading.level_day
        for one, reading in at_target
        if not one.specimens and first_late.get(one.mix, math.nan) <= one.known_day
    }
    found = []
    for stage in sorted(stages.keys() - {_TARGET}):
        began = _first_known(stages[stage]) if stage > 0 else {}
        answerable = [one for one in questions if began.get(one.mix, math.nan) <= one.known_day]
        early = [
            (one, reading)
            for one, reading in _read(series, stages[stage], answerable)
            # A level that is staler than the target age's own is of an age no longer tested.
            if one.specimens or reading.level_day >= level_day.get(one.series, -math.inf)
        ]
        found.append(
            forecast_growth(series, age_days, early, late, asked_on if stage > 0 else still_open)
        )

    # Early results are weeks fresher than late ones, so once growth is learnt they alone are used.
    served = {at for one in found for at in one.series[one.learnt >= _SETTLED].tolist()}
    direct = [
        (one.series, reading.log_mpa, reading.variance)
        for one, reading in at_target
        if not one.specimens and one.series not in served
    ]
    index, mean, variance = np.array(direct).reshape(-1, 3).T
    return [*found, Estimates(index.astype(int), mean, variance, np.full(len(index), _SETTLED))]


def _first_known(breaks: list[Break]) -> dict[int, float]:
    """The day of each mix's first result among these."""
    return {one.mix: one.known_day for one in reversed(breaks)}


def _read(
    series: Sequence[Series], breaks: list[Break], questions: list[Break]
) -> list[tuple[Break, Reading]]:
    """Read one stage's sets as they became known, and answer each question on its day.

    A mix's level is kept relative to the site model if its first set had one, and otherwise to
    the ageing law. A question is put at the age of its mix's latest set.
    """
    levels, readings = Levels(), []
    latest: dict[int, tuple[float, float | None]] = {}  # mix -> that age, and its `beyond_law`
    reading: Reading | None
    for one in sorted(breaks + questions, key=attrgetter("known_day")):
        if not one.specimens and one.mix in latest:
            one = one._replace(age_days=latest[one.mix][0])
        law = ageing_law(one.age_days)
        mean, sd = series[one.series].expected.get(one.age_days, (None, None))
        beyond_law = None if mean is None else mean - law
        if one.mix in latest and None in (beyond_law, latest[one.mix][1]):
            beyond_law, sd = latest[one.mix][1], None
        if one.specimens:
            latest[one.mix] = one.age_days, beyond_law
            reading = levels.read(one, law + (beyond_law or 0.0), sd)
        else:
            reading = levels.expect(one, law + (beyond_law or 0.0), sd)
        if reading is not None:
            readings.append((one, reading))
    return readings


def _combine(estimates: list[Estimates], broken: Container[int]) -> Estimates:
    """One forecast for each series: the mixture of its several, so that disagreement widens it.

    Bates and Granger (1969) weight independent forecasts by their precision. These share most of
    their error, which favours the surer one further, so we take the square of the precision.
    `estimates` starts with the latest age.
    """
    series, mean, variance, learnt = map(np.concatenate, zip(*estimates, strict=True))
    index, latest, owner = np.unique(series, return_index=True, return_inverse=True)
    weight = variance**-2.0
    latest = latest[np.array([at in broken for at in index.tolist()], dtype=bool)]
    others = np.bincount(owner, weight)[owner[latest]] - weight[latest]
    weight[latest] = np.maximum(weight[latest], _LATEST_WEIGHT * others)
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
