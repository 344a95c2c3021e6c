"""The tables that a site model keeps: its training rows, and its held-out prediction for each."""

import csv
import io
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from service.core.arrays import Floats, Ints, Mask, Texts

# The labels that tell one batch, specimen or trial from another.
NAMES = ("reference", "cast_date", "location", "specimen_id")


@dataclass(frozen=True)
class Records:
    """Columns under their variables' names. NaN, or empty text, means not given."""

    numbers: dict[str, Floats]
    texts: dict[str, Texts]
    size: int

    @classmethod
    def from_csv(cls, content: bytes, text_names: Collection[str] = ()) -> Self:
        header, *lines = csv.reader(io.StringIO(content.decode(), newline=""))
        numbers, texts = {}, {}
        for name, cells in zip(header, zip(*lines, strict=True), strict=True):
            if name not in text_names:
                with suppress(ValueError):  # a category that the model had no use for
                    numbers[name] = np.array([float(cell or "nan") for cell in cells])
                    continue
            # The writer puts this mark before text that a spreadsheet would take for a formula.
            texts[name] = np.array([cell.removeprefix("'") for cell in cells], dtype=object)
        return cls(numbers, texts, len(lines))

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {**self.numbers, **self.texts}

    def number(self, name: str, default: float = np.nan) -> Floats:
        return self.numbers.get(name, np.full(self.size, default))

    def take(self, rows: Ints) -> "Records":
        return Records(
            {name: cells[rows] for name, cells in self.numbers.items()},
            {name: cells[rows] for name, cells in self.texts.items()},
            len(rows),
        )

    def find_in(self, other: "Records", result: str, results: Collection[str]) -> Ints:
        """For each row, the row of `other` that records the same test; -1 where there is none.

        The same test has the same `result` and, of the numbers that both tables have, the same
        inputs. `results` names the columns that are not inputs.
        """
        if result not in self.columns or result not in other.columns:
            return np.full(self.size, -1)
        inputs = [name for name in self.numbers if name in other.numbers and name not in results]
        row_of = {key: row for row, key in enumerate(other._keys([result, *inputs]))}
        return np.array([row_of.get(key, -1) for key in self._keys([result, *inputs])], dtype=int)

    def _keys(self, names: list[str]) -> list[tuple[Any, ...]]:
        columns = (self.columns[name] for name in names)
        # NaN is unequal to itself, so a blank becomes None.
        return list(zip(*(np.where(is_given(c), c, None).tolist() for c in columns), strict=True))  # type: ignore[call-overload]


NO_RECORDS = Records({}, {}, 0)


def is_given(cells: NDArray[Any]) -> Mask:
    return cells != "" if cells.dtype == object else ~np.isnan(cells)
