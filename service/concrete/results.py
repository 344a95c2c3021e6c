"""The JSON form of an answer, declared once for both OpenAPI and the code that builds it."""

from collections.abc import Sequence
from math import isnan
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from service.concrete.catalogue import PROPERTIES, STRENGTH
from service.concrete.conformity import Conformity
from service.concrete.predictor import COLUMNS, STRENGTH_CONFORMITY
from service.concrete.regressor import OUTPUTS
from service.concrete.specification import Identity
from service.core.answers import Answers, Note
from service.core.arrays import records
from service.core.domain import Domain
from service.core.rows import Rows
from service.models.card import Card
from service.models.common_fields import Result


class PropertyResult(TypedDict):
    """In the property's own unit. The numbers are null outside its domain."""

    predicted: float | None
    lower: float | None
    upper: float | None
    conformity: Conformity | None
    domain: Domain


class StrengthResult(Result):
    """The estimate and the interval for one new test. Null outside the model's domain.

    `conformity` is the verdict on every limit. Where another property has limits, strength's own
    is in `properties` with the rest.
    """

    predicted_mpa: float | None
    lower_mpa: float | None
    upper_mpa: float | None
    confidence: float
    methods: dict[str, float | None]
    conformity: Conformity | None
    properties: dict[str, PropertyResult]
    specification: NotRequired[Identity]  # the one that `?spec=` gave


class StrengthFields(TypedDict):
    """What every answer that is built on a prediction says of strength."""

    predicted_mpa: float | None
    lower_mpa: float | None
    upper_mpa: float | None
    domain: Domain
    conformity: Conformity | None


_STRENGTH_COLUMNS = (*COLUMNS[STRENGTH.name], "confidence")
_COLUMNS = {measured.name: COLUMNS[measured.name] for measured in PROPERTIES[1:]}


def property_results(card: Card, answers: Answers) -> list[dict[str, PropertyResult]]:
    """For each row, the model's further properties, and any other that the row has limits on."""
    found: list[dict[str, PropertyResult]] = [{} for _ in range(len(answers.columns["domain"]))]
    for name, columns in _COLUMNS.items():
        if columns[0] in answers.columns:
            lines = [answers.columns[column].tolist() for column in columns]
            for row, predicted, lower, upper, verdict, domain in zip(found, *lines, strict=True):
                if verdict or name in card.properties:
                    row[name] = {
                        "predicted": predicted,
                        "lower": lower,
                        "upper": upper,
                        "conformity": verdict,
                        "domain": domain,
                    }
    if STRENGTH_CONFORMITY in answers.columns:
        *band, _, domain = COLUMNS[STRENGTH.name]
        lines = [answers.columns[name].tolist() for name in (*band, STRENGTH_CONFORMITY, domain)]
        for row, *cells in zip(found, *lines, strict=True):
            if any(result["conformity"] for result in row.values()):
                row[STRENGTH.name] = dict(zip(PropertyResult.__annotations__, cells, strict=True))
    return found


def results(
    card: Card,
    rows: Rows,
    answers: Answers,
    notes: list[list[Note]],
    references: Sequence[str | None],
) -> list[StrengthResult]:
    columns = answers.columns
    listed: dict[str, list[Any]] = {name: columns[name].tolist() for name in _STRENGTH_COLUMNS}
    members = [(m, columns[STRENGTH.column(m)].tolist()) for m in card.outputs[len(OUTPUTS) :]]
    properties = property_results(card, answers)
    return [
        {
            "predicted_mpa": listed["predicted_mpa"][row],
            "lower_mpa": listed["lower_mpa"][row],
            "upper_mpa": listed["upper_mpa"][row],
            "confidence": listed["confidence"][row],
            "methods": {name: estimates[row] for name, estimates in members},
            "conformity": listed["conformity"][row],
            "domain": listed["domain"][row],
            "properties": properties[row],
            "notes": notes[row],
            "reference": reference,
        }
        for row, reference in enumerate(references)
    ]


def strength_fields(answers: Answers) -> list[StrengthFields]:
    """For each row, with None for a number that is withheld."""
    columns = {}
    for name in StrengthFields.__annotations__:
        cells = answers.columns[name].tolist()
        columns[name] = [None if is_null(cell) else cell for cell in cells]
    return cast(list[StrengthFields], records(columns))


def is_null(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and isnan(cell))
