"""A sieve sheet's records become samples, each with its grading curve.

A record is one sample with a column for each sieve, or one sieve of one sample. A sheet with a
column for each sample is the first kind, with its records running across.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.grouting.catalogue import SIEVE_SIZE
from service.reading import roles
from service.reading.apply.records import ReadColumn, Records
from service.reading.grading import sieves
from service.reading.grading.readings import Readings, attach, parse_numbers, refuse, with_readings
from service.reading.grading.retained import Stack, to_passing
from service.reading.layout import UNREAD
from service.reading.roles import READING, SIEVE_NAME, TARE, TOTAL
from service.reading.sources.grid import text_of
from service.reading.table import Cells
from service.reading.words import listed, tidy

_UNITS = ("%", "g", "gm", "grams", "kg", "lb")  # that may follow a reading
_NO_SIZE = 'has no sieve size that can be read; give one such as "0.425 mm" or "No. 40"'
_REPEATED = (
    "lists its sieves more than once; give each test a name of its own, in a column such as "
    '"Sample"'
)


class Entries(NamedTuple):
    """Every reading of a sheet, column after column, and then each record's total."""

    stack: Stack
    record: Ints
    faults: dict[int, str]
    place: Callable[[int], str]


def samples(records: Records) -> Records:
    """A record for each sample. Its table holds the curves."""
    entries = entries_of(records)
    stack, first = entries.stack, np.unique(_sample_of_record(records), return_index=True)[1]
    table = records.table.places_of(first)
    for record, problems in records.table.problems.items():  # a row that has slipped
        table.problems[int(stack.sample[record])] = problems
        table.row_numbers[stack.sample[record]] = records.table.row_numbers[record]
    with np.errstate(all="ignore"):  # whatever overflows is out of range
        percent, faults = to_passing(stack, records.layout.readings or "passing %")
    columns = records.columns
    if records.of(SIEVE_SIZE.name):
        of_a_sieve = (SIEVE_SIZE.name, SIEVE_NAME.name, READING.name, TARE.name)
        each = (_of_samples(c, stack, records) for c in columns if c.spec.role not in of_a_sieve)
        columns = []
        for column, contradicted in each:
            columns.append(column)
            faults.append((contradicted, f'gives several values of "{column.spec.heading}"'))
    unread = {int(stack.sample[entry]) for entry in entries.faults}
    for rows, message in ((_repeats_sieves(stack), _REPEATED), *faults):
        for row in set(np.flatnonzero(rows).tolist()) - unread:
            refuse(table, row, message, "contradiction")
    line = np.array(records.table.row_numbers, dtype=np.intp)[entries.record]
    attach(table, Readings(stack.sample, stack.size, percent, line, entries.place, entries.faults))
    return replace(records, table=with_readings(table), columns=columns, continued=None)


def entries_of(records: Records) -> Entries:
    readings, count = records.of(READING.name), len(records)
    columns = [*readings, *records.of(TOTAL.name)]
    sizes = [_sizes(column, records) for column in readings]
    sizes += [np.full(count, sieves.TOTAL)] * (len(columns) - len(readings))
    parsed = [_parsed(column, records) for column in columns]
    for tare in records.of(TARE.name):  # a sieve is weighed with its soil
        empty, (gross, faults) = _parsed(tare, records)[0], parsed[0]
        net = np.where(sizes[0] == sieves.TOTAL, gross, (gross - empty).round(10))
        lacking = np.flatnonzero(np.isnan(net) & ~np.isnan(gross)).tolist()
        parsed[0] = net, dict.fromkeys(lacking, "has no mass of its empty sieve") | faults

    def place(entry: int) -> str:
        if records.of(SIEVE_SIZE.name):
            return f"the reading in row {records.table.row_numbers[entry % count]}"
        return f'the reading under "{listed([columns[entry // count].spec.heading])}"'

    size, value = np.concatenate(sizes), np.concatenate([values for values, _ in parsed])
    faults = dict.fromkeys(np.flatnonzero(np.isnan(size) & ~np.isnan(value)), _NO_SIZE)
    for number, (_, wrong) in enumerate(parsed):
        faults |= {number * count + row: fault for row, fault in wrong.items()}
    sample, record = _sample_of_record(records), np.tile(np.arange(count), len(columns))
    stack = Stack(sample[record], size, value, int(sample.max(initial=-1)) + 1)
    return Entries(stack, record, {int(e): f"{place(e)} {f}" for e, f in faults.items()}, place)


def _sizes(reading: ReadColumn, records: Records) -> Floats:
    """The sieve in a reading's heading, or else in the column of sizes that it stands beside."""
    unit, columns = records.layout.sieve_unit, records.of(SIEVE_SIZE.name)
    if not columns:
        return np.full(len(records), sieves.size_mm(reading.spec.sieve, unit))
    pair = min(records.of(READING.name).index(reading), len(columns) - 1)
    own = columns[pair]
    sizes = own.cells.map(lambda c: sieves.size_mm(tidy(text_of(c)), own.spec.unit or unit), float)
    # Where a sieve's name stands beside its size, a pan or a total may stand there alone.
    for name in records.of(SIEVE_NAME.name):
        terms = name.cells.map(lambda cell: sieves.TERMS.get(text_of(cell), np.nan), float)
        sizes = np.where(np.isnan(terms), sizes, terms)
    return sizes


def _parsed(column: ReadColumn, records: Records) -> tuple[Floats, dict[int, str]]:
    return parse_numbers(column.cells, _UNITS, records.layout.decimal_mark)


def _sample_of_record(records: Records) -> Ints:
    """Samples are numbered in the order of the file. Their names and their tab tell them apart."""
    if not records.of(SIEVE_SIZE.name):
        return np.arange(len(records))
    keys = [records.is_first.cumsum()]
    keys += [
        c.cells.mapped(lambda cell: tidy(text_of(cell))).codes for c in records.of(*roles.NAMES)
    ]
    numbers: dict[tuple[int, ...], int] = {}
    lines = zip(*(key.tolist() for key in keys), strict=True)
    return np.array([numbers.setdefault(line, len(numbers)) for line in lines], dtype=np.intp)


def _of_samples(column: ReadColumn, stack: Stack, records: Records) -> tuple[ReadColumn, Mask]:
    """Each sample's one value, from whichever of its rows gives it; and the samples with two."""
    sample, codes = stack.sample[: len(records)], column.cells.codes
    filled = np.flatnonzero(codes)[::-1]
    own = np.zeros(stack.samples, dtype=np.int32)
    own[sample[filled]] = codes[filled]
    differs = np.zeros(stack.samples, dtype=bool)
    differs[sample[filled][own[sample[filled]] != codes[filled]]] = True
    if column.spec.role in UNREAD:  # it is then of each sieve, and not of the sample
        own[differs] = 0
    cells = Cells(own, column.cells.values)
    is_read = column.spec.role not in (*UNREAD, *roles.NAMES, "remarks")
    return ReadColumn(column.spec, cells, cells), differs & is_read


def _repeats_sieves(stack: Stack) -> Mask:
    """Sieving and sedimentation may share one size. More are two tests that nothing tells apart."""
    used = stack.from_the_top()
    sample, size = stack.sample[used], stack.size[used]
    again = sample[1:][(np.diff(sample) == 0) & (np.diff(size) == 0) & (size[1:] != sieves.PAN)]
    return np.bincount(again, minlength=stack.samples) > 1
