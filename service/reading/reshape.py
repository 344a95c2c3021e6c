"""Results put where they are expected: a row for each specimen, or breaks beside a question."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from service.concrete.catalogue import (
    AGE,
    BREAK_AGE,
    BREAK_STRENGTH,
    PROPERTIES,
    SPEC_AGE,
    STRENGTH,
)
from service.core.arrays import Floats, Ints, Texts
from service.core.limits import MAX_BREAKS
from service.core.rows import NO_POINTS, Points
from service.reading import specimens
from service.reading.draft import Column, Draft, tidied
from service.reading.qualifiers import Meaning
from service.reading.register import LOAD, RESULT_AGE
from service.reading.results import Series
from service.reading.table import check_size

_AGED_LIMITS = [p.column(end) for p in PROPERTIES if p.ages for end in ("spec_min", "spec_max")]


@dataclass
class Placed:
    """What the draft cannot hold."""

    source: Ints | None = None  # the file's row that each row came from, if they are not the same
    headings: dict[str, Texts] = field(default_factory=dict)  # where they differ from row to row
    breaks: Points = NO_POINTS
    break_headings: Sequence[str] = ()


def place(draft: Draft, series: Sequence[Series]) -> Placed:
    for measured in PROPERTIES:
        # Repeated tests of one fresh mix are readings of one value.
        if not measured.ages and (fresh := [s for s in series if s.measured is measured]):
            draft.numbers[measured.name] = _mean([s.values for s in fresh])
    aged = _with_ages(draft, [s for s in series if s.measured.ages])
    if draft.purpose == "predict":
        return _beside_questions(draft, aged)
    return _row_for_each_specimen(draft, aged)


def _mean(columns: Sequence[Floats]) -> Floats:
    if len(columns) == 1:
        return columns[0]
    return tidied(np.ma.masked_invalid(columns).mean(axis=0).filled(np.nan))


def _with_ages(draft: Draft, series: Sequence[Series]) -> list[Series]:
    """Where only the headings give ages, every heading needs one, unless they all give the same."""
    ages = {s.age_days for s in series if s.age_days is not None}
    if AGE.name in draft.numbers or not ages:
        return list(series)
    kept = []
    for one in series:
        if one.age_days is None and (len(ages) > 1 or one.measured is STRENGTH):
            choices = (f"{one.column.meaning.field} at {age:g} days" for age in sorted(ages))
            one.column.question("does not say at what age it was measured", *choices)
        else:
            kept.append(one._replace(age_days=one.age_days or min(ages)))
    return kept


def _row_for_each_specimen(draft: Draft, series: Sequence[Series]) -> Placed:
    slots = list(dict.fromkeys((s.age_days, s.shape, s.number) for s in series))
    if slots in ([], [(None, "", 0)]):
        for one in series:
            _set_result(draft, one, one.values)
        return Placed()
    slots.sort(key=lambda slot: slot[0] or np.inf)
    filled = np.zeros((len(draft), len(slots)), dtype=bool)
    unread = np.zeros_like(filled)
    for one in series:
        at, is_empty = slots.index((one.age_days, one.shape, one.number)), np.isnan(one.values)
        filled[:, at] |= ~is_empty
        for fault in (fault for fault in draft.faults if fault.heading == one.column.heading):
            unread[fault.rows, at] |= is_empty[fault.rows]
    filled |= unread
    filled[:, 0] |= ~filled.any(axis=1)  # a batch with no result yet is still a batch
    source, slot = np.nonzero(filled)
    placed = Placed(source)
    results = {
        LOAD.name,
        AGE.name,
        BREAK_AGE.name,
        BREAK_STRENGTH.name,
        *(p.name for p in PROPERTIES),
    }
    draft.columns = [c for c in draft.columns if c.meaning.field not in results or c.meaning.doubt]
    draft.remarks.append(f"The results became {len(source):,} rows, one for each specimen and age.")
    _repeat_rows(draft, source)
    # A cell that cannot be read is a fault of its own specimen, and not of the others in its row.
    is_own = unread[source, slot] | ~unread[source].any(axis=1)
    of_specimens = {one.column.heading for one in series}
    draft.faults = [
        fault._replace(rows=fault.rows[is_own[fault.rows]])
        if fault.heading in of_specimens
        else fault
        for fault in draft.faults
    ]
    for name in results - {AGE.name}:  # what was measured once must not count at every age
        if name in draft.numbers:
            draft.numbers[name][1:][source[1:] == source[:-1]] = np.nan
    slot_ages = np.array([np.nan if age is None else age for age, _, _ in slots])[slot]
    draft.numbers[AGE.name] = np.where(
        np.isnan(slot_ages), draft.numbers.get(AGE.name, np.nan), slot_ages
    )
    for one in series:
        name, rows = one.measured.name, slot == slots.index((one.age_days, one.shape, one.number))
        draft.numbers.setdefault(name, np.full(len(source), np.nan))[rows] = one.values[
            source[rows]
        ]
        headings = placed.headings.setdefault(name, np.full(len(source), name, dtype=object))
        headings[rows] = one.column.heading
    shapes = np.array([shape for _, shape, _ in slots], dtype=object)[slot]
    if shapes.any():
        specimens.set_factor(draft, shapes, np.full(len(source), np.nan))
    for name in draft.glossary.vocabulary.task.catalogue:
        if name in results and name in draft.numbers:
            show(draft, name)
    return placed


def _beside_questions(draft: Draft, series: Sequence[Series]) -> Placed:
    """A result at the asked age is judged, and any other strength is a break."""
    placed = Placed(_ask_at_stated_ages(draft, series))
    if AGE.name not in draft.numbers:
        return placed
    asked = draft.numbers[AGE.name]
    _lift_limits_of_other_ages(draft, asked)
    own_age = draft.numbers.get(RESULT_AGE.name, asked)
    for measured in PROPERTIES:
        alike = [s for s in series if s.measured is measured]
        if not alike:
            continue
        values = np.array(
            [s.values if placed.source is None else s.values[placed.source] for s in alike]
        )
        ages = np.array(
            [own_age if s.age_days is None else np.full(len(asked), s.age_days) for s in alike]
        )
        unaged = np.isnan(ages) & ~np.isnan(values) & ~np.isnan(asked)
        draft.refuse(
            unaged.any(axis=0), measured.name, alike[0].column.heading, "has no age", "missing"
        )
        due = np.where(ages == asked, values, np.nan)
        if measured is not STRENGTH:
            _set_result(draft, alike[0], _least_favourable(draft, alike[0], due))
            continue
        # A lone specimen stands in the column. Several are all breaks, so that each is judged.
        is_lone = (~np.isnan(due)).sum(axis=0) == 1
        _set_result(draft, alike[0], np.where(is_lone, np.fmax.reduce(due), np.nan))
        is_break = ~np.isnan(values) & ~np.isnan(ages) & ~(is_lone & ~np.isnan(due))
        for extra in alike[MAX_BREAKS:]:
            extra.column.question(f"is one of more than {MAX_BREAKS} strengths for a row")
        row, which = np.nonzero(is_break.T)
        placed.breaks = Points(row, ages[which, row], values[which, row])
        placed.break_headings = [alike[number].column.heading for number in which.tolist()]
        if len(row):
            draft.remarks.append(
                "Strengths measured at other ages, or in sets, were used as breaks."
            )
    return placed


def _ask_at_stated_ages(draft: Draft, series: Sequence[Series]) -> Ints | None:
    """With no age column: at the age of the limits, or if there are none, at each heading's."""
    ages = sorted({s.age_days for s in series if s.age_days is not None})
    source = None
    if AGE.name in draft.numbers:
        return None
    if SPEC_AGE.name in draft.numbers:
        draft.numbers[AGE.name] = draft.numbers[SPEC_AGE.name].copy()
    elif ages and not draft.numbers.keys() & set(_AGED_LIMITS):
        source, asked = np.arange(len(draft)).repeat(len(ages)), np.tile(ages, len(draft))
        _repeat_rows(draft, source)
        draft.numbers[AGE.name] = asked
    else:
        return None
    show(draft, AGE.name)
    return source


def _lift_limits_of_other_ages(draft: Draft, asked: Floats) -> None:
    spec_age = draft.numbers.get(SPEC_AGE.name, asked)
    other = np.abs(spec_age - asked) > 0
    if other.any():
        for name in draft.numbers.keys() & set(_AGED_LIMITS):
            draft.numbers[name][other] = np.nan
        draft.remarks.append(
            "Rows that ask about another age than their limits' are not judged by them."
        )


def _least_favourable(draft: Draft, series: Series, due: Floats) -> Floats:
    """One value for several specimens: any that is beyond a limit, or else their mean."""
    least, most = (
        draft.numbers.get(series.measured.column(end), np.nan) for end in ("spec_min", "spec_max")
    )
    lowest, highest = np.fmin.reduce(due), np.fmax.reduce(due)
    return np.select([lowest < least, highest > most], [lowest, highest], _mean(list(due)))


def _set_result(draft: Draft, series: Series, values: Floats) -> None:
    name = series.measured.name
    draft.numbers[name], draft.headings[name] = values, series.column.heading
    if (
        not draft.of(name)
        and len(draft.of(LOAD.name)) == 1
        and series.age_days is None
        and RESULT_AGE.name not in draft.numbers
    ):
        show(draft, name)


def show(draft: Draft, name: str) -> None:
    """Add a column for something that was worked out, so that the answer's reader sees it."""
    values = draft.numbers[name]
    cells = ["" if value != value else value for value in values.tolist()]
    draft.columns.append(Column(name, cells, Meaning(name), used=True))


def _repeat_rows(draft: Draft, source: Ints) -> None:
    check_size(len(source), len(draft.columns))
    rows = source.tolist()
    old = draft.table
    old.columns = [column.cells for column in draft.columns]
    draft.table = old.take(rows)
    for column, cells in zip(draft.columns, draft.table.columns, strict=True):
        column.cells, column.as_typed = cells, ()
        column.stated = None if column.stated is None else column.stated[source]
    draft.numbers = {name: values[source] for name, values in draft.numbers.items()}
    draft.levels = {name: texts[source] for name, texts in draft.levels.items()}
    draft.texts = {name: [texts[row] for row in rows] for name, texts in draft.texts.items()}
    draft.cast_dates = None if draft.cast_dates is None else draft.cast_dates[source]
    draft.faults = [
        fault._replace(rows=np.flatnonzero(np.isin(source, fault.rows))) for fault in draft.faults
    ]
