"""Whether a mix meets its limits: by what was measured on it, or else by its interval."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from service.concrete import bounds
from service.concrete.catalogue import AGE, SPEC_AGE, STRENGTH, Property
from service.concrete.row_limits import AGE_TERM, TOLERANCE_TERM
from service.core.arrays import Floats, Ints, Mask, labels
from service.core.rows import Rows

Conformity = Literal["within", "below", "above", "uncertain"]
NO_LIMITS, UNCERTAIN, WITHIN, BELOW, ABOVE = range(5)
CONFORMITY = labels(None, "uncertain", "within", "below", "above")
_GRAVITY = np.array([0, 2, 1, 3, 3])  # of each code: a failure outranks a doubt, and that a pass

# A test within this share of an age is a test at that age: in whole days, 26 to 30 stand for 28.
AGE_TOLERANCE = 0.1


def allowed_days(asked_days: Any, tolerance_days: Any = None) -> Any:
    """How early or late a test may be. A specification's tolerance replaces the usual one."""
    return AGE_TOLERANCE * asked_days if tolerance_days is None else tolerance_days


def at_age(tested_days: Any, asked_days: Any, tolerance_days: Any = None) -> Any:
    """Whether a test counts as one at the age asked for. It takes numbers or arrays."""
    return abs(tested_days - asked_days) <= allowed_days(asked_days, tolerance_days) + 1e-9


def _tolerances(rows: Rows, measured: Property, asked_days: Floats) -> Floats:
    stated = rows.terms.get(measured.column(TOLERANCE_TERM))
    usual = allowed_days(asked_days)
    return usual if stated is None else np.where(np.isnan(stated), usual, stated)


def off_spec_age(rows: Rows, measured: Property) -> Mask:
    """The rows whose limits are stated to be for another age than the one asked for."""
    stated = rows.terms.get(measured.column(AGE_TERM), np.nan)
    age = np.where(np.isnan(rows.get(SPEC_AGE.name)), stated, rows.get(SPEC_AGE.name))
    is_due = at_age(rows[AGE.name], age, _tolerances(rows, measured, age))
    return ~(np.isnan(age) | is_due) & measured.ages


def of_interval(lower: Floats, upper: Floats, least: Floats, most: Floats) -> Ints:
    """Decisive only where the whole interval is on one side. A missing limit or end is NaN."""
    no_least, no_most = np.isnan(least), np.isnan(most)
    codes = np.full(len(lower), UNCERTAIN)
    codes[((lower >= least) | no_least) & ((upper <= most) | no_most)] = WITHIN
    codes[upper < least] = BELOW
    codes[lower > most] = ABOVE
    codes[no_least & no_most] = NO_LIMITS
    return codes


class Tests(NamedTuple):
    """The results at the age asked for. `low` and `high` differ only for a bound."""

    row: Ints
    value: Floats
    low: Floats
    high: Floats


def tests_at_age(rows: Rows, measured: Property) -> Tests | None:
    """Each row's own result, and for strength its breaks at that age. None if there are none."""
    found: list[tuple[int, float, str]] = []
    if measured.name in rows:
        own = np.flatnonzero(~np.isnan(rows[measured.name]))
        signs = rows.bounds[measured.name][own] if measured.name in rows.bounds else [""] * len(own)
        found += zip(own.tolist(), rows[measured.name][own].tolist(), signs, strict=True)
    if measured is STRENGTH and (len(rows.points.row) or rows.bounds):
        asked, (row, age, mpa) = rows[AGE.name], rows.points
        allowed = _tolerances(rows, measured, asked)
        due = at_age(age, asked[row], allowed[row])
        found += ((at, y, "") for at, y in zip(row[due].tolist(), mpa[due].tolist(), strict=True))
        found += (
            (at, value, bound)
            for at, days, value, bound in bounds.bounded_breaks(rows)
            if at_age(days, asked[at], allowed[at])
        )
    if not found:
        return None
    table = np.array([(at, value, *bounds.span(value, bound)) for at, value, bound in found]).T
    return Tests(table[0].astype(np.intp), table[1], table[2], table[3])


def overrule(codes: Ints, tests: Tests, is_slip: Mask, least: Floats, most: Floats) -> None:
    """A measurement outranks a model. One specimen beyond a limit is enough to fail.

    A slipped decimal point passes a minimum too, so nothing passes on what looks like one.
    """
    each = of_interval(tests.low, tests.high, least[tests.row], most[tests.row])
    each[is_slip & (each == WITHIN)] = UNCERTAIN
    for code in (WITHIN, UNCERTAIN, ABOVE, BELOW):
        codes[tests.row[each == code]] = code


def overall(verdicts: Sequence[Ints]) -> Ints:
    """For each row, the gravest of its properties' codes, or the first of those that fail."""
    table = np.array(verdicts)
    return table[_GRAVITY[table].argmax(axis=0), np.arange(table.shape[1])]
