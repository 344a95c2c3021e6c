"""A question about one mix, as JSON gives it, and many of them as rows."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field
from pydantic_core import PydanticCustomError

from service.concrete import bounds, catalogue
from service.concrete.bounds import Bounded, measured_as
from service.concrete.catalogue import (
    AGE,
    BATCH,
    BREAK_STRENGTH,
    CAST_DATE,
    CORRECTION,
    MIX_ID,
    PROPERTIES,
    PROPERTY,
    SPEC_AGE,
    SPECIMEN_ID,
    VOID,
)
from service.concrete.imposed import impose
from service.concrete.specification import Spec, Specification
from service.core.arrays import stripped
from service.core.errors import FieldError, Problem
from service.core.labels import DATA_ORIGIN, LOCATION, REMARKS
from service.core.limits import MAX_BREAKS, MAX_OWN_VARIABLES, MAX_TEXT_LENGTH
from service.core.rows import Points, Rows
from service.core.schema import Schema, Text, Within, schema_of

OwnName = Annotated[str, Field(pattern=f"^{catalogue.OWN_NAME.pattern}$")]
OwnValue = float | Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] | None
_LONGEST_REMARKS = 2000


def _iso_date(given: object) -> object:
    """Only text is a date: a number would otherwise be taken for seconds since 1970."""
    try:
        return datetime.fromisoformat(given).date() if isinstance(given, str) else given
    except ValueError:
        raise PydanticCustomError("date_parsing", "write the date as YYYY-MM-DD") from None


CastDate = Annotated[date, BeforeValidator(_iso_date)]


class Break(Schema):
    """A result already measured on this batch."""

    age_days: Annotated[float, Within(AGE)]
    strength_mpa: measured_as(BREAK_STRENGTH)  # type: ignore[valid-type]


_Declared = schema_of(
    "Declared",
    (*catalogue.INGREDIENTS, *catalogue.FACTORS, SPEC_AGE, CORRECTION, MIX_ID, LOCATION,
     SPECIMEN_ID, DATA_ORIGIN),
)  # fmt: skip


# The type checker cannot see into schemas that are made from the catalogue at run time.
class StrengthRequest(bounds.schema_of("Measured", PROPERTIES), _Declared):  # type: ignore[misc,valid-type]
    """A mix for one cubic metre, the age to predict for, and what is known about the batch."""

    other: Annotated[dict[OwnName, OwnValue], Field(max_length=MAX_OWN_VARIABLES)] | None = Field(
        None, description="A site's own ingredients (NAME_kg_m3) and factors"
    )
    age_days: Annotated[float, Within(AGE)]
    breaks: Annotated[list[Break], Field(max_length=MAX_BREAKS)] | None = None
    spec: Specification | None = None
    reference: Text | None = None
    cast_date: CastDate | None = None
    remarks: Annotated[str, Field(max_length=_LONGEST_REMARKS)] | None = None
    void: bool | Text | None = Field(None, description="Void results are not judged")


_NUMBERS = {name for name, declared in catalogue.CATALOGUE.items() if not declared.is_text}
_CATEGORIES = {factor.name for factor in catalogue.FACTORS if factor.is_text}
_LABELS = {v.name for v in (MIX_ID, LOCATION, CAST_DATE, SPECIMEN_ID, VOID, REMARKS, DATA_ORIGIN)}
_OF_A_REGISTER = _LABELS | PROPERTY.keys()
_LIMITS_ALONE = Spec.model_fields.keys()


def collect(requests: Sequence[StrengthRequest], with_references: bool = False) -> Rows:
    """Rows with a column for each variable that any of the requests gives."""
    given = set().union(*(request.model_fields_set for request in requests))
    fields = list(map(vars, requests))
    numbers = {name: [row[name] for row in fields] for name in given & _NUMBERS}
    levels = {name: [row[name] for row in fields] for name in given & _CATEGORIES}
    problems: dict[int, list[Problem]] = {}
    whole: dict[int, Specification] = {}
    if "other" in given or "spec" in given:
        whole = _spread_nested(requests, numbers, levels, problems)
    rows = Rows.of(catalogue.layout(numbers), numbers, len(requests))
    rows.problems = problems
    for name, texts in levels.items():
        rows.levels[name] = stripped(texts)
    if with_references or not given.isdisjoint(_OF_A_REGISTER):
        for name in given & (_LABELS | {BATCH.name}):
            texts = [None if row[name] is None else str(row[name]) for row in fields]
            rows.labels[name] = stripped(texts)
        for name in given & PROPERTY.keys():
            bounds.record(rows, name, numbers[name])
    if "breaks" in given:
        _gather_breaks(requests, rows)
    for row, specification in whole.items():
        try:
            impose(specification.checked(), rows, np.array([row]))
        except FieldError as error:
            for problem in error.problems:
                rows.report([row], problem._replace(loc=("spec", *problem.loc)))
    return rows


def _gather_breaks(requests: Sequence[StrengthRequest], rows: Rows) -> None:
    breaks = [
        (row, found.age_days, found.strength_mpa)
        for row, request in enumerate(requests)
        for found in request.breaks or ()
    ]
    exact = [one for one in breaks if type(one[2]) is not Bounded]
    rows.points = Points.of(exact)
    if len(exact) < len(breaks):
        bounds.record_breaks(rows, [one for one in breaks if type(one[2]) is Bounded])


def _spread_nested(
    requests: Sequence[StrengthRequest],
    numbers: dict[str, list[Any]],
    levels: dict[str, list[Any]],
    problems: dict[int, list[Problem]],
) -> dict[int, Specification]:
    """Put each request's `spec` and `other` into the columns, and make any that are new.

    A `spec` that has more than limits is returned instead, by its row.
    """

    def put(columns: dict[str, list[Any]], name: str, row: int, value: float | str) -> None:
        if name not in columns:
            catalogue.layout({*numbers, *levels, name})  # refuses too many, before they take room
            columns[name] = [None] * len(requests)
        columns[name][row] = value

    whole = {}
    for row, request in enumerate(requests):
        if request.spec and not request.spec.model_fields_set <= _LIMITS_ALONE:
            whole[row] = request.spec
        elif request.spec:
            for name, limit in request.spec.columns().items():
                put(numbers, name, row, limit)
        for name, value in (request.other or {}).items():
            if value is None:
                continue
            if fault := _own_fault(request, name, value):
                problems.setdefault(row, []).append(Problem(("other", name), fault, "unusable"))
            elif isinstance(value, str) or name in _CATEGORIES:
                put(levels, name, row, str(value).removesuffix(".0"))
            else:
                put(numbers, name, row, value)
    return whole


def _own_fault(request: StrengthRequest, name: str, value: float | str) -> str | None:
    """A catalogue name may stand in `other`, so a caller survives the catalogue's growth."""
    declared = catalogue.variable(name)
    if declared.role not in ("ingredient", "factor"):
        return "is not an ingredient or a factor"
    if name in catalogue.CATALOGUE and getattr(request, name) is not None:
        return "is also given outside `other`; keep one"
    if isinstance(value, str) and (name in _NUMBERS or declared.role == "ingredient"):
        return "must be a number"
    return None
