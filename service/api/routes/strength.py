"""Compressive strength, for one mix or many."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from typing_extensions import TypedDict

from service.api import batch_answers, batch_docs, errors, examples
from service.api.admission import heavy
from service.api.files import BatchOptions, TableResults
from service.api.messages import reply
from service.api.routing import DirectRoute, Options, Upload
from service.api.single_answers import answer_one, model_for
from service.api.spec_option import SpecOption
from service.api.state import state_of
from service.concrete.curve import Curve, CurveRequest, curve
from service.concrete.request import StrengthRequest, collect
from service.concrete.results import StrengthResult
from service.concrete.row_limits import impose
from service.concrete.task import STRENGTH
from service.core.errors import FieldError
from service.models.model import Provenance

router = APIRouter(prefix="/compressive-strength", tags=["strength"], route_class=DirectRoute)


class StrengthOptions(SpecOption, Options):
    pass


class StrengthBatchOptions(SpecOption, BatchOptions):
    pass


class StrengthResults(TypedDict):
    results: list[StrengthResult | batch_answers.RowError]
    model: Provenance
    rows_in_error: int


@router.post("", response_model=StrengthResult, responses=errors.LIGHT)
async def compressive_strength(
    request: Request,
    body: Annotated[StrengthRequest, Body(examples=[examples.STRENGTH])],
    options: Annotated[StrengthOptions, Query()],
) -> Response:
    """The strength of one mix at one age, with its 90% interval."""
    if not (specification := options.specification(request)):
        return await answer_one(request, "strength", body, options)
    model, rows = model_for(request, "strength", options), collect([body])
    impose(specification, rows)
    answers = model.predict(rows, options.extrapolate)
    if rows.problems:
        raise FieldError(*rows.problems[0])
    state_of(request).metrics.count_answers(model, answers)
    (result,) = model.results(rows, answers, [body.reference])
    return reply(result | {"specification": specification.identity, "model": model.provenance})


@router.post(
    "/batch",
    response_model=StrengthResults | batch_answers.ColumnResults | TableResults,
    responses=errors.HEAVY | batch_docs.FILE_ANSWERS,
    openapi_extra=batch_docs.documented_body(STRENGTH, examples.STRENGTH),
)
@heavy
def compressive_strength_batch(
    request: Request, body: Upload, options: Annotated[StrengthBatchOptions, Query()]
) -> Response:
    """Many mixes, as JSON rows, JSON columns, CSV or XLSX. A bad row spoils no other."""
    specification = options.specification(request)
    return batch_answers.answer_batch(request, STRENGTH, body, options, specification=specification)


@router.post("/curve", response_model=Curve, responses=errors.LIGHT)
async def strength_curve(
    request: Request,
    body: Annotated[CurveRequest, Body(examples=[{**examples.STRENGTH, "target_mpa": 3}])],
    options: Annotated[StrengthOptions, Query()],
) -> Response:
    """Strength with its 90% band against age, and the age at which a target is reached."""
    model = model_for(request, "strength", options)
    return reply(curve(model, body, options.extrapolate, options.specification(request)))
