"""A training job as the API shows it."""

from typing import Any, Literal

from typing_extensions import TypedDict

from service.api.job_folder import Bound, JobFolder
from service.core.limits import MAX_TRAINING_BYTES, MAX_TRAINING_SECONDS, MIB
from service.models.active import ActiveModels
from service.models.clash import Clash
from service.models.judgement import Judgement

ErrorCode = Literal["clash", "unusable", "failed", "cancelled", "stopped", Bound]

_NO_LIMITS = "train on fewer rows, or with the `groutwall train` command, which has no limit"
# Why a job's process ended without recording an outcome.
_UNFINISHED: dict[ErrorCode, str] = {
    "cancelled": "training was cancelled",
    "stopped": "training, or the service, was stopped before the model was finished; train again, "
    "and if it stops again, check that the machine has memory enough",
    "time_limit": f"training took over its {MAX_TRAINING_SECONDS // 60} minutes; {_NO_LIMITS}",
    "memory_limit": f"training needed more memory than its limit of {MAX_TRAINING_BYTES // MIB:,} "
    f"MiB, or than the machine has; {_NO_LIMITS}",
    "disk_full": "the disk is full; make room in the model store and the temporary folder, and "
    "train again",
}


class TrainingJob(TypedDict):
    """A job that is `done` has a `model_id`, and its `judgement` against the model now active.

    `objections` has the judgement's objections as sentences. A job that has `failed` has an
    `error`, and `clashes` if the file contradicts results that it was to be added to.
    `started_under` is the model that was active at the start: activate with it as `replacing`.
    """

    id: str
    task: str
    name: str | None
    add: bool
    replace: bool
    status: Literal["running", "done", "failed"]
    url: str
    started: str
    started_under: str | None
    progress: list[str]
    model_id: str | None
    summary: list[str]
    judgement: Judgement | None
    objections: list[str]
    error: str | None
    error_code: ErrorCode | None
    clashes: list[Clash]


def state_of_job(job: JobFolder, models: ActiveModels, url_prefix: str) -> TrainingJob:
    running = job.is_running()  # first: the events of a job that has ended are complete
    order, events = job.order(), job.events()
    outcome: dict[str, Any] = {}
    if not running:
        code: ErrorCode = job.bound_passed() or ("cancelled" if job.is_cancelled() else "stopped")
        unfinished = {"error_code": code, "error": _UNFINISHED[code]}
        outcome = next((event for event in events if "progress" not in event), unfinished)
    model_id = outcome.get("model_id")
    judgement = models.judgement(order["task"], model_id) if model_id else None
    return {
        "id": job.path.name,
        "task": order["task"],
        "name": order["name"],
        "add": order["add"],
        "replace": order["replace"],
        "status": "running" if running else "failed" if "error" in outcome else "done",
        "url": f"{url_prefix}/models/jobs/{job.path.name}",
        "started": order["started"],
        "started_under": order["started_under"],
        "progress": [event["progress"] for event in events if "progress" in event],
        "model_id": model_id,
        "summary": outcome.get("summary", []),
        "judgement": judgement,
        "objections": [found["message"] for found in judgement.objections] if judgement else [],
        "error": outcome.get("error"),
        "error_code": outcome.get("error_code", "failed" if "error" in outcome else None),
        "clashes": outcome.get("clashes", []),
    }
