"""Plain ASGI middleware: a request's record, a compressed body's refusal, a routing shortcut."""

import asyncio
import logging
import re
import secrets
from collections.abc import Awaitable, Callable, Iterable
from itertools import count
from time import perf_counter
from typing import Any

from fastapi import HTTPException, Request
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.errors import explain
from service.api.messages import header, reply
from service.api.metrics import Metrics
from service.api.routing import DirectRoute
from service.core.errors import GroutwallError

_REQUEST_ID = re.compile(rb"[A-Za-z0-9._-]{1,64}")
_CODING_HEADERS = (b"content-encoding", b"transfer-encoding")
_COMPRESSION = re.compile(
    rb"\b(gzip|deflate|br|zstd|compress|bzip2|xz|lz4|snappy)\b", re.IGNORECASE
)


class Shortcut:
    """Finds a `DirectRoute` with a fixed path in one look-up, and leaves the rest to FastAPI.

    Its router, and the layers around that, take a twentieth of a single prediction's time.
    """

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._routes = {
            ("POST", route.path, ""): route
            for route in routes
            if isinstance(route, DirectRoute) and route.methods == {"POST"}
            if not route.param_convertors
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        called = scope.get("method", ""), scope.get("path", ""), scope.get("root_path", "")
        if not (route := self._routes.get(called)):
            return await self._app(scope, receive, send)
        scope["route"], scope["path_params"] = route, {}
        try:
            await route.app(scope, receive, send)
        except (GroutwallError, HTTPException) as error:
            response = await explain(Request(scope), error)
            await response(scope, receive, send)


class RefuseCompressed:
    """A body's limit is on its bytes as sent, so a compressed one is refused, with its coding."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        for name, value in scope.get("headers", ()):
            if name in _CODING_HEADERS and (found := _COMPRESSION.search(value)):
                coding = f"{name.decode().title()}: {found[0].decode().lower()}"
                detail = f"the body is compressed ({coding}); send it uncompressed"
                accepted = {"Accept-Encoding": "identity"}  # RFC 9110, section 12.5.3
                return reply({"detail": detail}, 415, accepted)(scope, receive, send)
        return self._app(scope, receive, send)


class Observe:
    """Gives each request an id, then counts and logs it. Queries and bodies are never logged."""

    def __init__(
        self, app: ASGIApp, metrics: Metrics, log: Callable[[dict[str, Any]], None] | None
    ) -> None:
        self._app, self._metrics, self._log = app, metrics, log
        self._prefix, self._serial = secrets.token_hex(6).encode(), count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 0
        request_id = header(scope, b"x-request-id")
        if not (request_id and _REQUEST_ID.fullmatch(request_id)):
            request_id = b"%s-%d" % (self._prefix, next(self._serial))

        def send_with_id(message: Message) -> Any:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception:
            logging.getLogger("groutwall").exception("request %s failed", request_id.decode())
            if status:
                raise
            detail = "groutwall failed; its log has the cause under this request's id"
            await reply({"detail": detail}, 500)(scope, receive, send_with_id)
        finally:
            # On the loop's next turn, so that the answer is on its way first.
            seconds = perf_counter() - started
            asyncio.get_running_loop().call_soon(self._record, scope, request_id, status, seconds)

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        route = scope["route"].path if "route" in scope else "other"
        self._metrics.count_request(route, status, seconds)
        if self._log:
            self._log(
                {
                    "level": "info",
                    "request_id": request_id.decode(),
                    "method": scope["method"],
                    "route": route,
                    "status": status,
                    "ms": int(seconds * 1e5) / 100,
                    "model": scope.get("groutwall.model"),
                }
            )
