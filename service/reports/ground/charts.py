"""The geometry of a stratum's grading envelope. The template draws it as inline SVG."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from service.grouting.investigation import Envelope

WIDTH, HEIGHT = 300, 170  # of the drawing, in its own units
LEFT, RIGHT, TOP, BOTTOM = 30, WIDTH - 18, 8, HEIGHT - 20  # of the plot within it
_PASSING_TICKS = (0, 15, 50, 100)  # with the line on which D15 is read
_USUAL_SIZES_MM = (0.01, 10.0)  # every chart shows at least these


class Chart(NamedTuple):
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    band: str  # SVG path data


def envelope_charts(envelopes: Sequence[Envelope]) -> list[Chart]:
    """The percentage passing against log size, all on the same axes."""
    sizes = [*_USUAL_SIZES_MM, *(size for one in envelopes for size in one["size_mm"])]
    first, last = floor(log10(min(sizes))), ceil(log10(max(sizes)))

    def x(size_mm: float) -> float:
        return round(float(np.interp(log10(size_mm), (first, last), (LEFT, RIGHT))), 1)

    def y(passing_pct: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * passing_pct / 100, 1)

    def band(one: Envelope) -> str:
        upper = zip(one["size_mm"], one["upper_passing_pct"], strict=True)
        lower = zip(one["size_mm"][::-1], one["lower_passing_pct"][::-1], strict=True)
        return "M" + "L".join(f"{x(size)},{y(passing)}" for size, passing in (*upper, *lower)) + "Z"

    x_ticks = [(x(10.0**power), f"{10.0**power:g}") for power in range(first, last + 1)]
    y_ticks = [(y(tick), str(tick)) for tick in _PASSING_TICKS]
    return [Chart(x_ticks, y_ticks, band(one)) for one in envelopes]
