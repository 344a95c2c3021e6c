"""The geometry of the acceptance report's charts."""

from collections.abc import Callable, Sequence
from math import ceil, floor, log10

import numpy as np

from service.core.arrays import Floats, Mask
from service.reports.chart import Chart, Frame
from service.review.answer.findings import test_name
from service.review.answer.schema import BatchStanding, Named, SetGroup, SetResult
from service.review.answer.wording import batch_name
from service.review.control.cusum import TUNING, Alarm
from service.review.control.run import ChartPair

WIDTH, HEIGHT = 720, 200  # of the drawing, in its own units
LEFT, RIGHT, TOP, BOTTOM = 58, WIDTH - 14, 10, HEIGHT - 26  # of the plot within it
_TICKS = 5
_LABEL_LENGTH = 14  # characters, so that five labels fit side by side
_LOG_RANGE = 30  # values that span more than this factor, as permeabilities do, go on a log axis
_CUSUM_NAMES = {"off_model": "against the model", "change": "against earlier results"}


class _Axes:
    """Points evenly spaced from left to right, and values from bottom to top."""

    def __init__(self, count: int, values: Floats, may_be_log: bool = False) -> None:
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        self._is_log = may_be_log and low > 0 and high > _LOG_RANGE * low
        self.ticks = _decades(low, high) if self._is_log else _round_ticks(low, high)
        self.x = np.rint(LEFT + (RIGHT - LEFT) * (np.arange(count) + 0.5) / count)

    def y(self, values: Floats) -> Floats:
        scale: Callable[[Floats], Floats] = np.log if self._is_log else np.asarray
        low, high = scale(self.ticks[[0, -1]])
        return np.rint(BOTTOM - (BOTTOM - TOP) * (scale(values) - low) / (high - low))

    def chart(self, title: str, label: Callable[[int], str]) -> Chart:
        """The first and last labels are set in from the edges, to have room on both sides."""
        shown = np.unique(((np.arange(_TICKS) + 0.5) / _TICKS * len(self.x)).astype(int))
        x_ticks = [(int(self.x[at]), label(at)[-_LABEL_LENGTH:]) for at in shown.tolist()]
        heights = self.y(self.ticks).astype(int).tolist()
        y_ticks = [(y, f"{tick + 0.0:g}") for y, tick in zip(heights, self.ticks, strict=True)]
        return Chart(title, Frame(WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM), x_ticks, y_ticks)

    def _each(self, form: str, *columns: Floats) -> list[str]:
        """Points that fall on one spot are drawn once, which bounds the report's size."""
        table = np.array([self.x, *map(self.y, columns)]).T
        points = table[~np.isnan(table).any(axis=1)].astype(int).tolist()
        return list(dict.fromkeys(form.format(*point) for point in points))

    def line(self, values: Floats) -> str:
        points = self._each("{},{}", values)
        return "M" + "L".join(points) if points else ""

    def dots(self, values: Floats, where: Mask) -> str:
        return "".join(self._each("M{},{}h0", np.where(where, values, np.nan)))

    def crosses(self, values: Floats, where: Mask) -> str:
        cross = "M{},{}m-4,-4l8,8m0,-8l-8,8"
        return "".join(self._each(cross, np.where(where, values, np.nan)))

    def bars(self, lowest: Floats, highest: Floats) -> str:
        return "".join(self._each("M{},{}V{}", np.where(lowest < highest, lowest, np.nan), highest))

    def levels(self, values: Sequence[float]) -> str:
        return "".join(f"M{LEFT},{y:.0f}H{RIGHT}" for y in self.y(np.sort(values)))


def _round_ticks(low: float, high: float) -> Floats:
    """About `_TICKS` multiples of 1, 2 or 5 times a power of ten, reaching beyond both ends."""
    margin = 0.05 * ((high - low) or abs(high) or 1)
    low, high = max(low - margin, 0) if low >= 0 else low - margin, high + margin
    rough = (high - low) / _TICKS
    power = 10.0 ** floor(log10(rough))
    step = next(multiple * power for multiple in (1, 2, 5, 10, 20) if multiple * power >= rough)
    return step * np.arange(floor(low / step), ceil(high / step) + 1, dtype=float)


def _decades(low: float, high: float) -> Floats:
    return np.power(10.0, np.arange(floor(log10(low)), ceil(log10(high)) + 1))


def _label(named: Named) -> str:
    return named["cast_date"] or named["name"]


def set_chart(title: str, group: SetGroup, results: Sequence[SetResult]) -> Chart:
    """A run chart of one group's set means against its limits."""
    mean, lowest, highest, average = np.array(
        [(r["mean"], r["lowest"], r["highest"], r["moving_average"]) for r in results], dtype=float
    ).T
    limits = {group["min"], group["max"]}
    bounds = {group["specimen_min"], group["specimen_max"]}
    on_average = {group["moving_average_min"], group["moving_average_max"]} - limits
    lines = [[end for end in ends if end is not None] for ends in (limits, bounds, on_average)]
    axes = _Axes(len(results), np.concatenate([lowest, highest, average, *lines]), may_be_log=True)
    beyond = np.array([result["in_spec"] in ("below", "above") for result in results])
    chart = axes.chart(title, lambda at: _label(results[at]))
    chart.draw("range", "lowest to highest specimen", axes.bars(lowest, highest))
    chart.draw("limit", "limit", axes.levels(lines[0]))
    chart.draw("bound", "floor or ceiling", axes.levels(lines[1]))
    chart.draw("target", "limit on the moving average", axes.levels(lines[2]))
    chart.draw("first", "moving average", axes.line(average))
    chart.draw("dot", "set mean", axes.dots(mean, ~beyond))
    chart.draw("cross", "set mean beyond a limit", axes.crosses(mean, beyond))
    return chart


def forecast_chart(title: str, batches: Sequence[BatchStanding]) -> Chart:
    """Each batch's forecast, beside its result if it has one yet."""
    bands = [one["forecast"] or one["checked_forecast"] for one in batches]
    predicted, lower, upper = np.array(
        [(b["predicted_mpa"], b["lower_mpa"], b["upper_mpa"]) if b else [None] * 3 for b in bands],
        dtype=float,
    ).T
    measured = np.array([one["strength_mpa"] for one in batches], dtype=float)
    awaited = np.array([one["forecast"] is not None for one in batches])
    ends = {end for one in batches for end in (one["min_mpa"], one["max_mpa"])}
    limits = [end for end in ends if end is not None]
    axes = _Axes(len(batches), np.concatenate([lower, upper, measured, limits]), may_be_log=True)
    chart = axes.chart(title, lambda at: _label(batches[at]))
    chart.draw(
        "earlier", "earlier forecast, 90%", axes.bars(np.where(awaited, np.nan, lower), upper)
    )
    chart.draw("band", "forecast, 90%", axes.bars(np.where(awaited, lower, np.nan), upper))
    chart.draw("limit", "limit", axes.levels(limits))
    chart.draw("ahead", "forecast", axes.dots(predicted, awaited))
    chart.draw("dot", "result", axes.dots(measured, ~np.isnan(measured)))
    return chart


def cusum_chart(pair: ChartPair, alarms: Sequence[Alarm], kinds: Sequence[str]) -> Chart:
    """These kinds of sum, each as a share of its limit."""
    results = [point.result for point in pair.points]
    of_median_age = sorted(results, key=lambda one: one.age_days or 0)[len(results) // 2]
    axes = _Axes(len(results), np.array([-1.0, 1.0]))
    chart = axes.chart(
        f"CUSUM of {test_name(of_median_age)}" + ", by day" * pair.by_day,
        lambda at: results[at].batch.cast_date or batch_name(results[at]) or str(at + 1),
    )
    chart.draw("limit", "alarm level", axes.levels([-1, 1]))
    sums = np.array([point.readings for point in pair.points]).T
    for style, kind, readings in zip(("second", "first"), TUNING, sums, strict=True):
        if kind in kinds:
            chart.draw(style, _CUSUM_NAMES[kind], axes.line(readings))
    sides = {a.at: 1 if a.direction == "stronger" else -1 for a in alarms if a.kind in kinds}
    crosses = np.array([sides.get(point, np.nan) for point in pair.points])
    chart.draw("cross", "alarm", axes.crosses(crosses, ~np.isnan(crosses)))
    return chart
