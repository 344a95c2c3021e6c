"""Rows as columns: the one form in which requests and files are checked and answered."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from service.core.arrays import Floats, Ints, Mask, Texts
from service.core.errors import Problem
from service.core.variable import Variable


class Layout:
    """The numeric variables that some rows have, in the order in which they are held."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables = {variable.name: variable for variable in variables}
        self.names = tuple(self.variables)
        self.index = {name: line for line, name in enumerate(self.names)}
        declared = self.variables.values()
        self.required = tuple(variable.name for variable in declared if variable.required)
        self.ingredients = tuple(variable for variable in declared if variable.role == "ingredient")
        # Each is a column vector, to stand beside `Rows.values`.
        self.defaults = np.array([[variable.default] for variable in declared])
        self.low = np.array([[variable.low] for variable in declared])
        self.high = np.array([[variable.high] for variable in declared])


class Points(NamedTuple):
    """Any number of (x, y) pairs for each row, in row order: breaks, or a sieve curve."""

    row: Ints
    x: Floats
    y: Floats

    @classmethod
    def of(cls, triples: Sequence[tuple[int, float, float]]) -> Self:
        row, x, y = np.array(triples, dtype=float).reshape(-1, 3).T
        return cls(row.astype(np.intp), x, y)

    def position(self, point: int) -> int:
        """Where a point stands among those of its own row."""
        return point - int(np.searchsorted(self.row, self.row[point]))

    def take(self, rows: Ints) -> "Points":
        """The points of these rows, numbered as the rows are listed. Rows may repeat."""
        if not len(self.row):
            return self
        first = np.searchsorted(self.row, rows)
        count = np.searchsorted(self.row, rows, side="right") - first
        owner = np.repeat(np.arange(len(rows)), count)
        position = np.arange(len(owner)) - (count.cumsum() - count)[owner]
        source = first[owner] + position
        return Points(owner, self.x[source], self.y[source])


NO_POINTS = Points.of([])


@dataclass
class Rows:
    """Questions or test results. NaN, or empty text, means not given."""

    layout: Layout
    values: Floats  # a line for each of the layout's variables, and a column for each row
    points: Points = NO_POINTS
    levels: dict[str, Texts] = field(default_factory=dict)  # each categorical factor's text
    problems: dict[int, list[Problem]] = field(default_factory=dict)
    unread: frozenset[int] = frozenset()  # rows whose problems are final: they hold no values
    labels: dict[str, Texts] = field(default_factory=dict)  # text that names or describes each row
    bounds: dict[str, Texts] = field(default_factory=dict)  # by result: "<", ">" or "" for each row
    terms: dict[str, Floats] = field(default_factory=dict)  # what a specification says of each row

    @classmethod
    def of(cls, layout: Layout, columns: Mapping[str, ArrayLike], size: int | None = None) -> Self:
        """From named columns or scalars. Whatever is left out takes its default."""
        if size is None:
            size = max(np.size(column) for column in columns.values())
        values = np.empty((len(layout.names), size))
        for line, name in enumerate(layout.names):
            values[line] = columns.get(name, np.nan)
        np.copyto(values, layout.defaults, where=np.isnan(values))
        return cls(layout, values)

    @classmethod
    def of_lists(cls, layout: Layout, columns: Mapping[str, list[Any]], size: int) -> Self:
        """Likewise from lists, in which None is not given. Other names are passed over."""
        lines = [columns.get(name) or repeat(np.nan, size) for name in layout.names]
        values = np.fromiter(chain(*lines), float, len(lines) * size).reshape(len(lines), size)
        np.copyto(values, layout.defaults, where=np.isnan(values))
        return cls(layout, values)

    def __len__(self) -> int:
        return self.values.shape[1]

    def __contains__(self, name: str) -> bool:
        return name in self.layout.index

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.layout.index[name]]

    def get(self, name: str, default: float = np.nan) -> Floats:
        """A column that these rows may not have."""
        return self[name] if name in self else np.full(len(self), default)

    def take(self, rows: Ints) -> "Rows":
        """A copy of these rows, in this order and without their problems. Rows may repeat."""
        levels, labels, bounds = (
            {name: texts[rows] for name, texts in columns.items()}
            for columns in (self.levels, self.labels, self.bounds)
        )
        values, points = self.values[:, rows], self.points.take(rows)
        terms = {name: column[rows] for name, column in self.terms.items()}
        return Rows(self.layout, values, points, levels, labels=labels, bounds=bounds, terms=terms)

    def label(self, name: str) -> Texts:
        """A label that these rows may not have."""
        return self.labels[name] if name in self.labels else np.full(len(self), "", dtype=object)

    def has_points(self) -> Mask:
        mask = np.zeros(len(self), dtype=bool)
        mask[self.points.row] = True
        return mask

    def sound(self) -> Mask:
        """The rows in which no problem has been found."""
        mask = np.ones(len(self), dtype=bool)
        mask[list(self.problems)] = False
        return mask

    def report(self, rows: Iterable[int], problem: Problem) -> None:
        """Record a problem, unless that row already has one for the same field."""
        for row in rows:
            if row in self.unread:
                continue
            found = self.problems.setdefault(row, [])
            if not any(known.loc == problem.loc for known in found):
                found.append(problem)

    def refuse(self, where: Mask, name: str, msg: str, kind: str) -> None:
        if np.count_nonzero(where):
            self.report(np.flatnonzero(where).tolist(), Problem((name,), msg, kind))

    def require(self, name: str, where: Mask | bool = True) -> None:
        self.refuse(np.isnan(self.get(name)) & where, name, "Field required", "missing")

    def are_complete_and_in_range(self) -> bool:
        """True of most rows, for which this one test stands for many."""
        good = (self.values >= self.layout.low) & (self.values <= self.layout.high)
        return bool(np.count_nonzero(good) == good.size)

    def check_ranges(self) -> None:
        layout = self.layout
        wrong = (self.values < layout.low) | (self.values > layout.high)
        if np.count_nonzero(wrong):
            for where, variable in zip(wrong, layout.variables.values(), strict=True):
                self.refuse(where, variable.name, variable.advice, "out_of_range")

    def refuse_points(self, where: Mask, group: str, name: str, msg: str, kind: str) -> None:
        for point in np.flatnonzero(where).tolist():
            problem = Problem((group, self.points.position(point), name), msg, kind)
            self.report([int(self.points.row[point])], problem)
