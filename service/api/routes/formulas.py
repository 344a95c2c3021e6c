"""The published groutability formulas, with no model involved."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Query, Request, Response
from typing_extensions import TypedDict

from service.api import errors, examples
from service.api.messages import reply
from service.api.routing import DirectRoute, NoOptions
from service.api.single_answers import in_microbatch, or_errors
from service.core.units import unit_of
from service.grouting import case
from service.grouting.criteria import CRITERIA
from service.grouting.criteria_results import CriterionResult, findings
from service.grouting.task import GROUTABILITY

router = APIRouter(prefix="/empirical-formulas", tags=["formulas"], route_class=DirectRoute)


class Description(TypedDict):
    name: str
    formula: str
    unit: str
    inputs: dict[str, str]
    not_groutable_below: float
    groutable_above: float
    remark: str
    reference: str


class Descriptions(TypedDict):
    """Each input with its unit. On or between the thresholds the verdict is `field_trial`."""

    criteria: dict[str, Description]


class FormulaResults(TypedDict):
    criteria: dict[str, CriterionResult]
    reference: str | None


@router.post("", response_model=FormulaResults, responses=errors.documented(401, 413, 415, 422))
async def apply_formulas(
    request: Request,
    body: Annotated[case.Case, Body(examples=[examples.GROUTABILITY])],
    options: Annotated[NoOptions, Query()],
) -> Response:
    """Each formula's value and verdict. Every field is optional."""
    criteria = await in_microbatch(request, _apply, body)
    return reply({"criteria": criteria, "reference": body.reference})


@router.get("", responses=errors.documented(401))
async def describe_formulas() -> Descriptions:
    """Each formula with its units, thresholds and reference."""
    return {
        "criteria": {
            name: {
                "name": criterion.author,
                "formula": criterion.formula,
                "unit": criterion.unit,
                "inputs": {field: unit_of(field) for field in criterion.inputs},
                "not_groutable_below": criterion.not_groutable_below,
                "groutable_above": criterion.groutable_above,
                "remark": criterion.remark,
                "reference": f"Eq. {criterion.equation} of Tekin and Akbas, "
                "doi:10.1007/s00521-017-3140-3",
            }
            for name, criterion in CRITERIA.items()
        }
    }


@np.errstate(all="ignore")  # a row that overflows has a problem, and its findings are dropped
def _apply(cases: Sequence[case.Case]) -> list[Any]:
    rows = GROUTABILITY.collect(cases)
    case.check_given(rows)
    return or_errors(findings(rows), rows)
