"""The stored models: their cards, reports and rows, and which of them are active."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field
from typing_extensions import TypedDict

from service.api import errors
from service.api.messages import reply
from service.api.proxy import url_prefix, with_prefix
from service.api.routing import NoOptions
from service.api.state import state_of
from service.core.answers import Note
from service.core.errors import GroutwallError
from service.models.card import ROWS_FILE, Card
from service.models.judgement import Comparison, Standing
from service.models.model import Provenance
from service.models.store import Activation

router = APIRouter(prefix="/models", tags=["models"])

# Followed by a task, each of these stands for a model: the active one, and the last to be stored.
_ACTIVE, _NEWEST = "active-", "newest-"
_ID = f"A model's id; or `{_ACTIVE}` or `{_NEWEST}`, and then a task."
# So the example of activation works on any site, and changes nothing.
_OF_ACTIVE: dict[str, Any] = {"the active model": {"value": f"{_ACTIVE}strength"}}
ModelId = Annotated[str, Path(description=_ID, openapi_examples=_OF_ACTIVE)]
# A starter has no report and no rows, but the model that the example of training stores has.
_OF_NEWEST: dict[str, Any] = {"the newest model": {"value": f"{_NEWEST}strength"}}
TrainedId = Annotated[str, Path(description=_ID, openapi_examples=_OF_NEWEST)]

# A report quotes the user's file. It is escaped already, and here can run and fetch nothing.
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_NO_SNIFFING = {"X-Content-Type-Options": "nosniff"}


class ListedModel(Provenance):
    """`metrics` were measured on held-out mixes or cases; `properties` has those of the rest.

    `objections` are reasons why the site would be worse off with this model than with the one that
    it was `judged_against`, which is active now. `cautions` hold nothing back. `add_advised`
    says that adding its file to that model's rows would meet an objection.
    """

    task: str
    method: str
    active: bool
    description: str
    simulated: bool
    stored_at: datetime | None
    file_name: str | None
    added_to: str | None
    judged_against: str | None
    objections: list[Note]
    cautions: list[Note]
    comparisons: list[Comparison]
    add_advised: bool
    standing: Standing
    metrics: dict[str, Any]
    properties: dict[str, dict[str, Any]]
    notes: list[Note]
    has_report: bool
    has_rows: bool


class TrainingState(TypedDict):
    """Whether this service can train. If it cannot, `reason` says how to change that."""

    available: bool
    reason: str | None
    admin_key_needed: bool


class ModelListing(TypedDict):
    """`active` is what is being served, and `faults` tells of models that cannot be.

    `activations` lists every change of active model, oldest first.
    """

    models: list[ListedModel]
    active: dict[str, str]
    faults: list[str]
    activations: list[Activation]
    training: TrainingState


class ActivationOptions(NoOptions):
    replacing: str | None = Field(
        None, description="Refuse with 409 unless this is still the id of the active model."
    )


class FullCard(Card):
    id: str
    sha256: str
    url: str
    groutwall_version: str
    standing: Standing


@router.get("", responses=errors.documented(409))
def list_models(request: Request) -> ModelListing:
    """The site's models and the starters, with how good each is."""
    state = state_of(request)
    state.follow_store()  # another worker may just have changed the active model
    active = {task: model.id for task, model in state.models.current.items()}
    listed, activations, faults = [], [], list(state.models.faults.values())
    for model_id in dict.fromkeys([*active.values(), *state.models.store.ids()]):
        try:
            listed.append(_listed(request, model_id, model_id in active.values()))
        except GroutwallError as error:
            faults.append(str(error))
    try:
        activations = state.models.store.activations()
    except GroutwallError as error:
        faults.append(str(error))
    obstacle = state.jobs.obstacle() or state.access.admin_obstacle(request.scope)
    return {
        "models": listed,
        "active": active,
        "faults": list(dict.fromkeys(faults)),
        "activations": activations,
        "training": {
            "available": obstacle is None,
            "reason": obstacle,
            "admin_key_needed": state.access.needs_admin_key(request.scope),
        },
    }


@router.get("/{id}", response_model=FullCard, responses=errors.BY_ID)
def model_card(request: Request, id: ModelId) -> Response:
    """A model's full card: what it rests on, its inputs, its domain and its held-out results."""
    models, id = state_of(request).models, _resolved(request, id)
    provenance, card = models.card(id)
    published = with_prefix(provenance, url_prefix(request.scope))
    standing = models.standing(card.task, id)
    return reply({**published, **card.model_dump(mode="json"), "standing": standing})


@router.post("/{id}/activate", responses=errors.BY_ID)
def activate(
    request: Request, id: ModelId, options: Annotated[ActivationOptions, Query()]
) -> ListedModel:
    """Verify a stored model and make it the active one. To roll back, activate an earlier one."""
    state = state_of(request)
    state.follow_store()
    model_id = _resolved(request, id)
    if not id.startswith(_ACTIVE) or options.replacing not in (None, model_id):
        state.models.store.use(model_id, options.replacing)
        state.follow_store()  # other workers follow within a second
    return _listed(request, model_id, active=True)


@router.get("/{id}/report", response_class=HTMLResponse, responses=errors.BY_ID)
def model_report(request: Request, id: TrainedId) -> Response:
    """The report that training wrote, as one self-contained page."""
    models, id = state_of(request).models, _resolved(request, id)
    models.card(id)  # proves that the id is a model's before it becomes a path
    try:
        page = models.store.report_path(id).read_bytes()
    except OSError:
        raise HTTPException(404, f"the store has no training report for model {id}") from None
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY, **_NO_SNIFFING})


class _CsvResponse(Response):
    media_type = "text/csv"


@router.get("/{id}/rows", response_class=_CsvResponse, responses=errors.BY_ID)
def model_rows(request: Request, id: TrainedId) -> Response:
    """The rows that a model was trained on, as CSV."""
    id = _resolved(request, id)
    rows = state_of(request).models.store.load(id).training_rows()
    attachment = {"Content-Disposition": f'attachment; filename="{id}.csv"'}
    return _CsvResponse(rows, headers=attachment | _NO_SNIFFING)


def _resolved(request: Request, model_id: str) -> str:
    models = state_of(request).models
    for task, active in models.current.items():
        if model_id == _ACTIVE + task:
            return active.id
        if model_id == _NEWEST + task:
            return models.store.newest_id(task) or active.id
    return model_id


def _listed(request: Request, model_id: str, active: bool) -> ListedModel:
    models = state_of(request).models
    provenance, card = models.card(model_id)
    judgement = models.judgement(card.task, model_id)
    return {
        **with_prefix(provenance, url_prefix(request.scope)),
        "task": card.task,
        "method": card.method,
        "active": active,
        "description": card.description,
        "simulated": card.training_data.simulated,
        "stored_at": models.store.stored_at(model_id),
        "file_name": models.store.file_name(model_id),
        "added_to": card.training_data.added_to,
        "judged_against": judgement.against,
        "objections": judgement.objections,
        "cautions": judgement.cautions,
        "comparisons": judgement.comparisons,
        "add_advised": judgement.add_advised,
        "standing": models.standing(card.task, model_id),
        "metrics": card.metrics,
        "properties": {name: target.metrics for name, target in card.properties.items()},
        "notes": card.notes,
        "has_report": models.store.report_path(model_id).exists(),
        "has_rows": ROWS_FILE in card.files,
    }
