"""A request's body: read within its limit, taken out of any form, and parsed if it is JSON."""

import codecs
import io
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

import orjson
from fastapi import HTTPException
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json
from starlette.types import Receive, Scope

from service.api.messages import header
from service.core.errors import FieldError, InputError, Problem, TooLargeError, problems_of
from service.core.limits import (
    MAX_CELLS,
    MAX_JSON_CONTAINERS,
    MAX_REQUEST_BYTES,
    MIB,
)

S = TypeVar("S", bound=BaseModel)

_LOOKS_LIKE_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*["}]')
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_GZIP = b"\x1f\x8b\x08"
LAYOUT = "layout"  # the one other part that a form may have, and where a scope then holds it
_ONE_FILE = "a form must hold one whole file, and at most a layout; put options in the query"
_QUICK_PARSER_BYTES = 8 * MIB  # orjson holds a tree of its own beside the Python objects


def too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"the body is larger than {limit:,} bytes")


async def read(receive: Receive, limit: int, reserve: Callable[[int], None] | None = None) -> bytes:
    """Counts what arrives, so a chunked body meets the same limit."""
    body = io.BytesIO()
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise HTTPException(400, "the client left before the body was complete")
        body.write(message.get("body", b""))
        if body.tell() > limit:
            raise too_large(limit)
        if reserve:
            reserve(body.tell())
        if not message.get("more_body"):
            return _uncompressed(body.getvalue())


def _uncompressed(body: bytes) -> bytes:
    """`curl --data-binary @file.gz` sends no header to say that it is compressed."""
    if body.startswith(_GZIP):
        raise HTTPException(415, "the body is compressed (gzip); send it uncompressed")
    return body


def media_type(scope: Scope) -> bytes:
    return header(scope, b"content-type").partition(b";")[0].strip().lower()


def is_json(scope: Scope, body: bytes) -> bool:
    return media_type(scope).endswith(b"json") or bool(_LOOKS_LIKE_JSON.match(body))


def file_in(scope: Scope, body: bytes) -> bytes:
    """The body itself, or the one part of a multipart form."""
    if media_type(scope) != b"multipart/form-data":
        return body
    from python_multipart import create_form_parser

    parts: list[bytes] = []

    def take(name: bytes | None, content: bytes) -> None:
        if name == LAYOUT.encode():
            scope[LAYOUT] = content.decode(errors="replace")
            return
        if parts:
            raise InputError(_ONE_FILE)
        parts.append(content)

    try:
        form = create_form_parser(
            {"Content-Type": header(scope, b"content-type")},
            # A file that was sent with no name is a field.
            on_field=lambda field: take(field.field_name, field.value or b""),
            on_file=lambda file: take(file.field_name, file.file_object.getvalue()),  # type: ignore[union-attr]
            config={"MAX_MEMORY_FILE_SIZE": len(body)},
        )
        form.write(body)
        form.finalize()
    except ValueError:
        raise InputError("the body is not a valid multipart form") from None
    if not parts:
        raise InputError(_ONE_FILE)
    return parts[0]


def parse(schema: type[S], body: bytes) -> S:
    try:
        return schema.model_validate_json(_checked_json(body))
    except ValidationError as error:
        raise FieldError(*problems_of(error)) from None


def load(body: bytes) -> Any:
    """JSON as Python objects. NaN is let through, so that it spoils only its own row."""
    body = _checked_json(body)
    if len(body) <= _QUICK_PARSER_BYTES:
        try:
            return orjson.loads(body)
        except orjson.JSONDecodeError:
            pass  # it refuses NaN
    try:
        return from_json(body)
    except ValueError as error:
        raise FieldError(Problem((), f"Invalid JSON: {error}", "json_invalid")) from None


def check_row_size(row: Any) -> None:
    """Validation lists every unknown field, which for one vast row would take gigabytes."""
    if len(to_json(row)) > MAX_REQUEST_BYTES:
        raise TooLargeError(f"one object in the JSON is larger than {MAX_REQUEST_BYTES:,} bytes")


def _checked_json(body: bytes) -> bytes:
    """Plain UTF-8. Parsed JSON takes many times its own size, so its parts are counted first."""
    if body.startswith(_BYTE_ORDER_MARKS):
        try:
            body = body.decode(json.detect_encoding(body)).encode()
        except UnicodeError:
            raise FieldError(Problem((), "Invalid JSON: not Unicode", "json_invalid")) from None
    if len(body) > 2 * MAX_JSON_CONTAINERS and (  # a shorter body cannot hold so many
        body.count(b",") + body.count(b":") > MAX_CELLS
        or body.count(b"{") + body.count(b"[") > MAX_JSON_CONTAINERS
    ):
        raise TooLargeError(
            f"the JSON has more than {MAX_CELLS:,} names and values or {MAX_JSON_CONTAINERS:,} "
            "objects and arrays; split it"
        )
    return body
