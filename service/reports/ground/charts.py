"""The geometry of a stratum's grading envelope."""

from collections.abc import Sequence
from math import ceil, floor, log10

from service.grouting.investigation import Envelope
from service.reports.chart import Chart, Frame

_FRAME = Frame(width=300, height=172, left=30, right=282, top=8, bottom=150)
_PASSING_TICKS = (0, 15, 50, 100)  # with the line on which D15 is read
_USUAL_SIZES_MM = (0.01, 10.0)  # every chart shows at least these


def envelope_charts(envelopes: Sequence[Envelope]) -> list[Chart]:
    """The percentage passing against log size, all on the same axes."""
    sizes = [*_USUAL_SIZES_MM, *(size for one in envelopes for size in one["size_mm"])]
    first, last = floor(log10(min(sizes))), ceil(log10(max(sizes)))

    def x(size_mm: float) -> float:
        way = (log10(size_mm) - first) / (last - first)
        return round(_FRAME.left + (_FRAME.right - _FRAME.left) * way, 1)

    def y(passing_pct: float) -> float:
        return round(_FRAME.bottom - (_FRAME.bottom - _FRAME.top) * passing_pct / 100, 1)

    def band(one: Envelope) -> str:
        upper = zip(one["size_mm"], one["upper_passing_pct"], strict=True)
        lower = zip(one["size_mm"][::-1], one["lower_passing_pct"][::-1], strict=True)
        return "M" + "L".join(f"{x(size)},{y(passing)}" for size, passing in (*upper, *lower)) + "Z"

    x_ticks = [(x(10.0**power), f"{10.0**power:g}") for power in range(first, last + 1)]
    y_ticks = [(y(tick), str(tick)) for tick in _PASSING_TICKS]
    return [
        Chart("Grading envelope", _FRAME, x_ticks, y_ticks, True, [("band", band(one))])
        for one in envelopes
    ]
