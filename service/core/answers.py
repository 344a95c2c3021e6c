"""Results as columns, before they become JSON or a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from service.core.arrays import Ints, Mask


class Note(TypedDict):
    """Something the reader should know. Programs match on `code`."""

    code: str
    message: str


@dataclass
class Answers:
    """Flat result fields. NaN in a numeric column, or None in any other, is a null."""

    columns: dict[str, NDArray[Any]]
    notes: dict[int, list[Note]] = field(default_factory=dict)

    def note(self, row: int, code: str, message: str) -> None:
        self.attach(row, {"code": code, "message": message})

    def attach(self, row: int, note: Note) -> None:
        """A note that is already worded, and that rows may share."""
        self.notes.setdefault(row, []).append(note)

    def attach_where(self, rows: Mask, note: Note) -> None:
        notes_of = self.notes.setdefault
        for row in rows.nonzero()[0].tolist():
            notes_of(row, []).append(note)

    def notes_by_row(self, count: int, shared: Sequence[Note]) -> list[list[Note]]:
        """Each row's own notes, then those that hold for every row."""
        notes = [list(shared)] * count
        for row, own in self.notes.items():
            notes[row] = [*own, *shared] if shared else own
        return notes

    def spread(self, rows: Ints, size: int) -> "Answers":
        """These answers at `rows` of a longer result that is null elsewhere."""
        columns = {}
        for name, column in self.columns.items():
            columns[name] = np.full(size, np.nan if column.dtype.kind == "f" else None)
            columns[name][rows] = column
        return Answers(columns, {int(rows[row]): notes for row, notes in self.notes.items()})
