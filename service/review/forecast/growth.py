"""Forecasts the target age from a reading at another age.

The growth between them, log(late / early), starts from an ageing law or the site model. The
register then teaches how the plant departs from that, and how growth depends on early strength.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints
from service.review.forecast.kalman import Cases, learn_and_forecast
from service.review.forecast.levels import Break, Reading
from service.review.forecast.series import Series

MAX_LEARNT = 4000  # the latest pairs of results at two ages; older ones say nothing of today
_WARM_UP = 500  # pairs before the first forecast: several times what the filters remember
_HINDSIGHT = 30  # an overdue batch learns from this many later pairs; the plant then moves on
_LAW_SD = 0.19  # of log(f28 / f7): with a mix's own spread, nine in ten lie from 1.0 to 2.1

# The priors of the slopes of growth, as (mean, deviation). They are weak, and soon overruled.
_SLOPES = np.array(
    [
        (-0.35, 0.25),  # on the departure from the mix's level: part of that was test error
        (-0.2, 0.2),  # on the level's drift: the weather changes early strength more than late
        (-0.1, 0.15),  # on its jumps: new materials are taken to be nearly as much weaker late
        (-0.1, 0.15),  # on its origin: stronger mixes mostly mature sooner
    ]
)
_SHARED = 0.7  # of a site model's deviation: half of its variance is taken as common to all mixes
_CARRIED = 0.7  # the share of a batch's unknown early strength that shows at the target age


class Estimates(NamedTuple):
    """Forecasts of log strength at the target age."""

    series: Ints
    mean: Floats
    variance: Floats
    learnt: Ints  # from how many results at the target age


def ageing_law(age_days: float) -> float:
    """Log strength, up to a constant, of a material midway between ordinary and plastic concrete.

    From 7 to 28 days it gains 1.47 times, where EN 1992-1-1 (Eq. 3.2) gives 1.22 to 1.46 and
    Ghanizadeh et al. (2019) 1.25 to 1.85. From 28 to 90 days it gains 1.32 times, where they give
    1.09 to 1.18 and 1.38 to 1.80.
    """
    age_days = max(age_days, 0.5)  # the law means nothing before the concrete has set
    return 0.22 * math.log(age_days) - 0.75 / age_days


def forecast_growth(
    series: Sequence[Series],
    age_days: float,
    early: Sequence[tuple[Break, Reading]],
    late: dict[int, Reading],
    asked_on: dict[int, float],
) -> Estimates:
    """Forecast each series of `early` that is in `asked_on`, from what was known on that day."""
    cases, start = _cases(series, age_days, early)
    index = np.array([one.series for one, _ in early])
    # A result is learnt from once, so of a batch's two sets in one stage the later one is its pair.
    paired = {one.series: at for at, (one, _) in enumerate(early) if one.specimens}
    pairs = np.array([at for one, at in paired.items() if one in late], dtype=int)
    pairs = pairs[np.lexsort((index[pairs], cases.cast_day[pairs]))]
    asked = np.flatnonzero([one in asked_on for one in index.tolist()])
    if not len(asked):
        return Estimates(asked, np.empty(0), np.empty(0), asked)

    # Pairs become known in casting order, so a forecast is made `after` some number of them.
    cast = cases.cast_day[pairs]
    day = np.array([asked_on[one] for one in index[asked].tolist()])
    known = np.searchsorted(cast + age_days, day, side="right")
    first = max(len(pairs) - MAX_LEARNT, 0)
    beside = np.searchsorted(cast, cases.cast_day[asked], side="right").clip(min=first)
    after = np.minimum(known, beside + _HINDSIGHT)
    first = max(first, after.min() - _WARM_UP)
    pairs, after = pairs[first:], (after - first).clip(min=0)

    results = [late[one] for one in index[pairs].tolist()]
    past = cases.take(pairs)
    past = past._replace(variance=past.variance + [one.variance for one in results])
    growth = np.array([one.log_mpa for one in results]) - start[pairs]
    prior_sd = np.array([1, 1, *_SLOPES[:, 1]])  # the two constants come scaled
    mean, variance = learn_and_forecast(prior_sd, past, growth, cases.take(asked), after)
    return Estimates(index[asked], start[asked] + mean, variance, after)


def _cases(
    series: Sequence[Series], age_days: float, early: Sequence[tuple[Break, Reading]]
) -> tuple[Cases, Floats]:
    """The regression's terms, and each reading's forecast before anything has been learnt."""
    breaks = [one for one, _ in early]
    readings = np.array([one for _, one in early])
    log_mpa, variance, departure, origin, drifted, jumped, shifts, roughness, _ = readings.T
    mix = np.array([one.mix for one in breaks])
    ages, age_of = np.unique([one.age_days for one in breaks], return_inverse=True)
    reach = (np.log(age_days / ages.clip(min=1e-3)) / np.log(28 / 7))[age_of]
    law = ageing_law(age_days) - np.array([ageing_law(age) for age in ages.tolist()])[age_of]

    # A mix keeps the starting point of its first batch, so that its history stays comparable.
    _, first, mix_of = np.unique(mix, return_index=True, return_inverse=True)
    starts = [_model_start(series[breaks[at].series], breaks[at], age_days) for at in first]
    beyond_law, model_sd = np.array(starts)[mix_of].T
    scale = reach / reach[first][mix_of]
    grade = (origin - origin[0]).clip(-1.5, 1.5) * reach  # no slope holds beyond a factor of 4.5
    # The plant's growth departs from the law by one constant and from the model by another.
    modelled = model_sd > 0
    doubt = np.where(modelled, np.minimum(model_sd, _LAW_SD), _LAW_SD) * reach
    slopes = np.column_stack([departure, drifted, jumped, grade * ~modelled])
    regressors = np.column_stack([doubt * ~modelled, doubt * modelled * _SHARED, slopes])
    start = log_mpa + law + beyond_law * scale + slopes @ _SLOPES[:, 0]
    variance = variance * [1 if one.specimens else _CARRIED**2 for one in breaks]
    cast_day = np.array([one.cast_day for one in breaks], dtype=float)
    cases = Cases(regressors, reach, mix, doubt / _LAW_SD, cast_day, shifts, roughness, variance)
    return cases, start


def _model_start(series: Series, first: Break, age_days: float) -> tuple[float, float]:
    """The site model's growth beyond the ageing law's, and its deviation; zeros with no model.

    A model's errors at two ages are mostly shared, so their difference is no larger than either.
    """
    if first.age_days not in series.expected or age_days not in series.expected:
        return 0.0, 0.0
    (early, _), (late, sd) = series.expected[first.age_days], series.expected[age_days]
    return late - early - ageing_law(age_days) + ageing_law(first.age_days), max(sd, 0.01)
