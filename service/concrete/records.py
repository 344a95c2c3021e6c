"""The one record of a test result, and the one key of a batch.

JSON and files both fill `Rows`, and `results_in` makes the records from them. Review, training and
a prediction's breaks all read these.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from service.concrete import mix
from service.concrete.bounds import BREAKS, Bound, bounded_breaks
from service.concrete.catalogue import (
    AGE,
    BATCH,
    CAST_DATE,
    CORRECTION,
    MIX_ID,
    PROPERTIES,
    SPEC_AGE,
    SPECIMEN_ID,
    STRENGTH,
    VOID,
    Property,
)
from service.concrete.specification import ENDS, Window, name_key
from service.core.arrays import Mask
from service.core.errors import Problem
from service.core.labels import LOCATION, REMARKS
from service.core.rows import Points, Rows
from service.core.variable import level_key

_VOID_WORDS, _VALID_WORDS = ("yes", "void", "invalid", "true"), ("", "no", "valid", "false")
# The factors that tell specimens of one batch apart. Every other factor is part of the recipe.
_SPECIMEN, _CURING = SPECIMEN_FACTORS = "specimen", "curing_temperature_c"
_ANY_AGE = 28  # days, for a row whose tests, if it has any, are of the fresh mix
_CURING_GAP_C = 3  # a curing tank varies by a degree or two; a wider gap is another regime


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
        return tuple(map(name_key, self))


class OwnLimits(NamedTuple):
    """The limits that a row states for itself, by property, and the age that they are for."""

    windows: Mapping[str, Window]
    age_days: float | None


class Result(NamedTuple):
    """One specimen's result for one property, or a specimen that awaits its test."""

    batch: Batch
    specimen: str  # its kind, such as "100 mm cube" or "core"; empty if that is not stated
    specimen_id: str  # empty for a test of the fresh mix, which is of no specimen
    age_days: float | None  # None for a test of the fresh mix, or if no age is given yet
    measured: Property
    value: float | None  # in the property's unit, after any correction; None until it is tested
    bound: Bound  # the true value is below or above `value`
    void: bool
    remarks: str
    row: int  # in `Rows`. With `field`, it gives the cell that the result came from
    field: str  # the property's name, or "breaks"
    line: int = 0  # of the file; a line with several specimens gives several rows
    curing: str = ""  # its regime, such as "cured at about 20 C"
    limits: OwnLimits | None = None
    in_error: bool = False  # something in its row is; if that is the result, it has no value
    is_impossible: bool = False  # stronger than its mix can be

    @property
    def is_core(self) -> bool:
        return is_core(self.specimen)

    @property
    def kind(self) -> str:
        """Only specimens of one kind are averaged: cubes and cylinders never are."""
        return f"{self.specimen}, {self.curing}".strip(", ") if self.curing else self.specimen


@lru_cache(maxsize=256)
def is_core(specimen: str) -> bool:
    return not {"core", "cores", "cored"}.isdisjoint(level_key(specimen)[0])


def batches_in(rows: Rows) -> list[Batch]:
    """The batch of each row. Names that differ only in capitals or spacing get one spelling.

    A row may leave out its location, date or mix if the rows of its reference give only one.
    """
    references, *parts = (
        _spelt_alike(rows.label(part.name).tolist(), name_key)
        for part in (BATCH, LOCATION, CAST_DATE, MIX_ID)
    )
    stated = list(zip(references, *(_completed(part, references) for part in parts), strict=True))
    batches = {parts: Batch._make(parts) for parts in set(stated)}
    return list(map(batches.__getitem__, stated))


def _spelt_alike(names: list[str], key: Callable[[str], Hashable]) -> list[str]:
    first: dict[Hashable, str] = {}
    spelling = {name: first.setdefault(key(name), name) for name in dict.fromkeys(names)}
    return list(map(spelling.__getitem__, names))


def _completed(part: list[str], references: list[str]) -> list[str]:
    if all(part) or not any(part):
        return part
    given = defaultdict(set)
    for reference, text in zip(references, part, strict=True):
        if reference and text:
            given[reference].add(text)
    only = {reference: texts.pop() for reference, texts in given.items() if len(texts) == 1}
    return [text or only.get(name, "") for name, text in zip(references, part, strict=True)]


def check_void(rows: Rows) -> None:
    """Any word but those that plainly mean void or valid is an error."""
    if VOID.name in rows.labels:
        known = (*_VOID_WORDS, *_VALID_WORDS)
        wrong = [
            row for row, word in enumerate(rows.labels[VOID.name]) if word.lower() not in known
        ]
        msg = "must be yes, void or invalid, or else no, valid or blank"
        rows.report(wrong, Problem((VOID.name,), msg, "enum"))


def check_for_training(rows: Rows) -> None:
    """Record in `rows.problems` whatever a model cannot learn from. Void rows are not looked at."""
    aged = [rows.get(measured.name) for measured in PROPERTIES if measured.ages]
    is_timeless = np.isnan(aged).all(axis=0) & np.isnan(rows[AGE.name])
    rows[AGE.name][is_timeless] = _ANY_AGE
    mix.check(rows)
    check_void(rows)
    for name, signs in rows.bounds.items():
        msg = "is a bound, which a model cannot learn from; give the value, or leave it out"
        rows.refuse(signs != "", name, msg, "bound")
    for row in np.flatnonzero(_are_void(rows)).tolist():
        rows.problems.pop(row, None)


def _are_void(rows: Rows) -> Mask:
    return np.array([word.lower() in _VOID_WORDS for word in rows.label(VOID.name)], dtype=bool)


def as_counted(rows: Rows) -> Rows:
    """For a prediction: the rows with their strengths corrected, and without void results."""
    if VOID.name not in rows.labels and CORRECTION.name not in rows:
        return rows
    rows, void = _corrected(rows), _are_void(rows)
    for measured in PROPERTIES:
        if measured.name in rows:
            rows[measured.name][void] = np.nan
    rows.points = Points._make(part[~void[rows.points.row]] for part in rows.points)
    if BREAKS in rows.bounds:
        rows.bounds[BREAKS][void] = ""
    return rows


def _corrected(rows: Rows) -> Rows:
    """A copy in which each strength is multiplied by its row's correction."""
    rows = rows.take(np.arange(len(rows)))
    if CORRECTION.name in rows:
        factor = np.nan_to_num(rows[CORRECTION.name], nan=1)
        if STRENGTH.name in rows:
            rows[STRENGTH.name][:] = (rows[STRENGTH.name] * factor).round(9)
        rows.points = rows.points._replace(y=(rows.points.y * factor[rows.points.row]).round(9))
    return rows


def results_in(rows: Rows, lines: Sequence[int] | None = None) -> list[Result]:
    """Every result, in the order of the rows. A row's break columns must be among its points.

    A row with no result of the hardened mix stands for a strength that is still to come, unless it
    is a test of the fresh mix alone, which has no age. `lines` has each row's line in its file.
    """
    batches, curing, limits = batches_in(rows), _curing_regimes(rows), _own_limits(rows)
    kinds = rows.levels[_SPECIMEN].tolist() if _SPECIMEN in rows.levels else [""] * len(rows)
    kinds, void = _spelt_alike(kinds, level_key), _are_void(rows).tolist()
    ids, remarks = rows.label(SPECIMEN_ID.name).tolist(), rows.label(REMARKS.name).tolist()
    lines = range(len(rows)) if lines is None else lines
    tests = _tests(_corrected(rows) if CORRECTION.name in rows else rows)
    return [
        Result(
            batches[row], kinds[row], ids[row] if measured.ages else "", age, measured, value,
            bound, void[row], remarks[row], row, field, lines[row], curing[row], limits[row],
        )
        for row, field, measured, age, value, bound in sorted(tests, key=itemgetter(0))
    ]  # fmt: skip


def _tests(rows: Rows) -> Iterator[tuple[int, str, Property, float | None, float | None, Bound]]:
    """The row, field, property, age, value and bound of each test."""
    ages = [None if age != age else age for age in rows[AGE.name].tolist()]
    has_hardened, has_fresh = np.zeros((2, len(rows)), dtype=bool)
    for measured in PROPERTIES:
        if measured.name not in rows:
            continue
        values, bounds = rows[measured.name], rows.bounds.get(measured.name)
        given = ~np.isnan(values)
        (has_hardened if measured.ages else has_fresh)[given] = True
        for row, value in zip(np.flatnonzero(given).tolist(), values[given].tolist(), strict=True):
            age = ages[row] if measured.ages else None
            yield row, measured.name, measured, age, value, "" if bounds is None else bounds[row]
    for row, age, value in zip(*(part.tolist() for part in rows.points), strict=True):
        yield row, BREAKS, STRENGTH, age, value, ""
    for row, age, value, bound in bounded_breaks(rows):
        yield row, BREAKS, STRENGTH, age, value, bound
    is_fresh_test = has_fresh & np.isnan(rows[AGE.name])
    for row in np.flatnonzero(~(has_hardened | is_fresh_test)).tolist():
        yield row, STRENGTH.name, STRENGTH, ages[row], None, ""


def _curing_regimes(rows: Rows) -> list[str]:
    celsius = rows.get(_CURING)
    distinct = np.unique(celsius[~np.isnan(celsius)])
    names: dict[float, str] = {}
    for regime in np.split(distinct, np.flatnonzero(np.diff(distinct) > _CURING_GAP_C) + 1):
        if len(regime):
            names |= dict.fromkeys(regime.tolist(), f"cured at about {regime.mean():.0f} C")
    return [names.get(degrees, "") for degrees in celsius.tolist()]


def _own_limits(rows: Rows) -> Sequence[OwnLimits | None]:
    """A limit or an age that is out of range is an error of its row, and is no limit."""
    limited = [
        p for p in PROPERTIES if p.column("spec_min") in rows or p.column("spec_max") in rows
    ]
    variables = [SPEC_AGE, *(p.limit(end) for p in limited for end in ENDS)]
    columns = (
        np.where(np.isnan(values) | v.excludes(values), None, values).tolist()  # type: ignore[call-overload]
        for v in variables
        for values in [rows.get(v.name)]
    )
    stated = list(zip(*columns, strict=True))
    limits = {}
    for case in set(stated):
        age, *ends = case
        pairs = zip(limited, map(Window, ends[::2], ends[1::2]), strict=True)
        windows = {measured.name: window for measured, window in pairs if window.is_given}
        limits[case] = OwnLimits(windows, age) if windows or age else None
    return list(map(limits.__getitem__, stated))
