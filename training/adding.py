"""A file's rows added to a model's own, so that no test counts twice or beside its correction.

A laboratory often sends its whole register again, with blanks filled in and slips put right. Each
row of the file is a repeat of a stored row, a correction of one, or new.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from itertools import compress, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.core.errors import InputError
from service.models.clash import Clash, ClashError, ClashingRow
from service.models.stored_tables import NAMES, is_given
from service.models.task import Task
from training.dataset import Dataset

_NAMES = frozenset(NAMES)
_BATCH_NAMES = _NAMES - {"specimen_id"}
_LABELS = _NAMES | {"mix_id"}
_KIND_OF_TEST = frozenset({"age_days", "specimen"})  # what differs among the tests of one batch

Cells = frozenset[str]  # the columns in which a row is filled


class Added(NamedTuple):
    data: Dataset
    repeated: int  # of the file's rows
    replaced: list[Clash]


class _Match(NamedTuple):
    """Stored rows and rows of the file that are of the same test, or the same set of specimens."""

    stored: list[int]
    new: list[int]


def add(stored: Dataset, new: Dataset, task: Task, replace: bool = False) -> Added:
    """The stored rows, then the file's new ones. Raises `ClashError` at a correction, unless
    `replace`. What has since been filled in on a row, such as a late permeability, joins that row.
    """
    table = _Table(_joined(stored, new, task), len(stored), task)
    repeats = table.take_repeats()
    corrections = table.take_corrections(repeats)
    clashes = [table.described(match) for match in corrections]
    if clashes and not replace:
        raise ClashError(clashes)
    for match in corrections:
        if not table.is_of_one_batch(match.stored):
            raise InputError(
                f"the file's {table.data.named(np.array(match.new))} could correct any of several "
                "stored batches; give the reference or the date of each"
            )
    dropped = [row for match in (*repeats, *corrections) for row in table.merge(match)]
    kept = np.setdiff1d(np.arange(len(table.data)), dropped)
    return Added(table.data.take(kept), len(repeats), clashes)


def _joined(stored: Dataset, new: Dataset, task: Task) -> Dataset:
    if mixed := (stored.numbers.keys() & new.texts.keys()) | (stored.texts.keys() & new.numbers):
        raise InputError(
            f"{', '.join(sorted(mixed))} is a number in one of the file and the model's rows, "
            "and a category in the other"
        )
    numbers = {}
    for name in stored.numbers | new.numbers:
        variable = task.variable(name)
        default = variable.default if variable else np.nan
        numbers[name] = np.r_[stored.number(name, default), new.number(name, default)]
    texts = {name: np.r_[stored.text(name), new.text(name)] for name in stored.texts | new.texts}
    blank = np.full(len(stored), "", dtype=object)
    unused = {heading: np.r_[blank, cells] for heading, cells in new.unused.items()}
    return Dataset(numbers, texts, np.r_[stored.places, new.places], unused)


class _Table:
    """The stored rows followed by the file's, and which of them are not yet matched."""

    def __init__(self, data: Dataset, first_new: int, task: Task) -> None:
        self.data, self._first_new, self._outcome = data, first_new, task.outcome
        remarks = {n for n, known in task.catalogue.items() if known.role == "label"} - _LABELS
        every: dict[str, NDArray[Any]] = {**data.texts, **data.numbers}
        self._columns = {name: cells for name, cells in every.items() if name not in remarks}
        self._results = task.result_names & self._columns.keys()
        filled = zip(*(is_given(cells).tolist() for cells in self._columns.values()), strict=True)
        shared: dict[Cells, Cells] = {}  # one object for each pattern, of which there are few
        patterns = (frozenset(compress(self._columns, given)) for given in filled)
        self._cells = [shared.setdefault(cells, cells) for cells in patterns]
        self._unmatched = set(range(len(data)))

    def take_repeats(self) -> list[_Match]:
        """Pairs of rows that share a result and contradict in no cell.

        No row is in two pairs, so that equal replicates are kept.
        """
        repeats = []
        for match in self._matches(self._columns.keys(), self._share_a_result):
            for stored, new in zip(*match, strict=False):
                repeats.append(self._take(_Match([stored], [new])))
        return repeats

    def take_corrections(self, repeats: list[_Match]) -> list[_Match]:
        """Each stored row here is one that the file does not repeat."""
        resent = self._resent(repeats)
        found = list(map(self._take, self._with_another_result(resent)))
        found += map(self._take, self._with_another_description())
        found += map(self._take, self._changed_in_a_resent_register(resent))
        return sorted(found)

    def _resent(self, repeats: list[_Match]) -> Callable[[Cells], bool]:
        """Whether the file is the register of such stored rows, sent again.

        Rows that have the same kinds of name are taken to be from one register. The file is that
        register if it repeats over half of it, or if over half of the file is from it.
        """
        stored = Counter(cells & _NAMES for cells in self._cells[: self._first_new])
        repeated = Counter(self._cells[match.stored[0]] & _NAMES for match in repeats)
        in_file = len(self._cells) - self._first_new
        return lambda cells: 2 * repeated[cells & _NAMES] > min(stored[cells & _NAMES], in_file)

    def _with_another_result(self, resent: Callable[[Cells], bool]) -> Iterator[_Match]:
        """The same test in all but its result. A row with a name of its own is another batch."""

        def may_correct(stored: Cells, new: Cells) -> bool:
            return not new & _NAMES or bool(new & _NAMES & stored) or resent(stored)

        return self._matches(self._columns.keys() - self._results, may_correct)

    def _with_another_description(self) -> Iterator[_Match]:
        """A batch with the same reference and results, but another weight, factor or date.

        References may be used again and one result may be equal by chance, so over half of the
        batch's rows must agree. A yes or a no is equal too often to tell anything.
        """
        if self._outcome.is_text:
            return
        needed = {"reference", self._outcome.name}
        agreeing = {"reference", "specimen_id", *_KIND_OF_TEST, *self._results}
        reference = self.data.text("reference")

        def matches() -> Iterator[_Match]:
            return self._matches(agreeing, lambda stored, new: needed <= stored & new)

        rows = Counter(reference[row] for row in self._unmatched if row >= self._first_new)
        alike = Counter(reference[row] for row in {row for m in matches() for row in m.new})
        for match in matches():
            batch = reference[match.new[0]]
            if 2 * alike[batch] > rows[batch]:
                yield match

    def _changed_in_a_resent_register(self, resent: Callable[[Cells], bool]) -> Iterator[_Match]:
        """A stored row has gone from its register, and one with its labels has come.

        That one has the same result, or else the same reference and kind of test.
        """

        def has_result(stored: Cells, new: Cells) -> bool:
            both = stored & new
            is_measured = self._outcome.name in both and not self._outcome.is_text
            return resent(stored) and is_measured and bool(both & _LABELS)

        def has_reference(stored: Cells, new: Cells) -> bool:
            return resent(stored) and "reference" in stored & new

        yield from self._matches(_LABELS | self._results, has_result)
        yield from self._matches(_LABELS | _KIND_OF_TEST, has_reference)

    def _share_a_result(self, stored: Cells, new: Cells) -> bool:
        return bool(stored & new & self._results)

    def _matches(
        self, agreeing: Set[str], allowed: Callable[[Cells, Cells], bool]
    ) -> Iterator[_Match]:
        """Groups of unmatched rows that have a property in common, and agree in these columns.

        A blank contradicts nothing, so rows are compared by which of their cells are filled, and
        those that share the most cells come first.
        """
        uncompared = self._results - agreeing  # a set stays whole, whichever results its rows have
        stored: dict[Cells, list[int]] = defaultdict(list)
        new: dict[Cells, list[int]] = defaultdict(list)
        for row in sorted(self._unmatched):
            (stored if row < self._first_new else new)[self._cells[row] - uncompared].append(row)
        for old_cells, new_cells in sorted(product(stored, new), key=lambda p: -len(p[0] & p[1])):
            if not allowed(old_cells, new_cells):
                continue
            compared = [self._columns[name] for name in old_cells & new_cells & agreeing]
            groups: dict[tuple[Any, ...], _Match] = defaultdict(lambda: _Match([], []))
            for side, rows in enumerate((stored[old_cells], new[new_cells])):
                for row in filter(self._unmatched.__contains__, rows):
                    groups[tuple(cells[row] for cells in compared)][side].append(row)
            for match in groups.values():
                if both := self._results_in(match.stored) & self._results_in(match.new):
                    yield _Match(*([r for r in rows if self._cells[r] & both] for rows in match))

    def _take(self, match: _Match) -> _Match:
        self._unmatched.difference_update(match.stored, match.new)
        return match

    def described(self, match: _Match) -> Clash:
        rows = [*match.stored, *match.new]
        given = {
            name: {cells[row] for row in rows if name in self._cells[row]}
            for name, cells in self._columns.items()
        }
        differing = [name for name, values in given.items() if len(values) > 1]
        naming = [n for n in given if n in _LABELS | _KIND_OF_TEST and len(given[n]) == 1]

        def shown(row: int) -> ClashingRow:
            values = {n: self._columns[n].item(row) for n in differing if n in self._cells[row]}
            return {"place": self.data.places[row], "values": values}

        return {
            "test": {name: np.asarray(*given[name]).item() for name in naming},
            "stored": list(map(shown, match.stored)),
            "file": list(map(shown, match.new)),
        }

    def is_of_one_batch(self, rows: list[int]) -> bool:
        names = (self._columns[name][rows] for name in _BATCH_NAMES & self._columns.keys())
        return all(len(set(cells) - {""}) <= 1 for cells in names)

    def merge(self, match: _Match) -> list[int]:
        """Write the file's rows over the stored ones, but for blanks. Gives the rows to drop.

        Stored rows beyond the file's number keep only the properties that the file does not give.
        """
        data, replaced = self.data, self._results_in(match.new)
        for name in replaced & data.numbers.keys():
            data.numbers[name][match.stored] = np.nan
        for stored, new in zip(*match, strict=False):
            for cells in (*data.numbers.values(), *data.texts.values(), *data.unused.values()):
                if cells[new] != "" and cells[new] == cells[new]:  # NaN is unequal to itself
                    cells[stored] = cells[new]
            if self._results_in([stored]) <= replaced:
                data.places[stored] = data.places[new]
        surplus = match.stored[len(match.new) :]
        emptied = [row for row in surplus if self._results_in([row]) <= replaced]
        return match.new[: len(match.stored)] + emptied

    def _results_in(self, rows: list[int]) -> Cells:
        return self._results & frozenset().union(*(self._cells[row] for row in rows))
