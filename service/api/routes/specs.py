"""The specifications that a site has saved."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from starlette.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from service import specifications
from service.api import bodies, errors
from service.api.messages import reply
from service.api.state import state_of
from service.concrete.specification import Identity, Specification
from service.core.errors import GroutwallError
from service.core.limits import MAX_REQUEST_BYTES

router = APIRouter(tags=["specifications"])

_NAMES: dict[str, Any] = {"example": {"value": "example"}}
Name = Annotated[str, Path(openapi_examples=_NAMES)]
_BODY = {
    "schema": {"$ref": "#/components/schemas/Specification"},
    "example": {"min_mpa": 1, "max_mpa": 5, "age_days": 28, "heading": {"project": "Cut-off wall"}},
}


class SavedSpecification(Identity):
    specification: Specification


class SpecificationListing(TypedDict):
    """The latest to be saved comes first. `faults` tells of any that cannot be read."""

    specs: list[SavedSpecification]
    faults: list[str]


def _saved(specification: Specification) -> dict[str, Any]:
    return {**specification.identity, "specification": specification.model_dump(exclude_none=True)}


@router.get("/specs", response_model=SpecificationListing)
def list_specs(request: Request) -> Response:
    """The saved specifications."""
    store, listed, faults = state_of(request).models.store, [], []
    for name in specifications.names(store):
        try:
            listed.append(_saved(specifications.load(store, name)))
        except GroutwallError as error:
            faults.append(str(error))
    return reply({"specs": listed, "faults": faults})


@router.post(
    "/compressive-strength/spec",
    response_model=SavedSpecification,
    responses=errors.documented(413, 422),
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": _BODY}}},
)
async def check_spec(request: Request) -> Response:
    """Check a specification as saving would, and keep nothing. It needs no admin key."""
    sent = bodies.parse(Specification, await bodies.read(request.receive, MAX_REQUEST_BYTES))
    return reply(_saved(specifications.whole(sent.name or "unsaved", sent)))


@router.put(
    "/specs/{name}",
    response_model=SavedSpecification,
    responses=errors.documented(409, 413, 422),
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": _BODY}}},
)
async def save_spec(request: Request, name: Name) -> Response:
    """Save a specification under this name. It needs the admin key."""
    sent = bodies.parse(Specification, await bodies.read(request.receive, MAX_REQUEST_BYTES))
    store = state_of(request).models.store
    return reply(_saved(await run_in_threadpool(specifications.save, store, name, sent)))


@router.get("/specs/{name}", response_model=Specification, responses=errors.BY_ID)
def get_spec(request: Request, name: Name) -> Response:
    """The document, as PUT takes it. An earlier version is named by its SHA-256."""
    specification = specifications.load(state_of(request).models.store, name)
    headers = {"ETag": f'"{specification.identity["sha256"]}"'}
    return Response(specification.document(), headers=headers, media_type="application/json")
