"""The layouts that a site has saved."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response
from starlette.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from service.api import bodies, errors
from service.api.messages import reply
from service.api.state import state_of
from service.core.limits import MAX_REQUEST_BYTES
from service.reading import saved
from service.reading.layout import Column, Layout

router = APIRouter(prefix="/layouts", tags=["tables"])

_EXAMPLE = Layout(
    task="strength",
    columns=(
        Column(heading="Example docket", role="reference"),
        Column(heading="Example result", role="strength_mpa", unit="kg/cm2", age_days=28),
    ),
)
_NAMES: dict[str, Any] = {"example": {"value": saved.name_of(_EXAMPLE)}}
Name = Annotated[str, Path(openapi_examples=_NAMES)]
_BODY = {"schema": {"$ref": "#/components/schemas/Layout"}, "example": _EXAMPLE.document()}


class SavedLayout(TypedDict):
    name: str
    sha256: str
    layout: Layout


class LayoutListing(TypedDict):
    """The latest to be saved comes first."""

    layouts: list[SavedLayout]


def _saved(layout: Layout) -> dict[str, Any]:
    return {"name": saved.name_of(layout), "sha256": layout.sha256, "layout": layout.document()}


@router.get("", response_model=LayoutListing, responses=errors.documented(409))
def list_layouts(request: Request) -> Response:
    """The saved layouts."""
    return reply({"layouts": list(map(_saved, saved.everything(state_of(request).models.store)))})


@router.put(
    "/{name}",
    response_model=SavedLayout,
    responses=errors.documented(409, 413, 422),
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": _BODY}}},
)
async def save_layout(request: Request, name: Name) -> Response:
    """Save a layout for every sheet with its headings. It needs the admin key.

    It is kept under a name made from those headings, which the answer gives, as inspection does.
    """
    sent = bodies.parse(Layout, await bodies.read(request.receive, MAX_REQUEST_BYTES))
    return reply(_saved(await run_in_threadpool(saved.save, state_of(request).models.store, sent)))


@router.get("/{name}", response_model=Layout, responses=errors.BY_ID)
def get_layout(request: Request, name: Name) -> Response:
    """The document, as PUT takes it. An earlier version is named by its SHA-256."""
    try:
        layout = saved.load(state_of(request).models.store, name)
    except saved.UnknownLayoutError as error:
        raise HTTPException(404, str(error)) from None
    return Response(layout.to_json(), media_type="application/json")
