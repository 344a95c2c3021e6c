"""One property's results, sorted into what the clauses speak of: sets, cores and later results."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from math import fsum
from operator import attrgetter
from typing import Literal, NamedTuple

from service.concrete.acceptance_rule import AcceptanceRule
from service.concrete.bounds import span
from service.concrete.catalogue import PROPERTIES, STRENGTH, Property
from service.concrete.conformity import Conformity
from service.concrete.records import Result
from service.concrete.specification import Specification, SpecificationError, Window, in_rule
from service.core.errors import TooLargeError
from service.core.limits import MAX_REVIEW_GROUPS
from service.review.batches import CastBatch
from service.review.grouping import grouped
from service.review.limits import Held, Limits

Basis = Literal["set", "core", "later"]

# A mean that is on a limit in decimal, as 1.6, 1.7 and 1.8 are on 1.7, is within it.
_ROUNDING = 1e-9


class Figure(NamedTuple):
    """A result or a mean. Where a bound such as <1e-10 went into it, it lies from low to high."""

    value: float  # with each bound taken at its own figure
    low: float
    high: float

    def against(self, window: Window) -> Conformity | None:
        """A bound passes or fails only where every value within it would."""
        least, most = window
        if least is None and most is None:
            return None
        least = 0 if least is None else least * (1 - _ROUNDING)
        most = float("inf") if most is None else most * (1 + _ROUNDING)
        if self.high < least:
            return "below"
        if self.low > most:
            return "above"
        return "within" if least <= self.low and self.high <= most else "uncertain"


def figure_of(result: Result) -> Figure:
    value = result.value or 0.0
    return Figure(value, *span(value, result.bound))


def mean_of(figures: Sequence[Figure]) -> Figure:
    if len(figures) == 1:
        return figures[0]
    return Figure._make([fsum(part) / len(figures) for part in zip(*figures, strict=True)])


class Group(NamedTuple):
    """Sets that are judged together. Mixes, and cubes and cylinders, never are."""

    basis: Basis
    mix_id: str
    kind: str
    age_days: float | None  # that the limits are for
    window: Window
    is_limited: bool  # the window, or else the rule, has a limit for it
    specimen_window: Window  # the rule's floor and ceiling
    average_window: Window  # the rule's limits on the moving average

    @property
    def can_fail(self) -> bool:
        return any(w.is_given for w in (self.window, self.specimen_window, self.average_window))


class Set:
    """A batch's specimens of one kind and age that count. A core is a set of its own."""

    __slots__ = ("average", "batch", "figures", "group", "mean", "specimens", "void")

    def __init__(self, batch: CastBatch, group: Group, specimens: list[Result], void: int) -> None:
        self.batch, self.group, self.specimens, self.void = batch, group, specimens, void
        self.figures = list(map(figure_of, specimens))
        self.mean = mean_of(self.figures)
        self.average: Figure | None = None  # of this set and those before it, once there are enough


class Lacking(NamedTuple):
    """A batch that was sampled, and has no whole set at the age of its limits."""

    why: Literal["not_yet_due", "blank_specimen", "late_test", "void_set", "core_too_young"]
    batch: CastBatch
    results: list[Result]  # the first is the one to name
    held: Held


@dataclass
class Tests:
    """All that a register has of one property. Each list is in the order of casting."""

    measured: Property
    rule: AcceptanceRule
    limits: Limits
    windows: set[Window]  # every pair of limits that some batch is held to
    sets: list[Set] = field(default_factory=list)  # tested at the age of their limits
    cores: list[Set] = field(default_factory=list)
    later: list[Set] = field(default_factory=list)
    lacking: list[Lacking] = field(default_factory=list)
    _groups: dict[Hashable, Group] = field(default_factory=dict)

    @property
    def is_specified(self) -> bool:
        return self.rule.has_own_limits or any(window.is_given for window in self.windows)

    def is_limited(self, window: Window) -> bool:
        """A floor alone is a specification only if no batch has limits."""
        return window.is_given or (self.rule.has_own_limits and self.windows == {Window()})

    def group(self, basis: Basis, result: Result, held: Held) -> Group:
        key = basis, result.batch.mix_id, result.kind if self.measured.ages else "", held
        if key not in self._groups:
            if len(self._groups) == MAX_REVIEW_GROUPS:
                raise TooLargeError(
                    f"the run has more than {MAX_REVIEW_GROUPS:,} different mixes or limits; "
                    "split it"
                )
            window, specimen, average = held.window, *_windows_of_rule(self.rule, held.window)
            if basis != "set":
                window, specimen = (_lasting(self.measured, w) for w in (window, specimen))
                average = Window()
            is_limited = self.is_limited(held.window)
            self._groups[key] = Group(
                *key[:3], held.age_days, window, is_limited, specimen, average
            )
        return self._groups[key]


def in_period(sets: Sequence[Set]) -> list[Set]:
    return [one for one in sets if one.batch.in_period]


def by_group(sets: Sequence[Set]) -> dict[Group, list[Set]]:
    return grouped(sets, attrgetter("group"))


def tests_of_each_property(
    results: Sequence[Result], batches: Sequence[CastBatch], specification: Specification
) -> Iterator[Tests]:
    """Of strength, and of every property that has results, limits or a rule.

    A row with no result yet awaits the first property of the hardened mix that has limits.
    """
    own = {name for one in results if one.limits for name in one.limits.windows}
    names = specification.limit_names()
    limited = [
        measured
        for measured in PROPERTIES
        if measured.name in own
        or specification.rule(measured).has_own_limits
        or not names.isdisjoint(map(measured.column, ("spec_min", "spec_max")))
    ]
    awaited = next((measured for measured in limited if measured.ages), STRENGTH)
    mentioned = {STRENGTH.name, *(specification.rules or ()), *(r.measured.name for r in results)}
    for measured in PROPERTIES:
        if measured in limited or measured.name in mentioned:
            limits = Limits(measured, specification, batches)
            tests = _tests_of(limits, batches, takes_blanks=measured is awaited)
            has_min = any(window.least is not None for window in tests.windows)
            has_max = any(window.most is not None for window in tests.windows)
            if problems := in_rule(measured, tests.rule.problems_with_limits(has_min, has_max)):
                raise SpecificationError(*problems)
            yield tests


def _tests_of(limits: Limits, batches: Sequence[CastBatch], takes_blanks: bool) -> Tests:
    """With `takes_blanks`, a row that has no result yet awaits one of this property."""
    measured, windows = limits.measured, {limits.of_batch(batch).window for batch in batches}
    tests = Tests(measured, limits.rule, limits, windows)
    for batch in batches:
        moulded = defaultdict(list)  # by the age of their limits: a batch may have limits at two
        for one in batch.results:
            if takes_blanks if _is_blank(one) else one.measured is measured:
                held = limits.of_result(batch, one)
                if one.is_core and held.age_days:
                    _add_core(tests, batch, one, held)
                else:
                    moulded[held.age_days].append((one, held))
        for specimens in moulded.values():
            _add_moulded(tests, batch, specimens)
    # Lines with no name are judged alone, but those of one mix and date show its test to be made.
    # A line that has its own early result is a whole batch, and shows nothing of another.
    made = {
        one.batch.name
        for one in tests.sets
        if one.batch.cast and not one.batch.name.is_named and not _has_early_result(one)
    }
    tests.lacking = [
        one
        for one in tests.lacking
        if one.batch.name not in made
        or one.why not in ("not_yet_due", "late_test")
        or limits.is_on_time(one.results[0].age_days, one.held.age_days)  # a blank at that age
    ]
    return tests


def _has_early_result(one: Set) -> bool:
    first = one.specimens[0]
    own = (result for result in one.batch.results if result.measured is first.measured)
    return any((result.age_days or 0) < (first.age_days or 0) for result in own)


def _is_blank(result: Result) -> bool:
    return result.value is None and not result.in_error


def _add_core(tests: Tests, batch: CastBatch, core: Result, held: Held) -> None:
    age, due = core.age_days or 0, held.age_days or 0
    if core.void or (core.value is None and core.in_error):
        return
    if core.value is None:
        tests.lacking.append(Lacking("blank_specimen", batch, [core], held))
    elif age >= due or tests.limits.is_on_time(age, due):
        tests.cores.append(Set(batch, tests.group("core", core, held), [core], 0))
    else:
        tests.lacking.append(Lacking("core_too_young", batch, [core], held))


def _add_moulded(tests: Tests, batch: CastBatch, moulded: list[tuple[Result, Held]]) -> None:
    """The specimens of one batch whose limits are for one age."""
    on_time: dict[Group, list[Result]] = defaultdict(list)
    later: dict[tuple[Group, float | None], list[Result]] = defaultdict(list)
    for one, held in moulded:
        if tests.limits.is_on_time(one.age_days, held.age_days):
            on_time[tests.group("set", one, held)].append(one)
        elif (one.age_days or 0) > (held.age_days or 0) and _counts(one):
            later[tests.group("later", one, held), one.age_days].append(one)
    tests.later += (Set(batch, group, specimens, 0) for (group, _), specimens in later.items())
    for group, specimens in on_time.items():
        _add_set(tests, batch, group, specimens)
    if on_time:
        return
    results = [one for one, _ in moulded]
    if later:
        first = min(later.values(), key=lambda specimens: specimens[0].age_days or 0)
        tests.lacking.append(Lacking("late_test", batch, first, held))
    elif any(one.value is not None or not one.in_error for one in results):
        is_void = all(one.void for one in results)
        tests.lacking.append(
            Lacking("void_set" if is_void else "not_yet_due", batch, results, held)
        )


def _add_set(tests: Tests, batch: CastBatch, group: Group, specimens: list[Result]) -> None:
    held, void = Held(group.window, group.age_days), sum(one.void for one in specimens)
    if counted := list(filter(_counts, specimens)):
        tests.sets.append(Set(batch, group, counted, void))
    if blank := [one for one in specimens if _is_blank(one) and not one.void]:
        tests.lacking.append(
            Lacking("blank_specimen" if counted else "not_yet_due", batch, blank, held)
        )
    elif void == len(specimens):
        tests.lacking.append(Lacking("void_set", batch, specimens, held))


def _counts(result: Result) -> bool:
    return result.value is not None and not result.void


def _windows_of_rule(rule: AcceptanceRule, window: Window) -> tuple[Window, Window]:
    """The limits on one specimen and on the moving average, where those on a set are `window`.

    A floor that is stated both as a figure and as a percentage is the higher of the two.
    """
    floors = [] if rule.specimen_min is None else [rule.specimen_min]
    if rule.specimen_min_pct and window.least is not None:
        floors.append(float(f"{window.least * rule.specimen_min_pct / 100:.12g}"))
    average = Window(
        window.least if rule.moving_average_min is None else rule.moving_average_min,
        window.most if rule.moving_average_max is None else rule.moving_average_max,
    )
    specimen = Window(max(floors, default=None), rule.specimen_max)
    return specimen, average if rule.moving_average_sets else Window()


def _lasting(measured: Property, window: Window) -> Window:
    """The limit that holds at every later age too: concrete grows stronger, stiffer and tighter."""
    trend = 1 if measured is STRENGTH else measured.donor_slope  # with strength, and so with age
    return Window(window.least if trend > 0 else None, window.most if trend < 0 else None)
