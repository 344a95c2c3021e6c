"""The test results for one property, and which of them belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.concrete.catalogue import AGE, Property
from service.concrete.regressor import to_scale
from service.core.arrays import Floats, Ints, Mask
from service.core.variable import Variable


@dataclass(frozen=True)
class Results:
    """A line for each test. No split ever parts a `mix`; a `batch` is one casting of it."""

    measured: Property
    variables: tuple[Variable, ...]  # the columns of `inputs`
    inputs: Floats  # as the property's graph takes them
    value: Floats  # in the property's unit
    mix: Ints
    batch: Ints
    source: Ints  # each test's row in the data set
    cast_day: Floats  # counted from 1970; minus infinity unless the row is of dated production

    def __len__(self) -> int:
        return len(self.value)

    @property
    def age_column(self) -> int:
        return column_of(self.variables, AGE.name)

    @property
    def age_days(self) -> Floats:
        return self.inputs[:, self.age_column]

    @property
    def scaled(self) -> Floats:
        """The values on the property's own scale: their logarithms, unless it is linear."""
        return to_scale(self.measured, self.value)

    @property
    def mixes(self) -> int:
        return int(self.mix.max(initial=-1)) + 1

    @property
    def batches(self) -> int:
        return int(self.batch.max(initial=-1)) + 1

    @cached_property
    def series(self) -> Ints:
        """The specimens of one batch that share their factors, such as its cubes."""
        factors = [variable.role == "factor" for variable in self.variables]
        return codes(np.column_stack([self.batch, self.mix, self.inputs[:, factors]]))

    @cached_property
    def cell(self) -> Ints:
        """Replicates share a cell: one series at one age."""
        return codes(np.column_stack([self.series, self.age_days]))

    @cached_property
    def cells(self) -> "Results":
        """A line for each cell, with the mean of its replicates on the property's scale."""
        first = np.unique(self.cell, return_index=True)[1]
        mean = means(self.scaled, self.cell)
        value = np.exp(mean) if self.measured.scale == "log" else mean
        return replace(self.take(first), value=value)

    def take(self, rows: Ints | Mask) -> "Results":
        return replace(
            self,
            inputs=self.inputs[rows],
            value=self.value[rows],
            mix=codes(self.mix[rows]),
            batch=codes(self.batch[rows]),
            source=self.source[rows],
            cast_day=self.cast_day[rows],
        )

    def with_donor(self, donor: Property, estimate: Floats) -> "Results":
        """With another property's estimate, on that property's scale, as one more input."""
        inputs = np.column_stack([self.inputs, estimate])
        return replace(self, variables=(*self.variables, donor), inputs=inputs)

    def folds(self, count: int, rng: np.random.Generator) -> Iterator[Mask]:
        """Which rows each fold holds out: whole mixes, dealt out at random."""
        fold = (rng.permutation(self.mixes) % count)[self.mix]
        return (fold == k for k in range(min(count, self.mixes)))

    def sample_rows(self, most: int, rng: np.random.Generator, period: Ints | int = 0) -> Ints:
        """At most this many rows: whole batches, taken from each mix in each period in turn."""
        group = np.empty(self.batches, dtype=np.intp)
        group[self.batch] = self.mix + self.mixes * period
        by_group = np.lexsort((rng.random(self.batches), group))
        in_order = group[by_group]
        turn = rng.random(self.batches)  # orders the groups within a turn
        turn[by_group] += np.arange(self.batches) - np.searchsorted(in_order, in_order)
        return np.sort(np.argsort(turn[self.batch], kind="stable")[:most])


def column_of(variables: Sequence[Variable], name: str) -> int:
    return [variable.name for variable in variables].index(name)


def codes(values: NDArray[Any]) -> Ints:
    """Number the distinct lines from zero."""
    lines = values.reshape(len(values), *values.shape[1:] or [1])
    order = np.lexsort(lines.T[::-1])  # several times as quick as np.unique along an axis
    is_new = np.ones(len(lines), dtype=bool)
    is_new[1:] = (lines[order[1:]] != lines[order[:-1]]).any(axis=1)
    return (is_new.cumsum() - 1)[np.argsort(order)]


def means(values: Floats, group: Ints) -> Floats:
    """The mean line of each group."""
    totals = np.zeros((group.max() + 1, *values.shape[1:]))
    np.add.at(totals, group, values)
    return (totals.T / np.bincount(group)).T
