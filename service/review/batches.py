"""Results as the batches that they state, in the order of casting. Nothing is inferred."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from service.concrete.bounds import BREAKS
from service.concrete.records import Batch, Result
from service.concrete.specification import name_key
from service.core.errors import InputError
from service.review.grouping import grouped

_NUMBER = re.compile(r"\d+")
_MOST_DIGITS = 20  # of a number in a name


class Period(NamedTuple):
    """The casting dates that are reviewed. An end that is None is open."""

    first: date | None = None
    last: date | None = None

    def holds(self, day: date | None) -> bool:
        """An undated batch is in every period, so that no failure falls between two reports."""
        return day is None or (self.first or day) <= day <= (self.last or day)


WHOLE_REGISTER = Period()


@dataclass(eq=False, slots=True)
class CastBatch:
    """A batch with its results. With neither a reference nor a location, it is one line."""

    name: Batch
    cast: date | None
    in_period: bool
    results: list[Result]


def in_casting_order(results: Iterable[Result], period: Period) -> list[CastBatch]:
    """By date, and within a day by name. An undated batch keeps its place in the file."""
    of_batch = grouped(results, lambda one: one.batch if one.batch.is_named else one.line)
    batches = []
    for own in of_batch.values():
        name = own[0].batch
        cast = date.fromisoformat(name.cast_date) if name.cast_date else None
        batches.append(CastBatch(name, cast, period.holds(cast), _without_repeats(own)))
    dates = [batch.cast for batch in batches if batch.cast]
    _check_period(period, dates)

    places, day = {}, dates[0] if dates else date.min
    for batch in batches:
        day = batch.cast or day
        places[batch] = (day, 0, _natural_order(batch.name)) if batch.cast else (day, 1, "")
    return sorted(batches, key=places.__getitem__)


def _natural_order(name: Batch) -> str:
    """A key by which T9 comes before T10."""
    text = name_key("\0".join((name.reference, name.location, name.mix_id)))
    return _NUMBER.sub(lambda digits: digits[0].zfill(_MOST_DIGITS), text) + "\0" + text


def _check_period(period: Period, dates: Sequence[date]) -> None:
    if period != WHOLE_REGISTER and not dates:
        raise InputError("a period needs casting dates; give a cast_date column")
    if dates and not any(map(period.holds, dates)):
        span = f"from {min(dates)} to {max(dates)}"
        raise InputError(f"nothing was cast in that period; the dates run {span}")


def _without_repeats(results: list[Result]) -> list[Result]:
    """A register repeats a batch's slump, and its breaks, on each of the batch's rows.

    A void specimen's row does not void a slump that stands on a sound row too.
    """
    if not any(one.field == BREAKS or not one.measured.ages for one in results):
        return results
    rows_of_test: dict[Hashable, dict[int, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for one in results:
        specimen = (one.kind, one.void) if one.measured.ages else None
        test = one.measured.name, specimen, one.age_days, one.value, one.bound
        rows_of_test[test][one.row].append(one)
    kept = []
    for rows in rows_of_test.values():
        own = [row for row in rows.values() if row[0].field != BREAKS and row[0].measured.ages]
        for row in own or [max(rows.values(), key=lambda row: (not row[0].void, len(row)))]:
            kept += row
    return sorted(kept, key=lambda one: one.row)


def withhold_later_tests(
    batches: Sequence[CastBatch], as_of: date
) -> dict[CastBatch, list[Result]]:
    """Take the value from each result that is dated after this day, and give those by batch."""
    withheld = defaultdict(list)
    for batch in batches:
        for at, one in enumerate(batch.results):
            if batch.cast and one.value is not None and _test_day(batch.cast, one) > as_of:
                batch.results[at] = one._replace(value=None)
                withheld[batch].append(one)
    return withheld


def last_test_date(batches: Iterable[CastBatch]) -> date | None:
    """The latest date on which the register shows a test, or else a casting."""
    days = (_test_day(batch.cast, one) for batch in batches if batch.cast for one in batch.results)
    return max(days, default=None)


def _test_day(cast: date, result: Result) -> date:
    days = 0 if result.value is None else result.age_days or 0
    return day_of(cast.toordinal() + days)


def day_of(ordinal: float) -> date:
    return date.fromordinal(min(int(ordinal), date.max.toordinal()))
