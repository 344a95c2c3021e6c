"""Training a model from a file, as a job to follow."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from pydantic import Field
from typing_extensions import TypedDict

from service.api import batch_docs, errors, examples
from service.api.admission import heavy
from service.api.files import ReadingOptions
from service.api.job_folder import JobFolder, Order
from service.api.job_state import TrainingJob, state_of_job
from service.api.messages import reply
from service.api.proxy import url_prefix
from service.api.routing import DirectRoute, QueryError, Upload
from service.api.state import state_of
from service.core.errors import Problem
from service.core.limits import MAX_TEXT_LENGTH
from service.tasks import TASKS

router = APIRouter(prefix="/models", tags=["training"], route_class=DirectRoute)

# The example's body is a concrete programme, so the example's task is strength alone.
_TASK_EXAMPLES = batch_docs.choices(["strength"])
_NEWEST = "newest"
_JOB_EXAMPLES = batch_docs.choices([_NEWEST])
JobId = Annotated[
    str, Path(description=f"A job's id, or `{_NEWEST}`.", openapi_examples=_JOB_EXAMPLES)
]


class TrainingOptions(ReadingOptions):
    factor: list[str] = Field([], description="A column to learn from, other than a mass.")
    add: bool = Field(False, description="Train on the active model's rows as well as the file's.")
    replace: bool = Field(
        False,
        description="With `add`: the file corrects any result that it contradicts.",
    )
    name: str = Field(
        "", max_length=MAX_TEXT_LENGTH, description="The file's name, to show with the model."
    )


class TrainingJobs(TypedDict):
    """Newest first. Only the first can be running."""

    jobs: list[TrainingJob]


@router.post(
    "/train/{task}",
    status_code=202,
    response_model=TrainingJob,
    responses=errors.HEAVY | errors.documented(501),
    openapi_extra={"requestBody": {"content": batch_docs.documented_files(examples.TRIAL_MIXES)}},
)
@heavy
def train(
    request: Request,
    body: Upload,
    options: Annotated[TrainingOptions, Query()],
    task: Annotated[str, Path(description=" or ".join(TASKS), openapi_examples=_TASK_EXAMPLES)],
) -> Response:
    """Start training on a file of results. The model is stored, and is never activated.

    For strength the body may also be the JSON that a review takes, `{"results": [...]}`.
    Poll the job's `url` until its `status` is no longer `running`.
    """
    if task not in TASKS:
        raise HTTPException(404, f"the task must be {' or '.join(TASKS)}")
    if options.replace and not options.add:
        raise QueryError(Problem(("replace",), "needs add=true", "unusable"))
    state = state_of(request)
    state.follow_store()
    order = Order(
        task=task,
        reading=asdict(replace(options.reading(request, options.factor), saved=())),
        add=options.add,
        replace=options.replace,
        name=options.name or None,
        started_under=state.models.current[task].id,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    (job,) = _shown(request, state.jobs.start(order, body))
    response = reply(job, 202)
    response.headers["Location"] = job["url"]
    return response


@router.get("/jobs")
def list_jobs(request: Request) -> TrainingJobs:
    """The latest training jobs."""
    return {"jobs": _shown(request, *state_of(request).jobs.all())}


@router.get("/jobs/{id}", responses=errors.BY_ID)
def get_job(request: Request, id: JobId) -> TrainingJob:
    """A training job's progress and, once it has ended, its model or its error."""
    jobs = state_of(request).jobs
    newest = jobs.all()[:1] if id == _NEWEST else []
    return _shown(request, *(newest or [jobs.find(id)]))[0]


@router.delete("/jobs/{id}", responses=errors.BY_ID)
def cancel_job(request: Request, id: str) -> TrainingJob:
    """Stop a running job. A job that has ended is left as it is."""
    jobs = state_of(request).jobs
    job = jobs.find(id)
    jobs.cancel(job)
    return _shown(request, job)[0]


def _shown(request: Request, *jobs: JobFolder) -> list[TrainingJob]:
    state = state_of(request)
    state.follow_store()  # another worker may just have changed the active model
    return [state_of_job(job, state.models, url_prefix(request.scope)) for job in jobs]
