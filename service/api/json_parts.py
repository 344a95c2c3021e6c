"""A large JSON answer written in parts, so that it is never held in memory whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from service.api.messages import as_json

_ITEMS_AT_ONCE = 5000  # a few MB of JSON
_FEW = 10  # a list this short is one of sections, each of which may hold long lists of its own


@dataclass(frozen=True)
class LongList:
    """A list whose items are made only as they are written."""

    length: int
    items: Callable[[slice], list[Any]]


def json_parts(value: object) -> Iterator[bytes]:
    if isinstance(value, list) and len(value) > _FEW:
        value = LongList(len(value), value.__getitem__)
    if isinstance(value, dict):
        yield b"{"
        for at, (name, member) in enumerate(value.items()):
            yield _comma(at) + as_json(name) + b":"
            yield from json_parts(member)
        yield b"}"
    elif isinstance(value, list):
        yield b"["
        for at, item in enumerate(value):
            yield _comma(at)
            yield from json_parts(item)
        yield b"]"
    elif isinstance(value, LongList):
        yield b"["
        for start in range(0, value.length, _ITEMS_AT_ONCE):
            items = value.items(slice(start, start + _ITEMS_AT_ONCE))
            yield _comma(start) + without_brackets(items)
        yield b"]"
    else:
        yield as_json(value)


def _comma(position: int) -> bytes:
    return b"," if position else b""


def without_brackets(container: Any) -> bytes:
    """An array or an object as JSON, to be written into a larger one."""
    return as_json(container)[1:-1]
