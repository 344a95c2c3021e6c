"""The two things that every layer does with HTTP: read a header, and reply with JSON."""

from collections.abc import Mapping
from typing import Any

import orjson
from starlette.responses import Response
from starlette.types import Scope


def header(scope: Scope, name: bytes) -> bytes:
    """A request's header by its lower-case name; empty if it was not sent."""
    for key, value in scope["headers"]:
        if key == name:
            return value
    return b""


def as_json(content: Any) -> bytes:
    """NaN is null."""
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(as_json(content), status, headers, media_type="application/json")
