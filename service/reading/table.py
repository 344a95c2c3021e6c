"""Cells as they stood in the user's file: a grid for each tab, and a table under its header."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, overload

from numpy.typing import NDArray

from service.core.errors import Problem, TooLargeError
from service.core.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from service.core.rows import NO_POINTS, Points
from service.grouting.strata import NO_GEOLOGY, Geology

Cell = str | float  # a float only where a workbook holds a number; a date is ISO 8601 text
HEADER_SEARCH_ROWS = 100
UNCALCULATED = "#UNCALCULATED"  # a formula that was saved without its result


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
    # A text file's later rows are parsed only as they are used, which can be done once.
    later_rows: Iterable[list[Cell]] = ()
    is_large_text: bool = False


class Dialect(NamedTuple):
    """How a text table is written. The answer to it is written in the same way."""

    separator: str = ","
    decimal_mark: str = "."
    byte_order_mark: bool = False


@dataclass
class Book:
    """All that was read of one file."""

    grids: list[Grid]
    tab_names: Sequence[str] = ()  # of a workbook's visible tabs, read or not
    dialect: Dialect = field(default_factory=Dialect)
    remarks: list[str] = field(default_factory=list)
    is_table: bool = True  # False for AGS groups, which `curves` reads whole
    shows_percentages: bool = True  # False where a cell shown as 40% comes as 0.4


class Packed(Sequence[Cell]):
    """A long column of text, in a quarter of the memory that a list of it takes."""

    def __init__(self, texts: NDArray[Any]) -> None:
        self.texts = texts

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Cell]:
        return iter(self.texts.tolist())

    @overload
    def __getitem__(self, at: int) -> Cell: ...
    @overload
    def __getitem__(self, at: slice) -> list[Cell]: ...
    def __getitem__(self, at: int | slice) -> Cell | list[Cell]:
        return self.texts[at].tolist() if isinstance(at, slice) else self.texts[at]


@dataclass
class Table:
    header: list[str]
    columns: list[Sequence[Cell]]
    row_numbers: list[int]  # as a spreadsheet shows them
    problems: dict[int, list[Problem]] = field(default_factory=dict)
    points: Points = NO_POINTS  # each row's grading curve, where the file holds curves
    tabs: Sequence[str] = ()  # each row's tab, where several were joined
    remarks: list[str] = field(default_factory=list)  # what the user should know of its reading
    title: str = ""  # whatever stands above the header
    # The headed columns that `points` were read from, if any. They are only carried to the answer.
    sieve_columns: Sequence[tuple[str, Sequence[Cell]]] = ()
    geology: Geology = NO_GEOLOGY  # of an AGS file

    def __len__(self) -> int:
        return len(self.row_numbers)

    def place(self, row: int) -> str:
        """Where a row stands in the user's file."""
        number = f"row {self.row_numbers[row]}"
        return f'tab "{self.tabs[row]}", {number}' if self.tabs else number

    def take(self, rows: Sequence[int]) -> "Table":
        """These rows, of a table with no curves. Rows may repeat."""
        problems = {new: self.problems[old] for new, old in enumerate(rows) if old in self.problems}
        return replace(
            self,
            columns=[
                Packed(cells.texts[list(rows)])
                if isinstance(cells, Packed)
                else [cells[row] for row in rows]
                for cells in self.columns
            ],
            row_numbers=[self.row_numbers[row] for row in rows],
            problems={row: list(found) for row, found in problems.items()},
            tabs=[self.tabs[row] for row in rows] if self.tabs else (),
        )


def text_of(cell: Cell) -> str:
    """A number is given to 15 digits, as a spreadsheet shows it."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def as_percentage(cell: Cell) -> Cell:
    """As a spreadsheet shows a cell of that format."""
    return cell if isinstance(cell, str) else f"{100 * cell:.15g}%"


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TooLargeError(f"the table has more than {limit:,} {what}; split it")


def listed(names: Sequence[object], most: int = 12) -> str:
    """For a message, which must stay short whatever the file holds."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(" ".join(str(name).split())[:80] for name in names[:most]) + more
