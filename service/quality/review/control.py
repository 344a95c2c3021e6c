"""Statistical control of strength: each specimen scored, screened for outliers, and charted.

A specimen's score is log(measured / predicted), in the model's deviations. With no prediction it is
plain log strength, and the mix is compared only with its own other batches.
"""

from typing import NamedTuple

import numpy as np

from service.concrete import mix
from service.concrete.catalogue import BREAK_STRENGTH, STRENGTH
from service.concrete.estimate import predictor_of
from service.core.arrays import Floats, Ints, Mask
from service.core.domain import OUTSIDE
from service.models.model import Model
from service.quality.review.batches import Batches
from service.quality.review.cusum import SMALLEST_GROUP, TUNING, Alarm, chart
from service.quality.review.grouping import firsts, group_by, medians, members
from service.quality.review.outliers import screen
from service.quality.review.run import Usable
from service.quality.review.specimens import Specimens, stage_of
from service.quality.review.subgroups import Scores, rational_subgroups


class ChartPair(NamedTuple):
    """The two CUSUM charts of one age and kind of specimen."""

    specimen: Ints  # the first of each point
    readings: Floats  # a line for each kind in `TUNING`
    by_day: bool


class Control(NamedTuple):
    """Each array has a value for each specimen, which is NaN where it could not be checked."""

    score: Floats  # against the model
    expected_mpa: Floats
    outlier: Mask
    readings: Floats  # a line for each kind in `TUNING`
    alarms: list[Alarm]  # whose places are those of specimens
    charts: list[ChartPair]
    scatters_above_model: bool
    longest: int  # batches in the largest group


def control(
    model: Model, usable: Usable, batches: Batches, strengths: Specimens, extrapolate: bool
) -> Control:
    log_mpa, log_sd, predicted = _predictions(model, usable, strengths, extrapolate)
    score = (np.log(np.maximum(strengths.value, BREAK_STRENGTH.low)) - log_mpa) / log_sd
    test = group_by(strengths.kind, stage_of(strengths.age_days))
    checked, group = _comparison_groups(
        strengths.batch, batches.mix[strengths.row], test, predicted
    )

    sets = group_by(strengths.batch[checked], group)
    set_group, set_level = group[firsts(sets)], medians(score[checked], sets)
    screening = screen(score[checked], log_sd[checked], sets, set_level, set_group)
    expected_mpa, outlier = np.full(len(score), np.nan), np.zeros(len(score), dtype=bool)
    expected_mpa[checked] = np.exp(log_mpa[checked] + screening.expected * log_sd[checked])
    outlier[checked] = screening.outlier

    dates = batches.cast_date[strengths.row[checked]]
    day = np.where(np.isnat(dates), np.nan, dates.astype(np.int64))
    scores = Scores(
        score[checked], log_sd[checked], predicted[checked], group, sets, day, screening
    )
    # Where batches have several sets, each test is charted apart, so that no sum counts one twice.
    one_set_each = len(np.unique(strengths.batch[checked])) == len(set_group)
    chart_of = np.zeros_like(checked) if one_set_each else test[checked]
    readings, alarms, charts = _chart_each(scores, chart_of, checked, len(score))
    return Control(
        score=np.where(predicted, score, np.nan),
        expected_mpa=expected_mpa,
        outlier=outlier,
        readings=readings,
        alarms=alarms,
        charts=charts,
        scatters_above_model=bool((screening.spread[predicted[checked]] > 1).any()),
        longest=int(np.bincount(set_group).max(initial=0)),
    )


def _predictions(
    model: Model, usable: Usable, strengths: Specimens, extrapolate: bool
) -> tuple[Floats, Floats, Mask]:
    """The mean and deviation of log strength from the mix alone; 0 and 1 where there is none."""
    count = len(strengths.row)
    log_mpa, log_sd, predicted = np.zeros(count), np.ones(count), np.zeros(count, dtype=bool)
    asked = np.flatnonzero(usable.modelled[strengths.row])
    if len(asked):
        rows = mix.at_ages(usable.mixes, strengths.row[asked], strengths.age_days[asked])
        estimate = predictor_of(model).estimate(rows)[STRENGTH.name]
        known = (estimate.domain_level != OUTSIDE) | extrapolate
        log_mpa[asked[known]], log_sd[asked[known]] = estimate.mean[known], estimate.sd[known]
        predicted[asked[known]] = True
    return log_mpa, log_sd, predicted


def _comparison_groups(batch: Ints, mix_of: Ints, test: Ints, predicted: Mask) -> tuple[Ints, Ints]:
    """The specimens that can be checked, and for each the group whose level it should share.

    A group is one test of one mix. Mixes with few batches are pooled if they have predictions,
    which take out most of what sets them apart, and otherwise cannot be checked.
    """
    own = group_by(predicted, test, mix_of)
    batches_of_group = np.bincount(own[firsts(group_by(batch, own))])
    enough = batches_of_group[own] >= SMALLEST_GROUP
    checked = np.flatnonzero(predicted | enough)
    return checked, group_by(test, np.where(enough, own, -1))[checked]


def _chart_each(
    scores: Scores, chart_of: Ints, specimen: Ints, count: int
) -> tuple[Floats, list[Alarm], list[ChartPair]]:
    """`specimen` is the place of each score among all `count` specimens."""
    readings = np.full((len(TUNING), count), np.nan)
    alarms: list[Alarm] = []
    charts = []
    for which in members(chart_of):
        point_of, points, by_day = rational_subgroups(scores, which)
        charted = chart(points)
        first = specimen[which][firsts(point_of)]
        readings[:, specimen[which]] = charted.readings[:, point_of]
        charts.append(ChartPair(first, charted.readings, by_day))
        alarms += [
            alarm._replace(since=int(first[alarm.since]), at=int(first[alarm.at]))
            for alarm in charted.alarms
        ]
    return readings, sorted(alarms, key=lambda alarm: alarm.at), charts
