"""A file as a request's body: the options that say how to read it, and the table in reply."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Literal
from urllib.parse import quote

import orjson
from fastapi import Request, Response
from pydantic import Field
from typing_extensions import TypedDict

from service.api.batch_docs import XLSX
from service.api.routing import NoOptions, Options
from service.api.spool import SpooledResponse
from service.api.state import state_of
from service.concrete.specification import Specification
from service.core.answers import Note
from service.grouting import trials
from service.models.model import Model, Provenance
from service.reading.inspection import CellFault, cell_faults
from service.reading.sheet import ReadOptions, Sheet
from service.reports.answers import NO_TABS, Columns, Tabs, for_spreadsheet
from service.reports.predict import predict_file
from service.reports.writers import json_parts

Format = Literal["csv", "xlsx"]

_FAULTS_LISTED = 10_000  # each row's are in its `error` cell as well


class ReadingOptions(NoOptions):
    sheet: str = Field("", description="For a workbook with several tables: the sheet to read.")
    set: list[str] = Field([], description="For a file: FIELD=VALUE, given to every row.")
    column: list[str] = Field([], description="For a file: HEADING=FIELD, or HEADING=ignore.")

    def reading(self, factors: Sequence[str] = ()) -> ReadOptions:
        return ReadOptions(self.sheet or None, self.set, self.column, factors)

    def are_for_a_file(self) -> bool:
        return bool(self.sheet or self.set or self.column)


class FileOptions(ReadingOptions, Options):
    pass


class BatchOptions(FileOptions):
    format: Literal["csv", "xlsx", "json"] = Field(
        "csv", description="For a file: the answer's format."
    )

    def are_for_a_file(self) -> bool:
        return super().are_for_a_file() or self.format == "xlsx"


class TableResults(TypedDict):
    """A file's answers with `format=json`. The first `input_columns` are the user's own."""

    headings: list[str]
    input_columns: int
    rows: list[Any]
    errors: list[CellFault]
    remarks: list[str]
    unused: list[str]
    suggested_trials: str | None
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
    sheet, answers, columns = predict_file(
        model,
        body,
        options.reading(),
        extrapolate=options.extrapolate,
        candidates=candidates,
        typed=options.format == "xlsx",
        repeat_notes=options.format != "json",
        specification=specification,
    )
    state_of(request).metrics.count_answers(model, answers)
    advice = trials.advice(answers, sheet.place)
    if options.format == "json":
        return _as_json(sheet, columns, model, advice)
    headers = {
        "X-Model-Id": model.id,
        "X-Rows-In-Error": str(len(sheet.rows.problems)),
        "X-Unused-Columns": _listed(sheet.unused),
        "X-Remarks": _listed(sheet.remarks, 500),
        **({"X-Suggested-Trials": quote(advice[:500], safe="")} if advice else {}),
    }
    return table_response(columns, model.card.task, options.format, sheet, headers=headers)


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


def _as_json(sheet: Sheet, columns: Columns, model: Model, advice: str) -> Response:
    results = TableResults(
        headings=[name for name, _ in columns],
        input_columns=len(sheet.table.header) + len(sheet.table.sieve_columns),
        errors=cell_faults(sheet, _FAULTS_LISTED),
        remarks=sheet.remarks,
        unused=sheet.unused,
        suggested_trials=advice or None,
        notes=model.notes,
        model=model.provenance,
        rows=[],  # last, so that they can be written into it in parts
    )
    parts = chain([orjson.dumps(results).removesuffix(b"]}")], json_parts(columns), [b"]}"])
    return SpooledResponse(parts, {"Content-Type": "application/json"})


def _listed(texts: Sequence[str], longest: int = 60) -> str:
    """Percent-encoded and cut to a length that proxies pass."""
    listed = ",".join(quote(text[:longest], safe="") for text in texts)
    return listed if len(listed) <= 1500 else listed[:1500].rpartition(",")[0]
