"""A file in and a file out. The batch routes do this too, but a generated client needs one type."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from service.api import batch_docs, errors, examples
from service.api.admission import heavy
from service.api.files import GroutabilityBatchOptions, answer_file
from service.api.routes.strength import StrengthBatchOptions
from service.api.routing import DirectRoute, Upload
from service.api.single_answers import model_for

router = APIRouter(route_class=DirectRoute)


def _documented(tag: str, example: dict[str, Any], has_report: bool = False) -> dict[str, Any]:
    answers = batch_docs.ONLY_FILE_ANSWERS
    return {
        "tags": [tag],
        "response_class": Response,
        "responses": errors.HEAVY | (batch_docs.with_report(answers) if has_report else answers),
        "openapi_extra": {"requestBody": {"content": batch_docs.documented_files([example])}},
    }


@router.post(
    "/compressive-strength/file", **_documented("strength", examples.MIX | {"age_days": 28})
)
@heavy
def compressive_strength_file(
    request: Request, body: Upload, options: Annotated[StrengthBatchOptions, Query()]
) -> Response:
    """A table of mixes, answered as a table."""
    model = model_for(request, "strength", options)
    return answer_file(request, model, body, options, (), options.specification(request))


@router.post(
    "/groutability/file", **_documented("groutability", examples.GROUTABILITY, has_report=True)
)
@heavy
def groutability_file(
    request: Request, body: Upload, options: Annotated[GroutabilityBatchOptions, Query()]
) -> Response:
    """A table of soils or an AGS file, answered as a table or a report."""
    model = model_for(request, "groutability", options)
    return answer_file(request, model, body, options, options.cement)
