"""The one record of a test result, and the one key of a batch.

JSON and files both fill `Rows`, and `results_in` makes the records from them. Review, training and
a prediction's breaks all read these.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from service.concrete.catalogue import (
    AGE,
    BATCH,
    CAST_DATE,
    CORRECTION,
    MIX_ID,
    PROPERTIES,
    SPECIMEN_ID,
    STRENGTH,
    VOID,
    Property,
)
from service.core.errors import Problem
from service.core.labels import LOCATION, REMARKS
from service.core.rows import Rows
from service.core.variable import level_key

Bound = Literal["", "<", ">"]

_VOID_WORDS, _VALID_WORDS = ("yes", "void", "invalid", "true"), ("", "no", "valid", "false")


class Batch(NamedTuple):
    """One load of concrete, as it was stated. A part that was not given is empty."""

    reference: str
    location: str
    cast_date: str  # ISO 8601
    mix_id: str

    @property
    def is_named(self) -> bool:
        """With neither a reference nor a location, nothing shows two lines to be of one load."""
        return bool(self.reference or self.location)

    @property
    def key(self) -> tuple[str, ...]:
        """What identifies a named batch. Capitals and spacing do not count."""
        return tuple("".join(part.casefold().split()) for part in self)


class Result(NamedTuple):
    """One specimen's result for one property, or a specimen that awaits its test."""

    batch: Batch
    specimen: str  # its kind, such as "100 mm cube" or "core"; empty if that is not stated
    specimen_id: str
    age_days: float | None  # None for a test of the fresh mix, or if no age is given yet
    measured: Property
    value: float | None  # in the property's unit, after any correction; None until it is tested
    bound: Bound  # the true value is below or above `value`
    void: bool
    remarks: str
    row: int  # in `Rows`. With `field`, it gives the cell that the result came from
    field: str  # the property's name, or "breaks"

    @property
    def is_core(self) -> bool:
        return is_core(self.specimen)


def is_core(specimen: str) -> bool:
    return not {"core", "cores"}.isdisjoint(level_key(specimen)[0])


def batches_in(rows: Rows) -> list[Batch]:
    """The batch of each row."""
    parts = (rows.label(part.name).tolist() for part in (BATCH, LOCATION, CAST_DATE, MIX_ID))
    return list(map(Batch, *parts))


def check_void(rows: Rows) -> None:
    """Any word but those that plainly mean void or valid is an error."""
    if VOID.name in rows.labels:
        known = (*_VOID_WORDS, *_VALID_WORDS)
        wrong = [
            row for row, word in enumerate(rows.labels[VOID.name]) if word.lower() not in known
        ]
        msg = "must be yes, void or invalid, or else no, valid or blank"
        rows.report(wrong, Problem((VOID.name,), msg, "enum"))


def results_in(rows: Rows) -> list[Result]:
    """Every result, in the order of the rows. A row's break columns must be among its points.

    A row with no result of the hardened mix stands for a strength that is still to come, unless it
    is a test of the fresh mix alone, which has no age.
    """
    batches = batches_in(rows)
    kinds = rows.levels["specimen"].tolist() if "specimen" in rows.levels else [""] * len(rows)
    ids, remarks = rows.label(SPECIMEN_ID.name).tolist(), rows.label(REMARKS.name).tolist()
    void = [word.lower() in _VOID_WORDS for word in rows.label(VOID.name).tolist()]
    results = [
        Result(
            batches[row], kinds[row], ids[row], age, measured, value, bound, void[row],
            remarks[row], row, field,
        )
        for row, field, measured, age, value, bound in _tests(rows)
    ]  # fmt: skip
    return sorted(results, key=lambda result: result.row)


def _tests(rows: Rows) -> Iterator[tuple[int, str, Property, float | None, float | None, Bound]]:
    """The row, field, property, age, value and bound of each test."""
    ages = [None if age != age else age for age in rows[AGE.name].tolist()]
    correction = np.nan_to_num(rows.get(CORRECTION.name), nan=1)
    has_hardened, has_fresh = np.zeros((2, len(rows)), dtype=bool)
    for measured in PROPERTIES:
        if measured.name not in rows:
            continue
        values = rows[measured.name]
        if measured is STRENGTH and CORRECTION.name in rows:
            values = (values * correction).round(9)
        bounds = rows.bounds.get(measured.name)
        given = ~np.isnan(values)
        (has_hardened if measured.ages else has_fresh)[given] = True
        for row, value in zip(np.flatnonzero(given).tolist(), values[given].tolist(), strict=True):
            age = ages[row] if measured.ages else None
            yield row, measured.name, measured, age, value, "" if bounds is None else bounds[row]
    for row, age, value in zip(*(part.tolist() for part in rows.points), strict=True):
        yield row, "breaks", STRENGTH, age, value, ""
    is_fresh_test = has_fresh & np.isnan(rows[AGE.name])
    for row in np.flatnonzero(~(has_hardened | is_fresh_test)).tolist():
        yield row, STRENGTH.name, STRENGTH, ages[row], None, ""
