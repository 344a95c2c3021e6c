"""A run of production results, reviewed."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from service.api import batch_docs, errors, examples
from service.api.admission import heavy
from service.api.files import FileOptions, table_response
from service.api.json_parts import LongList, json_parts
from service.api.routing import DirectRoute, QueryError
from service.api.single import model_for
from service.api.spool import SpooledResponse
from service.api.state import state_of
from service.concrete.catalogue import AGE
from service.core.answers import Note
from service.core.domain import Domain
from service.core.errors import FieldError, Problem
from service.core.limits import MAX_TEXT_LENGTH
from service.models.model import Model, Provenance
from service.quality.review.findings import review
from service.quality.review.rule import terms_of
from service.quality.review.run import run_of
from service.quality.review.schema import Findings, InSpec, ReviewRequest
from service.reports.review import report, summary
from service.reports.review.reading import ReviewedRun, review_file

router = APIRouter(prefix="/compressive-strength", tags=["quality"], route_class=DirectRoute)

_RESULTS = [
    {"reference": f"panel {number}", **examples.MIX, "age_days": age, "strength_mpa": mpa}
    for number, (age, mpa) in enumerate([(28, 3.1), (28, 2.8), (28, 3.3), (7, 4.0)], start=1)
]
_REVIEW = {"results": _RESULTS, "spec": examples.STRENGTH["spec"]}

_OTHER_FORMATS: dict[int | str, dict[str, Any]] = {
    200: {
        "content": {
            "text/html": {"schema": {"type": "string"}},
            **batch_docs.FILE_ANSWERS[200]["content"],
        }
    }
}
# The report needs nothing but its own style sheet.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class ReviewOptions(FileOptions):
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
    format: Literal["json", "html", "xlsx", "csv"] = Field(
        "json", description="`html` is the report, and `xlsx` a workbook with a summary tab."
    )
    title: str = Field(
        summary.DEFAULT_TITLE, max_length=MAX_TEXT_LENGTH, description="Of a report."
    )
    name: str = Field("", max_length=MAX_TEXT_LENGTH, description="The file's, for a report.")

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
    in_spec: InSpec | None
    flags: str
    set_in_spec: InSpec | None
    set_mean_mpa: float | None
    moving_average_mpa: float | None
    notes: list[Note]
    error: str | None


class Reviewed(Findings):
    """With no drift, false alarms are `false_alarm_interval` or more results apart on average."""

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
    reviewed = _review(model, body, options)
    state_of(request).metrics.count_answers(model, reviewed.review.answers)
    if options.format == "json":
        return SpooledResponse(_json(reviewed), {"content-type": "application/json"})
    headers = {
        "X-Model-Id": model.id,
        "X-Rows-In-Error": str(len(reviewed.run.rows.problems)),
        "X-Verdict": reviewed.review.findings["verdict"]["outcome"],
    }
    if options.format == "html":
        page = report.html(reviewed, options.title, options.name)
        headers["Content-Security-Policy"] = _REPORT_POLICY
        return Response(page, headers=headers, media_type="text/html")
    workbook = options.format == "xlsx"
    tabs = summary.tabs(reviewed, options.title, options.name) if workbook else {}
    columns = summary.row_columns(reviewed, workbook)
    return table_response(
        columns, "review", options.format, reviewed.sheet, after=tabs, headers=headers
    )


def _review(model: Model, body: ReviewRequest | bytes, options: ReviewOptions) -> ReviewedRun:
    if isinstance(body, ReviewRequest):
        if options.are_for_a_file():
            msg = (
                "set, sheet, column, spec_age_days, rule and the period apply to a file; "
                "with JSON, use the body"
            )
            raise QueryError(Problem((), msg, "unusable"))
        run = run_of(body)
        body.results.clear()  # as objects they take ten times the memory of the rows
        return ReviewedRun(model, run, review(model, run, body, options.extrapolate))
    try:
        others = options.model_dump(include={"spec_age_days", "cast_from", "cast_to"})
        terms = terms_of(options.rule, **others)
    except FieldError as error:
        raise QueryError(*error.problems) from None
    return review_file(model, body, options.reading(), terms, options.extrapolate)


def _json(reviewed: ReviewedRun) -> Iterator[bytes]:
    findings, sheet, model = reviewed.review.findings, reviewed.sheet, reviewed.model
    notes = list(findings["notes"])
    if sheet:
        notes += [{"code": "how_read", "message": remark} for remark in sheet.remarks]
        if sheet.own_unused:
            notes.append({"code": "unused_columns", "message": sheet.unused_remark})
    results = LongList(len(reviewed.run.rows), partial(summary.row_records, reviewed))
    return json_parts(
        {**findings, "notes": [*notes, *model.notes], "model": model.provenance, "results": results}
    )
