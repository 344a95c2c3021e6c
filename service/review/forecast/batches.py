"""A forecast for each batch that awaits its strength, from the register's own record."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from service.concrete.records import Result
from service.concrete.specification import Window
from service.review.batches import CastBatch
from service.review.control.specimens import is_plain_strength
from service.review.forecast.replay import MAX_CHECKED, forecast_register
from service.review.forecast.series import Forecast, Series
from service.review.mixes import Mixes
from service.review.sets import Lacking, Tests
from service.review.verdict import Side

_MOST_AGES = 4  # of the limits in one register; each takes a pass over it


class AwaitedSet(NamedTuple):
    forecast: Forecast
    latest: Result  # the batch's last break, or with none its blank row
    age_days: float
    window: Window

    @property
    def chance_within(self) -> float:
        return self.forecast.chance_between(*self.window)

    @property
    def risk(self) -> tuple[float, Side]:
        """The greater of the chances of falling below the limits and above them."""
        below = 1 - self.forecast.chance_between(self.window.least, None)
        above = 1 - self.forecast.chance_between(None, self.window.most)
        return (above, "above") if above > below else (below, "below")


class BatchForecasts(NamedTuple):
    awaiting: int  # batches of the period
    awaited: dict[CastBatch, AwaitedSet]  # for those that could be forecast
    checked: dict[CastBatch, Forecast]  # what would have been forecast of batches since tested
    checks: int  # the forecasts that were checked
    mean_error_pct: float | None
    coverage_pct: float | None


class _Sample(NamedTuple):
    """The strengths of one batch and kind of specimen."""

    batch: CastBatch
    results: list[Result]


def forecast_batches(strength: Tests, batches: Sequence[CastBatch], mixes: Mixes) -> BatchForecasts:
    """Where a batch has two kinds of specimen, its forecast is that of the likelier to fail."""
    waiting = {
        one.batch: one
        for one in strength.lacking
        if one.why == "not_yet_due" and one.batch.in_period
    }
    ages = Counter(strength.limits.of_batch(batch).age_days or 0 for batch in batches)
    awaited: dict[CastBatch, AwaitedSet] = {}
    checked: dict[CastBatch, Forecast] = {}
    scores = []
    for age_days, _ in ages.most_common(_MOST_AGES):
        due = {batch: one for batch, one in waiting.items() if one.held.age_days == age_days}
        samples = _samples(batches, due)
        found = forecast_register(_series(strength, samples, age_days, mixes), age_days)
        for at, forecast in found.awaiting.items():
            batch, results = samples[at]
            if batch in due:
                latest = max(results or due[batch].results, key=lambda one: one.age_days or 0)
                new = AwaitedSet(forecast, latest, age_days, due[batch].held.window)
                awaited[batch] = min(awaited.get(batch, new), new, key=lambda p: p.chance_within)
        for at, forecast in found.checked.items():
            if strength.limits.of_batch(samples[at].batch).age_days == age_days:
                checked.setdefault(samples[at].batch, forecast)
        if found.count:
            scores.append((found.count, found.mean_error_pct, found.coverage_pct))
    if not scores:
        return BatchForecasts(len(waiting), awaited, checked, 0, None, None)
    counts, *figures = np.array(scores).T
    error, coverage = np.average(figures, axis=1, weights=counts).tolist()
    return BatchForecasts(len(waiting), awaited, checked, int(counts.sum()), error, coverage)


def _samples(batches: Sequence[CastBatch], due: dict[CastBatch, Lacking]) -> list[_Sample]:
    """The latest batches that await a result, and the latest others, in the order of casting.

    Unnamed lines of one age each are taken together by mix and date, so that growth can be learnt.
    """
    others = [batch for batch in batches if batch not in due][-MAX_CHECKED:]
    chosen = {*others, *list(due)[-MAX_CHECKED:]}
    samples: dict[Hashable, _Sample] = {}
    for batch in filter(chosen.__contains__, batches):
        breaks = [one for one in batch.results if is_plain_strength(one) and not one.is_impossible]
        is_part = batch.cast and not batch.name.is_named and batch not in due
        casting = batch.name if is_part and len({one.age_days for one in breaks}) == 1 else batch
        for one in breaks:
            samples.setdefault((casting, one.kind), _Sample(batch, [])).results.append(one)
        if not breaks and batch in due:
            samples[batch, ""] = _Sample(batch, [])
    return list(samples.values())


def _series(
    strength: Tests, samples: Sequence[_Sample], age_days: float, mixes: Mixes
) -> list[Series]:
    """A site's model is the starting point where it applies. The starter never is."""
    series, asked = [], []
    for batch, results in samples:
        first = (results or batch.results)[0]
        strengths = defaultdict(list)
        for one in results:
            is_on_time = strength.limits.is_on_time(one.age_days, age_days)
            strengths[age_days if is_on_time else one.age_days or 0].append(one.value or 0)
        expected: dict[float, tuple[float, float]] = {}
        cast_day = batch.cast.toordinal() if batch.cast else None
        series.append(Series((batch.name.mix_id, first.kind), cast_day, strengths, expected))
        asked += [(expected, first.row, age) for age in {age_days, *strengths}]
    if asked and mixes.model.card.basis != "starter":
        owners, rows, ages = zip(*asked, strict=True)
        found = (part.tolist() for part in mixes.log_strength(np.array(rows), np.array(ages)))
        for expected, age, mean, sd, is_known in zip(owners, ages, *found, strict=True):
            if is_known:
                expected[age] = mean, sd
    return series
