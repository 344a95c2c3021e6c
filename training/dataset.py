"""The rows that a model is trained on, which it keeps as a CSV file of its own."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from service.core.arrays import Floats, Ints, Mask, Texts
from service.core.labels import DATA_ORIGIN
from service.core.rows import Rows
from service.core.variable import Variable
from service.models.model import Model
from service.reports.answers import to_csv
from training.submission import Submission

_ROWS_NAMED = 50  # in one message
_NOT_KEPT = ("remarks", "void")  # labels that say nothing of a test that counts


@dataclass(frozen=True)
class Dataset:
    """Tidy columns under their variables' names, in the units that those names carry."""

    numbers: dict[str, Floats]  # NaN where not given
    texts: dict[str, Texts]  # categorical factors and labels; empty where not given
    places: Texts  # where each row came from, in words, such as "row 12"
    # The file's other columns, which may explain a model's errors. They are not kept.
    unused: dict[str, Texts] = field(default_factory=dict)

    @classmethod
    def of(cls, sheet: Submission, rows: Rows, source: Ints) -> Self:
        """`source` has the sheet's row that each of `rows` came from."""
        numbers = {
            name: rows[name]
            for name, variable in rows.layout.variables.items()
            if variable.role != "limit" and not np.isnan(rows[name]).all()
        }
        labels = {
            name: texts[source]
            for name, texts in sheet.rows.labels.items()
            if name not in _NOT_KEPT
        }
        places = np.array([sheet.place(row) for row in source.tolist()], dtype=object)
        unused = {heading: cells[source] for heading, cells in sheet.unused_cells().items()}
        return cls(numbers, labels | rows.levels, places, unused)

    @classmethod
    def stored_in(cls, model: Model) -> Self:
        """Raises `NoRowsError` if the model kept none."""
        model.training_rows()
        records = model.records
        places = [f"stored row {number + 2}" for number in range(records.size)]
        return cls(dict(records.numbers), dict(records.texts), np.array(places, dtype=object))

    def __len__(self) -> int:
        return len(self.places)

    @property
    def simulated(self) -> bool:
        return any("simulated" in text.lower() for text in set(self.text(DATA_ORIGIN.name)))

    def number(self, name: str, default: float = np.nan) -> Floats:
        return self.numbers.get(name, np.full(len(self), default))

    def text(self, name: str) -> Texts:
        return self.texts.get(name, np.full(len(self), "", dtype=object))

    def take(self, rows: Ints | Mask) -> "Dataset":
        def taken(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
            return {name: column[rows] for name, column in columns.items()}

        return Dataset(
            taken(self.numbers), taken(self.texts), self.places[rows], taken(self.unused)
        )

    def named(self, rows: Ints | Mask) -> str:
        """These rows' places, for a message."""
        places = list(dict.fromkeys(self.places[rows].tolist()))
        more = f" and {len(places) - _ROWS_NAMED} more" if len(places) > _ROWS_NAMED else ""
        return ", ".join(places[:_ROWS_NAMED]) + more

    def with_assumed(self, inputs: Iterable[Variable]) -> "Dataset":
        """With the one value of each factor that never varied for a model, if it is left out."""
        numbers, texts = dict(self.numbers), dict(self.texts)
        for variable in inputs:
            if variable.assumed is not None:
                numbers.setdefault(variable.name, self.number(variable.name, variable.assumed))
            elif variable.levels and not variable.required and not any(self.text(variable.name)):
                texts[variable.name] = np.full(len(self), variable.levels[0], dtype=object)
        return Dataset(numbers, texts, self.places, self.unused)

    def to_csv(self) -> bytes:
        return to_csv([*self.texts.items(), *self.numbers.items()])
