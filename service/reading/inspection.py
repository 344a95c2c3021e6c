"""How a file would be read, in a form that a page can show and let the user correct."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import Literal

from typing_extensions import TypedDict

from service.core.errors import InputError, TooLargeError
from service.models.model import Model
from service.models.task import Task
from service.reading import grading as curves
from service.reading import header, pipeline, tabs, telling
from service.reading.draft import Column, Draft
from service.reading.instructions import Glossary, Purpose, ReadOptions
from service.reading.sheet import Sheet, is_of_an_answer, sheet_of
from service.reading.table import HEADER_SEARCH_ROWS, Book, Table, text_of

_ROWS_SHOWN, _ERRORS_SHOWN, _LONGEST_TEXT = 20, 1000, 200


class TabReading(TypedDict):
    name: str
    has_table: bool
    read: bool


class ColumnReading(TypedDict):
    """`suggestion` and `choices` are what `column=HEADING=...` might say of a doubtful column.

    An `answer` is an unused column that groutwall itself wrote.
    """

    heading: str
    status: Literal["read", "unused", "answer", "doubtful"]
    field: str | None
    read_as: str | None
    message: str | None
    suggestion: str | None
    choices: list[str]


class FieldChoice(TypedDict):
    name: str
    label: str
    unit: str
    role: str


class FileRow(TypedDict):
    row: int
    tab: str
    cells: list[str]


class CellFault(TypedDict):
    """`index` counts the rows that were read, from zero; `row` is the file's own number."""

    index: int
    row: int
    tab: str
    heading: str | None
    field: str | None
    message: str


class Inspection(TypedDict):
    """`ok` says whether the file can be read, and `task` what it seems to be for."""

    ok: bool
    error: str | None
    kind: str
    task: str | None
    tabs: list[TabReading]
    columns: list[ColumnReading]
    fields: list[FieldChoice]
    missing: list[str]
    remarks: list[str]
    row_count: int
    rows: list[FileRow]
    rows_in_error: int
    errors: list[CellFault]


def inspect(
    data: bytes,
    model: Model,
    purpose: Purpose,
    options: ReadOptions,
    supplied: Collection[str],
    tasks: Iterable[Task],
) -> Inspection:
    """Only a file past a limit raises an error. Any other fault is part of the answer."""
    report = Inspection(
        ok=False, error=None, kind=tabs.kind_of(data), task=None, tabs=[], columns=[], fields=[],
        missing=[], remarks=[], row_count=0, rows=[], rows_in_error=0, errors=[],
    )  # fmt: skip
    try:
        glossary = Glossary(model.task, options, model)
        report["fields"] = _fields(glossary)
        book = tabs.open_book(data, glossary, options.sheet)
        _describe_book(report, book, glossary, tasks)
        found = tabs.find_table(data, book, glossary)
        for tab in report["tabs"]:
            tab["read"] = tab["name"] in found.tabs
        if book.is_table and len(found.table.points.row):
            report["kind"], report["task"] = "curves", model.task.name
        outcome = pipeline.run(found, book, glossary, purpose, options, model, supplied)
        _describe_columns(report, outcome.draft, outcome.columns, found.table)
        if report["ok"]:
            _describe_rows(report, sheet_of(outcome, book, options), model, purpose, supplied)
    except TooLargeError:
        raise
    except tabs.SeveralTablesError as error:
        report["error"] = f"{error.cause}; choose one"
    except InputError as error:
        report["ok"], report["error"] = False, str(error)
    return report


def cell_faults(sheet: Sheet, most: int | None = None) -> list[CellFault]:
    table = sheet.table
    faults = (
        CellFault(
            index=row,
            row=table.row_numbers[row],
            tab=table.tabs[row] if table.tabs else "",
            heading=heading,
            field=field,
            message=message,
        )
        for row in sorted(sheet.rows.problems)
        for heading, field, message in sheet.cell_errors(row)
    )
    return list(islice(faults, most))


def _fields(glossary: Glossary) -> list[FieldChoice]:
    variables = {**glossary.vocabulary.variables, **glossary.vocabulary.own}.values()
    return [FieldChoice(name=v.name, label=v.label, unit=v.unit, role=v.role) for v in variables]


def _describe_book(
    report: Inspection, book: Book, glossary: Glossary, tasks: Iterable[Task]
) -> None:
    """The file is for the task whose fields its best row names most of."""
    scores: dict[str, dict[str, int]] = {}
    for task in tasks:
        words = (
            glossary if task is glossary.vocabulary.task else Glossary(task, ReadOptions(), None)
        )
        scores[task.name] = {grid.name: header.find(grid, words.score)[1] for grid in book.grids}
        if words.vocabulary.has_mixes:
            continue
        if not book.is_table:
            report["task"] = task.name
        for grid in book.grids:
            sieves = max(map(curves.heading_score, grid.rows[:HEADER_SEARCH_ROWS]), default=0)
            scores[task.name][grid.name] += (
                2 * sieves
            )  # one such heading says as much as two others
    best = {name: max(by_tab.values(), default=0) for name, by_tab in scores.items()}
    likeliest = max(best, key=lambda name: (best[name], name == glossary.vocabulary.task.name))
    if best[likeliest] > 1:
        report["task"] = likeliest
    # A tab that was not opened, because another was chosen, may hold a table too.
    report["tabs"] = [
        TabReading(name=name, has_table=scores[likeliest].get(name, 2) > 1, read=False)
        for name in book.tab_names
    ]


def _describe_columns(
    report: Inspection, draft: Draft, columns: list[Column], table: Table
) -> None:
    report["columns"] = [_column(column, table.header) for column in columns]
    report["missing"], report["remarks"], report["row_count"] = (
        draft.missing,
        draft.remarks,
        len(table),
    )
    report["rows"] = [
        FileRow(
            row=table.row_numbers[row],
            tab=table.tabs[row] if table.tabs else "",
            cells=[text_of(cells[row])[:_LONGEST_TEXT] for cells in table.columns],
        )
        for row in range(min(len(table), _ROWS_SHOWN))
    ]
    doubts = [f'Column "{c.heading}" {c.meaning.doubt}' for c in draft.doubtful()[:_ROWS_SHOWN]]
    report["error"] = ". ".join(filter(None, [telling.lacking(draft), *doubts])) or None
    report["ok"] = report["error"] is None


def _column(column: Column, headings: Collection[str]) -> ColumnReading:
    doubt = column.meaning.doubt
    is_read = column.used and not doubt
    unread: Literal["answer", "unused"] = (
        "answer" if is_of_an_answer(column.heading, headings) else "unused"
    )
    return ColumnReading(
        heading=column.heading,
        status="doubtful" if doubt else "read" if is_read else unread,
        field=column.meaning.field if is_read else None,
        read_as=telling.read_as(column) if is_read else None,
        message=doubt or None,
        suggestion=next(iter(column.choices), None) if doubt else None,
        choices=list(column.choices),
    )


def _describe_rows(
    report: Inspection, sheet: Sheet, model: Model, purpose: Purpose, supplied: Collection[str]
) -> None:
    """With the faults that the model's own checks find, where the rows are ready for them."""
    rows = sheet.rows
    if purpose == "predict" and not supplied:
        model.predictor.check(rows)
    elif purpose == "train":
        model.task.check(rows)
    else:
        rows.check_ranges()
    report["rows_in_error"], report["errors"] = (
        len(rows.problems),
        cell_faults(sheet, _ERRORS_SHOWN),
    )
