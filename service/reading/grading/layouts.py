"""The three layouts of a sieve sheet. Each becomes a table of samples and a list of entries."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.reading.grading import sieves
from service.reading.grading.readings import parse_numbers
from service.reading.grading.sieves import TOTAL, Measure, Sieve
from service.reading.table import Cell, Table, text_of

# Columns that may change from sieve to sieve, and so do not tell one sample from another.
_ASIDE = re.compile(
    r"remark|comment|note|method|tare|sieve|_rem$|gra[td]_type|^ignore$"
    r"|\b(limits?|spec|specification|envelope)\b(?![ _.]*(ref|no|id|\d))",
    re.IGNORECASE,
)
_MEANT_AS_SIEVE = re.compile(r"[-.,#]? ?\d|no\.? ?\d|$", re.IGNORECASE)
_UNREADABLE = Sieve(np.nan, True)


class Block(NamedTuple):
    """The part of a sheet from its header down, and what stands above it."""

    table: Table
    meanings: list[str]  # each column's heading, or the field that the user has said it is
    above: list[list[str]]  # nearest first
    header_row: int

    def titles(self) -> list[str]:
        return [text for row in self.above for text in row if text]

    def measure(self, places: Sequence[int]) -> tuple[list[int], Measure]:
        """The most direct of these columns, and what they hold. A title may say it for them."""
        stated = [sieves.measure_of(self.meanings[at]) for at in places]
        own = max(stated, key=lambda measure: (measure.retained is not None, measure.directness))
        alike = [at for at, measure in zip(places, stated, strict=True) if _fits(measure, own)]
        titles = (sieves.measure_of(title) for title in self.titles())
        title = next((measure for measure in titles if measure.retained is not None), Measure())
        return alike, own.otherwise(title) if _fits(own, title) else own


class Entries(NamedTuple):
    """A sheet's readings, not yet parsed. A size is in mm, or PAN, TOTAL, or NaN if unreadable."""

    samples: Table
    measure: Measure
    sample: Ints
    size: Floats
    cells: Sequence[Cell]
    line: Ints
    place: Callable[[int], str]


def _fits(measure: Measure, other: Measure) -> bool:
    return measure.otherwise(other) == other.otherwise(measure)


def column_for_each_sieve(block: Block) -> Entries:
    """Each row is a sample."""
    table = block.table
    found = {
        at: sieve for at, text in enumerate(block.meanings) if (sieve := sieves.sieve_of(text))
    }
    places, measure = block.measure(list(found))
    headings = [*block.titles(), *filter(sieves.is_size_heading, block.meanings)]
    sizes = sieves.sizes_mm([found[at] for at in places], headings, measure)
    if measure.retained or measure.mass:
        totals = [at for at, text in enumerate(block.meanings) if sieves.is_total(text)]
        places, sizes = places + totals, sizes + [TOTAL] * len(totals)
    count = len(table.row_numbers)
    sample = np.tile(np.arange(count), len(places))
    line = np.array(table.row_numbers, dtype=np.intp)[sample]
    others = [at for at in range(len(table.header)) if at not in found]
    samples = Table(
        [table.header[at] for at in others],
        [table.columns[at] for at in others],
        list(table.row_numbers),
        table.problems,
        sieve_columns=[(table.header[at], table.columns[at]) for at in found],
    )
    cells = [cell for at in places for cell in table.columns[at]]

    def place(entry: int) -> str:
        return f'the reading under "{table.header[places[entry // count]]}"'

    return Entries(samples, measure, sample, np.repeat(sizes, count), cells, line, place)


def column_for_each_sample(block: Block, size_at: int, places: list[int], how: Measure) -> Entries:
    """Each row is a sieve, or else something about the samples, such as their depths."""
    table = block.table
    size, is_entry = _row_sizes(block, size_at, how)
    rows = np.flatnonzero(is_entry).tolist()
    names = [_sample_name(block, at) for at in places]
    facts: dict[str, Sequence[Cell]] = {}
    for row in reversed(block.above):
        row = row + [""] * (len(table.header) - len(row))
        if row[size_at] and 2 * sum(row[at] != "" for at in places) >= len(places):
            facts[row[size_at]] = [row[at] for at in places]
    for number in np.flatnonzero(~is_entry).tolist():
        cells = [table.columns[at][number] for at in places]
        if any(cell != "" for cell in cells):
            facts[text_of(table.columns[size_at][number]).strip()] = cells
    label = "name" if any(text.lower() == "reference" for text in facts) else "reference"
    samples = Table([label, *facts], [names, *facts.values()], [block.header_row] * len(places))
    for problems in table.problems.values():  # a row that has slipped spoils every sample
        samples.problems = {sample: list(problems) for sample in range(len(places))}
    sample = np.repeat(np.arange(len(places)), len(rows))
    line = np.tile(np.array(table.row_numbers, dtype=np.intp)[rows], len(places))
    cells = [table.columns[at][row] for at in places for row in rows]

    def place(entry: int) -> str:
        return f'the reading of "{names[sample[entry]]}" in row {line[entry]}'

    return Entries(samples, how, sample, np.tile(size[rows], len(places)), cells, line, place)


def row_for_each_reading(block: Block, size_at: int, value_at: int, how: Measure) -> Entries:
    """Each row is one sieve of one sample, and the other columns say which sample."""
    table = block.table
    size, is_entry = _row_sizes(block, size_at, how)
    unsized = np.flatnonzero(np.isnan(size)).tolist()
    is_entry[[row for row in unsized if table.columns[value_at][row] == ""]] = False
    rows, sizes = np.flatnonzero(is_entry).tolist(), size[is_entry].tolist()
    others = [at for at, text in enumerate(block.meanings) if not _is_about_sieve(text)]
    kept = {at: _taken(table.columns[at], rows) for at in (*others, value_at)}
    others = [at for at in others if at not in (size_at, value_at)]
    headed = [at for at in others if block.meanings[at] or at < size_at]  # not a note at the side
    keys = [at for at in headed if _names_samples(block.meanings[at], kept[at], sizes)]
    sample, identities = _number_samples([kept[at] for at in keys], len(rows))
    first = np.unique(sample, return_index=True)[1].tolist()
    line = np.array(table.row_numbers, dtype=np.intp)[rows]
    columns: dict[int, Sequence[Cell]] = {at: _taken(kept[at], first) for at in others}
    columns |= zip(keys, zip(*identities, strict=True), strict=False)
    samples = Table([table.header[at] for at in others], [*columns.values()], line[first].tolist())
    if len(first) == 1:
        for label, value in _labelled_values(block, is_entry).items():
            if label not in samples.header:
                samples.header.append(label)
                samples.columns.append([value])
    for entry in np.flatnonzero(np.isin(rows, list(table.problems))).tolist():
        samples.problems[int(sample[entry])] = table.problems[rows[entry]]
        samples.row_numbers[sample[entry]] = int(line[entry])

    def place(entry: int) -> str:
        return f"the reading in row {line[entry]}"

    return Entries(samples, how, sample, size[rows], kept[value_at], line, place)


def _taken(cells: Sequence[Cell], rows: list[int]) -> Sequence[Cell]:
    return cells if len(rows) == len(cells) else [cells[row] for row in rows]


def _row_sizes(block: Block, size_at: int, how: Measure) -> tuple[Floats, Mask]:
    """Each row's size, and whether the row is a reading at all, and not a summary or a note."""
    labels = block.table.columns[size_at]
    # Where two columns name the sieves, a pan or a total may stand in the first alone.
    if size_at > 0 and "" in labels:
        beside = zip(labels, block.table.columns[size_at - 1], strict=True)
        labels = [left if own == "" and _is_pan_or_total(left) else own for own, left in beside]
    found = {}
    for label in set(labels):
        text = text_of(label).strip()
        if sieves.is_total(text):
            found[label] = Sieve(TOTAL, True)
        elif sieve := sieves.sieve_of(text):
            found[label] = sieve
        elif _MEANT_AS_SIEVE.match(text):
            found[label] = _UNREADABLE
    headings = [block.meanings[size_at], *block.titles()]
    in_mm = dict(zip(found, sieves.sizes_mm(list(found.values()), headings, how), strict=True))
    size = np.array([in_mm.get(label, np.nan) for label in labels])
    is_entry = np.array([label in in_mm for label in labels], dtype=bool)
    # A row between two sieves is a sieve too, however it was mistyped.
    is_sieve = (size > sieves.PAN) & (size < TOTAL)
    is_entry[1:-1] |= is_sieve[:-2] & is_sieve[2:]
    return size, is_entry


def _is_pan_or_total(cell: Cell) -> bool:
    text = text_of(cell)
    return sieves.is_total(text) or sieves.sieve_of(text) == Sieve(sieves.PAN, True)


def _sample_name(block: Block, at: int) -> str:
    """Its own heading, or the name that spans it in the row above."""
    if name := sieves.without_measure(block.table.header[at]):
        return name
    spanning = [text for row in block.above[:1] for text in row[: at + 1] if text]
    return spanning[-1] if spanning else f"column {at + 1}"


def may_be_sample(block: Block, at: int, size_at: int) -> bool:
    """Samples follow the sizes. A column before them is one only if its numbers rise or fall
    as a curve's do, and are no serial numbers.
    """
    heading, cells = block.meanings[at], block.table.columns[at]
    if sieves.is_size_heading(heading) or _ASIDE.search(heading):
        return False
    if at > size_at:
        return bool(heading) or any(cell != "" for cell in cells)
    values = parse_numbers(cells)[0]
    steps = np.diff(values[~np.isnan(values)])
    return bool(heading and steps.any() and (steps != 1).any())


def holds_readings(heading: str) -> bool:
    return sieves.measure_of(heading).retained is not None


def _is_about_sieve(heading: str) -> bool:
    return sieves.is_size_heading(heading) or holds_readings(heading)


def _names_samples(heading: str, cells: Sequence[Cell], size: list[float]) -> bool:
    """A sample's name, or its depth, stands beside several sieves. A working or a limit does not.

    Should this fail to tell two samples apart, they repeat their sieves, and that is refused.
    """
    if _ASIDE.search(heading):
        return False
    sizes: defaultdict[Cell, set[float]] = defaultdict(set)
    name: Cell = ""
    for cell, sieve in zip(cells, size, strict=True):
        name = name if cell == "" else cell
        sizes[name].add(sieve)
    return 2 * sum(len(beside) > 1 for beside in sizes.values()) >= len(sizes)


def _number_samples(keys: list[Sequence[Cell]], count: int) -> tuple[Ints, list[list[Cell]]]:
    """Each row's sample, and each sample's key. A key may be written in its first row alone."""
    if not keys:
        return np.zeros(count, dtype=np.intp), [[]]
    blocks: list[list[Cell]] = []
    lengths: list[int] = []
    for cells, run in groupby(zip(*keys, strict=True)):
        written = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
        previous = blocks[-1] if blocks else written
        pairs = list(zip(written, previous, strict=True))
        changed = [at for at, (new, old) in enumerate(pairs) if "" not in (new, old) and new != old]
        if blocks and not changed:
            blocks[-1] = [new if old == "" else old for new, old in pairs]
            lengths[-1] += len(list(run))
            continue
        # A hole's name holds for each depth below it, but no number is carried down.
        for at, (new, old) in enumerate(pairs[: changed[0] if changed else 0]):
            if new == "" and not text_of(old)[:1].isdigit():
                written[at] = old
        blocks.append(written)
        lengths.append(len(list(run)))
    numbers: dict[tuple[Cell, ...], int] = {}
    of_block = [numbers.setdefault(tuple(key), len(numbers)) for key in blocks]
    return np.repeat(np.array(of_block, dtype=np.intp), lengths), list(map(list, numbers))


def _labelled_values(block: Block, is_entry: Mask) -> dict[str, str]:
    """A single test's form has lines such as "Hole | B1 | Depth (m) | 2.5" round its sieves."""
    below = [
        [text_of(column[row]).strip() for column in block.table.columns]
        for row in np.flatnonzero(~is_entry).tolist()
    ]
    lines = (list(filter(None, row)) for row in (*reversed(block.above), *below))
    return {
        label.rstrip(": "): value
        for line in lines
        if len(line) % 2 == 0 and not any(label[0].isdigit() for label in line[2::2])
        for label, value in zip(line[::2], line[1::2], strict=True)
    }
