"""What a review finds, as JSON gives it."""

from datetime import date
from typing import Literal

from typing_extensions import TypedDict

from service.concrete.conformity import Conformity
from service.core.answers import Note
from service.core.domain import Domain
from service.review.control.cusum import Direction, Kind
from service.review.sets import Basis
from service.review.status import Status
from service.review.verdict import Clause, OpenCode, Outcome, Side


class Named(TypedDict):
    """`index` is a place in `results`, from 0. `name` is what a person would call it."""

    index: int | None
    name: str
    reference: str | None
    location: str | None
    cast_date: str | None
    remarks: str


class ResultFinding(Named):
    """`message` is `detail`, with the name, the row and any remarks."""

    age_days: float | None
    detail: str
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


class ForecastBand(TypedDict):
    """Of a set's mean strength at the spec's age, with its 90% interval."""

    predicted_mpa: float
    lower_mpa: float
    upper_mpa: float


class BatchForecast(ForecastBand):
    chance_within: float | None


class EarlyWarning(ResultFinding, ForecastBand):
    """`chance` is that of falling on `side` of the limits. `domain` is of the mix, to the model."""

    side: Side
    chance: float
    conformity: Conformity | None
    domain: Domain | None


class FailureFinding(ResultFinding):
    """Something beyond a limit. It is `decisive` if the rule does not allow for it."""

    clause: Clause
    code: Clause
    decisive: bool
    value: float
    limit: float
    side: Side


class OpenFinding(ResultFinding):
    code: OpenCode


class VoidSpecimen(ResultFinding):
    property: str


class Counts(TypedDict):
    """Of what was held to limits, outliers included. A bound may be on neither side."""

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

    Cores and later results have groups of their own. The last four are the rule's limits.
    """

    name: str
    basis: Basis
    age_days: float | None
    min: float | None
    max: float | None
    specimen_min: float | None
    specimen_max: float | None
    moving_average_min: float | None
    moving_average_max: float | None


class SetResult(Named):
    """`group` is a place in `groups`. Where `bound` is given, the true mean is on that side."""

    group: int
    specimen_id: str | None
    age_days: float | None
    specimens: int
    mean: float
    bound: Literal["<", ">", "<>"] | None
    lowest: float
    highest: float
    moving_average: float | None
    in_spec: Conformity | None


class Acceptance(SetStatistics):
    """One property against its limits and its rule, in its own unit.

    `set_results` and the totals have the sets at the spec's age, the cores, and any later set that
    failed. `later_results` has the other later sets. `untested` is a part of `open_points`.
    """

    property: str
    label: str
    unit: str
    outcome: Outcome
    reasons: list[str]
    rule: list[str]
    groups: list[SetGroup]
    failures: list[FailureFinding]
    open_points: list[OpenFinding]
    untested: list[OpenFinding]
    set_results: list[SetResult]
    later_results: list[SetResult]


class Reason(TypedDict):
    """`message` is the entry of `reasons`: the property, the `summary`, and the first `names`."""

    code: Clause | OpenCode
    kind: Literal["failure", "open"]
    property: str | None
    count: int
    summary: str
    names: list[str]
    message: str


class AcceptanceVerdict(TypedDict):
    """`details` has an entry for each of `reasons`. `open_points` are those of the whole run."""

    outcome: Outcome
    message: str
    reasons: list[str]
    details: list[Reason]
    open_points: list[OpenFinding]


class BatchStanding(Named):
    """`status` is of measurements alone, and `codes` are those of its failures and open points.

    The other figures are of strength at the spec's age. `checked_forecast` is what would have been
    forecast before `strength_mpa` was known.
    """

    mix_id: str | None
    status: Status
    codes: list[str]
    decisive: bool
    due_date: date | None
    min_mpa: float | None
    max_mpa: float | None
    strength_mpa: float | None
    forecast: BatchForecast | None
    warning: bool  # it is among the early warnings
    checked_forecast: ForecastBand | None


class LocationStanding(TypedDict):
    """`batches` are places in `by_batch`."""

    location: str
    status: Status
    decisive: bool
    batches: list[int]


class ForecastCheck(TypedDict):
    """How many batches could be forecast, and how this register's earlier forecasts would do."""

    awaiting: int
    forecast: int
    checked: int
    mean_error_pct: float | None
    coverage_pct: float | None


class Period(TypedDict):
    """The first and last casting dates that were reviewed."""

    first: date
    last: date


class SpecificationUsed(TypedDict):
    """`amended` has the options that changed a named specification for this review."""

    name: str | None
    sha256: str
    amended: list[str]
    heading: dict[str, str]


class Findings(TypedDict):
    verdict: AcceptanceVerdict
    specification: SpecificationUsed
    period: Period | None
    as_of: date | None
    acceptance: list[Acceptance]
    by_batch: list[BatchStanding]
    by_location: list[LocationStanding]
    void: list[VoidSpecimen]
    drift: list[Drift]
    outliers: list[Outlier]
    early_warnings: list[EarlyWarning]
    forecasts: ForecastCheck
    spec: Share | None
    results_checked: int  # for outliers and drift
    batches: int
    false_alarm_interval: int
    notes: list[Note]
