"""Records become a task's variables, each in its own unit, by arithmetic alone.

values      each column's cells as numbers, dates or text, and the faults among them
masses      kg/m3 from a load's weights, parts, proportions, a slurry or a clay's type
specimens   each specimen's shape, and the area that bore its load
results     each test result, with its age
"""

import numpy as np

from service.concrete.catalogue import CAST_DATE, PROPERTY, SPEC_AGE
from service.reading import roles
from service.reading.apply.records import Records
from service.reading.derive import masses, results
from service.reading.derive.values import Values
from service.reading.layout import UNREAD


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
    return values


def _read_age_of_limits(values: Values) -> None:
    """From a heading such as "Min 56-day strength (MPa)"."""
    for column in values.records.columns:
        if column.spec.age_days and values.records.kind_of(column.spec) == "limit":
            stated = values.numbers.setdefault(SPEC_AGE.name, values.blank())
            np.nan_to_num(stated, copy=False, nan=column.spec.age_days)
            msg = "is for another age than the row's other limits; keep those of one age"
            values.refuse(stated != column.spec.age_days, column, msg, "contradiction")
