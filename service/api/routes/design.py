"""Mixes for a specification."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field

from service.api import errors
from service.api.admission import heavy
from service.api.batch_docs import XLSX
from service.api.files import table_response
from service.api.messages import reply
from service.api.routing import DirectRoute, ModelOptions
from service.api.single_answers import model_for
from service.api.spec_option import SpecOption
from service.design import Design, DesignRequest, design, design_sheet

router = APIRouter(prefix="/compressive-strength", tags=["quality"], route_class=DirectRoute)

_DESIGN = {
    "spec": {"min_mpa": 1, "max_mpa": 5},
    "age_days": 28,
    "limits": {"water_kg_m3": {"min": 300}, "sepiolite_kg_m3": {"max": 0}},
    "prices_per_kg": {
        "cement_kg_m3": 0.12, "bentonite_kg_m3": 0.2, "sand_kg_m3": 0.015, "gravel_kg_m3": 0.015,
        "silty_clay_kg_m3": 0.01,
    },
}  # fmt: skip
_SHEETS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}, XLSX: {}}}}


class DesignOptions(SpecOption, ModelOptions):
    format: Literal["json", "csv", "xlsx"] = Field(
        "json", description="csv and xlsx give the sheet that `groutwall design` writes."
    )


@router.post("/design", response_model=Design, responses=errors.HEAVY | _SHEETS)
@heavy
def mix_design(
    request: Request,
    body: Annotated[DesignRequest, Body(examples=[_DESIGN])],
    options: Annotated[DesignOptions, Query()],
) -> Response:
    """Mixes that meet a specification, or trial mixes where the model is too unsure to choose."""
    model = model_for(request, "strength", options)
    body = body.under(options.specification(request))
    answer = design(model, body)
    if options.format == "json":
        return reply(answer)
    columns = design_sheet(model, body, answer)
    return table_response(columns, "design", options.format, headers={"X-Model-Id": model.id})
