"""Groutability from the rule base, for one soil or many."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field
from typing_extensions import TypedDict

from service.api import batch_answers, batch_docs, errors, examples
from service.api.admission import heavy
from service.api.files import GroutabilityBatchOptions, TableResults
from service.api.messages import reply
from service.api.routing import DirectRoute, Options, Upload
from service.api.single_answers import model_for, result_of
from service.grouting.case import Case
from service.grouting.predictor import GroutabilityPredictor
from service.grouting.results import GroutabilityResult
from service.grouting.task import GROUTABILITY
from service.models.model import Provenance

router = APIRouter(prefix="/groutability", tags=["groutability"], route_class=DirectRoute)


class GroutabilityResults(TypedDict):
    results: list[GroutabilityResult | batch_answers.RowError]
    model: Provenance
    rows_in_error: int


class GroutabilityOptions(Options):
    screens: bool = Field(
        False, description="Add each published criterion, across the ranges that were used."
    )


@router.post("", response_model=GroutabilityResult, responses=errors.LIGHT)
async def groutability(
    request: Request,
    body: Annotated[Case, Body(examples=[examples.GROUTABILITY])],
    options: Annotated[GroutabilityOptions, Query()],
) -> Response:
    """Whether this grout will permeate this soil.

    Needs `water_cement_ratio`, `pressure_kpa`, at least one of the cement's sizes, and either
    `soil_d15_mm` with `passing_0_6mm_pct`, or `sieve_curve`. Whatever else is left out is taken as
    a range, and a verdict is decisive only if it holds across that range.
    """
    model = model_for(request, "groutability", options)
    result = await result_of(request, model, body, options)
    if options.screens and isinstance(model.predictor, GroutabilityPredictor):
        (result["screens"],) = model.predictor.screens(GROUTABILITY.collect([body]))
    return reply(result)


@router.post(
    "/batch",
    response_model=GroutabilityResults | batch_answers.ColumnResults | TableResults,
    responses=errors.HEAVY | batch_docs.with_report(batch_docs.FILE_ANSWERS),
    openapi_extra=batch_docs.documented_body(GROUTABILITY, examples.GROUTABILITY),
)
@heavy
def groutability_batch(
    request: Request, body: Upload, options: Annotated[GroutabilityBatchOptions, Query()]
) -> Response:
    """Many soils, as JSON rows, JSON columns, a spreadsheet or AGS. A bad row spoils no other."""
    return batch_answers.answer_batch(
        request, GROUTABILITY, body, options, options.cement, compares_rows=True
    )
