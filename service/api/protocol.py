"""uvicorn's HTTP/1.1 protocol, with three things that it has no setting for.

- An offer to upgrade is declined, and the request is answered as it is. Java's HttpClient offers
  HTTP/2 by default, and uvicorn would drop the body (uvicorn issue 2722).
- A connection is bounded: in the size of a request's head, in how long it may keep the service
  waiting, and in number.
- A small answer leaves with its head, in one packet. uvicorn writes them apart.

This leans on uvicorn's private class, so pyproject.toml has an upper bound on its version.
"""

import asyncio
import sys
from time import monotonic
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from service.core.limits import MAX_CONNECTIONS, MAX_HEAD_BYTES, MAX_STALL_SECONDS

_SPARE_FILES = 128  # descriptors left for the store, temporary files and connections just accepted
_MAX_PIPELINED = 100  # requests sent ahead on one connection; each is held in memory
_WATCH_SECONDS = 2
_JOINED_BYTES = 65_536  # past this, copying a body costs more than a second write
# With several workers on Windows, uvicorn's loop uses select(), which fails past 512 sockets
# (uvicorn issue 786). A few are left for the listener and the loop itself.
_MAX_SELECTED = 500


def connection_limit(loop: asyncio.AbstractEventLoop) -> int:
    if sys.platform == "win32":
        return _MAX_SELECTED if isinstance(loop, asyncio.SelectorEventLoop) else MAX_CONNECTIONS
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return MAX_CONNECTIONS
    return min(MAX_CONNECTIONS, max(files - _SPARE_FILES, files // 2))


class _HeadWithBody:
    """One answer's transport, which holds its first write until the second."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
            return
        head, self._head = self._head, b""
        for part in (head + data,) if len(data) <= _JOINED_BYTES else (head, data):
            self._transport.write(part)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class BoundedProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._last_progress = monotonic()
        self._head_bytes = 0  # received since the last whole head or piece of a body
        self._unsent_bytes = 0
        self._timer = self.loop.call_later(_WATCH_SECONDS, self._watch)
        if len(self.connections) > connection_limit(self.loop):
            self._drop_the_longest_silent()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
            return
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's address and headers are too long.")
        elif len(self.pipeline) > _MAX_PIPELINED:
            self.transport.abort()

    def _parse(self, data: bytes) -> bytes:
        """What is still to be parsed: nothing, or a request again without its offer to upgrade."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:  # raised at the end of the head
            method, version = self.parser.get_method(), self.parser.get_http_version()
            kept = [header for header in self.headers if header[0] != b"upgrade"]
            if len(kept) == len(self.headers):
                raise httptools.HttpParserError("CONNECT is not served") from None
            lines = [
                b"%s %s HTTP/%s" % (method, self.url, version.encode()),
                *map(b": ".join, kept),
            ]
            self.parser = httptools.HttpRequestParser(self)
            return b"\r\n".join([*lines, b"", data[upgrade.args[0] :]])
        return b""

    def _should_upgrade(self) -> bool:
        return True  # uvicorn then starts nothing for the request, and `_parse` has it again

    def on_headers_complete(self) -> None:
        self._head_bytes, self._last_progress = 0, monotonic()
        earlier = self.cycle
        super().on_headers_complete()
        # Neither the answer to HEAD nor "100 Continue" has a body to wait for.
        has_body = self.scope["method"] != "HEAD" and not self.expect_100_continue
        if has_body and self.cycle is not earlier:
            self.cycle.transport = cast(asyncio.Transport, _HeadWithBody(self.transport))

    def on_body(self, body: bytes) -> None:
        self._head_bytes, self._last_progress = 0, monotonic()
        super().on_body(body)

    def resume_writing(self) -> None:
        self._last_progress = monotonic()
        super().resume_writing()

    def _waits_for_client(self) -> bool:
        """For a request, for the rest of a body, or for an answer to be read."""
        cycle = self.cycle
        is_working = cycle and not cycle.more_body and not cycle.response_complete
        return not is_working or self.transport.get_write_buffer_size() > 0

    def _watch(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        if unsent != self._unsent_bytes or not self._waits_for_client():
            self._unsent_bytes, self._last_progress = unsent, monotonic()
        if monotonic() - self._last_progress > MAX_STALL_SECONDS:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(_WATCH_SECONDS, self._watch)

    def _drop_the_longest_silent(self) -> None:
        """So that a new caller, or a probe, always gets in. If all are at work, it is this one."""
        connections = cast(set[BoundedProtocol], self.connections)
        waiting = (other for other in connections if other._waits_for_client())
        dropped = min(waiting, key=lambda other: other._last_progress)
        connections.discard(dropped)
        dropped.transport.abort()
