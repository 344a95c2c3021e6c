"""A chart of a printed report, which `parts.html` draws as inline SVG.

No plotting library is used, so that an install without training can write the reports.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Frame(NamedTuple):
    """The size of a drawing in its own units, and the edges of the plot within it."""

    width: int
    height: int
    left: int
    right: int
    top: int
    bottom: int


@dataclass
class Chart:
    """Positions are in the drawing's units. A `style` is a class in the report's style sheet."""

    title: str
    frame: Frame
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    has_upright_grid: bool = False
    paths: list[tuple[str, str]] = field(default_factory=list)  # style, SVG path data
    legend: list[tuple[str, str]] = field(default_factory=list)  # style, meaning

    def draw(self, style: str, meaning: str, path: str) -> None:
        if path:
            self.paths.append((style, path))
            self.legend.append((style, meaning))
