"""A run of production results, reviewed."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from service.api import batch_docs, bodies, errors, examples
from service.api.admission import heavy
from service.api.files import FileOptions, report_response, table_response
from service.api.json_parts import LongList, json_parts
from service.api.routing import DirectRoute, QueryError
from service.api.single_answers import model_for
from service.api.spec_option import SpecOption, under_spec
from service.api.spool import SpooledResponse
from service.api.state import state_of
from service.concrete.catalogue import AGE
from service.concrete.conformity import Conformity
from service.concrete.register_json import MeasuredResults, rows_of_results
from service.concrete.row_limits import impose
from service.concrete.specification import (
    Heading,
    Rules,
    Spec,
    Specification,
    SpecificationError,
    of_clauses,
)
from service.core.answers import Note
from service.core.domain import Domain
from service.core.errors import FieldError, Problem, TooLargeError
from service.core.limits import (
    MAX_REQUEST_BYTES,
    MAX_REVIEW_JSON_BYTES,
    MAX_REVIEW_RESULTS,
    MAX_REVIEW_ROWS,
    MAX_TEXT_LENGTH,
    MIB,
)
from service.core.schema import Schema, Within
from service.models.model import Model, Provenance
from service.reports.review import report, summary, tables
from service.reports.review.reviewed import ReviewedRun, named_or_set, review_file
from service.review.answer.schema import Findings
from service.review.batches import Period
from service.review.register import Register
from service.review.run import review
from service.review.status import Status
from service.review.terms import Terms

router = APIRouter(prefix="/compressive-strength", tags=["quality"], route_class=DirectRoute)

_RESULTS = [
    {"reference": f"panel {number}", **examples.MIX, "age_days": age, "strength_mpa": mpa}
    for number, (age, mpa) in enumerate([(28, 3.1), (28, 2.8), (28, 3.3), (7, 4.0)], start=1)
]
_REVIEW = {"results": _RESULTS, "spec": examples.STRENGTH["spec"]}

_OTHER_FORMATS = batch_docs.with_report({200: {"content": batch_docs.FILE_ANSWERS[200]["content"]}})
_Heading = Annotated[str | None, Field(max_length=MAX_TEXT_LENGTH, description="For a report.")]


class ResultsBody(Schema):
    """Many results. Each becomes an object, so the size is checked before they are parsed."""

    results: MeasuredResults

    @classmethod
    def model_validate_json(cls, json_data: Any, **options: Any) -> Self:
        most_objects = MAX_REVIEW_RESULTS + MAX_REVIEW_ROWS
        if len(json_data) > MAX_REVIEW_JSON_BYTES or json_data.count(b"{") > most_objects:
            raise TooLargeError(
                f"the JSON is larger than {MAX_REVIEW_JSON_BYTES // MIB} MiB, or has more than "
                f"{most_objects:,} objects; split it, or send it as CSV"
            )
        if len(json_data) > MAX_REQUEST_BYTES:
            _check_row_sizes(bodies.load(json_data))
        return super().model_validate_json(json_data, **options)


def _check_row_sizes(document: Any) -> None:
    """A body is large only for its arrays of rows: each row, and all the rest, must be small."""
    for name, value in document.items() if isinstance(document, dict) else ():
        if isinstance(value, list):
            if len(value) > MAX_REVIEW_ROWS:
                raise TooLargeError(f"the JSON has more than {MAX_REVIEW_ROWS:,} rows; split it")
            for row in value:
                bodies.check_row_size(row)
            document[name] = []
    bodies.check_row_size(document)


class ReviewRequest(ResultsBody):
    """Results without `cast_date` must be in the order of casting. A result's own limits hold."""

    spec: Specification | None = None
    spec_age_days: Annotated[float, Within(AGE)] | None = None
    rules: Rules | None = None
    cast_from: date | None = Field(None, description="The first casting date of the period.")
    cast_to: date | None = Field(None, description="The last casting date of the period.")
    as_of: date | None = Field(None, description="The day of the review.")


class ReviewOptions(SpecOption, FileOptions):
    spec_age_days: float | None = Field(
        None,
        ge=AGE.low,
        le=AGE.high,
        description="For a file: the age that the spec is for.",
    )
    rule: list[str] = Field(
        [], description="For a file: [PROPERTY.]CLAUSE=VALUE, from `AcceptanceRule`."
    )
    cast_from: date | None = Field(None, description="For a file: the period's first date.")
    cast_to: date | None = Field(None, description="For a file: the period's last date.")
    as_of: date | None = Field(
        None, description="The day of the review. The default is that of the latest test."
    )
    format: Literal["json", "html", "xlsx", "csv"] = Field(
        "json", description="`html` is the report, and `xlsx` a workbook with a summary tab."
    )
    title: str = Field(
        summary.DEFAULT_TITLE, max_length=MAX_TEXT_LENGTH, description="Of a report."
    )
    name: str = Field("", max_length=MAX_TEXT_LENGTH, description="The file's, for a report.")
    project: _Heading = None
    client: _Heading = None
    contractor: _Heading = None
    report_number: _Heading = None

    def heading(self) -> dict[str, Any]:
        return self.model_dump(include=set(Heading.model_fields))

    def are_for_a_file(self) -> bool:
        terms = self.spec_age_days, self.rule, self.cast_from, self.cast_to
        return super().are_for_a_file() or any(terms)


class ReviewedResult(TypedDict):
    """The prediction is from the mix alone. A CUSUM reads 1 or -1 at its limit.

    Each further property that has a spec adds its own four, such as `in_spec_slump_mm`.
    """

    reference: str | None
    predicted_mpa: float | None
    lower_mpa: float | None
    upper_mpa: float | None
    confidence: float | None
    domain: Domain | None
    deviation_sd: float | None
    cusum_off_model: float | None
    cusum_change: float | None
    in_spec: Conformity | None
    flags: str
    set_in_spec: Conformity | None
    set_mean_mpa: float | None
    moving_average_mpa: float | None
    batch_status: Status | None
    notes: list[Note]
    error: str | None


class Reviewed(Findings):
    """With no drift, false alarms come about once in `false_alarm_interval` results, or less."""

    results: list[ReviewedResult]
    model: Provenance


@router.post(
    "/review",
    response_model=Reviewed,
    responses={**errors.HEAVY, **_OTHER_FORMATS},
    openapi_extra={"requestBody": {"content": batch_docs.documented_files(_RESULTS)}},
)
@heavy
def results_review(
    request: Request,
    body: Annotated[ReviewRequest | SkipJsonSchema[bytes], Body(examples=[_REVIEW])],
    options: Annotated[ReviewOptions, Query()],
) -> Response:
    """Acceptance, outliers, drift and early warnings, from JSON, CSV or XLSX."""
    model = model_for(request, "strength", options)
    reviewed = _review(request, model, body, options, options.specification(request))
    state_of(request).metrics.count_answers(model, reviewed.review.answers)
    if options.format == "json":
        return SpooledResponse(_json(reviewed), {"content-type": "application/json"})
    headers = {
        "X-Model-Id": model.id,
        "X-Rows-In-Error": str(len(reviewed.register.rows.problems)),
        "X-Verdict": reviewed.review.findings["verdict"]["outcome"],
    }
    if options.format == "html":
        return report_response(report.html(reviewed, options.title, options.name), headers)
    workbook = options.format == "xlsx"
    tabs = tables.tabs(reviewed, options.title, options.name) if workbook else {}
    columns = tables.row_columns(reviewed, workbook)
    return table_response(
        columns, "review", options.format, reviewed.sheet, after=tabs, headers=headers
    )


def _review(
    request: Request,
    model: Model,
    body: ReviewRequest | bytes,
    options: ReviewOptions,
    named: Specification | None,
) -> ReviewedRun:
    """A fault in the terms is located in `spec`, unless it is in a rule or a date given apart."""
    try:
        if isinstance(body, ReviewRequest):
            return _review_json(model, body, options, named)
        return _review_file(request, model, body, options, named)
    except SpecificationError as error:
        has_rules = body.rules if isinstance(body, ReviewRequest) else options.rule
        fields = {("cast_to",), ("rules",)} if has_rules else {("cast_to",)}
        apart = [problem for problem in error.problems if problem.loc[:1] in fields]
        in_body = isinstance(body, ReviewRequest) and (apart or body.spec)
        located = apart or under_spec(error.problems)
        raise (FieldError if in_body else QueryError)(*located) from None


def _review_file(
    request: Request, model: Model, body: bytes, options: ReviewOptions, named: Specification | None
) -> ReviewedRun:
    changes = {"age_days": options.spec_age_days, "heading": options.heading()}
    period = Period(options.cast_from, options.cast_to)
    terms = Terms.of(
        named_or_set(named, options.set), changes | of_clauses(options.rule), period, options.as_of
    )
    return review_file(model, body, options.reading(request), terms, options.extrapolate)


def _review_json(
    model: Model, body: ReviewRequest, options: ReviewOptions, named: Specification | None
) -> ReviewedRun:
    if options.are_for_a_file():
        msg = (
            "set, sheet, column, spec_age_days, rule and the period apply to a file; "
            "with JSON, use the body"
        )
        raise QueryError(Problem((), msg, "unusable"))
    sent = (body.spec or Specification()).checked()
    if named and not sent.model_fields_set <= Spec.model_fields.keys():
        msg = "names one specification, and the body has another; keep one"
        raise QueryError(Problem(("spec",), msg, "unusable"))
    changes = {
        "age_days": body.spec_age_days,
        "heading": options.heading(),
        **body.model_dump(include={"rules"}, exclude_none=True),
    }
    period = Period(body.cast_from, body.cast_to)
    terms = Terms.of(named or sent, changes, period, body.as_of or options.as_of)
    register = Register(rows_of_results(body.results))
    body.results.clear()  # as objects they take ten times the memory of the rows
    if named:  # the body's limits are then every row's own, as those of `set` are in a file
        impose(sent, register.rows)
    return ReviewedRun(model, register, review(model, register, terms, options.extrapolate))


def _json(reviewed: ReviewedRun) -> Iterator[bytes]:
    findings, sheet, model = reviewed.review.findings, reviewed.sheet, reviewed.model
    notes = list(findings["notes"])
    if sheet:
        notes += [{"code": "how_read", "message": remark} for remark in sheet.remarks]
        notes += [{"code": "column_replaced", "message": m} for m in summary.replacements(reviewed)]
        if sheet.own_unused:
            notes.append({"code": "unused_columns", "message": sheet.unused_remark})
    results = LongList(len(reviewed.register.rows), partial(tables.row_records, reviewed))
    return json_parts(
        {**findings, "notes": [*notes, *model.notes], "model": model.provenance, "results": results}
    )
