"""An answer that waits for its reader in a temporary file, if it is large, and not in memory."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from service.api.admission import busy
from service.core.limits import MIB

_IN_MEMORY_BYTES = 16 * MIB
_PIECE_BYTES = 4 * MIB


class SpooledResponse(Response):
    """Sending it ends only when the caller has taken it, so it keeps its place until then."""

    def __init__(self, parts: Iterable[bytes], headers: Mapping[str, str], status: int = 200):
        self._file: IO[bytes] | None = None
        parts, held, size = iter(parts), [], 0
        for part in parts:
            held.append(part)
            if (size := size + len(part)) > _IN_MEMORY_BYTES:
                self._file = _spooled(chain(_emptied(held), parts))
                size = self._file.tell()
        super().__init__(b"".join(held), status, {**headers, "content-length": str(size)})

    @classmethod
    def of(cls, response: Response) -> "SpooledResponse":
        if isinstance(response, cls):
            return response
        return cls([bytes(response.body)], response.headers, response.status_code)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        head = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **head})
        for piece in _pieces(self._file) if self._file else [self.body]:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
        await send({"type": "http.response.body"})  # the server holds this until it has drained


def _emptied(parts: list[bytes]) -> Iterator[bytes]:
    yield from parts
    parts.clear()


def _spooled(parts: Iterable[bytes]) -> IO[bytes]:
    try:
        with ExitStack() as close_on_failure:
            file = close_on_failure.enter_context(TemporaryFile())
            file.writelines(parts)
            file.flush()
            close_on_failure.pop_all()
    except OSError as error:
        raise busy(f"a large answer needs the temporary folder: {error.strerror}") from None
    return file


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            yield piece
