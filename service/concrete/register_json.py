"""Test results as JSON gives them, to a review or to training."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from service.concrete import bounds
from service.concrete.catalogue import (
    AGE,
    CORRECTION,
    FACTORS,
    INGREDIENTS,
    PROPERTIES,
    SPEC_AGE,
    STRENGTH,
)
from service.concrete.request import StrengthRequest, collect
from service.concrete.specification import Spec
from service.core.limits import MAX_BREAKS, MAX_REVIEW_ROWS
from service.core.rows import Rows
from service.core.schema import Schema, Within, schema_of
from service.core.variable import UNBOUNDED, Variable


def _lenient(variables: Iterable[Variable]) -> list[Variable]:
    """Ranges are checked later, so that one mistyped result does not refuse the whole run."""
    return [replace(v, required=False, low=-UNBOUNDED, high=UNBOUNDED) for v in variables]


_AGE, _STRENGTH = _lenient((AGE, STRENGTH))
_Results = bounds.schema_of("Results", _lenient(PROPERTIES))
_Values = schema_of("Values", _lenient((*INGREDIENTS, *FACTORS, AGE, SPEC_AGE, CORRECTION)))


class MeasuredBreak(Schema):
    age_days: Annotated[float, Within(_AGE)]
    strength_mpa: bounds.measured_as(_STRENGTH)  # type: ignore[valid-type]


# The type checker cannot see into schemas that are made from the catalogue at run time.
class MeasuredResult(_Results, _Values, StrengthRequest):  # type: ignore[misc,valid-type]
    """A test of one specimen. Leave `strength_mpa` out until it has been made.

    Acceptance needs no weights, and a test of the fresh mix needs no age.
    """

    breaks: Annotated[list[MeasuredBreak], Field(max_length=MAX_BREAKS)] | None = None  # type: ignore[assignment]
    spec: Spec | None = None  # type: ignore[assignment]


MeasuredResults = Annotated[
    list[MeasuredResult], Field(min_length=1, max_length=MAX_REVIEW_ROWS, fail_fast=True)
]


def rows_of_results(results: Sequence[MeasuredResult]) -> Rows:
    """A row for each result, with its labels and bounds, and not yet checked."""
    return collect(results, with_references=True)
