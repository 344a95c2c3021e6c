"""What a review is asked in JSON, and what it finds."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from service.concrete.catalogue import (
    AGE,
    FACTORS,
    INGREDIENTS,
    MIX_ID,
    PROPERTIES,
    SPEC_AGE,
    STRENGTH,
)
from service.concrete.estimate import StrengthFields
from service.concrete.request import StrengthRequest
from service.concrete.specification import Spec
from service.core.answers import Note
from service.core.limits import MAX_BREAKS, MAX_REVIEW_ROWS
from service.core.schema import schema_of
from service.core.variable import UNBOUNDED, Variable
from service.quality.review.cusum import Direction, Kind
from service.quality.review.rule import Terms

Side = Literal["below", "above"]
InSpec = Literal["within", "below", "above"]
Outcome = Literal["accepted", "not_accepted", "undecided", "no_spec"]
Clause = Literal["set_mean", "specimen", "specimen_bound", "moving_average", "required_share"]


def _lenient(name: str, variables: Iterable[Variable], required: bool) -> Any:
    """Ranges are checked later, so that one mistyped result does not refuse the whole run."""
    unbounded = (replace(v, required=required, low=-UNBOUNDED, high=UNBOUNDED) for v in variables)
    return schema_of(name, unbounded)


MeasuredBreak = _lenient("MeasuredBreak", (AGE, STRENGTH), required=True)
_Values = _lenient("Values", (*INGREDIENTS, *FACTORS, AGE, *PROPERTIES, SPEC_AGE, MIX_ID), False)


# The type checker cannot see into schemas that are made from the catalogue at run time.
class MeasuredResult(_Values, StrengthRequest):  # type: ignore[misc,valid-type]
    """A test of one batch. Leave `strength_mpa` out while only the `breaks` are known.

    Acceptance needs no weights, and a test of the fresh mix needs no age.
    """

    breaks: Annotated[list[MeasuredBreak], Field(max_length=MAX_BREAKS)] | None = None  # type: ignore[valid-type]
    cast_date: date | None = None


class ReviewRequest(Terms):
    """Results without `cast_date` must be in the order of casting.

    `spec` and `spec_age_days` are for the results that have none of their own.
    """

    results: Annotated[
        list[MeasuredResult], Field(min_length=1, max_length=MAX_REVIEW_ROWS, fail_fast=True)
    ]
    spec: Spec | None = None


class ResultFinding(TypedDict):
    """`index` is a place in `results`, from 0. A test of the fresh mix has no age."""

    index: int
    reference: str | None
    age_days: float | None
    message: str


class Drift(ResultFinding):
    """`off_model`: unlike the model's predictions. `change`: unlike the run's earlier results."""

    kind: Kind
    direction: Direction
    since_index: int
    shift_pct: float


class Outlier(ResultFinding):
    strength_mpa: float
    expected_mpa: float


class EarlyWarning(ResultFinding, StrengthFields):
    """The forecast at the spec's age, from the batch's other tests."""

    side: Side
    chance: float | None


class Failure(ResultFinding):
    """Something beyond a limit. It is `decisive` if the rule does not allow for it."""

    clause: Clause
    decisive: bool


class Counts(TypedDict):
    """Of what has limits and was tested at the spec's age, outliers included."""

    tested: int
    within: int
    below: int
    above: int
    share_within: float | None


class Share(Counts):
    """The strengths of single specimens."""

    age_days: float


class SetStatistics(TypedDict):
    """Of the set means: their mean, sample standard deviation and coefficient of variation."""

    set_count: int
    mean: float | None
    sd: float | None
    cov_pct: float | None
    sets: Counts
    specimens: Counts


class SetGroup(SetStatistics):
    """The sets of one mix, kind of specimen, age and pair of limits, which are judged together.

    The last four are the bounds that the rule sets for this group.
    """

    name: str
    age_days: float | None
    min: float | None
    max: float | None
    specimen_min: float | None
    specimen_max: float | None
    moving_average_min: float | None
    moving_average_max: float | None


class SetResult(TypedDict):
    """`group` is a place in `groups`, and `index` that of the set's first result."""

    index: int
    reference: str | None
    cast_date: date | None
    group: int
    specimens: int
    mean: float
    lowest: float
    highest: float
    moving_average: float | None
    in_spec: InSpec | None


class Acceptance(SetStatistics):
    """One property against its limits and its rule, in its own unit."""

    property: str
    label: str
    unit: str
    outcome: Outcome
    reasons: list[str]
    rule: list[str]
    groups: list[SetGroup]
    failures: list[Failure]
    untested: list[ResultFinding]
    set_results: list[SetResult]


class AcceptanceVerdict(TypedDict):
    """`undecided`: nothing has failed the rule, but something stands in the way of acceptance."""

    outcome: Outcome
    message: str
    reasons: list[str]


class Period(TypedDict):
    """The first and last casting dates that were reviewed."""

    first: date
    last: date


class Findings(TypedDict):
    verdict: AcceptanceVerdict
    period: Period | None
    acceptance: list[Acceptance]
    drift: list[Drift]
    outliers: list[Outlier]
    early_warnings: list[EarlyWarning]
    spec: Share | None
    results_checked: int  # for outliers and drift
    batches: int
    false_alarm_interval: int
    notes: list[Note]
