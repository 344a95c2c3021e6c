"""Training jobs: each is a separate process, and one runs at a time for each store."""

import logging
import os
import secrets
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

from fastapi import HTTPException

from service import settings
from service.api.job_folder import EXIT_STATUS, Bound, JobFolder, Order
from service.core import limits
from service.models.store import Store

_LIBRARIES = ("matplotlib", "onnx", "psutil", "scipy", "skl2onnx", "sklearn", "threadpoolctl")
_PACKAGES_FOLDER = Path(__file__).resolve().parents[2]  # holds `service` and `training`
_JOBS_KEPT = 20
_POLL_SECONDS = 0.05
_CANCEL_SECONDS = 10  # how long a caller waits to see the job end
_NICENESS = 10  # a tenth of a core that predictions want too, and all of one that they do not


class Jobs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = store.root.absolute() / "jobs"

    def obstacle(self) -> str | None:
        """Why this service cannot train, and how to change that; None if it can."""
        if not all(map(find_spec, _LIBRARIES)):
            return (
                'training is not installed: in the groutwall folder, run pip install ".[train]" '
                "and restart; with Compose, set GROUTWALL_ADMIN_KEY in .env and start it again"
            )
        if self._store.root.exists() and not os.access(self._store.root, os.W_OK):
            return "the model store is read-only here: train where it can be written"
        return None

    def all(self) -> list[JobFolder]:
        """Newest first."""
        jobs = (JobFolder(path) for path in sorted(self._root.glob("*/"), reverse=True))
        return [job for job in jobs if job.has_order()]

    def find(self, job_id: str) -> JobFolder:
        for job in self.all():
            if job.path.name == job_id:
                return job
        raise HTTPException(404, "no training job has that id; see GET /models/jobs")

    def start(self, order: Order, content: bytes) -> JobFolder:
        from filelock import FileLock  # slow to import, and most services never train

        if obstacle := self.obstacle():
            raise HTTPException(501, obstacle)
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            with FileLock(self._root / "starting.lock"):
                self._make_room()
                return self._launch(order, content)
        except OSError as error:
            raise HTTPException(409, f"cannot start training: {error.strerror}") from error

    def cancel(self, job: JobFolder) -> None:
        """The worker that started the job sees the request, and ends the process."""
        deadline = time.monotonic() + _CANCEL_SECONDS
        try:
            while job.is_running() and time.monotonic() < deadline:
                job.cancel()
                time.sleep(_POLL_SECONDS)
        except OSError as error:
            raise HTTPException(409, f"cannot cancel the job: {error.strerror}") from error

    def _make_room(self) -> None:
        jobs = self.all()
        for job in jobs:
            if job.is_running():
                detail = f"training job {job.path.name} is running; wait for it, or cancel it"
                raise HTTPException(409, detail)
        kept = {job.path for job in jobs[: _JOBS_KEPT - 1]}
        for path in set(self._root.glob("*/")) - kept:
            shutil.rmtree(path, ignore_errors=True)

    def _launch(self, order: Order, content: bytes) -> JobFolder:
        now = datetime.now(UTC)
        job = JobFolder(self._root / f"{now:%Y%m%d%H%M%S%f}-{secrets.token_hex(2)}")
        job.path.mkdir()
        with ExitStack() as running:
            running.enter_context(job.lock())
            running.callback(job.end)
            job.upload.write_bytes(content)
            job.place_order(order)
            process = _spawn(job, self._store.root.absolute())
            arguments = job, process, running.pop_all()
        threading.Thread(target=_supervise, args=arguments, name="job", daemon=True).start()
        return job


def _spawn(job: JobFolder, store: Path) -> subprocess.Popen[bytes]:
    """Start the training package at low priority, so that predictions come first."""
    keys = (settings.API_KEY, settings.ADMIN_KEY)
    with job.log.open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "training.background", store, job.path],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=_PACKAGES_FOLDER,
            env={name: value for name, value in os.environ.items() if name not in keys},
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),  # Windows
        )
    if sys.platform != "win32":
        with suppress(OSError):  # the service's own priority is lower still
            os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
    return process


def _supervise(job: JobFolder, process: subprocess.Popen[bytes], running: ExitStack) -> None:
    deadline = time.monotonic() + limits.MAX_TRAINING_SECONDS
    with running:
        bound = None
        while process.poll() is None:
            if job.is_cancelled() or (bound := _bound_passed(process, deadline)):
                process.kill()
                process.wait()
            time.sleep(_POLL_SECONDS)
        told = {status: bound for bound, status in EXIT_STATUS.items()}
        if bound := bound or told.get(process.returncode):
            job.mark_past(bound)
        if process.returncode and not job.is_cancelled():
            printed = job.log.read_text(errors="replace")
            cause = bound or f"status {process.returncode}"
            logging.getLogger("groutwall").error(
                "training job %s ended with %s\n%s", job.path.name, cause, printed
            )


def _bound_passed(process: subprocess.Popen[bytes], deadline: float) -> Bound | None:
    import psutil  # installed with the training libraries

    if time.monotonic() > deadline:
        return "time_limit"
    with suppress(psutil.NoSuchProcess):
        started = psutil.Process(process.pid)
        # In a virtual environment on Windows, python.exe only launches the interpreter.
        processes = [started, *(started.children() if sys.platform == "win32" else ())]
        if sum(each.memory_info().rss for each in processes) > limits.MAX_TRAINING_BYTES:
            return "memory_limit"
    return None
