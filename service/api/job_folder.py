"""One training job as files, through which its process and every worker of the service meet.

The worker that started a job holds the job's lock for as long as the job runs. The operating
system frees the lock when that worker dies, so no job is left looking as if it were running.

A job's end is recorded by renaming an empty file, which can be done even on a full disk.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

from typing_extensions import TypedDict

from service.models import durable

if TYPE_CHECKING:
    from filelock import BaseFileLock

Bound = Literal["time_limit", "memory_limit", "disk_full"]
# The statuses with which a job's process tells of a bound, since it may be unable to write.
EXIT_STATUS: dict[Bound, int] = {"memory_limit": 12, "disk_full": 28}


class Order(TypedDict):
    """What to train."""

    task: str
    reading: dict[str, Any]  # the fields of `ReadOptions`
    add: bool
    replace: bool
    name: str | None  # of the file
    started_under: str | None  # the model that was active then
    started: str  # ISO 8601, in UTC


@dataclass(frozen=True)
class JobFolder:
    path: Path

    @property
    def upload(self) -> Path:
        """The file to train on, which is removed when the job ends."""
        return self.path / "upload"

    @property
    def log(self) -> Path:
        """Whatever the process printed."""
        return self.path / "log.txt"

    def lock(self) -> "BaseFileLock":
        from filelock import FileLock  # slow to import, and most services never train

        return FileLock(self.path / "running.lock", thread_local=False)

    def place_order(self, order: Order) -> None:
        """This makes the job visible, so it appears whole or not at all."""
        for marker in ("running", "within_bounds"):
            (self.path / marker).touch()
        staged = self.path / "order.tmp"
        durable.write(staged, json.dumps(order).encode())
        staged.replace(self.path / "order.json")

    def has_order(self) -> bool:
        return (self.path / "order.json").exists()

    def order(self) -> Order:
        stored = json.loads((self.path / "order.json").read_bytes())
        later = {"replace": False, "name": None, "started_under": None}  # 0.2.0 wrote none of them
        return cast(Order, later | stored)

    def record(self, **event: Any) -> None:
        """Add a line of `progress`, the outcome, or an `error`."""
        with (self.path / "events.jsonl").open("a", encoding="ascii") as file:
            file.write(json.dumps(event) + "\n")

    def events(self) -> list[dict[str, Any]]:
        with suppress(FileNotFoundError):
            *whole_lines, _ = (self.path / "events.jsonl").read_bytes().split(b"\n")
            return [json.loads(line) for line in whole_lines]
        return []

    def cancel(self) -> None:
        (self.path / "cancelled").touch()

    def is_cancelled(self) -> bool:
        return (self.path / "cancelled").exists()

    def mark_past(self, bound: Bound) -> None:
        (self.path / "within_bounds").replace(self.path / bound)

    def bound_passed(self) -> Bound | None:
        return next((bound for bound in get_args(Bound) if (self.path / bound).exists()), None)

    def end(self) -> None:
        self.upload.unlink(missing_ok=True)
        with suppress(FileNotFoundError):  # the free lock then shows that it has ended
            (self.path / "running").replace(self.path / "ended")

    def is_running(self) -> bool:
        if (self.path / "ended").exists():
            return False
        try:
            self.lock().acquire(blocking=False).lock.release()
        except OSError:  # it is held, or this replica reads the store and so cannot tell
            return True
        with suppress(OSError):
            self.end()  # for the worker that died
        return False
