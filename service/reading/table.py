"""A table of cells under their headings, with the place of each row in the user's file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from service.core.arrays import Ints, Mask
from service.core.errors import Problem, TooLargeError
from service.core.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from service.core.rows import NO_POINTS, Points
from service.grouting.strata import NO_GEOLOGY, Geology
from service.reading.sources.grid import Cell, text_of
from service.reading.sources.pages import Codes
from service.reading.words import LONGEST_HEADING, tidy


class Cells(Sequence[Cell]):
    """One column. Work is done once for each different value in it."""

    def __init__(self, codes: Codes, values: Sequence[Cell]) -> None:
        self.codes, self.values = codes, values

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> Self:
        numbers: dict[Cell, int] = {"": 0}
        codes = [numbers.setdefault(cell, len(numbers)) for cell in cells]
        return cls(np.array(codes, dtype=np.int32), list(numbers))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Cell]:
        return iter(self[:])

    @overload
    def __getitem__(self, at: int) -> Cell: ...
    @overload
    def __getitem__(self, at: slice) -> list[Cell]: ...
    def __getitem__(self, at: int | slice) -> Cell | list[Cell]:
        if isinstance(at, slice):
            return list(map(self.values.__getitem__, self.codes[at].tolist()))
        return self.values[self.codes[at]]

    @property
    def filled(self) -> Mask:
        return self.codes != 0

    @cached_property
    def _present(self) -> Codes:
        return np.flatnonzero(np.bincount(self.codes)).astype(np.int32)

    @cached_property
    def different(self) -> list[Cell]:
        return list(map(self.values.__getitem__, self._present.tolist()))

    def spread(self, each: NDArray[Any]) -> NDArray[Any]:
        """From an entry for each of `different` to an entry for each row."""
        places = np.zeros(self._present.max(initial=0) + 1, dtype=np.int32)
        places[self._present] = np.arange(len(self._present))
        return each[places[self.codes]]

    def map(self, function: Callable[[Cell], Any], dtype: DTypeLike = bool) -> NDArray[Any]:
        return self.spread(np.fromiter(map(function, self.different), dtype, len(self.different)))

    def mapped(self, function: Callable[[Cell], Cell]) -> "Cells":
        new = Cells.of(map(function, self.different))
        return Cells(self.spread(new.codes), new.values)

    def take(self, rows: Ints | Mask) -> "Cells":
        return Cells(self.codes[rows], self.values)

    def texts(self, most: int | None = None) -> list[str]:
        """The start of each of its different texts, but for the blank."""
        filled = (cell for cell in self.different[:most] if cell != "")
        return [tidy(text_of(cell)[:LONGEST_HEADING]) for cell in filled]


@dataclass
class Table:
    header: list[str]
    columns: list[Sequence[Cell]]
    row_numbers: list[int]  # as a spreadsheet shows them
    problems: dict[int, list[Problem]] = field(default_factory=dict)
    points: Points = NO_POINTS  # each row's grading curve, where the file holds curves
    tabs: Sequence[str] = ()  # each row's tab, where several were joined
    remarks: list[str] = field(default_factory=list)  # what the user should know of its reading
    across: bool = False  # each record is a column of the file, which `row_numbers` then counts
    geology: Geology = NO_GEOLOGY  # of an AGS file

    def __len__(self) -> int:
        return len(self.row_numbers)

    def place(self, row: int) -> str:
        """Where a row stands in the user's file."""
        return place_of(self.row_numbers[row], self.tabs[row] if self.tabs else "", self.across)

    def places_of(self, rows: Ints | None) -> "Table":
        """The places and problems of these rows, or of all, with no columns. Rows may repeat."""
        if rows is None:
            return replace(self, header=[], columns=[])
        order = rows.tolist()
        problems = self.problems
        return replace(
            self,
            header=[],
            columns=[],
            row_numbers=[self.row_numbers[row] for row in order],
            problems={new: list(problems[old]) for new, old in enumerate(order) if old in problems},
            tabs=[self.tabs[row] for row in order] if self.tabs else (),
        )


def place_of(number: int, tab: str = "", is_column: bool = False) -> str:
    place = f"column {letters(number)}" if is_column else f"row {number}"
    return f'tab "{tab}", {place}' if tab else place


def letters(number: int) -> str:
    """A column's name in a spreadsheet: A for 1, and AA for 27."""
    return letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TooLargeError(f"the table has more than {limit:,} {what}; split it")
