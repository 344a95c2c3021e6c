"""The fields that every task's JSON answer has."""

from typing import NotRequired

from typing_extensions import TypedDict

from service.core.answers import Note
from service.core.domain import Domain
from service.models.model import Provenance


class Result(TypedDict):
    domain: Domain
    notes: list[Note]
    reference: str | None
    model: NotRequired[Provenance]  # a batch names it once, beside its results
