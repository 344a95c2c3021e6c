"""OpenAPI descriptions of the bodies that endpoints take as bytes."""

from collections.abc import Iterable, Sequence
from typing import Any

from service.api.batch_json import OWN, flat_columns
from service.models.task import Task

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
BINARY = "application/octet-stream"

_FILE = {"schema": {"type": "string", "format": "binary"}}


def documented_body(task: Task, example: dict[str, Any]) -> dict[str, Any]:
    """The OpenAPI description of the three forms, which the endpoint reads as bytes."""
    title = task.name.capitalize()
    row = {"$ref": f"#/components/schemas/{task.schema.__name__}"}
    columns = {name: _array({}) for name in task.schema.model_fields}
    for name, is_text in flat_columns(task).items():
        columns[name] = _array({"type": ["string" if is_text else "number", "null"]})
    if OWN in columns:
        by_name = {"type": "object", "additionalProperties": _array({})}
        columns[OWN] = {"anyOf": [by_name, _array({})]}
    table = _object("Columns", columns, minProperties=1)
    forms = [
        _object(f"{title}RowBatch", {"rows": _array(row)}, required=["rows"]),
        _object(f"{title}ColumnBatch", {"columns": table}, required=["columns"]),
    ]
    flat = {name: value for name, value in example.items() if name in flat_columns(task)}
    examples = {
        "rows": {"value": {"rows": [example]}},
        "columns": {"value": {"columns": {name: [value] for name, value in flat.items()}}},
    }
    content = {
        "application/json": {"schema": {"oneOf": forms}, "examples": examples},
        **documented_files([flat]),
    }
    return {"requestBody": {"required": True, "content": content}}


def documented_files(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The media types of a file as the body, with these rows as the example."""
    lines = (rows[0], *(row.values() for row in rows))
    example = "".join(",".join(map(str, line)) + "\n" for line in lines)
    return {BINARY: _FILE, "text/csv": {"schema": {"type": "string"}, "example": example}}


def choices(values: Iterable[str]) -> dict[str, Any]:
    """A parameter's examples, in the form from which /docs fills in the first."""
    return {value: {"value": value} for value in values}


def _array(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _object(title: str, properties: dict[str, Any], **rules: Any) -> dict[str, Any]:
    closed = {"type": "object", "additionalProperties": False}
    return {"title": title, **closed, "properties": properties, **rules}


FILE_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"description": "JSON in the form that was sent, or a table for a file",
          "content": {"text/csv": _FILE, XLSX: _FILE}},
}  # fmt: skip
# Generators choose a client's result from the first type, and for this one they give a file.
ONLY_FILE_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"description": "The table with its answers, as CSV or XLSX",
          "content": {BINARY: _FILE, "text/csv": _FILE, XLSX: _FILE}},
}  # fmt: skip


def with_report(answers: dict[int | str, dict[str, Any]]) -> dict[int | str, dict[str, Any]]:
    """These answers, or with `format=html` a report."""
    report = {"text/html": {"schema": {"type": "string"}}}
    return {200: answers[200] | {"content": answers[200]["content"] | report}}
