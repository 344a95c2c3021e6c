"""A file's pages and a layout become one table of records."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from service.concrete.catalogue import AGE, BATCH, MIX_ID, STRENGTH
from service.core.arrays import Ints, Mask, Texts
from service.core.errors import InputError, Problem
from service.core.variable import Variable
from service.grouting.catalogue import DEPTH
from service.models.task import Task
from service.reading import roles
from service.reading.apply import fill, rows
from service.reading.apply.frame import Block, Frame, locate
from service.reading.apply.numbers import top_of_range
from service.reading.layout import UNREAD, Column, Fixed, Layout
from service.reading.roles import LOAD, TEST_DATE, VOLUME
from service.reading.sources.grid import HEADER_SEARCH_ROWS, text_of
from service.reading.sources.pages import Source
from service.reading.table import Cells, Table, check_size
from service.reading.words import key_of, listed

_EXTRA_CELLS = Problem(
    (),
    "has more cells than the header; look for a separator or a decimal comma outside quotes",
    "extra_cells",
)
_ZEROS = frozenset((0.0, "0", "0.0", "0,0", "0.00", "0,00"))


@dataclass(eq=False)
class ReadColumn:
    spec: Column
    cells: Cells  # as they are read: filled down, and in the layout's terms
    typed: Cells  # as the answer shows them


@dataclass
class Tab:
    """One block, with what becomes of each of its columns and rows."""

    block: Block
    specs: dict[int, Column]  # by place
    reasons: Texts  # for each row under the header


@dataclass
class Records:
    layout: Layout
    task: Task
    table: Table  # the place of each record, and any problem of a whole row
    columns: list[ReadColumn]
    tabs: Sequence[Tab] = ()
    replaced: list[str] = field(default_factory=list)  # headings that a fixed value stands in for
    continued: Mask | None = None  # the rows whose blanks were filled from above

    def __len__(self) -> int:
        return len(self.table)

    def of(self, *names: str) -> list[ReadColumn]:
        return [column for column in self.columns if column.spec.role in names]

    def variable(self, role: str) -> Variable:
        if variable := roles.variable(self.task, role):
            return variable
        raise InputError(f"the layout's role {listed([role])} is no field of {self.task.name}")

    def kind_of(self, spec: Column) -> str:
        """What sort of field a column holds, such as "ingredient" or "result"; empty if none."""
        return "" if spec.role in UNREAD else self.variable(spec.role).role

    @property
    def is_first(self) -> Mask:
        """The first record of each tab."""
        tabs = np.array(self.table.tabs or [""], dtype=object)
        first = np.arange(len(self)) == 0
        first[1 : len(tabs)] = tabs[1:] != tabs[:-1]
        return first


def blocks_of(source: Source, layout: Layout) -> list[Block]:
    """The table in each tab that has the layout's headings."""
    skipped = {*map(key_of, layout.skip_tabs)}
    frames = (
        Frame.of(page, layout.range, layout.records == "across")
        for page in source.pages
        if not page.name
        or (key_of(page.name) not in skipped and key_of(layout.tab) in ("", key_of(page.name)))
    )
    return [block for frame in frames if (block := locate(frame, layout))]


def apply(blocks: Sequence[Block], layout: Layout, task: Task) -> Records:
    records = Records(layout, task, Table([], [], [], across=layout.records == "across"), [])
    records.tabs = [_tab(block, records) for block in blocks]
    _join(records)
    add_fixed(records)
    is_first, terms = records.is_first, {key_of(k): v for k, v in layout.terms.items()}
    for column in records.columns:
        if column.spec.role not in UNREAD and not isinstance(column.spec, Fixed):
            column.cells = fill.without_dittos(column.cells, is_first)
        if terms and column.spec.role not in UNREAD:
            column.cells = column.cells.mapped(lambda c: terms.get(key_of(text_of(c)), c))
    for column in records.of(DEPTH.name):
        if any(cell != top_of_range(cell) for cell in column.cells.different):
            column.cells = column.cells.mapped(top_of_range)
    _fill_continued(records)
    return records


def _tab(block: Block, records: Records) -> Tab:
    stated = {key_of(column.heading): column for column in records.layout.columns}
    specs = {
        heading.at: stated.get(key_of(heading.text)) or Column(heading=heading.text)
        for heading in block.headings
    }
    results = {at for at, spec in specs.items() if records.kind_of(spec) == "result"}
    by_place = {at: spec.role for at, spec in specs.items()}
    tab = Tab(block, specs, rows.reasons(block, records.layout, by_place, results))
    # Rows that a form has only prepared, with a formula but no specimen, hold nothing.
    unbroken = _unbroken(tab)
    if unbroken:
        given = [
            (block.body[:, at] != 0) & ~unbroken.get(at, np.False_)
            for at, spec in specs.items()
            if spec.role not in UNREAD[1:]
        ]
        tab.reasons[~np.any(given, axis=0) & (tab.reasons == rows.RECORD)] = rows.UNFILLED
    return tab


def _unbroken(tab: Tab) -> dict[int, Mask]:
    """By column, each strength of zero beside a blank load: a formula's result, and no test."""
    body, values, found = tab.block.body, tab.block.frame.page.values, {}
    for at, spec in tab.specs.items():
        loads = {
            place: load
            for place, load in tab.specs.items()
            if (spec.role, load.role, load.age_days) == (STRENGTH.name, LOAD.name, spec.age_days)
        }
        own = [place for place, load in loads.items() if load.specimen == spec.specimen]
        if loads:
            is_zero = Cells(body[:, at], values).map(_ZEROS.__contains__)
            found[at] = is_zero & ~body[:, own or list(loads)].any(axis=1)
    return found


def _join(records: Records) -> None:
    """Tab under tab. Columns that mean the same are lined up, whatever their headings."""
    table, tabs = records.table, records.tabs
    kept = [tab.reasons == rows.RECORD for tab in tabs]
    total = sum(map(np.count_nonzero, kept))
    columns: dict[Hashable, ReadColumn] = {}
    names: list[str] = []
    for tab, is_kept in zip(tabs, kept, strict=True):
        block, values = tab.block, tab.block.frame.page.values
        own = slice(len(table), len(table) + np.count_nonzero(is_kept))
        for key, spec, typed, cells in _columns(tab, records):
            if key not in columns:
                check_size(total, len(columns) + 1)
                blanks = (Cells(np.zeros(total, np.int32), values) for _ in range(2))
                columns[key] = ReadColumn(spec, *blanks)
            columns[key].cells.codes[own] = cells.codes[is_kept]
            columns[key].typed.codes[own] = typed.codes[is_kept]
        for row in np.flatnonzero(block.body[is_kept, block.width :].any(axis=1)).tolist():
            table.problems[own.start + row] = [_EXTRA_CELLS]
        table.row_numbers += block.row_numbers[is_kept].tolist()
        names += [block.frame.page.name] * (own.stop - own.start)
    table.tabs = names if len(tabs) > 1 else ()
    records.columns = list(columns.values())


def _columns(tab: Tab, records: Records) -> Iterator[tuple[Hashable, Column, Cells, Cells]]:
    """Each column's identity among the tabs, and its cells as typed and as read."""
    block, unbroken = tab.block, _unbroken(tab)
    start, is_first = block.top + block.count, np.arange(len(block.body)) == 0
    under_merge = np.zeros(block.body.shape, dtype=bool)
    for column, top, bottom, _ in block.frame.merges:
        if top >= start:
            under_merge[top - start + 1 : bottom - start + 1, column] = True
    seen: Counter[Hashable] = Counter()
    for at, spec in tab.specs.items():
        cells = Cells(block.body[:, at], block.frame.page.values)
        # A merged value holds for all its rows, but a merged result is still one result.
        if records.kind_of(spec) != "result":
            cells = fill.fill_down(cells, under_merge[:, at], is_first)
        typed = cells
        if spec.fill_down == "always":
            is_no_value = ~cells.filled | rows.leave_their_rows_out(cells, tab.reasons)
            cells = fill.fill_down(cells, is_no_value, is_first)
        if at in unbroken:
            cells = Cells(np.where(unbroken[at], 0, cells.codes), cells.values)
        meaning = spec.model_copy(update={"heading": "", "answered": "", "fill_down": ""})
        key = key_of(spec.heading) if spec.role in UNREAD else meaning
        seen[key] += 1
        yield (key, seen[key]), spec, typed, cells


def add_fixed(records: Records) -> None:
    """Each fixed value as one more column, in place of any with its role."""
    counts = [np.count_nonzero(tab.reasons == rows.RECORD) for tab in records.tabs]
    tab_of_row: Ints = np.repeat(np.arange(len(counts) or 1), counts or len(records))
    for fixed in records.layout.fixed:
        records.variable(fixed.role)
        for column in records.of(fixed.role):
            records.columns.remove(column)
            records.replaced.append(column.spec.heading)
        each = [_value(fixed, tab) for tab in records.tabs] or [fixed.value]
        cells = Cells.of(each).take(tab_of_row)
        records.columns.append(ReadColumn(fixed, cells, cells))


def _value(fixed: Fixed, tab: Tab) -> str:
    if fixed.source == "title":
        key = key_of(fixed.heading)
        return next((value for label, value in labelled(tab) if key_of(label) == key), "")
    return tab.block.frame.page.name if fixed.source == "tab" else fixed.value


def labelled(tab: Tab) -> Iterator[tuple[str, str]]:
    """Each text outside the records, with what follows it: after a colon, or in the next cell."""
    block = tab.block
    left_out = np.flatnonzero((tab.reasons != rows.RECORD) & (tab.reasons != rows.BLANK))
    below = block.row_numbers[left_out[:HEADER_SEARCH_ROWS]].tolist()
    for line in chain(block.title(), ([*filter(None, block.frame.texts(n - 1))] for n in below)):
        for text, following in zip(line, [*line[1:], ""], strict=False):
            label, _, value = text.replace("\uff1a", ":").partition(":")
            yield label.strip(), value.strip() or ("" if ":" in following[-1:] else following)


def continuing(records: Records) -> Mask:
    """The rows that are a further specimen, age or sieve of the record above."""
    own = [column for column in records.columns if not isinstance(column.spec, Fixed)]
    names = {c.spec.role: c.cells for c in own if c.spec.role in roles.NAMES}
    weights = [c.cells for c in own if records.kind_of(c.spec) == "ingredient"]
    if weights:
        weights += [column.cells for column in own if column.spec.role == VOLUME.name]
    if MIX_ID.name in names and weights:  # the mix, and not the batch, is what the weights are of
        names.pop(BATCH.name, None)
    return fill.continuing(list(names.values()), weights, records.is_first)


def _fill_continued(records: Records) -> None:
    columns = [column for column in records.columns if column.spec.fill_down == "continued"]
    if not columns or not (continues := continuing(records)).any():
        return
    is_first, numbers = records.is_first, np.array(records.table.row_numbers)
    own = records.layout.columns
    # A lone number at the foot of a tab, if it alone is set apart by a gap, continues nothing.
    has_gap = (np.diff(numbers, prepend=0) > 1) & continues
    has_gap &= np.sum([c.typed.filled for c in records.columns if c.spec in own], axis=0) == 1
    is_last = np.roll(is_first, -1)
    if not (has_gap & ~is_last).any():
        continues &= ~has_gap
    # A row that gives its own age does not take the test date above, nor the reverse.
    timing = records.of(AGE.name, TEST_DATE.name)
    is_timed = np.any([column.cells.filled for column in timing] or [is_first], axis=0)
    for column in columns:
        where = continues & ~column.cells.filled & ~(is_timed & (column in timing))
        column.cells = fill.fill_down(column.cells, where, is_first)
    records.continued = continues
