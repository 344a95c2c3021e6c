"""What a kind of question must supply for its models to be stored, read into and asked."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from service.core.answers import Answers, Note
from service.core.arrays import Floats
from service.core.rows import Layout, Rows
from service.core.schema import Columns, Schema, columns_of
from service.core.variable import Variable
from service.models.card import Card
from service.models.judgement import Judgement

if TYPE_CHECKING:
    from service.models.model import Model


class Predictor(Protocol):
    """A model's files, loaded."""

    def evaluate(self, inputs: Mapping[str, Floats], target: str = "") -> dict[str, Floats]:
        """A file's own outputs, with nothing added. `target` names one of the card's properties."""

    def check(self, rows: Rows) -> None:
        """Record in `rows.problems` whatever makes a row unfit to be asked of this model."""

    def answer(self, rows: Rows, extrapolate: bool) -> Answers:
        """The result fields for rows that have passed `check`."""


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    catalogue: Mapping[str, Variable]  # every column that it knows, by name
    outcome: Variable  # the column that a model is trained to predict
    schema: type[Schema]  # of one question in JSON
    # The numeric variable of this name, from the catalogue or a site's own; None if there is none.
    variable: Callable[[str], Variable | None]
    layout: Callable[[Iterable[str]], Layout]  # one that has these numeric variables
    missing: Callable[[Collection[str]], list[str]]  # what a table with these columns still needs
    from_columns: Callable[[Columns, int], Rows]  # from so many requests that are valid by `schema`
    check: Callable[[Rows], None]  # records what would be a fault for any model
    predictor: Callable[[Card, Mapping[str, bytes]], Predictor]
    # The JSON form of each answer, given the notes for each row and the callers' references.
    results: Callable[[Card, Rows, Answers, list[list[Note]], Sequence[str | None]], list[Any]]
    # Adds what is to be said of a site model, alone and against the active one if that is given.
    fitness: Callable[[Judgement, "Model", "Model | None"], None]

    def collect(self, requests: Sequence[Schema]) -> Rows:
        return self.from_columns(columns_of(requests), len(requests))

    @property
    def result_names(self) -> frozenset[str]:
        return frozenset(name for name, known in self.catalogue.items() if known.role == "result")


Tasks = Mapping[str, Task]
