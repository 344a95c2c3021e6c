"""The one reader of users' files: a table or an AGS file becomes rows, each with its place."""

import codecs
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from service.concrete.specification import Specification
from service.core.arrays import Floats, Ints, Texts
from service.core.errors import InputError, Problem, TooLargeError
from service.core.limits import MAX_FILE_BYTES, MIB
from service.core.rows import Rows
from service.models.model import Model
from service.models.task import Task
from service.reading import account, opening, reshape, shown, variables
from service.reading.apply.records import apply
from service.reading.derive import derive
from service.reading.derive.values import Values
from service.reading.layout import IGNORE, LABEL, OPEN, UNREAD, Layout
from service.reading.options import Purpose, ReadOptions
from service.reading.questions import Question, QuestionsError
from service.reading.sources.grid import text_of
from service.reading.sources.pages import Dialect
from service.reading.suggest.brief import Brief
from service.reading.suggest.completion import Suggestion
from service.reading.suggest.headings import is_of_an_answer
from service.reading.table import Table
from service.reading.words import listed, tidy

__all__ = ["CellError", "Purpose", "ReadOptions", "Sheet", "read_file", "read_sheet"]

_MOST_LISTED, _LONGEST_NAME = 50, 60
_ERRORS_IN_A_ROW = 6  # more would only say that the whole row is wrong
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class CellError(NamedTuple):
    heading: str | None  # the user's own, where one column is at fault
    field: str | None
    message: str
    code: str


class _CellProblem(Problem):
    """Found while reading, when its column was known."""

    heading: str


@dataclass
class Sheet:
    table: Table  # as the answer shows it: a row for each of `rows`, and a column for each setting
    rows: Rows  # not yet checked, but with the problems of cells that could not be read
    numbers: dict[int, Floats]  # by position, the numeric columns before any conversion
    remarks: list[str]  # how the file was read, in sentences
    options: ReadOptions
    _values: Values = field(repr=False)
    _shaped: reshape.Shaped = field(repr=False)
    layout: Layout | None = None  # None for an AGS file
    questions: Sequence[Question] = ()  # on the open columns, which did not stop the reading
    dialect: Dialect | None = None  # None for a workbook or an AGS file

    @property
    def lines(self) -> Ints:
        """The record of the file that each row came from."""
        return self._shaped.lines

    @property
    def layout_sha256(self) -> str:
        return self.layout.sha256 if self.layout else ""

    @property
    def open_headings(self) -> list[str]:
        return [*dict.fromkeys(q.heading for q in self.questions if q.heading)]

    @property
    def replaced(self) -> list[str]:
        """The headings whose columns a fixed value has replaced."""
        return self._values.records.replaced

    @property
    def unused(self) -> list[str]:
        """The headings that were passed through. The other columns of AGS only name its samples."""
        columns = self._values.records.columns if self.layout else ()
        return [column.spec.heading for column in columns if column.spec.role in UNREAD]

    @cached_property
    def own_unused(self) -> list[str]:
        """Those of `unused` that the user wrote, and not an earlier answer of ours."""
        if "model_id" not in self.table.header:
            return self.unused
        fields = self._values.records.task.catalogue
        return [name for name in self.unused if name in fields or not is_of_an_answer(name)]

    @cached_property
    def carried(self) -> dict[str, Texts]:
        """The text of each column that is only a label."""
        return self.unused_cells(LABEL, OPEN)

    def unused_cells(self, *roles: str) -> dict[str, Texts]:
        return {
            column.spec.heading: column.typed.map(lambda c: tidy(text_of(c)), object)[self.lines]
            for column in self._values.records.of(*roles or (LABEL, OPEN, IGNORE))
            if column.spec.heading in self.own_unused
        }

    @property
    def unused_remark(self) -> str:
        return f"Columns not used: {listed(self.own_unused, _MOST_LISTED)}." * bool(self.own_unused)

    def told(self) -> list[str]:
        """How the file was read, in sentences."""
        return [*self.remarks, *([self.unused_remark] if self.own_unused else [])]

    def place(self, row: int) -> str:
        """Where one of `rows` stands in the user's file."""
        return self.table.place(row)

    def heading(self, row: int, name: str) -> str:
        """The user's heading of the column that a row's value of this field came from."""
        return self._heading(row, Problem((name,), "", "")) or name

    def cell_errors(self, row: int) -> list[CellError]:
        errors = []
        for problem in self.rows.problems[row][:_ERRORS_IN_A_ROW]:
            name = ".".join(map(str, problem.loc)) or None
            heading = self._heading(row, problem)
            is_blank = heading not in (None, name) and problem.msg == "Field required"
            message = "must not be blank" if is_blank else problem.msg
            errors.append(CellError(heading, name, message, problem.type))
        return errors

    def error(self, row: int) -> str:
        named = (
            f"{(e.heading or e.field)[:_LONGEST_NAME]}: {e.message}" if e.field else e.message
            for e in self.cell_errors(row)
        )
        return f"{self.place(row)}: {'; '.join(dict.fromkeys(named))}"

    def refuse_bad_rows(self) -> None:
        """For work that would be skewed by leaving rows out."""
        bad = sorted(self.rows.problems)
        if bad:
            more = [f"and {len(bad) - _MOST_LISTED} more"] if bad[_MOST_LISTED:] else []
            lines = "\n".join([*dict.fromkeys(map(self.error, bad[:_MOST_LISTED])), *more])
            raise InputError(f"{len(bad)} of {len(self.rows)} rows need correcting:\n{lines}")

    def _heading(self, row: int, problem: Problem) -> str | None:
        if isinstance(problem, _CellProblem):
            return problem.heading
        shaped = self._shaped
        match problem.loc:
            case ("breaks", int(position), _) if shaped.break_headings:
                first = int(shaped.rows.points.row.searchsorted(row))
                return shaped.break_headings[min(first + position, len(shaped.break_headings) - 1)]
            case (str(name),) if name in shaped.headings and shaped.headings[name][row]:
                return str(shaped.headings[name][row])
            case (str(name),):
                return next((c.spec.heading for c in self._values.records.of(name)), None)
        return None


def read_file(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise TooLargeError(f"the file is larger than {limit // MIB} MiB")
    return data


def read_sheet(
    data: bytes,
    task: Task,
    purpose: Purpose = "predict",
    options: ReadOptions = ReadOptions(),  # noqa: B008
    model: Model | None = None,
    supplied: Collection[str] = (),
    specification: Specification | None = None,
) -> Sheet:
    """`model` gives a site's own variables; `supplied` the columns that the caller will fill in.

    A prediction's rows are given the limits of `specification`.
    """
    brief = Brief(task, purpose, options, model, supplied, specification)
    return sheet_of(data, opening.open_file(data, brief), brief)


def sheet_of(data: bytes, found: Suggestion | Table, brief: Brief) -> Sheet:
    """From a suggested layout, or from the samples of an AGS file."""
    if isinstance(found, Table):
        return _sheet(derive(opening.records_of_ags(found, brief)), brief, found.remarks)
    used = variables.for_purpose(found, brief)
    if not all(_can_wait(question, brief.purpose) for question in used.questions):
        raise QuestionsError(used.questions)
    records = apply(used.blocks, used.layout, brief.task)
    remarks = account.sentences(records, used.source)
    sheet = _sheet(variables.values_of(records, used, brief), brief, remarks)
    sheet.layout, sheet.questions = found.layout, used.questions
    if separator := used.layout.separator:
        mark = used.layout.decimal_mark or ("," if separator == ";" else ".")
        sheet.dialect = Dialect(separator, mark, data.startswith(_BYTE_ORDER_MARKS))
    return sheet


def _can_wait(question: Question, purpose: Purpose) -> bool:
    """An open column stops training, and a prediction if it holds numbers.

    A review goes on, since a failure stands whatever that column holds, but it accepts nothing.
    """
    if question.code == "void_unclear":
        return purpose == "review"
    if "has_numbers" not in question.fields:
        return False
    return purpose == "review" or (purpose == "predict" and not question.fields["has_numbers"])


def _sheet(values: Values, brief: Brief, remarks: Sequence[str]) -> Sheet:
    if not brief.is_concrete:
        shaped = reshape.as_they_are(values, np.arange(len(values)))
        shaped.rows.points = values.records.table.points
    elif brief.purpose == "predict":
        shaped = reshape.beside_questions(values, brief.specification)
    else:
        shaped = reshape.row_for_each_specimen(values)
    table, numbers = shown.table_of(values, shaped, is_by_specimen=brief.purpose != "predict")
    for row, problems in table.problems.items():
        shaped.rows.problems[row] = [*problems, *shaped.rows.problems.get(row, ())]
    _report(values, shaped)
    return Sheet(
        table, shaped.rows, numbers, [*remarks, *values.remarks], brief.options, values, shaped
    )


def _report(values: Values, shaped: reshape.Shaped) -> None:
    """A cell that cannot be read is a fault of its own specimen, or else of its whole record."""
    counts = np.zeros(len(shaped.rows), dtype=int)
    for fault in values.faults:
        rows, name = np.isin(shaped.lines, fault.rows), fault.field
        if name in shaped.headings and not shaped.is_folded:
            own = rows & (shaped.headings[name] == fault.heading)
            # Otherwise it is a mean or a load, and the specimens beside it are still judged.
            rows, name = (own, name) if own.any() else (rows, "result")
        problem = _CellProblem((name,), fault.msg, fault.code)
        problem.heading = fault.heading
        shaped.rows.report(np.flatnonzero(rows & (counts < _ERRORS_IN_A_ROW)).tolist(), problem)
        counts += rows
