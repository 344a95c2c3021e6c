"""What a trainer is handed, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

from service.core.arrays import Floats
from service.models.card import HELD_OUT_FILE, ROWS_FILE
from service.models.model import Model
from service.models.package import Export
from service.reports.answers import to_csv
from training.dataset import Dataset
from training.report import Section
from training.submission import Submission


class Recipe(NamedTuple):
    """The user's choices of how to train. Each trainer names those of its own in `OPTIONS`."""

    method: Literal["default", "paper"] = "default"
    seed: int = 0
    clay: Literal["bentonite", "sepiolite"] | None = None  # train on this clay's rows alone
    membership: str | None = None  # with `paper`: this type, in place of the search
    counts: tuple[int, ...] | None = None  # with `paper`: this many functions on each input


@dataclass(frozen=True)
class Job:
    data: Dataset  # every row has passed its task's checks
    recipe: Recipe = field(default_factory=Recipe)
    progress: Callable[[str], None] = lambda message: None


@dataclass
class Trained:
    export: Export
    rows_used: int
    summary: list[str]  # a few plain lines, for the terminal and the top of the report
    sections: Callable[[Model], list[Section]] = lambda model: []
    # By result, a value for each row of the job's data: what a fit that never saw the row gave for
    # it, in the result's unit or as a chance. NaN where the row was not held out.
    held_out: dict[str, Floats] = field(default_factory=dict)

    def with_rows(self, data: Dataset) -> Export:
        """The export, with the rows that it was trained on and its held-out predictions."""
        kept = {ROWS_FILE: data.to_csv(), HELD_OUT_FILE: to_csv([*self.held_out.items()])}
        return replace(self.export, files={**self.export.files, **kept})


class Trainer(Protocol):
    """What `training.TASK.train` provides for each task."""

    OPTIONS: tuple[str, ...]

    def dataset(self, sheet: Submission) -> Dataset:
        """The sheet's results. Stops at bad rows, since a model must not rest on a subset."""

    def train(self, job: Job) -> Trained: ...
