"""What a trainer is handed, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from service.models.model import Model
from service.models.package import Export
from service.reading.sheet import Sheet
from training.dataset import Dataset
from training.report import Section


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
    active: Model | None = None  # only to compare with: the export must not depend on it
    progress: Callable[[str], None] = lambda message: None


@dataclass
class Trained:
    export: Export
    rows_used: int
    summary: list[str]  # a few plain lines, for the terminal and the top of the report
    sections: Callable[[Model], list[Section]] = lambda model: []
    # Given the packaged model, each reason why the site would be worse off if it were activated.
    objections: Callable[[Model], list[str]] = lambda model: []


class Trainer(Protocol):
    """What `training.TASK.train` provides for each task."""

    OPTIONS: tuple[str, ...]

    def dataset(self, sheet: Sheet) -> Dataset:
        """The sheet's results. Stops at bad rows, since a model must not rest on a subset."""

    def train(self, job: Job) -> Trained: ...
