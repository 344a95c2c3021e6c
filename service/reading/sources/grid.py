"""Cells as they stood in the user's file, before anything is known of their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

Cell = str | float  # a float only where a workbook holds a number; a date is ISO 8601 text
UNCALCULATED = "#UNCALCULATED"  # a formula that was saved without its result
HEADER_SEARCH_ROWS = 100


class Merge(NamedTuple):
    """Cells that a workbook shows as one, with the value in the first. Places count from zero."""

    column: int
    top: int
    bottom: int
    width: int


@dataclass
class Grid:
    """The rows of one tab, from the first, blank ones included."""

    name: str
    rows: list[list[Cell]]
    merges: Sequence[Merge] = ()
    hidden_rows: Sequence[int] = ()  # as a spreadsheet numbers them


@dataclass
class Book:
    """All that was read of one workbook."""

    grids: list[Grid]
    tab_names: Sequence[str] = ()  # of its visible tabs, read or not
    shows_percentages: bool = True  # False where a cell shown as 40% comes as 0.4


def text_of(cell: Cell) -> str:
    """A number is given to 15 digits, as a spreadsheet shows it."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def as_percentage(cell: Cell) -> Cell:
    """As a spreadsheet shows a cell of that format."""
    return cell if isinstance(cell, str) else f"{100 * cell:.15g}%"
