"""How a file would be read, and blank sheets to fill in."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from pydantic import Field

from service.api import batch_docs, errors
from service.api.admission import heavy
from service.api.files import Format, ReadingOptions, download
from service.api.messages import reply
from service.api.routing import DirectRoute, ModelOptions, Upload
from service.api.single_answers import model_for
from service.api.spec_option import SpecOption
from service.grouting import cements
from service.reading.inspection import Inspection, inspect
from service.reading.suggest.brief import Brief
from service.reports.templates import TEMPLATES, blank
from service.tasks import TASKS

router = APIRouter(tags=["tables"], route_class=DirectRoute)

_EXAMPLE = {"Cement": 160, "Water": 420, "Sand": 756, "Gravel": 619, "Curing time (days)": 28}


class InspectOptions(SpecOption, ReadingOptions, ModelOptions):
    purpose: Literal["predict", "train", "review"] = Field(
        "predict", description="What the file is to be used for."
    )
    factor: list[str] = Field([], description="For training: the heading of a site's own factor.")
    cement: list[str] = Field([], description="Candidate cements, as the batch route takes them.")


@router.post(
    "/tables/{task}/inspect",
    response_model=Inspection,
    responses=errors.HEAVY,
    openapi_extra={
        "requestBody": {"required": True, "content": batch_docs.documented_files([_EXAMPLE])},
    },
)
@heavy
def inspect_table(
    request: Request,
    body: Upload,
    options: Annotated[InspectOptions, Query()],
    task: Annotated[str, Path(openapi_examples=batch_docs.choices(TASKS))],
) -> Response:
    """The file's suggested layout, its open questions, and its first records as they read."""
    if task not in TASKS:
        raise HTTPException(404, f"the task must be one of: {', '.join(TASKS)}")
    supplied = cements.supplied(cements.parse(options.cement))
    model, reading = model_for(request, task, options), options.reading(request, options.factor)
    # Only a prediction reads its rows by a specification, which can give them their age.
    named = options.specification(request) if options.purpose == "predict" else None
    brief = Brief(model.task, options.purpose, reading, model, supplied, named)
    return reply(inspect(body, brief, TASKS))


@router.get(
    "/templates/{kind}",
    response_class=Response,
    responses=errors.documented(401, 404, 422)
    | {200: {"content": {"text/csv": {}, batch_docs.XLSX: {}}}},
)
async def template(
    request: Request,
    kind: Annotated[str, Path(openapi_examples=batch_docs.choices(TEMPLATES))],
    format: Format = "csv",
) -> Response:
    """A blank sheet with the headings that groutwall reads, and those of the active model."""
    if kind not in TEMPLATES:
        raise HTTPException(404, f"the kind must be one of: {', '.join(TEMPLATES)}")
    model = model_for(request, TEMPLATES[kind].task, ModelOptions(model=""))
    return download([blank(kind, model, format == "xlsx")], kind, format)
