"""A verified model: its files, proved against its card and its id, and ready to answer."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from service import __version__
from service.core.answers import Answers, Note
from service.core.arrays import Floats
from service.core.errors import ModelError, NoRowsError
from service.core.rows import Rows
from service.models.card import CARD_FILE, FORMAT, HELD_OUT_FILE, ROWS_FILE, Basis, Card
from service.models.migration import from_format_1
from service.models.stored_tables import NAMES, NO_RECORDS, Records
from service.models.task import Predictor, Task

TOLERANCE = 1e-6  # between a fitted model's outputs and its exported form's
_ID_DIGITS = 12  # of the card's hash: short enough to read out, long enough never to collide


class Provenance(TypedDict):
    """Which model and software answered. `sha256` is the card's, which holds its files' hashes."""

    id: str
    sha256: str
    basis: Basis
    measured_rows: int
    url: str
    groutwall_version: str


@dataclass(frozen=True, eq=False)
class Model:
    id: str
    task: Task
    card: Card
    files: Mapping[str, bytes]  # the card among them
    predictor: Predictor
    notes: list[Note]  # for every answer: the card's, and any from the store

    @cached_property
    def provenance(self) -> Provenance:
        return provenance(self.id, self.card, self.files[CARD_FILE])

    def training_rows(self) -> bytes:
        """The CSV of the rows that it was trained on."""
        if ROWS_FILE not in self.files:
            raise NoRowsError(
                f"model {self.id} keeps no training rows: only site models of format 2 or later do"
            )
        return self.files[ROWS_FILE]

    @cached_property
    def records(self) -> Records:
        """The rows that it was trained on, if it kept them."""
        if ROWS_FILE not in self.files:
            return NO_RECORDS
        variables = {**self.task.catalogue, **{v.name: v for v in self.card.inputs}}
        texts = {name for name, variable in variables.items() if variable.is_text}
        return Records.from_csv(self.files[ROWS_FILE], texts | (set(NAMES) - variables.keys()))

    @cached_property
    def held_out(self) -> Records:
        """Its held-out predictions for `records`, if it kept them."""
        content = self.files.get(HELD_OUT_FILE)
        return Records.from_csv(content) if content else NO_RECORDS

    def predict(self, rows: Rows, extrapolate: bool = False) -> Answers:
        """Check and answer every row. A row with a problem is null, and is in `rows.problems`."""
        self.predictor.check(rows)
        if not rows.problems:
            return self.predictor.answer(rows, extrapolate)
        sound = np.flatnonzero(rows.sound())
        return self.predictor.answer(rows.take(sound), extrapolate).spread(sound, len(rows))

    def results(self, rows: Rows, answers: Answers, references: Sequence[str | None]) -> list[Any]:
        """The answers as JSON objects, one for each row."""
        notes = answers.notes_by_row(len(rows), self.notes)
        return self.task.results(self.card, rows, answers, notes, references)


def provenance(model_id: str, card: Card, card_bytes: bytes) -> Provenance:
    return {
        "id": model_id,
        "sha256": sha256(card_bytes).hexdigest(),
        "basis": card.basis,
        "measured_rows": card.measured_rows,
        "url": f"/models/{model_id}",
        "groutwall_version": __version__,
    }


def id_of(task: str, card_bytes: bytes) -> str:
    return f"{task}-{sha256(card_bytes).hexdigest()[:_ID_DIGITS]}"


def read_card(task: Task, model_id: str, card_bytes: bytes) -> Card:
    try:
        stored = json.loads(card_bytes)
        if stored["format"] > FORMAT:
            raise ModelError(
                f"model {model_id} has card format {stored['format']}, and this groutwall reads "
                f"up to format {FORMAT}; upgrade groutwall"
            )
        if stored["format"] == 1:
            stored = from_format_1(stored, task.catalogue)
        card = Card.model_validate(stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ModelError(f"model {model_id} is damaged: {CARD_FILE} is not a valid card") from None
    if id_of(card.task, card_bytes) != model_id:
        raise ModelError(f"model {model_id} is damaged: {CARD_FILE} does not match the id")
    return card


def read_files(
    task: Task, model_id: str, read: Callable[[str], bytes]
) -> tuple[Card, dict[str, bytes]]:
    """Read each file once, so that what is served is exactly what was verified."""
    files = {CARD_FILE: read(CARD_FILE)}
    card = read_card(task, model_id, files[CARD_FILE])
    for name, digest in card.files.items():
        files[name] = read(name)
        if sha256(files[name]).hexdigest() != digest:
            raise ModelError(f"model {model_id} is damaged: {name} does not match its hash")
    return card, files


def open_model(task: Task, model_id: str, read: Callable[[str], bytes]) -> Model:
    card, files = read_files(task, model_id, read)
    try:
        predictor = task.predictor(card, files)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ModelError(f"model {model_id} cannot be loaded: {error}") from error
    for name, target in {"": card, **card.properties}.items():
        inputs = _as_columns([case.inputs for case in target.known_answers])
        outputs = _as_columns([case.outputs for case in target.known_answers])
        if fault := mismatch(predictor.evaluate(inputs, name), outputs):
            raise ModelError(f"model {model_id} fails its known answers: {fault}")
    return Model(model_id, task, card, files, predictor, card.notes)


def _as_columns(cases: Sequence[Mapping[str, float]]) -> dict[str, Floats]:
    return {name: np.array([case[name] for case in cases]) for name in cases[0]}


def mismatch(actual: Mapping[str, Floats], expected: Mapping[str, Floats]) -> str | None:
    """How a model's outputs differ from the expected ones, if they do."""
    for name, values in expected.items():
        if not np.allclose(actual[name], values, rtol=TOLERANCE, atol=TOLERANCE):
            return f"{name} is off by up to {np.abs(actual[name] - values).max():.2g}"
    return None
