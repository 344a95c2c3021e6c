"""The rows that a model is trained on, which it keeps as a CSV file of its own."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from itertools import compress, product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from service.core.arrays import Floats, Ints, Mask, Texts
from service.core.errors import InputError
from service.core.labels import DATA_ORIGIN
from service.core.rows import Rows
from service.core.variable import Variable
from service.models.model import Model
from service.models.task import Task
from service.reading.sheet import Sheet
from service.reports.answers import to_csv

_ROWS_NAMED = 50  # in one message


@dataclass(frozen=True)
class Dataset:
    """Tidy columns under their variables' names, in the units that those names carry."""

    numbers: dict[str, Floats]  # NaN where not given
    texts: dict[str, Texts]  # categorical factors and labels; empty where not given
    places: Texts  # where each row came from, in words, such as "row 12"
    # The file's other columns, which may explain a model's errors. They are not kept.
    unused: dict[str, Texts] = field(default_factory=dict)

    @classmethod
    def of(cls, sheet: Sheet, rows: Rows, source: Ints) -> Self:
        """`source` has the sheet's row that each of `rows` came from."""
        numbers = {
            name: rows[name]
            for name, variable in rows.layout.variables.items()
            if variable.role != "limit" and not np.isnan(rows[name]).all()
        }
        labels = {
            name: np.array(cells, dtype=object)[source] for name, cells in sheet.texts.items()
        }
        places = np.array([sheet.place(row) for row in source.tolist()], dtype=object)
        unused = {
            heading: np.array(cells, dtype=object)[source]
            for heading, cells in sheet.unused_cells().items()
        }
        return cls(numbers, labels | rows.levels, places, unused)

    @classmethod
    def stored_in(cls, model: Model) -> Self:
        header, *lines = csv.reader(io.StringIO(model.training_rows().decode(), newline=""))
        variables = {**model.task.catalogue, **{v.name: v for v in model.card.inputs}}
        numbers, texts = {}, {}
        for name, cells in zip(header, zip(*lines, strict=True), strict=True):
            if name in variables and variables[name].is_text:
                # `to_csv` puts this mark before text that a spreadsheet would take for a formula.
                texts[name] = np.array([cell.removeprefix("'") for cell in cells], dtype=object)
            else:
                numbers[name] = np.array([float(cell or "nan") for cell in cells])
        places = [f"stored row {number + 2}" for number in range(len(lines))]
        return cls(numbers, texts, np.array(places, dtype=object))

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

    def followed_by(self, new: "Dataset", task: Task) -> "Dataset":
        """These rows, then those of `new` that are not among them.

        A laboratory often sends its whole register again, and a test must not count twice. What
        has since been filled in on a row, such as a late permeability, is added to that row.
        """
        if clash := (self.numbers.keys() & new.texts.keys()) | (self.texts.keys() & new.numbers):
            raise InputError(
                f"{', '.join(sorted(clash))} is a number in one of the file and the model's rows, "
                "and a category in the other"
            )
        numbers = {}
        for name in {**self.numbers, **new.numbers}:
            variable = task.variable(name)
            default = variable.default if variable else np.nan
            numbers[name] = np.r_[self.number(name, default), new.number(name, default)]
        texts = {name: np.r_[self.text(name), new.text(name)] for name in self.texts | new.texts}
        blank = np.full(len(self), "", dtype=object)
        unused = {heading: np.r_[blank, cells] for heading, cells in new.unused.items()}
        both = Dataset(numbers, texts, np.r_[self.places, new.places], unused)
        outcomes = {name for name, known in task.catalogue.items() if known.role == "result"}
        earlier, repeats = _repeated_rows(numbers | texts, outcomes, len(self))
        for cells in (*numbers.values(), *texts.values(), *unused.values()):
            cells[earlier] = np.where(_is_given(cells[earlier]), cells[earlier], cells[repeats])
        return both.take(np.setdiff1d(np.arange(len(both)), repeats))


def _is_given(cells: NDArray[Any]) -> Mask:
    return cells != "" if cells.dtype == object else ~np.isnan(cells)


def _repeated_rows(
    columns: Mapping[str, NDArray[Any]], outcomes: Set[str], first_new: int
) -> tuple[Ints, Ints]:
    """Pairs of an earlier row and a new one that share a result and contradict in no cell.

    No row is in two pairs, so that equal replicates are kept.
    """
    # The rows not yet paired, by which of their cells are filled.
    earlier: dict[frozenset[str], list[int]] = defaultdict(list)
    new: dict[frozenset[str], list[int]] = defaultdict(list)
    for row, given in enumerate(zip(*map(_is_given, columns.values()), strict=True)):
        (earlier if row < first_new else new)[frozenset(compress(columns, given))].append(row)
    repeat_of: dict[int, int] = {}
    for old_cells, new_cells in sorted(product(earlier, new), key=lambda p: -len(p[0] & p[1])):
        if not old_cells & new_cells & outcomes:
            continue
        shared = [columns[name] for name in old_cells & new_cells]
        waiting = defaultdict(list)
        for row in reversed(earlier[old_cells]):
            if row not in repeat_of:
                waiting[tuple(cells[row] for cells in shared)].append(row)
        unpaired = []
        for row in new[new_cells]:
            if alike := waiting[tuple(cells[row] for cells in shared)]:
                repeat_of[alike.pop()] = row
            else:
                unpaired.append(row)
        new[new_cells] = unpaired
    return np.array([*repeat_of], dtype=np.intp), np.array([*repeat_of.values()], dtype=np.intp)
