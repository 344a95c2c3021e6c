"""Readings from any file become a table's curves, and a faulty one is named where it stands."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints
from service.core.errors import InputError, Problem, TooLargeError
from service.core.limits import MAX_SIEVE_POINTS
from service.core.rows import Points
from service.grouting.catalogue import PASSING, SIEVE_SIZE
from service.grouting.grading import Curves
from service.reading import table as tables
from service.reading.apply import numbers
from service.reading.sources.grid import Cell
from service.reading.table import Table

Cells = Sequence[Sequence[Cell]]

_ROUNDING_PCT = 0.5  # a sum of rounded shares may pass 100 by this much


class Readings(NamedTuple):
    """A file's readings in its own order. One with NaN, or with a size of 0, is no point."""

    sample: Ints  # the table's row that each belongs to
    size_mm: Floats
    passing_pct: Floats
    line: Ints  # the line or row of the file
    place: Callable[[int], str]  # words for where one stands, such as "GRAT_PERP in line 14"
    faults: Mapping[int, str]  # by reading, a sentence on each that could not be read


def parse_numbers(
    cells: Sequence[Cell], units: Sequence[str] = (), mark: str | None = None
) -> tuple[Floats, dict[int, str]]:
    """The numbers, which `units` may follow, and what is wrong with each cell that is not one.

    "<1" counts as 1, the most that may have passed. ">99" sets no such limit, and is left out.
    """
    column = cells if isinstance(cells, tables.Cells) else tables.Cells.of(cells)
    if mark is None:
        mark = "," if numbers.marks_shown(column) == {","} else "."
    values, bounds, faults = numbers.parse_column(column, mark, lambda unit: unit.strip() in units)
    if bounds is not None:
        values[bounds == ">"] = np.nan
    if faults is None:
        return values, {}
    return values, {at: numbers.FAULTS[faults[at]] for at in np.flatnonzero(faults != "").tolist()}


def refuse(table: Table, row: int, message: str, kind: str) -> None:
    """A sample's first fault is the one that is told, since the others often follow from it."""
    table.problems.setdefault(row, [Problem(("sieve_curve",), message, kind)])


def attach(table: Table, readings: Readings) -> Table:
    """Give the table its curves."""
    sample, size, passing = readings.sample, readings.size_mm, readings.passing_pct
    passing = np.where((passing > 100) & (passing <= 100 + _ROUNDING_PCT), 100, passing)
    kept = np.flatnonzero(~np.isnan(size) & ~np.isnan(passing) & (size != 0))
    kept = kept[np.argsort(sample[kept], kind="stable")]
    table.points = Points(sample[kept], size[kept], passing[kept])
    count = np.bincount(table.points.row, minlength=len(table.row_numbers))
    if count.max(initial=0) > MAX_SIEVE_POINTS:
        raise TooLargeError(f"a grading curve has more than {MAX_SIEVE_POINTS} points")

    def blame(reading: int, message: str, kind: str) -> None:
        row = int(sample[reading])
        if row not in table.problems:
            table.row_numbers[row] = int(readings.line[reading])
            refuse(table, row, message, kind)

    for reading, message in readings.faults.items():
        blame(reading, message, "number")
    for variable, values in ((SIEVE_SIZE, size), (PASSING, passing)):
        for reading in kept[variable.excludes(values[kept])].tolist():
            message = f"{readings.place(reading)}: {variable.name} {variable.advice}"
            blame(reading, message, "out_of_range")
    suspects: dict[int, list[int]] = {}
    for reading in kept[Curves(table.points, len(count)).suspects()].tolist():
        suspects.setdefault(int(sample[reading]), []).append(reading)
    for first, *others in suspects.values():
        rival = readings.place(others[0]) if others else "the rest of its curve"
        message = f"{readings.place(first)} does not fit {rival}; correct it or leave it out"
        blame(first, message, "out_of_order")
    for row in np.flatnonzero(count == 0).tolist():
        refuse(table, row, "the curve has no readings", "too_short")
    return table


def with_readings(table: Table) -> Table:
    """A file in which no sample has a curve stops, with the first sample's fault as the cause."""
    if not len(table.points.row):
        cause = f"; {table.place(0)}: {table.problems[0][0].msg}" if len(table) else ""
        raise InputError(f"no grading curve in the file can be read{cause}")
    return table
