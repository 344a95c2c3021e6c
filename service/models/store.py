"""A folder of immutable models, a pointer to the active one for each task, and their history."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from typing_extensions import TypedDict

from service.core.answers import Note
from service.core.errors import ModelError, UnknownModelError
from service.models import durable
from service.models.card import CARD_FILE, Card
from service.models.judgement import Judgement
from service.models.model import Model, Provenance, open_model, provenance, read_card, read_files
from service.models.task import Task, Tasks

STARTERS = Path(__file__).resolve().parents[2] / "model_artifacts"
STARTER = "starter"  # a pointer that follows whichever starter is installed
HISTORY_FILE = "activations.jsonl"

_ID = re.compile(r"([a-z]+)-[0-9a-f]{12}")
_MISSING: Note = {
    "code": "store_missing",
    "message": "The models folder that was named does not exist, so a starter is answering. "
    "Check --models or GROUTWALL_MODELS.",
}


class Activation(TypedDict):
    time: str  # ISO 8601, in UTC
    model: str


class Store:
    """A site's models at `root`, which need not exist yet, and the starters behind them."""

    def __init__(self, root: Path, tasks: Tasks, named: bool = True) -> None:
        """`named` says that the user chose this folder, and so expects it to be there."""
        self.root, self.tasks, self._named = root, tasks, named

    def notes(self) -> list[Note]:
        """What every answer must say about the store itself."""
        return [_MISSING] if self._named and not os.access(self.root, os.F_OK) else []

    def ids(self) -> list[str]:
        return list(dict.fromkeys([*self._ids_in(self.root), *self._ids_in(STARTERS)]))

    def pointer(self, task: str) -> str | None:
        """The id or `STARTER` that was last made active; None if nothing ever was."""
        return _read_pointer(self.root, task)

    def active_id(self, task: str) -> str:
        chosen = self.pointer(task)
        if chosen is None and any(found.startswith(task) for found in self._ids_in(self.root)):
            raise ModelError(
                f"the store holds {task} models but names none as active; "
                "choose one with `groutwall models use ID`"
            )
        if chosen in (None, STARTER):
            chosen = starter_id(task)
        if chosen is None:
            raise ModelError(f"the {task} starter model is missing; reinstall groutwall")
        return chosen

    def active(self, task: str) -> Model:
        model_id = self.active_id(task)
        try:
            return self.load(model_id)
        except UnknownModelError:
            raise ModelError(f"the active model {model_id} is missing from the store") from None

    def load(self, model_id: str, task: str | None = None) -> Model:
        found, folder = self._find(model_id, task)
        model = open_model(found, model_id, lambda name: _read(folder, name))
        return replace(model, notes=[*self.notes(), *model.notes])

    def check_files(self, model_id: str) -> None:
        """Prove the files against their hashes, without loading them."""
        task, folder = self._find(model_id)
        read_files(task, model_id, lambda name: _read(folder, name))

    def card(self, model_id: str) -> tuple[Provenance, Card]:
        """The card alone, proved against the id."""
        task, folder = self._find(model_id)
        content = _read(folder, CARD_FILE)
        card = read_card(task, model_id, content)
        return provenance(model_id, card, content), card

    def stored_at(self, model_id: str) -> datetime | None:
        """When a site's model was written; None for a starter."""
        card = self.root / model_id / CARD_FILE
        return datetime.fromtimestamp(card.stat().st_mtime, UTC) if card.exists() else None

    def newest_id(self, task: str) -> str | None:
        """The site's model that was stored last, if it has any."""
        own = (found for found in self._ids_in(self.root) if found.startswith(task))
        stored = [(time, found) for found in own if (time := self.stored_at(found))]
        return max(stored)[1] if stored else None

    def file_name(self, model_id: str) -> str | None:
        """The name of the file that a model was trained on, if it is known."""
        with suppress(OSError):
            return self._name_path(model_id).read_text(encoding="utf-8", errors="replace")
        return None

    def activations(self) -> list[Activation]:
        """Every change of active model, oldest first."""
        try:
            entries = [json.loads(line) for line in self._history().splitlines()]
            return [Activation(time=entry["time"], model=entry["model"]) for entry in entries]
        except (OSError, ValueError, KeyError, TypeError):
            raise ModelError(f"{HISTORY_FILE} in the store is damaged or unreadable") from None

    def check_writable(self) -> None:
        """Fail before a long training run, not after it."""
        with self.writing():
            pass

    def report_path(self, model_id: str) -> Path:
        return self.root / "reports" / f"{model_id}.html"

    def _name_path(self, model_id: str) -> Path:
        """Outside the model, whose id must not depend on what its file was called."""
        return self.root / "reports" / f"{model_id}.name.txt"

    def add(
        self,
        model: Model,
        report: str | None = None,
        activate: bool = True,
        file_name: str | None = None,
    ) -> None:
        """Store a model with its training report. A kill leaves the old state or the new one."""
        pointer = _pointer_path(self.root, model.card.task)
        with self.writing() as staging:
            if not pointer.exists():
                durable.replace(staging, {pointer: STARTER.encode()})
            self._put(model, staging)
            beside = {self.report_path(model.id): report, self._name_path(model.id): file_name}
            for path, text in beside.items():
                if text:
                    path.parent.mkdir(exist_ok=True)
                    durable.replace(staging, {path: text.encode(errors="replace")})
            if activate:
                self._activate(model, model.id, staging)

    def use(self, model_id: str, replacing: str | None = None) -> Model:
        """Verify a stored model and make it the active one, if `replacing` is still active."""
        model = self.load(model_id)
        chosen = STARTER if model_id == starter_id(model.card.task) else model_id
        with self.writing() as staging:
            if replacing is not None and (now := self.active_id(model.card.task)) != replacing:
                raise ModelError(
                    f"the active model has changed to {now}, so {model_id} was not activated; "
                    "compare the two, or add its file again"
                )
            self._activate(model, chosen, staging)
        return replace(model, notes=model.card.notes)  # the folder exists now

    def use_if_fit(self, model_id: str, judgement: Judgement, activate: bool | None) -> bool:
        """Make a new model active unless there is an objection, or else as `activate` says."""
        activated = not judgement.objections if activate is None else activate
        if activated:
            self.use(model_id, replacing=None if activate else judgement.against)
        return activated

    def _activate(self, model: Model, pointer: str, staging: Path) -> None:
        entry = Activation(time=datetime.now(UTC).isoformat(timespec="seconds"), model=model.id)
        files = {
            _pointer_path(self.root, model.card.task): f"{pointer}\n".encode(),
            self.root / HISTORY_FILE: self._history() + f"{json.dumps(entry)}\n".encode(),
        }
        durable.replace(staging, files)

    def _history(self) -> bytes:
        with suppress(FileNotFoundError):
            return (self.root / HISTORY_FILE).read_bytes()
        return b""

    def _put(self, model: Model, staging: Path) -> None:
        folder = self.root / model.id
        if folder.exists():  # the same model again: this mends any file that has been damaged
            durable.replace(staging, {folder / name: data for name, data in model.files.items()})
            return
        staged = staging / model.id
        staged.mkdir()
        for name, content in model.files.items():
            durable.write(staged / name, content)
        durable.sync(staged)
        staged.rename(folder)
        durable.sync(self.root)

    def _task_of(self, model_id: str) -> Task | None:
        found = _ID.fullmatch(model_id)
        return self.tasks.get(found[1]) if found else None

    def _ids_in(self, root: Path) -> list[str]:
        try:
            return sorted(path.name for path in root.iterdir() if self._task_of(path.name))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise ModelError(f"cannot read the model store: {error.strerror}") from error

    def _find(self, model_id: str, wanted: str | None = None) -> tuple[Task, Path]:
        task = self._task_of(model_id)
        if task and wanted in (None, task.name):
            for root in (self.root, STARTERS):
                if model_id in self._ids_in(root):
                    return task, root / model_id
        raise UnknownModelError(
            f"no stored {f'{wanted} ' if wanted else ''}model has that id; "
            "see `groutwall models list` or GET /models"
        )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """One writer at a time, with an empty folder to stage in."""
        from filelock import FileLock  # slow to import, and answering never writes

        staging = self.root / ".staging"
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / ".lock"):
                shutil.rmtree(staging, ignore_errors=True)  # left by a writer that was killed
                staging.mkdir()
                try:
                    yield staging
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
        except OSError as error:
            raise ModelError(
                f"cannot write to the model store {self.root}: {error.strerror}"
            ) from error


def starter_id(task: str) -> str | None:
    return _read_pointer(STARTERS, task)


def _pointer_path(root: Path, task: str) -> Path:
    return root / f"active-{task}"


def _read_pointer(root: Path, task: str) -> str | None:
    path = _pointer_path(root, task)
    try:
        chosen = path.read_text(encoding="ascii", errors="replace").strip()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ModelError(f"cannot read {path.name} in the store: {error.strerror}") from error
    if chosen != STARTER and not (_ID.fullmatch(chosen) and chosen.startswith(task)):
        raise ModelError(
            f"{path.name} in the store is damaged; choose a model with `groutwall models use ID`"
        )
    return chosen


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / Path(name).name).read_bytes()
    except OSError as error:
        raise ModelError(f"model {folder.name} is damaged: {name}: {error.strerror}") from error
