"""A result that is only known to be below or above a figure, such as <1e-10."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ValidatorFunctionWrapHandler, WithJsonSchema, WrapValidator, create_model

from service.core.rows import Rows
from service.core.schema import Schema, Within
from service.core.variable import Variable

Bound = Literal["", "<", ">"]

BREAKS = "breaks"
_TEXT = re.compile(r"^([<>]) ?([0-9]{0,20}\.?[0-9]{1,20}(?:[eE][+-]?[0-9]{1,2})?)$")
_JUST = 1e-8  # a bound excludes its own figure, so <2 is below a minimum of 2


class Bounded(float):
    """A figure that was sent with its sign."""

    bound: str


def parsed(given: object) -> Bounded | None:
    """None for anything but the text of a bound."""
    if not (isinstance(given, str) and (match := _TEXT.fullmatch(given))):
        return None
    value = Bounded(match[2])
    value.bound = match[1]
    return value


def span(value: float, bound: str) -> tuple[float, float]:
    """The least and the most that a result can be."""
    if not bound:
        return value, value
    return (0.0, value * (1 - _JUST)) if bound == "<" else (value * (1 + _JUST), math.inf)


def _number_or_bound(given: object, as_number: ValidatorFunctionWrapHandler) -> float:
    if (value := parsed(given)) is None:
        return as_number(given)
    as_number(float(value))  # which checks its range
    return value


def measured_as(variable: Variable) -> Any:
    """The type of a result in JSON: a number, or a bound as text."""
    number = {"type": "number", "minimum": variable.low, "maximum": variable.high}
    described = {
        "anyOf": [number, {"type": "string", "pattern": _TEXT.pattern}],
        "description": f'{variable.description}; or a bound, such as ">6"',
    }
    return Annotated[
        float, Within(variable), WrapValidator(_number_or_bound), WithJsonSchema(described)
    ]


def schema_of(name: str, results: Iterable[Variable]) -> Any:
    """A schema with an optional field for each of these results."""
    fields: dict[str, Any] = {result.name: (measured_as(result) | None, None) for result in results}
    return create_model(name, __base__=Schema, **fields)


def record(rows: Rows, name: str, values: Sequence[object]) -> None:
    """Note in `rows.bounds` which of a column's values are bounds."""
    if Bounded in map(type, values):
        rows.bounds[name] = np.array([getattr(one, "bound", "") for one in values], dtype=object)


def record_breaks(rows: Rows, breaks: Iterable[tuple[int, float, Bounded]]) -> None:
    """Such breaks stay out of `rows.points`, since no estimate can be conditioned on them."""
    texts = rows.bounds[BREAKS] = np.full(len(rows), "", dtype=object)
    for row, age_days, value in breaks:
        texts[row] += f"{age_days!r} {value.bound} {float(value)!r};"


def bounded_breaks(rows: Rows) -> Iterator[tuple[int, float, float, Any]]:
    """The row, age, figure and bound of each break that `record_breaks` kept."""
    for row, text in enumerate(rows.bounds.get(BREAKS, ())):
        for age_days, bound, value in map(str.split, text.split(";")[:-1]):
            yield row, float(age_days), float(value), bound
