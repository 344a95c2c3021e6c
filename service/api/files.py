"""A file as a request's body: the options that say how to read it, and the table in reply."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NotRequired
from urllib.parse import quote

import orjson
from fastapi import Request, Response
from pydantic import Field
from typing_extensions import TypedDict

from service.api import bodies
from service.api.batch_docs import XLSX
from service.api.routing import NoOptions, Options
from service.api.spool import SpooledResponse
from service.api.state import state_of
from service.concrete.specification import Specification
from service.core.answers import Note
from service.core.limits import MAX_TEXT_LENGTH
from service.grouting.investigation import Investigation
from service.grouting.task import GROUTABILITY
from service.models.model import Model, Provenance
from service.reading import saved
from service.reading.inspection import CellFault, OpenQuestion, as_json, cell_faults
from service.reading.options import READ_KEYS
from service.reading.sheet import ReadOptions, Sheet
from service.reports.answers import NO_TABS, Columns, Tabs, for_spreadsheet
from service.reports.ground import report
from service.reports.predict import Predicted, predict_file
from service.reports.printing import CONTENT_POLICY
from service.reports.writers import json_parts

Format = Literal["csv", "xlsx"]

_FAULTS_LISTED = 10_000  # each row's are in its `error` cell as well


class ReadingOptions(NoOptions):
    sheet: str = Field("", description="For a workbook with several tables: the sheet to read.")
    set: list[str] = Field([], description="For a file: FIELD=VALUE, given to every row.")
    column: list[str] = Field(
        [], description="For a file: HEADING=FIELD, HEADING=label, HEADING=ignore or *=label."
    )
    read: list[str] = Field(
        [], description=f"For a file: KEY=VALUE, where KEY is one of {', '.join(READ_KEYS)}."
    )
    layout: str = Field(
        "",
        description="For a file: a saved layout's name or hash, or the document itself. It may "
        "also be the part `layout` of a multipart form.",
    )

    def reading(self, request: Request, factors: Sequence[str] = ()) -> ReadOptions:
        store = state_of(request).models.store
        layout = self.layout or request.scope.get(bodies.LAYOUT, "")
        if layout and not layout.lstrip().startswith("{"):
            layout = saved.load(store, layout).to_json().decode()
        return ReadOptions(
            self.sheet or None,
            self.set,
            self.column,
            factors,
            self.read,
            layout,
            saved.everything(store),
        )

    def are_for_a_file(self) -> bool:
        return bool(self.sheet or self.set or self.column or self.read or self.layout)


class FileOptions(ReadingOptions, Options):
    pass


class BatchOptions(FileOptions):
    format: Literal["csv", "xlsx", "json"] = Field(
        "csv", description="For a file: the answer's format."
    )

    def are_for_a_file(self) -> bool:
        return super().are_for_a_file() or self.format not in ("csv", "json")


class GroutabilityBatchOptions(BatchOptions):
    format: Literal["csv", "xlsx", "json", "html"] = Field(  # type: ignore[assignment]
        "csv", description="For a file: the answer's format. `html` is the report."
    )
    cement: list[str] = Field(
        [],
        description="Candidate cements, each NAME=D85/D90/D95 in micrometres. Leave out any size "
        "that is not known, as in NAME=12 or NAME=//16.",
    )
    title: str = Field(report.DEFAULT_TITLE, max_length=MAX_TEXT_LENGTH, description="Of a report.")
    name: str = Field("", max_length=MAX_TEXT_LENGTH, description="The file's, for a report.")

    def is_for_a_report(self) -> bool:
        return self.format == "html"


class TableResults(TypedDict):
    """A file's answers with `format=json`. The first `input_columns` are the user's own."""

    headings: list[str]
    input_columns: int
    rows: list[Any]
    errors: list[CellFault]
    remarks: list[str]
    questions: list[OpenQuestion]  # on columns of text that are still open
    layout_sha256: str | None
    unused: list[str]
    suggested_trials: str | None
    investigation: NotRequired[Investigation]  # of soils
    notes: list[Note]
    model: Provenance


def answer_file(
    request: Request,
    model: Model,
    body: bytes,
    options: BatchOptions,
    candidates: Sequence[str],
    specification: Specification | None = None,
) -> Response:
    predicted = predict_file(
        model,
        body,
        options.reading(request),
        extrapolate=options.extrapolate,
        candidates=candidates,
        typed=options.format == "xlsx",
        repeat_notes=options.format != "json",
        specification=specification,
    )
    state_of(request).metrics.count_answers(model, predicted.answers)
    if options.format == "json":
        return _as_json(predicted, model)
    sheet, advice = predicted.sheet, predicted.trial_advice()
    headers = {
        "X-Model-Id": model.id,
        "X-Rows-In-Error": str(len(sheet.rows.problems)),
        "X-Unused-Columns": _listed(sheet.unused),
        "X-Remarks": _listed(sheet.remarks, 500),
        **({"X-Suggested-Trials": quote(advice[:500], safe="")} if advice else {}),
    }
    if isinstance(options, GroutabilityBatchOptions) and options.is_for_a_report():
        page = report.html(predicted, model, body, options.title, options.name)
        return report_response(page, headers)
    return table_response(
        predicted.columns, model.card.task, options.format, sheet, headers=headers
    )


def report_response(page: bytes, headers: Mapping[str, str]) -> Response:
    policy = {"Content-Security-Policy": CONTENT_POLICY}
    return Response(page, headers={**headers, **policy}, media_type="text/html")


def table_response(
    columns: Columns,
    name: str,
    format: Format,
    sheet: Sheet | None = None,
    before: Tabs = NO_TABS,
    after: Tabs = NO_TABS,
    headers: Mapping[str, str] | None = None,
) -> Response:
    """A table to download as `name`, written like the file that `sheet` was read from."""
    content = for_spreadsheet(columns, format == "xlsx", sheet, before, after)
    return download(content, name, format, headers)


def download(
    content: Iterable[bytes], name: str, format: Format, headers: Mapping[str, str] | None = None
) -> Response:
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.{format}"',
        "Content-Type": XLSX if format == "xlsx" else "text/csv; charset=utf-8",
        "X-Content-Type-Options": "nosniff",
        **(headers or {}),
    }
    return SpooledResponse(content, headers)


def _as_json(predicted: Predicted, model: Model) -> Response:
    sheet, columns = predicted.sheet, predicted.columns
    results = TableResults(
        headings=[name for name, _ in columns],
        input_columns=len(sheet.table.header),
        errors=cell_faults(sheet, _FAULTS_LISTED),
        remarks=sheet.remarks,
        questions=list(map(as_json, sheet.questions)),
        layout_sha256=sheet.layout_sha256 or None,
        unused=sheet.unused,
        suggested_trials=predicted.trial_advice() or None,
        notes=model.notes,
        model=model.provenance,
        rows=[],
    )
    if model.task is GROUTABILITY:
        results["investigation"] = predicted.investigation()
    head = {name: value for name, value in results.items() if name != "rows"}
    parts = chain([orjson.dumps(head)[:-1], b',"rows":['], json_parts(columns), [b"]}"])
    return SpooledResponse(parts, {"Content-Type": "application/json"})


def _listed(texts: Sequence[str], longest: int = 60) -> str:
    """Percent-encoded and cut to a length that proxies pass."""
    listed = ",".join(quote(text[:longest], safe="") for text in texts)
    return listed if len(listed) <= 1500 else listed[:1500].rpartition(",")[0]
