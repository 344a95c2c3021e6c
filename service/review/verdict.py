"""What acceptance concludes: what failed, what is left open, and so the outcome."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

from service.concrete.records import Result
from service.review.batches import CastBatch
from service.review.sets import Group, Set, Tests

Outcome = Literal["accepted", "not_accepted", "undecided", "no_spec"]
Side = Literal["below", "above"]
Clause = Literal[
    "required_share", "core", "later_result", "specimen_bound", "moving_average", "set_mean",
    "specimen",
]  # fmt: skip
OpenCode = Literal[
    "not_yet_due", "overdue", "late_test", "void_set", "core_too_young", "location_unsampled",
    "no_locations", "short_set", "wide_range", "bound_undecided", "no_result", "no_limits",
    "laxer_limits", "mix_not_stated",
    "age_not_stated", "too_few_sets", "specimen_without_rule", "set_not_one_batch",
    "too_high", "zero_strength", "after_review", "row_in_error", "open_column",
]  # fmt: skip


class Failure(NamedTuple):
    """A figure beyond a limit. It is `decisive` unless the rule allows for it."""

    clause: Clause
    set: Set  # for a share, the first of its group
    results: Sequence[Result]
    value: float
    side: Side
    limit: float
    decisive: bool


class OpenPoint(NamedTuple):
    """Something that stands in the way of acceptance, though it has failed nothing."""

    code: OpenCode
    batch: CastBatch | None = None  # None if it is about no one batch
    results: Sequence[Result] = ()  # the first is the one to name
    subject: str | Group = ""  # the location, mix, column or group that it is about
    found: float | None = None  # such as the age of a late test...
    required: float | None = None  # ...and the age that it should have had


class Assessment(NamedTuple):
    """One property's part of the verdict."""

    tests: Tests
    failures: list[Failure]
    open_points: list[OpenPoint]
    outcome: Outcome


class Verdict(NamedTuple):
    outcome: Outcome
    properties: list[Assessment]  # strength first, with or without limits
    open_points: list[OpenPoint]  # of the whole run
    batches: list[CastBatch]  # of the whole register, in the order of casting
    as_of: date | None
