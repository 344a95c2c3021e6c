"""Plain ASGI middleware: the record of each request, and the refusal of a compressed body."""

import logging
import re
import secrets
from collections.abc import Awaitable, Callable
from itertools import count
from time import perf_counter
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.messages import header, reply
from service.api.metrics import Metrics

_REQUEST_ID = re.compile(rb"[A-Za-z0-9._-]{1,64}")
_CODING_HEADERS = (b"content-encoding", b"transfer-encoding")
_COMPRESSION = re.compile(
    rb"\b(gzip|deflate|br|zstd|compress|bzip2|xz|lz4|snappy)\b", re.IGNORECASE
)


class RefuseCompressed:
    """A body's limit is on its bytes as sent, so a compressed one is refused, with its coding."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        for name, value in scope.get("headers", ()):
            if name in _CODING_HEADERS and (found := _COMPRESSION.search(value)):
                coding = f"{name.decode().title()}: {found[0].decode().lower()}"
                detail = f"the body is compressed ({coding}); send it uncompressed"
                refusal = reply({"detail": detail}, 415)
                refusal.headers["Accept-Encoding"] = "identity"  # RFC 9110, section 12.5.3
                return refusal(scope, receive, send)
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
            seconds = perf_counter() - started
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
