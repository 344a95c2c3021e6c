"""The limits that each result of one property is held to, and the age that they are for."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from service.concrete.catalogue import USUAL_SPEC_AGE, Property
from service.concrete.conformity import at_age
from service.concrete.records import Result
from service.concrete.specification import Specification, Window
from service.review.batches import CastBatch

_NO_LIMITS = Window()


class Held(NamedTuple):
    window: Window
    age_days: float | None  # None for a test of the fresh mix


class Limits:
    """A row's own come first, then those of its batch's other rows, its mix's, and the general."""

    def __init__(
        self, measured: Property, specification: Specification, batches: Sequence[CastBatch]
    ) -> None:
        self.measured, self.specification = measured, specification
        self.rule = specification.rule(measured)
        self.tolerance_days = specification.age_tolerance(measured)
        self._held = cache(self._combined)
        results = [one for batch in batches for one in batch.results]
        ages_of_rows = {one.row: one.limits.age_days for one in results if one.limits}
        stated_age = specification.age_of(measured) or _commonest(list(ages_of_rows.values()))
        self.is_age_assumed = measured.ages and not stated_age
        self.usual_age_days = stated_age or self._assumed_age(results)
        self._own = {batch: self._strictest_of(batch) for batch in batches} if ages_of_rows else {}

    def of_batch(self, batch: CastBatch) -> Held:
        return self._held(batch.name.mix_id, *self._own.get(batch, (_NO_LIMITS, None)))

    def of_result(self, batch: CastBatch, result: Result) -> Held:
        if not result.limits:
            return self.of_batch(batch)
        window, age_days = self._own[batch]
        window = result.limits.windows.get(self.measured.name, window)
        return self._held(batch.name.mix_id, window, result.limits.age_days or age_days)

    def is_laxer(self, batch: CastBatch, result: Result) -> bool:
        """Whether a row's own limits, or their age, ask less than the specification does."""
        held = self.of_result(batch, result)
        specified = self._held(batch.name.mix_id, _NO_LIMITS, None)
        other_age = held.age_days != specified.age_days and self.specification.age_days
        return held.window.is_laxer_than(specified.window) or bool(
            other_age and specified.window.is_given
        )

    def is_on_time(self, tested_days: float | None, spec_days: float | None) -> bool:
        if spec_days is None or tested_days is None:
            return spec_days is None
        return at_age(tested_days, spec_days, self.tolerance_days)

    def _combined(self, mix_id: str, own: Window, own_age_days: float | None) -> Held:
        window = own.over(self.specification.window_of_mix(self.measured, mix_id))
        age_days = self.rule.age_days or own_age_days or self.usual_age_days
        return Held(window, age_days if self.measured.ages else None)

    def _strictest_of(self, batch: CastBatch) -> tuple[Window, float | None]:
        stated = list({id(one.limits): one.limits for one in batch.results if one.limits}.values())
        if len(stated) == 1:
            return stated[0].windows.get(self.measured.name, _NO_LIMITS), stated[0].age_days
        windows = [own.windows.get(self.measured.name, _NO_LIMITS) for own in stated]
        least = max((w.least for w in windows if w.least is not None), default=None)
        most = min((w.most for w in windows if w.most is not None), default=None)
        age_days = max((own.age_days for own in stated if own.age_days), default=None)
        return Window(least, most), age_days

    def _assumed_age(self, results: Sequence[Result]) -> float:
        """28 days, unless the run skips that age for a later one."""
        ages = [
            one.age_days for one in results if one.measured is self.measured and not one.is_core
        ]
        if any(self.is_on_time(age, USUAL_SPEC_AGE) for age in set(ages)):
            return USUAL_SPEC_AGE
        return _commonest([age for age in ages if (age or 0) > USUAL_SPEC_AGE]) or USUAL_SPEC_AGE


def _commonest(ages: Sequence[float | None]) -> float | None:
    """The lowest of those that are given most often."""
    counts = Counter(filter(None, ages))
    return min(counts, key=lambda age: (-counts[age], age), default=None)
