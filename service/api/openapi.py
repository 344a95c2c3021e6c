"""What FastAPI cannot work out for the OpenAPI document, and what generated clients need of it."""

import json
from copy import deepcopy
from typing import Any

from service.api import errors
from service.api.access import OPEN_PATHS
from service.api.batch_docs import BINARY

_FILE = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "properties": {"file": _FILE, "layout": {"type": "string"}},
    "required": ["file"],
}
# /docs and most generators use the first type that an operation lists.
_FIRST_TYPES = ("application/json", BINARY)


def completed(document: dict[str, Any]) -> dict[str, Any]:
    document = deepcopy(document)  # parts of it are the routes' own, which every app shares
    document["servers"] = [{"url": "."}]  # beside the document, at whatever sub-path that is
    components = document["components"]
    components["schemas"] |= errors.schemas() | {"FileForm": _FORM}
    for name, schema in components["schemas"].items():
        schema["title"] = name  # generators name classes by it, and drop any that is repeated
        for field in schema.get("properties", {}).values():
            _describe_default(field)
    # Access is checked in middleware, where FastAPI does not see it.
    components["securitySchemes"] = {
        "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
        "bearer": {"type": "http", "scheme": "bearer"},
    }
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if path not in OPEN_PATHS:
                operation["security"] = [{"key": []}, {"bearer": []}, {}]
                refusals = errors.documented(401, 403).items()
                operation["responses"] |= {str(status): answer for status, answer in refusals}
            content = operation.get("requestBody", {}).get("content", {})
            components["schemas"] |= _named_forms(content)
            if BINARY in content:
                _describe_upload(operation["requestBody"])
    return document


def _describe_default(field: dict[str, Any]) -> None:
    """In words: TypeScript generators take a field with a `default` to be always present."""
    if (default := field.pop("default", None)) is not None:
        words = f"Default: {json.dumps(default)}."
        described = field.get("description", "").rstrip(".")
        field["description"] = f"{described}. {words}" if described else words


def _named_forms(content: dict[str, Any]) -> dict[str, Any]:
    """Take a batch's forms out to stand under their titles, which become a client's classes."""
    schema = content.get("application/json", {}).get("schema", {})
    forms = {form["title"]: form for form in schema.get("oneOf", ())}
    if forms:
        schema["oneOf"] = [{"$ref": f"#/components/schemas/{title}"} for title in forms]
    return forms


def _describe_upload(body: dict[str, Any]) -> None:
    content = body["content"] | {
        BINARY: {"schema": _FILE},
        "multipart/form-data": {"schema": {"$ref": "#/components/schemas/FileForm"}},
    }
    body["content"] = {kind: content[kind] for kind in (*_FIRST_TYPES, *content) if kind in content}
