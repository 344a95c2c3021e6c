"""The model card: what a model is, what it rests on, and how to tell that it is whole."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from service.core.answers import Note
from service.core.domain import Range
from service.core.variable import Variable

FORMAT = 2
CARD_FILE = "card.json"
ROWS_FILE = "rows.csv"  # what a site model was trained on
# A line for each of those rows, and a column for each result: what a fit that never saw the row
# predicted for it. Models that were trained by 0.2.0 or earlier have none.
HELD_OUT_FILE = "held_out.csv"

Basis = Literal["starter", "site_data", "imported"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Source(_Record):
    """The file that the model was trained on or imported from; for a starter, its made rows."""

    sha256: str
    rows: int
    simulated: bool
    added_to: str | None = Field(default=None, description="The model whose rows were used as well")


class KnownAnswer(_Record):
    """What the fitted model gave before export. Loading repeats it."""

    inputs: dict[str, float]
    outputs: dict[str, float]


class Target(_Record):
    """All that is known of one quantity that a model predicts."""

    outputs: list[str] = Field(description="In the order that its file gives them")
    domain: list[Range]
    parameters: dict[str, Any] = Field(description="What serving needs besides the files")
    metrics: dict[str, Any] = Field(description="Measured on held-out mixes or cases")
    known_answers: list[KnownAnswer] = Field(min_length=1)


class Card(Target):
    """The fields of `Target` are here those of the model's main quantity.

    A card holds no time or path, so the same data and seed give the same bytes and the same id.
    """

    format: int = Field(FORMAT, description="The format in which the card is stored")
    task: str
    basis: Basis
    method: str
    description: str
    measured_rows: int
    training_data: Source
    seed: int
    inputs: list[Variable] = Field(description="In the order that the files take them")
    properties: dict[str, Target] = Field(description="The further quantities that it predicts")
    columns: dict[str, str] = Field(description="How its training file's headings were mapped")
    notes: list[Note] = Field(description="Repeated in every answer")
    libraries: dict[str, str]
    files: dict[str, str] = Field(description="The SHA-256 of each file")
