"""The process that the service starts for a training job: `python -m training.background`.

Its arguments are the store and the job's folder. It stores the model, and never activates it.
"""

import errno
import os
import sys
import threading
from pathlib import Path

from service.api.job_folder import EXIT_STATUS, Bound, JobFolder
from service.api.question_wording import worded
from service.core.errors import GroutwallError
from service.models.clash import ClashError
from service.reading.questions import QuestionsError
from service.reading.sheet import ReadOptions
from service.tasks import open_store

_CLASHES_LISTED = 500


def run_job(store: Path, job: JobFolder) -> None:
    job.record(progress="Starting")
    from training.run import train_file  # takes a second or two, so the line above comes first

    order = job.order()
    outcome = train_file(
        open_store(store),
        order["task"],
        job.upload.read_bytes(),
        ReadOptions(**order["reading"]),
        add=order["add"],
        replace=order["replace"],
        activate=False,
        file_name=order["name"],
        progress=lambda message: job.record(progress=message),
    )
    job.record(model_id=outcome.model.id, summary=outcome.summary)


def _exit_with_the_service(job: JobFolder) -> None:
    """The lock comes free only if the service has died. The store survives an exit at any point."""
    job.lock().acquire().lock.release()
    os._exit(1)


def _run_and_record(store: Path, job: JobFolder) -> None:
    try:
        run_job(store, job)
    except Exception as error:
        if _bound_behind(error):
            raise
        if isinstance(error, ClashError):
            clashes = error.clashes[:_CLASHES_LISTED]
            job.record(error=str(error), error_code="clash", clashes=clashes)
        elif isinstance(error, QuestionsError):
            job.record(error="\n".join(map(worded, error.questions)), error_code="unusable")
        elif isinstance(error, GroutwallError):
            job.record(error=str(error), error_code="unusable")
        else:
            cause = "training failed; the service's log has the cause under this job's id"
            job.record(error=cause, error_code="failed")
            raise


def _bound_behind(error: BaseException | None) -> Bound | None:
    """Whether this error, or one that led to it, is for want of memory or of room on a disk."""
    while error:
        if isinstance(error, MemoryError):
            return "memory_limit"
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return "disk_full"
        error = error.__cause__ or error.__context__
    return None


def main(store: Path, job: JobFolder) -> None:
    threading.Thread(target=_exit_with_the_service, args=[job], daemon=True).start()
    try:
        _run_and_record(store, job)
    except Exception as error:
        if bound := _bound_behind(error):
            sys.exit(EXIT_STATUS[bound])
        raise


if __name__ == "__main__":
    main(Path(sys.argv[1]), JobFolder(Path(sys.argv[2])))
