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
from service.concrete.row_limits import impose
from service.concrete.specification import Spec, Specification
from service.core.arrays import stripped
from service.core.errors import FieldError, Problem
from service.core.labels import DATA_ORIGIN, LOCATION, REMARKS
from service.core.limits import MAX_BREAKS, MAX_OWN_VARIABLES, MAX_TEXT_LENGTH
from service.core.rows import Points, Rows
from service.core.schema import Columns, Schema, Text, Within, columns_of, schema_of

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
    return from_columns(columns_of(requests), len(requests), with_references)


def from_columns(columns: Columns, size: int, with_references: bool = False) -> Rows:
    """A site's own variable is in the column `other`, or has a column such as `other.plant`."""
    numbers: Columns = {}
    levels: Columns = {}
    for name, cells in columns.items():
        if name in _NUMBERS:
            numbers[name] = cells
        elif name in _CATEGORIES:
            levels[name] = cells
        elif name.startswith("other."):
            (levels if str in map(type, cells) else numbers)[name.removeprefix("other.")] = cells
    whole = _spread_limits(columns["spec"], numbers) if "spec" in columns else {}
    problems = _spread_own(columns["other"], numbers, levels) if "other" in columns else {}
    rows = Rows.of_lists(catalogue.layout(numbers), numbers, size)
    rows.problems = problems
    for name, texts in levels.items():
        rows.levels[name] = stripped(texts)
    if with_references or not _OF_A_REGISTER.isdisjoint(columns):
        for name in columns.keys() & (_LABELS | {BATCH.name}):
            rows.labels[name] = stripped([None if c is None else str(c) for c in columns[name]])
        for name in columns.keys() & PROPERTY.keys():
            bounds.record(rows, name, numbers[name])
    if "breaks" in columns:
        _gather_breaks(columns["breaks"], rows)
    for row, specification in whole.items():
        try:
            impose(specification.checked(), rows, np.array([row]))
        except FieldError as error:
            for problem in error.problems:
                rows.report([row], problem._replace(loc=("spec", *problem.loc)))
    return rows


def _gather_breaks(by_row: Sequence[list[Break] | None], rows: Rows) -> None:
    breaks = [
        (row, found.age_days, found.strength_mpa)
        for row, own in enumerate(by_row)
        for found in own or ()
    ]
    exact = [one for one in breaks if type(one[2]) is not Bounded]
    rows.points = Points.of(exact)
    if len(exact) < len(breaks):
        bounds.record_breaks(rows, [one for one in breaks if type(one[2]) is Bounded])


def _spread_limits(specs: Sequence[Any], numbers: Columns) -> dict[int, Specification]:
    """Put each `spec` into columns of limits. One that has more is returned instead, by its row."""
    whole = {}
    for row, spec in enumerate(specs):
        if spec and not spec.model_fields_set <= _LIMITS_ALONE:
            whole[row] = spec
        elif spec:
            for name, limit in spec.columns().items():
                if name not in numbers:
                    numbers[name] = [None] * len(specs)
                numbers[name][row] = limit
    return whole


def _spread_own(
    others: Sequence[dict[str, Any] | None], numbers: Columns, levels: Columns
) -> dict[int, list[Problem]]:
    """Put each `other` into the columns, making any that are new. Returns what is at fault."""
    problems: dict[int, list[Problem]] = {}
    for row, other in enumerate(others):
        for name, value in (other or {}).items():
            if value is None:
                continue
            is_level = isinstance(value, str) or name in _CATEGORIES
            columns = levels if is_level else numbers
            is_given = name in columns and columns[name][row] is not None
            if fault := _own_fault(name, value, is_given):
                problems.setdefault(row, []).append(Problem(("other", name), fault, "unusable"))
                continue
            if name not in columns:
                catalogue.layout({*numbers, *levels, name})  # refuses too many before they grow
                columns[name] = [None] * len(others)
            columns[name][row] = str(value).removesuffix(".0") if is_level else value
    return problems


def _own_fault(name: str, value: float | str, is_given: bool) -> str | None:
    """A catalogue name may stand in `other`, so a caller survives the catalogue's growth."""
    declared = catalogue.variable(name)
    if declared.role not in ("ingredient", "factor"):
        return "is not an ingredient or a factor"
    if is_given:
        return "is also given outside `other`; keep one"
    if isinstance(value, str) and (name in _NUMBERS or declared.role == "ingredient"):
        return "must be a number"
    return None
