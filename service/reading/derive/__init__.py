"""Records become a task's variables, each in its own unit, by arithmetic alone.

values      each column's cells as numbers, dates or text, and the faults among them
masses      kg/m3 from a load's weights, parts, proportions, a slurry or a clay's type
specimens   each specimen's shape, and the area that bore its load
results     each test result, with its age
"""

import numpy as np

from service.concrete.catalogue import CAST_DATE, PROPERTY, SPEC_AGE, VOID
from service.core.labels import REMARKS
from service.reading import roles
from service.reading.apply.records import Records
from service.reading.derive import masses, results
from service.reading.derive.values import Values
from service.reading.layout import UNREAD
from service.reading.sources.grid import text_of
from service.reading.words import LONGEST_HEADING, key_of


def derive(records: Records, means_first: bool = False) -> Values:
    """With `means_first`, a stated mean is taken in place of the specimens beside it."""
    values = Values(records)
    task = records.task
    for role in dict.fromkeys(column.spec.role for column in records.columns):
        is_worked_out = role in roles.of_task(task) and role not in task.catalogue
        if role in (*UNREAD, *PROPERTY, CAST_DATE.name) or is_worked_out:
            continue
        variable = records.variable(role)
        if variable.is_text or records.of(role)[0].spec.category:
            (values.levels if variable.role == "factor" else values.labels)[role] = values.text(
                role
            )
        elif variable.role != "ingredient":
            values.numbers[role] = values.one(role)
    if roles.is_concrete(task):
        masses.convert(values)
        values.series = results.gather(values, means_first)
        _read_age_of_limits(values)
        _void_by_remarks(values)
    return values


def _void_by_remarks(values: Values) -> None:
    """As the layout says of each remark. A column that says what is void outranks them."""
    records = values.records
    voiding = {key_of(text) for text, is_void in records.layout.voided_by.items() if is_void}
    if voiding and not records.of(VOID.name):
        marks = np.full(len(values), "", dtype=object)
        for column in records.of(REMARKS.name):
            keys = column.cells.mapped(lambda cell: key_of(text_of(cell)[:LONGEST_HEADING]))
            marks[keys.map(voiding.__contains__)] = "void"
        values.labels[VOID.name] = marks


def _read_age_of_limits(values: Values) -> None:
    """From a heading such as "Min 56-day strength (MPa)"."""
    for column in values.records.columns:
        if column.spec.age_days and values.records.kind_of(column.spec) == "limit":
            stated = values.numbers.setdefault(SPEC_AGE.name, values.blank())
            np.nan_to_num(stated, copy=False, nan=column.spec.age_days)
            msg = "is for another age than the row's other limits; keep those of one age"
            values.refuse(stated != column.spec.age_days, column, msg, "contradiction")
