"""Sieve sheets: each tab is read in its own layout and checked, and the tabs are joined."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from service.core.arrays import Floats, Mask
from service.core.errors import InputError
from service.core.rows import Points
from service.reading.grading import forms, header, layouts, sieves
from service.reading.grading.layouts import Block, Entries
from service.reading.grading.readings import (
    Cells,
    Readings,
    attach,
    parse_numbers,
    refuse,
    with_readings,
)
from service.reading.grading.retained import to_passing
from service.reading.table import HEADER_SEARCH_ROWS, Cell, Table, check_size

# What a laboratory works out from a curve, and groutwall works out again.
_SUMMARY = re.compile(r"(soil[ _])?d[ _]?1[05](?!\d)|(% ?)?(fines|silt and clay)", re.IGNORECASE)
_LABEL_AND_NUMBER = re.compile(r"([^\d|]+)[|\s]*(\d[\d.,]*)")


def read(grids: Mapping[str, Cells], columns: Mapping[str, str]) -> Table | None:
    """None where no tab has sieves, or where one already gives the sizes that a verdict needs."""
    heads = {
        name: [header.meanings_of(row, columns) for row in grid[:HEADER_SEARCH_ROWS]]
        for name, grid in grids.items()
    }
    if any(header.heads_soil_table(row) for head in heads.values() for row in head):
        return None
    tables = {}
    for name, grid in grids.items():
        try:
            if entries := _entries(grid, heads[name], columns):
                tables[name] = _with_curves(entries, heads[name])
        except InputError as error:
            if len(grids) > 1:
                raise type(error)(f'tab "{name}": {error}') from None
            raise
    if not tables:
        return None
    return with_readings(_joined(tables) if len(tables) > 1 else next(iter(tables.values())))


def _entries(grid: Cells, head: list[list[str]], columns: Mapping[str, str]) -> Entries | None:
    found = header.find(head)
    if found is None:
        return None
    number, size_at = found
    if size_at is not None:
        return _by_rows(header.block_under(grid, number, [size_at], columns), size_at)
    places = [at for at, text in enumerate(head[number]) if sieves.sieve_of(text)]
    return layouts.column_for_each_sieve(header.block_under(grid, number, places, columns))


def _by_rows(block: Block, size_at: int) -> Entries:
    """The sieves run down a column, beside one column of readings or one for each sample."""
    block = forms.with_sedimentation_below(forms.without_tares(block), size_at)
    meanings = block.meanings
    measured = [at for at, text in enumerate(meanings) if layouts.holds_readings(text)]
    if measured:
        places, measure = block.measure(measured)
        _refuse_mixed(block, measured, places)
        if len(places) == 1:
            return layouts.row_for_each_reading(block, size_at, places[0], measure)
    unsaid = [
        at
        for at in range(len(meanings))
        if at != size_at and at not in measured and layouts.may_be_sample(block, at, size_at)
    ]
    if measured:
        places = sorted(places + unsaid)
    elif unsaid:
        places, measure = block.measure(unsaid)
    else:
        raise InputError('the sieve sizes have no column of readings, such as "Passing (%)"')
    between = (meanings[at] for at in range(places[0], places[-1]) if at != size_at)
    if any(map(sieves.is_size_heading, between)):
        raise InputError(
            "the samples have a column of sieve sizes each; give them one between them, "
            "or list them one below another with a column that names the sample"
        )
    return layouts.column_for_each_sample(block, size_at, places, measure)


def _refuse_mixed(block: Block, measured: list[int], read: list[int]) -> None:
    """A column may go unread only where it restates another of the same sample."""
    names = {at: sieves.without_measure(block.meanings[at]) for at in measured}
    if all(names.values()) and {names[at] for at in read} != set(names.values()):
        raise InputError(
            "the samples are given in different ways; give all as passing, or retained"
        )


@np.errstate(all="ignore")  # whatever overflows is out of range
def _with_curves(entries: Entries, head: list[list[str]]) -> Table:
    table, measure, sample, size = entries.samples, entries.measure, entries.sample, entries.size
    count = len(table)
    check_size(count, len(table.header))
    value, wrong = parse_numbers(entries.cells, sieves.MASS_UNITS if measure.mass else ("%",))
    faults = {entry: f"{entries.place(entry)} {fault}" for entry, fault in wrong.items()}
    for entry in np.flatnonzero(np.isnan(size) & ~np.isnan(value)).tolist():
        faults[entry] = (
            f"{entries.place(entry)} has no sieve size that can be read; "
            'give one such as "0.425 mm" or "No. 40"'
        )
    totals = _totals(entries, head) if measure.mass else np.full(count, np.nan)
    passing = to_passing(
        np.append(sample, np.arange(count)),
        np.append(size, np.full(count, sieves.TOTAL)),
        np.append(value, totals),
        count,
        measure,
    )
    unread = {int(sample[entry]) for entry in faults}
    repeated, advice = _repeats(entries, value)
    for row in np.flatnonzero(repeated).tolist():
        refuse(table, row, advice, "contradiction")
    for rows, message in passing.faults:
        for row in set(np.flatnonzero(rows).tolist()) - unread:
            refuse(table, row, message, "contradiction")
    table.header = [f"stated {text}" if _SUMMARY.match(text) else text for text in table.header]
    percent = passing.percent[: len(sample)]
    return attach(table, Readings(sample, size, percent, entries.line, entries.place, faults))


def _totals(entries: Entries, head: list[list[str]]) -> Floats:
    """Each sample's mass, from a column of its own, or else from a line such as "Dry mass: 500"."""
    table = entries.samples
    totals = np.full(len(table), np.nan)
    for heading, cells in zip(table.header, table.columns, strict=True):
        if sieves.is_total(heading):
            totals = np.fmax(totals, parse_numbers(cells, sieves.MASS_UNITS)[0])
    if len(table) == 1 or (np.isnan(totals).all() and sieves.TOTAL not in entries.size):
        for row in head:
            for label, number in _LABEL_AND_NUMBER.findall("|".join(row)):
                if sieves.is_total(label) and sieves.measure_of(label).mass:
                    totals = np.fmax(totals, parse_numbers([number])[0])
    return totals


def _repeats(entries: Entries, value: Floats) -> tuple[Mask, str]:
    """Sieving and sedimentation may share one size. More are two tests that nothing tells apart."""
    used = np.flatnonzero(
        np.isfinite(entries.size) & (entries.size != sieves.PAN) & ~np.isnan(value)
    )
    used = used[np.lexsort((entries.size[used], entries.sample[used]))]
    sample, size = entries.sample[used], entries.size[used]
    again = sample[1:][(np.diff(sample) == 0) & (np.diff(size) == 0)]
    return (
        np.bincount(again, minlength=len(entries.samples)) > 1,
        "lists its sieves more than once; give each test a name of its own, in a column such as "
        '"Sample", and head the readings "Passing (%)" or "Retained (%)"',
    )


def _joined(tables: Mapping[str, Table]) -> Table:
    """Tab after tab, under the headings of them all."""
    joined, points = Table([], [], []), []
    for table in tables.values():
        before = len(joined)
        joined.row_numbers += table.row_numbers
        joined.problems |= {before + row: found for row, found in table.problems.items()}
        points.append(table.points._replace(row=table.points.row + before))
    counts = list(map(len, tables.values()))
    columns = _stacked([zip(t.header, t.columns, strict=True) for t in tables.values()], counts)
    joined.header, joined.columns = list(columns), list(columns.values())
    joined.sieve_columns = [*_stacked([t.sieve_columns for t in tables.values()], counts).items()]
    joined.points = Points(*map(np.concatenate, zip(*points, strict=True)))
    joined.tabs = [name for name, table in tables.items() for _ in range(len(table))]
    return joined


def _stacked(
    tabs: Iterable[Iterable[tuple[str, Sequence[Cell]]]], counts: list[int]
) -> dict[str, list[Cell]]:
    """Each heading's cells down all the tabs, blank in a tab that lacks it."""
    by_heading = list(map(dict, tabs))
    columns: dict[str, list[Cell]] = {heading: [] for tab in by_heading for heading in tab}
    check_size(sum(counts), len(columns))
    for tab, count in zip(by_heading, counts, strict=True):
        for heading, column in columns.items():
            column += tab.get(heading, [""] * count)
    return columns
