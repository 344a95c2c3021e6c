"""A file's kind decides how it is opened: an AGS file says itself what it holds, and a table has
a layout suggested for it.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from service.core.errors import InputError
from service.grouting.case import GRADING
from service.models.task import Task
from service.reading.apply.records import ReadColumn, Records, add_fixed
from service.reading.grading import ags, ags_groups
from service.reading.layout import LABEL, Column, Fixed, Layout
from service.reading.options import ReadOptions
from service.reading.questions import QuestionsError
from service.reading.roles import is_concrete
from service.reading.sources import pages
from service.reading.sources.grid import HEADER_SEARCH_ROWS, Cell
from service.reading.sources.pages import Page
from service.reading.suggest.brief import Brief
from service.reading.suggest.completion import Suggestion, suggest
from service.reading.suggest.fixed_values import settings_of
from service.reading.suggest.missing import missing_column, of_soils
from service.reading.table import Cells, Table
from service.reading.words import listed


def kind_of(data: bytes) -> str:
    """As far as its first bytes show: "table", "ags", or what else it is."""
    is_ags = not pages.is_workbook(data) and ags_groups.is_ags(data)
    return pages.other_kind(data) or ("ags" if is_ags else "table")


def open_file(data: bytes, brief: Brief) -> Suggestion | Table:
    pages.refuse_if_no_table(data)
    source, groups = None, None
    if pages.is_workbook(data):
        tab = brief.options.sheet or (
            brief.given.tab if brief.given and not brief.given.mixes else ""
        )
        source = pages.of_workbook(data, tab or None)
        if any(ags_groups.is_ags_grid(_rows(page, HEADER_SEARCH_ROWS)) for page in source.pages):
            groups = ags_groups.in_grids(map(_rows, source.pages))
    elif ags_groups.is_ags(data):
        groups = ags_groups.in_file(data)
    if groups is None:
        return suggest(data, brief, source)
    if brief.is_concrete:
        raise InputError("an AGS file gives grading curves, for groutability only")
    return ags.read(groups)


def likeliest_task(data: bytes, tasks: Mapping[str, Task], first: Task | None = None) -> str | None:
    """The one for which the file gives the most fields, other than labels."""
    if kind_of(data) == "ags":
        return next(name for name, task in tasks.items() if not is_concrete(task))
    counts = {}
    for task in sorted(tasks.values(), key=lambda task: task is not first):
        with suppress(InputError):
            found = open_file(data, brief := Brief(task, "predict", ReadOptions()))
            if isinstance(found, Table):
                return task.name
            roles = found.layout.roles()
            counts[task.name] = sum(brief.variable(role).role != "label" for role in roles)
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best and counts[best] else None


def _rows(page: Page, most: int | None = None) -> list[list[Cell]]:
    return [[page.values[code] for code in row] for row in page.codes[:most].tolist()]


def records_of_ags(table: Table, brief: Brief) -> Records:
    """Its columns have our own names. Any that is no field only names the sample."""
    if absent := [
        h for h in brief.answers if not any(brief.answer_to(n, "") == h for n in table.header)
    ]:
        raise InputError(f"the file has no column {listed(absent)}; it has {listed(table.header)}")
    columns = []
    for heading, typed in zip(table.header, table.columns, strict=True):
        role = heading if heading in brief.task.catalogue else LABEL
        if answer := brief.answer_to(heading, ""):
            role = brief.target(brief.answers[answer]).role
        columns.append(ReadColumn(Column(heading=heading, role=role), *[Cells.of(typed)] * 2))
    fixed: dict[str, Fixed] = {one.role: one for one in settings_of(brief, [])}
    layout = Layout(task=brief.task.name, decimal_mark=".", fixed=tuple(fixed.values()))
    records = Records(layout, brief.task, replace(table, header=[], columns=[]), columns)
    add_fixed(records)
    given = {*GRADING, *brief.supplied, *(column.spec.role for column in records.columns)}
    if missing := of_soils(given, brief):
        raise QuestionsError([missing_column(role) for role in missing])
    return records
