"""How a file would be read, in a form that a page can show and let the user correct."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, Literal

import numpy as np
from typing_extensions import TypedDict

from service.concrete.catalogue import AGE
from service.concrete.records import check_for_training
from service.core.errors import FieldError, InputError, TooLargeError
from service.grouting.trials import check_trials
from service.models.task import Task
from service.reading import account, opening, saved, variables
from service.reading.apply import rows as row_rules
from service.reading.apply.records import Records, Tab, apply
from service.reading.apply.units import usual_units
from service.reading.layout import UNREAD
from service.reading.questions import Question, QuestionsError
from service.reading.roles import READING
from service.reading.sheet import Sheet, sheet_of
from service.reading.sources.grid import text_of
from service.reading.sources.pages import Page
from service.reading.suggest.brief import Brief
from service.reading.suggest.completion import Suggestion
from service.reading.suggest.headings import is_of_an_answer
from service.reading.table import Table, letters
from service.reading.words import LONGEST_HEADING

_RECORDS_SHOWN, _ERRORS_SHOWN = 20, 1000
_FIRST_ROWS, _OTHER_ROWS, _COLUMNS_SHOWN, _TABS_SHOWN = 25, 40, 120, 12  # of a grid


class PossibleAnswer(TypedDict):
    """Send it as `option=value`. A value that ends in = is for the user to complete."""

    option: Literal["column", "set", "sheet", "read"]
    value: str


class OpenQuestion(TypedDict):
    """`message` names no option. A client may word it itself, from `code` and `fields`."""

    code: str
    heading: str | None
    fields: dict[str, Any]
    message: str
    answers: list[PossibleAnswer]


class TabReading(TypedDict):
    name: str
    has_table: bool
    read: bool


class GridRow(TypedDict):
    number: int
    cells: list[str]


class GridReading(TypedDict):
    """A tab as the user sees it: its first rows, its last, and those that are left out.

    `lines` says what each row is, by its number; or each column, by its letters, if the records
    run across. It is `title`, `header`, `record`, `blank`, or why it is left out. `headings` does
    the same for the other direction, with each one's heading in the layout.
    """

    tab: str
    row_count: int
    rows: list[GridRow]
    lines: dict[str, str]
    headings: dict[str, str]


class ColumnReading(TypedDict):
    """`choices` are what `column=HEADING=...` might say of a doubtful column.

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
    units: list[str]


class FileRow(TypedDict):
    row: int
    tab: str
    cells: list[str]


class RecordReading(TypedDict):
    """Each field in its own unit. A bound is text, such as "<1e-10"."""

    place: str
    fields: dict[str, Any]


class CellFault(TypedDict):
    """`index` counts the rows that were read, from zero; `row` is the file's own number."""

    index: int
    row: int
    tab: str
    heading: str | None
    field: str | None
    code: str
    message: str


class Inspection(TypedDict):
    """`ok` says whether the file can be read, and `task` what it seems to be for.

    `layout` is the suggested document, to correct and send with the file, or to save under
    `layout_name`; `lasting_layout` is what saving keeps of it. `counts` adds up to the rows under
    the header.
    """

    ok: bool
    error: str | None
    kind: str
    task: str | None
    layout: dict[str, Any] | None
    lasting_layout: dict[str, Any] | None
    layout_name: str | None
    layout_sha256: str | None
    layout_is_saved: bool
    questions: list[OpenQuestion]
    tabs: list[TabReading]
    grids: list[GridReading]
    counts: dict[str, int]
    columns: list[ColumnReading]
    fields: list[FieldChoice]
    missing: list[str]
    remarks: list[str]
    row_count: int
    rows: list[FileRow]
    records: list[RecordReading]
    rows_in_error: int
    errors: list[CellFault]


def inspect(data: bytes, brief: Brief, tasks: Mapping[str, Task]) -> Inspection:
    """Only a file past a limit, or a faulty layout, raises an error. Any other is in the answer."""
    report = Inspection(
        ok=False, error=None, kind=opening.kind_of(data), task=None, layout=None,
        layout_name=None, layout_sha256=None, layout_is_saved=False, questions=[], tabs=[],
        grids=[], counts={}, columns=[], fields=_fields(brief), missing=[], remarks=[], row_count=0,
        rows=[], records=[], rows_in_error=0, errors=[], lasting_layout=None,
    )  # fmt: skip
    questions: Sequence[Question] = ()
    try:
        found = opening.open_file(data, brief)
        if isinstance(found, Table):
            report["kind"] = "ags"
        else:
            questions = variables.for_purpose(found, brief).questions
            _describe_layout(report, found, questions, brief)
        report["task"] = brief.task.name
        _describe_sheet(report, sheet_of(data, found, brief), brief)
    except (TooLargeError, FieldError):
        raise
    except InputError as error:
        questions = error.questions if isinstance(error, QuestionsError) else questions
        report["error"] = str(error)
        report["task"] = opening.likeliest_task(data, tasks, brief.task)
    report["questions"] = list(map(as_json, questions))
    report["missing"] = [str(q.fields["role"]) for q in questions if q.code == "column_missing"]
    return report


def as_json(question: Question) -> OpenQuestion:
    return OpenQuestion(
        code=question.code,
        heading=question.heading,
        fields=dict(question.fields),
        message=question.sentence,
        answers=[PossibleAnswer(option=option, value=value) for option, value in question.answers],
    )


def cell_faults(sheet: Sheet, most: int | None = None) -> list[CellFault]:
    table = sheet.table
    faults = (
        CellFault(
            index=row,
            row=table.row_numbers[row],
            tab=table.tabs[row] if table.tabs else "",
            heading=error.heading,
            field=error.field,
            code=error.code,
            message=error.message,
        )
        for row in sorted(sheet.rows.problems)
        for error in sheet.cell_errors(row)
    )
    return list(islice(faults, most))


def _fields(brief: Brief) -> list[FieldChoice]:
    return [
        FieldChoice(name=v.name, label=v.label, unit=v.unit, role=v.role, units=usual_units(v))
        for v in {**brief.vocabulary.variables, **brief.own}.values()
    ]


def _describe_layout(
    report: Inspection, found: Suggestion, questions: Sequence[Question], brief: Brief
) -> None:
    layout, records = found.layout, apply(found.blocks, found.layout, brief.task)
    report["layout"], report["layout_name"] = layout.document(), saved.name_of(layout)
    report["layout_sha256"] = layout.sha256
    report["lasting_layout"] = layout.lasting().document()
    report["layout_is_saved"] = layout.lasting() in brief.saved
    report["kind"] = "curves" if records.of(READING.name) else "table"
    read = {tab.block.frame.page.name: tab for tab in records.tabs}
    asked = {answer.value for q in questions for answer in q.answers if answer.option == "sheet"}
    opened = {page.name for page in found.source.pages}  # one that is not may hold a table too
    report["tabs"] = [
        TabReading(
            name=name, has_table=name in {*read, *asked} or name not in opened, read=name in read
        )
        for name in found.source.tab_names
    ]
    pages = sorted(found.source.pages, key=lambda page: page.name not in read)[:_TABS_SHOWN]
    if found.mixes and layout.mixes:
        read[found.mixes.frame.page.name] = apply([found.mixes], layout.mixes, brief.task).tabs[0]
    report["grids"] = [_grid(page, read.get(page.name)) for page in pages]
    for tab in records.tabs:
        for reason, count in zip(
            *np.unique(tab.reasons.astype(str), return_counts=True), strict=True
        ):
            name = str(reason) or "record"
            report["counts"][name] = report["counts"].get(name, 0) + int(count)
    by_heading = {question.heading: question for question in questions}
    report["columns"] = [_column(n, records, by_heading) for n in range(len(layout.columns))]
    report["row_count"], table = len(records), records.table
    own = [column for column in records.columns if column.spec in layout.columns]
    report["rows"] = [
        FileRow(
            row=table.row_numbers[row],
            tab=table.tabs[row] if table.tabs else "",
            cells=[text_of(column.typed[row])[:LONGEST_HEADING] for column in own],
        )
        for row in range(min(len(table), _RECORDS_SHOWN))
    ]


def _grid(page: Page, tab: Tab | None) -> GridReading:
    count = len(page.codes)
    shown = {*range(min(count, _FIRST_ROWS + (tab.block.top if tab else 0))), *range(count)[-5:]}
    lines, headings = {}, {}
    if tab:
        block, frame = tab.block, tab.block.frame
        kinds = ["title"] * block.top + ["header"] * block.count
        kinds += [reason or "record" for reason in tab.reasons.tolist()]
        if not frame.across:
            others = (
                at for at, kind in enumerate(kinds) if kind not in ("record", row_rules.BLANK)
            )
            shown |= {*islice(others, _OTHER_ROWS)}
        of_line, of_heading = (letters, str) if frame.across else (str, letters)
        wanted = range(_COLUMNS_SHOWN) if frame.across else sorted(shown)
        lines = {of_line(at + 1): kinds[at] for at in wanted if at < len(kinds)}
        headings = {of_heading(frame.first_column + h.at + 1): h.text for h in block.headings}
        shown |= {frame.first_column + h.at for h in block.headings if frame.across}
    rows = [
        GridRow(
            number=at + 1,
            cells=[
                text_of(page.values[c])[:LONGEST_HEADING] for c in page.codes[at, :_COLUMNS_SHOWN]
            ],
        )
        for at in sorted(shown)
    ]
    return GridReading(tab=page.name, row_count=count, rows=rows, lines=lines, headings=headings)


def _column(number: int, records: Records, asked: Mapping[str | None, Question]) -> ColumnReading:
    columns = records.layout.columns
    column, question = columns[number], asked.get(columns[number].heading)
    answers = question.answers if question else ()
    choices = [
        value.removeprefix(f"{column.heading}=") for kind, value in answers if kind == "column"
    ]
    is_ours = any(one.heading == "model_id" for one in columns) and is_of_an_answer(column.heading)
    is_read = column.role not in UNREAD and not question
    return ColumnReading(
        heading=column.heading,
        status="doubtful" if question else "read" if is_read else "answer" if is_ours else "unused",
        field=column.role if is_read else None,
        read_as=account.read_as(column, records) if is_read else None,
        message=question.sentence if question else None,
        suggestion=next(iter(choices), None),
        choices=choices,
    )


def _describe_sheet(report: Inspection, sheet: Sheet, brief: Brief) -> None:
    """With the faults that the checks find, where the rows are ready for them."""
    rows = sheet.rows
    report["ok"], report["remarks"] = True, sheet.remarks
    report["records"] = [_record(sheet, row) for row in range(min(len(rows), _RECORDS_SHOWN))]
    report["row_count"] = report["row_count"] or len(rows)
    if brief.purpose == "predict" and brief.model and not brief.supplied:
        brief.model.predictor.check(rows)
    elif brief.purpose == "train":
        (check_for_training if brief.is_concrete else check_trials)(rows)
    else:
        rows.check_ranges()
    report["rows_in_error"], report["errors"] = (
        len(rows.problems),
        cell_faults(sheet, _ERRORS_SHOWN),
    )


def _record(sheet: Sheet, row: int) -> RecordReading:
    rows = sheet.rows
    fields: dict[str, Any] = {n: t[row] for n, t in (rows.labels | rows.levels).items() if t[row]}
    for name in rows.layout.names:
        if not np.isnan(value := float(rows[name][row])):
            bound = rows.bounds[name][row] if name in rows.bounds else ""
            fields[name] = f"{bound}{value:.6g}" if bound else value
    own = rows.points.row == row
    if own.any():
        points = zip(rows.points.x[own].tolist(), rows.points.y[own].tolist(), strict=True)
        fields["breaks" if AGE.name in rows else "sieve_curve"] = list(map(list, points))
    return RecordReading(place=sheet.place(row), fields=fields)
