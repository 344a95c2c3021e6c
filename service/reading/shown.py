"""The user's own columns as an answer shows them, beside any that were worked out."""

import numpy as np

from service.concrete.catalogue import AGE, BREAK_AGE, BREAK_STRENGTH, CATALOGUE, PROPERTY, STRENGTH
from service.core.arrays import Floats
from service.reading.derive.values import Values
from service.reading.grading.readings import parse_numbers
from service.reading.layout import STATED, Fixed
from service.reading.reshape import Shaped
from service.reading.roles import LOAD, READING, RESULT_AGE
from service.reading.sources.grid import Cell
from service.reading.table import Table

_OF_A_SPECIMEN = {LOAD.name, AGE.name, BREAK_AGE.name, BREAK_STRENGTH.name, *PROPERTY}


def table_of(
    values: Values, shaped: Shaped, is_by_specimen: bool
) -> tuple[Table, dict[int, Floats]]:
    """The table, and by position the numbers of its numeric columns before any conversion.

    Where a record has become a row for each specimen, its result columns give way to tidy ones.
    """
    records, lines = values.records, shaped.lines
    is_same = len(lines) == len(records)
    table = records.table.places_of(None if is_same else lines)
    is_wide = is_by_specimen and any(one.nominal_days or one.number for one in values.series)
    numbers = {}
    for column in records.columns:
        spec = column.spec
        if is_wide and spec.role in _OF_A_SPECIMEN:
            continue
        cells: list[Cell] | None = None
        stated = values.stated.get(column)
        if spec.role == READING.name:
            stated = parse_numbers(column.cells, mark=records.layout.decimal_mark)[0]
        if stated is not None:
            # The answer keeps ditto marks and bounds as they were typed.
            is_as_typed = column.typed.codes != column.cells.codes
            is_as_typed |= column.typed.map(lambda cell: str(cell).lstrip()[:1] in ("<", ">"))
            numbers[len(table.header)] = np.where(is_as_typed, np.nan, stated)[lines]
            if isinstance(spec, Fixed) and not np.isnan(stated).any():
                cells = stated[lines].tolist()  # so as to be written with the file's decimal mark
        prefix = {STATED: "stated ", RESULT_AGE.name: "result "}.get(spec.role, "")
        table.header.append(prefix * (spec.heading != spec.role) + spec.heading)
        table.columns.append(cells or (column.typed if is_same else column.typed.take(lines)))
    for name in _worked_out(values, shaped, is_wide):
        bounds = shaped.rows.bounds.get(name, [""] * len(lines))
        pairs = zip(shaped.rows[name].tolist(), bounds, strict=True)
        table.header.append(name)
        table.columns.append(
            [f"{sign}{x:.6g}" if sign else "" if x != x else x for x, sign in pairs]
        )
    return table, numbers


def _worked_out(values: Values, shaped: Shaped, is_wide: bool) -> list[str]:
    rows, records = shaped.rows, values.records
    if is_wide:
        return [name for name in CATALOGUE if name in _OF_A_SPECIMEN and name in rows]
    is_one_load = len(records.of(LOAD.name)) == 1 and not records.of(STRENGTH.name)
    names = [AGE.name] * (not records.of(AGE.name)) + [STRENGTH.name] * is_one_load
    return [name for name in names if name in rows and not np.isnan(rows[name]).all()]
