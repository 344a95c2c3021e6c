"""A register's strengths scored, screened for outliers, and charted."""

from collections.abc import Sequence
from typing import NamedTuple

from service.review.batches import CastBatch
from service.review.control.cusum import Alarm, chart
from service.review.control.outliers import screen
from service.review.control.points import by_day, days_differ, point_of
from service.review.control.specimens import Specimen, scored_specimens
from service.review.grouping import grouped
from service.review.mixes import Mixes


class ChartPair(NamedTuple):
    """The two CUSUM charts of one age and kind of specimen."""

    points: list[Specimen]  # the first of each, which has its readings
    by_day: bool


class Control(NamedTuple):
    specimens: list[Specimen]
    alarms: list[Alarm]
    charts: list[ChartPair]
    has_replicates: bool
    longest: int  # batches in the largest group


def control(batches: Sequence[CastBatch], mixes: Mixes) -> Control:
    specimens = scored_specimens(batches, mixes)
    checked = [one for one in specimens if one.group]
    sets = list(grouped(checked, lambda one: (one.batch, one.group)).values())
    groups = grouped(sets, lambda own: own[0].group).values()
    for own in groups:
        screen(own)

    # Where batches have several sets, each test is charted apart, so that no sum counts one twice.
    # Unnamed lines may be sets of one batch too.
    is_one_chart = len({one.batch for one in checked}) == len(sets)
    is_one_chart &= all(batch.name.is_named for batch in batches)
    series = grouped(map(point_of, sets), lambda point: () if is_one_chart else point.first.test)
    alarms, charts = [], []
    for _, points in sorted(series.items()):
        if is_by_day := days_differ(points):
            points = by_day(points)
        alarms += chart(points)
        charts.append(ChartPair([point.first for point in points], is_by_day))
    alarms.sort(key=lambda alarm: alarm.at.place)
    longest = max(map(len, groups), default=0)
    return Control(specimens, alarms, charts, len(sets) < len(checked), longest)
