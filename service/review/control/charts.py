"""Each specimen scored, screened for outliers, and charted.

A specimen's score is log(measured / predicted), in the model's deviations. With no prediction it is
plain log strength, and the mix is compared only with its own other batches.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import BREAK_STRENGTH, STRENGTH
from service.concrete.records import SPECIMEN_FACTORS, Result
from service.core.arrays import Floats, Ints, Mask
from service.core.variable import level_key
from service.review.batches import CastBatch, stage_of
from service.review.control.cusum import SMALLEST_GROUP, TUNING, Alarm, chart
from service.review.control.grouping import firsts, group_by, medians, members, numbered
from service.review.control.outliers import screen
from service.review.control.subgroups import Scores, rational_subgroups
from service.review.register import Mixes


class ChartPair(NamedTuple):
    """The two CUSUM charts of one age and kind of specimen."""

    specimen: Ints  # the first of each point
    readings: Floats  # a line for each kind in `TUNING`
    by_day: bool


class Control(NamedTuple):
    """Each array has a value for each specimen, which is NaN where it could not be checked."""

    specimens: list[Result]
    in_period: Mask
    score: Floats  # against the model
    expected_mpa: Floats
    outlier: Mask
    readings: Floats  # a line for each kind in `TUNING`
    alarms: list[Alarm]  # whose places are those of specimens
    charts: list[ChartPair]
    scatters_above_model: bool
    has_replicates: bool
    longest: int  # batches in the largest group


def is_plain_strength(one: Result) -> bool:
    """Whether it is a figure that says how the plant is running, as no core or bound does."""
    is_wrong_unit = one.is_impossible and one.in_error
    is_left_out = one.value is None or one.void or one.bound or one.is_core or is_wrong_unit
    return one.measured is STRENGTH and not is_left_out


def control(batches: Sequence[CastBatch], mixes: Mixes) -> Control:
    specimens, owners = [], []
    for number, cast in enumerate(batches):
        own = list(filter(is_plain_strength, cast.results))
        specimens += sorted(own, key=lambda one: one.age_days or 0)
        owners += [number] * len(own)
    batch, row = np.array([owners, [one.row for one in specimens]], dtype=np.intp)
    age, mpa = np.array([(one.age_days, one.value) for one in specimens]).reshape(-1, 2).T
    log_mpa, log_sd, predicted = mixes.log_strength(row, age)
    score = (np.log(np.maximum(mpa, BREAK_STRENGTH.low)) - log_mpa) / log_sd
    stages = {days: stage_of(days) for days in set(age.tolist())}
    test = group_by(
        numbered(one.kind for one in specimens), np.array([*map(stages.get, age.tolist())])
    )
    checked, group = _comparison_groups(batch, _mixes_of(specimens, row, mixes), test, predicted)

    sets = group_by(batch[checked], group)
    set_group, set_level = group[firsts(sets)], medians(score[checked], sets)
    screening = screen(score[checked], log_sd[checked], sets, set_level, set_group)
    expected_mpa, outlier = np.full(len(score), np.nan), np.zeros(len(score), dtype=bool)
    expected_mpa[checked] = np.exp(log_mpa[checked] + screening.expected * log_sd[checked])
    outlier[checked] = screening.outlier

    day = np.array([one.cast and one.cast.toordinal() for one in batches], dtype=float)[batch]
    scores = Scores(
        score[checked], log_sd[checked], predicted[checked], group, sets, day[checked], screening
    )
    # Where batches have several sets, each test is charted apart, so that no sum counts one twice.
    # Unnamed lines may be sets of one batch too.
    one_set_each = len(np.unique(batch[checked])) == len(set_group)
    one_set_each &= all(one.name.is_named for one in batches)
    chart_of = np.zeros_like(checked) if one_set_each else test[checked]
    readings, alarms, charts = _chart_each(scores, chart_of, checked, len(score))
    return Control(
        specimens=specimens,
        in_period=np.array([one.in_period for one in batches])[batch],
        score=np.where(predicted, score, np.nan),
        expected_mpa=expected_mpa,
        outlier=outlier,
        readings=readings,
        alarms=alarms,
        charts=charts,
        scatters_above_model=bool((screening.spread[predicted[checked]] > 1).any()),
        has_replicates=len(set_group) < len(checked),
        longest=int(np.bincount(set_group).max(initial=0)),
    )


def _mixes_of(specimens: Sequence[Result], row: Ints, mixes: Mixes) -> Ints:
    """A label for each specimen's mix: by its name, or else by its recipe."""
    rows = mixes.rows
    columns = [rows[name][row] for name in rows.layout.names if name not in SPECIMEN_FACTORS]
    for name in rows.levels.keys() - set(SPECIMEN_FACTORS):
        keys = {text: level_key(text) for text in set(rows.levels[name].tolist())}
        columns.append(numbered(map(keys.get, rows.levels[name][row].tolist())).astype(float))
    recipes = group_by(*columns).tolist()
    return numbered(one.batch.mix_id or at for one, at in zip(specimens, recipes, strict=True))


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
