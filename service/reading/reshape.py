"""Results put where they are expected: a row for each specimen, or breaks beside a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from service.concrete.catalogue import (
    AGE,
    BREAK_AGE,
    BREAK_STRENGTH,
    CORRECTION,
    PROPERTIES,
    SPEC_AGE,
    STRENGTH,
    VOID,
    Property,
)
from service.concrete.conformity import at_age
from service.concrete.records import Result, results_in
from service.concrete.row_limits import impose
from service.concrete.specification import Specification
from service.core.arrays import Floats, Ints, Mask, Texts
from service.core.errors import Problem
from service.core.limits import MAX_BREAKS
from service.core.rows import Points, Rows
from service.reading.derive.specimens import SPECIMEN
from service.reading.derive.values import Series, Values
from service.reading.roles import RESULT_AGE
from service.reading.table import check_size

AGED_LIMITS = {p.column(end) for p in PROPERTIES if p.ages for end in ("spec_min", "spec_max")}
_TOO_MANY = Problem(("breaks",), f"has more than {MAX_BREAKS} strengths", "too_long")
_BOUND = "is a bound, from which no other age can be forecast; leave it out"


@dataclass
class Shaped:
    rows: Rows
    lines: Ints  # the record that each row came from
    headings: dict[str, Texts] = field(default_factory=dict)  # of each row's results, by property
    break_headings: Sequence[str] = ()
    is_folded: bool = False  # a row holds the results of several columns


def as_they_are(values: Values, lines: Ints, more: Mapping[str, Floats] = {}) -> Shaped:
    """A row for each of these records, which may repeat, with no results but `more`."""
    numbers = {name: column[lines] for name, column in values.numbers.items()} | {**more}
    numbers.pop(RESULT_AGE.name, None)
    rows = Rows.of(values.records.task.layout(numbers), numbers, len(lines))
    rows.levels = {name: texts[lines] for name, texts in sorted(values.levels.items())}
    rows.labels = {name: texts[lines] for name, texts in values.labels.items()}
    return Shaped(rows, lines)


def row_for_each_specimen(values: Values) -> Shaped:
    """What is measured once, such as a slump, stands on the first row of its record."""
    aged = [series for series in values.series if series.measured.ages]
    slots = sorted({_slot(series) for series in aged}) or [(0, "", 0)]
    filled = np.zeros((len(values), len(slots)), dtype=bool)
    for series in aged:
        is_wanted = ~np.isnan(series.values) | _is_at_fault(series, values)
        is_wanted |= series.is_dated & (series.number == 0)
        filled[:, slots.index(_slot(series))] |= is_wanted
    has_none = filled.sum(axis=1) == 0  # a batch with no result yet is still a batch
    filled[has_none, 0] = True
    lines, slot = np.nonzero(filled)
    check_size(len(lines), len(values.records.columns))
    is_further = np.r_[False, lines[1:] == lines[:-1]]
    numbers = {AGE.name: values.numbers[RESULT_AGE.name][lines]}
    for name in {BREAK_AGE.name, BREAK_STRENGTH.name} & values.numbers.keys():
        numbers[name] = np.where(is_further, np.nan, values.numbers[name][lines])
    bounds: dict[str, Texts] = {}
    headings: dict[str, Texts] = {}
    shapes = np.full(len(lines), "", dtype=object)
    for series in [*aged, *_fresh(values)]:
        name, rows = series.measured.name, ~is_further
        if series.measured.ages:
            rows = (slot == slots.index(_slot(series))) & ~has_none[lines]
            numbers[AGE.name][rows], shapes[rows] = series.age_days[lines[rows]], series.shape
        blank = np.full(len(lines), "", dtype=object)
        numbers.setdefault(name, np.full(len(lines), np.nan))[rows] = series.values[lines[rows]]
        bounds.setdefault(name, blank)[rows] = series.bounds[lines[rows]]
        headings.setdefault(name, blank.copy())[rows] = series.headings[0]
    shaped = as_they_are(values, lines, numbers)
    shaped.headings = headings
    shaped.rows.bounds = {name: signs for name, signs in bounds.items() if any(signs)}
    if any(shapes):
        stated = shaped.rows.levels.get(SPECIMEN, shapes)
        shaped.rows.levels[SPECIMEN] = np.where(shapes == "", stated, shapes)
    return shaped


def _slot(series: Series) -> tuple[float, str, int]:
    return series.nominal_days or np.inf, series.shape, series.number


def _is_at_fault(series: Series, values: Values) -> Mask:
    """A cell that cannot be read keeps its place, so that it is named and not passed over."""
    at_fault = np.zeros(len(values), dtype=bool)
    for fault in values.faults:
        at_fault[fault.rows] |= fault.heading == series.headings[0]
    return at_fault


def _fresh(values: Values) -> list[Series]:
    """Repeated tests of one fresh mix are readings of one value: their mean, or a bound on it."""
    found = []
    for measured in PROPERTIES:
        if not measured.ages and (each := [s for s in values.series if s.measured is measured]):
            mean = np.ma.masked_invalid([one.values for one in each]).mean(axis=0).filled(np.nan)
            bounds = np.max([one.bounds for one in each], axis=0) if each[1:] else each[0].bounds
            found.append(each[0]._replace(values=mean.round(9), bounds=bounds))
    return found


def beside_questions(values: Values, specification: Specification | None) -> Shaped:
    """A result at the asked age is judged, and any other strength is a break."""
    lines, asked = _questions(values, specification)
    tests = row_for_each_specimen(values)
    # With one result at most in a record, and that at the age asked, nothing needs moving.
    is_placed = len(tests.lines) == len(lines) == len(values)
    is_placed = is_placed and np.array_equal(tests.rows[AGE.name], asked, equal_nan=True)
    blank = {series.measured.name: np.full(len(lines), np.nan) for series in values.series}
    shaped = tests if is_placed else as_they_are(values, lines, {AGE.name: asked, **blank})
    if specification:
        impose(specification, shaped.rows)
    if is_placed:
        return shaped
    shaped.is_folded = True
    shaped.rows.labels.pop(VOID.name, None)  # the records have allowed for these two
    if CORRECTION.name in shaped.rows:
        shaped.rows[CORRECTION.name][:] = np.nan
    by_line: list[list[Result]] = [[] for _ in range(len(values))]
    for result in results_in(tests.rows):
        if result.value is not None and not result.void:
            by_line[tests.lines[result.row]].append(result)
    breaks: list[tuple[int, Result]] = []
    for row, line in enumerate(lines.tolist()):
        breaks += ((row, found) for found in _place(shaped, row, by_line[line], tests))
    shaped.rows.points = Points.of([(row, r.age_days or 0, r.value or 0) for row, r in breaks])
    shaped.break_headings = [tests.headings[STRENGTH.name][result.row] for _, result in breaks]
    if breaks:
        values.remarks.append("Strengths measured at other ages, or in sets, were used as breaks.")
    return shaped


def _questions(values: Values, specification: Specification | None) -> tuple[Ints, Floats]:
    """Each question's record and age: as stated, or that of the limits, or else each heading's."""
    lines = np.arange(len(values))
    for name in (AGE.name, SPEC_AGE.name):
        if name in values.numbers:
            return lines, values.numbers[name].copy()
    if specification and specification.age_days:
        return lines, np.full(len(lines), specification.age_days)
    ages = sorted({series.nominal_days for series in values.series if series.nominal_days})
    check_size(len(lines) * len(ages), len(values.records.columns))
    return lines.repeat(len(ages) or 1), np.tile(ages or [np.nan], len(lines))


def _place(shaped: Shaped, row: int, results: Sequence[Result], tests: Shaped) -> list[Result]:
    """Put one record's results into its question's row, and give those that are breaks."""
    rows, breaks = shaped.rows, []
    asked = rows[AGE.name][row]
    for measured in dict.fromkeys(result.measured for result in results):
        own = [result for result in results if result.measured is measured]
        due = [r for r in own if not measured.ages or (r.age_days and at_age(r.age_days, asked))]
        if measured.ages and any(result.age_days is None for result in own):
            rows.report([row], Problem((measured.name,), "has no age", "missing"))
        elif measured is STRENGTH:
            # A lone specimen stands in the column. Several are all breaks, so that each is judged.
            due = due if len(due) == 1 else []
            breaks = [result for result in own if result not in due]
        if due:
            worst = _least_favourable(due, measured, rows, row)
            rows[measured.name][row] = worst.value
            heading = tests.headings[measured.name][worst.row]
            for columns, text in ((rows.bounds, worst.bound), (shaped.headings, heading)):
                if text and measured.name not in columns:
                    columns[measured.name] = np.full(len(rows), "", dtype=object)
                if text:
                    columns[measured.name][row] = text
    if any(result.bound for result in breaks):
        rows.report([row], Problem((STRENGTH.name,), _BOUND, "bound"))
    if len(breaks) > MAX_BREAKS:
        rows.report([row], _TOO_MANY)
    return breaks[:MAX_BREAKS]


def _least_favourable(due: Sequence[Result], measured: Property, rows: Rows, row: int) -> Result:
    """One specimen stands for several: the lowest if that is too low, and otherwise the highest."""
    name = measured.column("spec_min")
    least = rows[name][row] if name in rows else np.nan
    lowest, highest = (pick(due, key=lambda result: result.value or 0) for pick in (min, max))
    return lowest if (lowest.value or 0) < least else highest
