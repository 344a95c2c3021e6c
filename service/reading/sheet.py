"""The one reader of users' files: a table or an AGS file becomes rows, each with its place."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from operator import ne
from pathlib import Path
from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import AGE
from service.core.arrays import Floats, Ints, Texts
from service.core.errors import InputError, Problem, TooLargeError
from service.core.limits import MAX_FILE_BYTES, MIB
from service.core.rows import Rows
from service.models.model import Model
from service.models.task import Task
from service.reading import pipeline, reshape, tabs, telling
from service.reading.dates import Dates
from service.reading.draft import ColumnFault
from service.reading.instructions import Glossary, Purpose, ReadOptions
from service.reading.register import RESULT_AGE, VOLUME
from service.reading.table import Book, Dialect, Table, listed, text_of

__all__ = ["CellError", "Purpose", "ReadOptions", "Sheet", "read_file", "read_sheet", "sheet_of"]

_MOST_LISTED, _LONGEST_NAME = 50, 60
_OF_AN_ANSWER = re.compile(
    r"(predicted|lower|upper|conformity|domain|chance|cusum|input)(_\w+)?|(set_)?in_spec"
    r"|deviation_sd|flags|binding_limit|cost_per_m3|volume_m3|confidence|notes|error|settings"
    r"|(expected|ann|svr|gp)_mpa|basis|model_id|groutwall_version"
)
_ERRORS_IN_A_ROW = 6  # more would only say that the whole row is wrong


class CellError(NamedTuple):
    heading: str | None  # the user's own, where one column is at fault
    field: str | None
    message: str


class _CellProblem(Problem):
    """Found while reading, when its column was known."""

    heading: str


@dataclass
class Sheet:
    table: Table  # with a row for each of `rows`, and a column for each setting
    rows: Rows  # not yet checked, but with the problems of cells that could not be read
    texts: dict[str, list[str]]  # the labels that the file has
    numbers: dict[int, Floats]  # by position, the numeric columns before any conversion
    unused: list[str]  # the headings that were passed through
    mapping: dict[str, str]  # for a model to remember
    remarks: list[str]  # how the file was read, in sentences
    cast_dates: Dates | None  # the day of each row's casting, or NaT, where the reading needed it
    dialect: Dialect | None  # None for a workbook or an AGS file
    options: ReadOptions
    _headings: dict[str, str] = field(repr=False)  # the column that each field came from
    _placed: reshape.Placed = field(repr=False)
    open_headings: list[str] = field(default_factory=list)  # columns of unknown meaning
    replaced: list[str] = field(default_factory=list)  # headings whose column a setting replaced
    layout_sha256: str = ""
    carried: dict[str, Texts] = field(default_factory=dict)  # the columns that are only labels

    @property
    def lines(self) -> Ints:
        """The line of the file that each row came from, counting the lines that were read."""
        source = self._placed.source
        return np.arange(len(self.rows)) if source is None else source

    def heading(self, row: int, name: str) -> str:
        """The user's heading of the column that a row's value of this field came from."""
        return self._heading(row, Problem((name,), "", "")) or name

    @property
    def own_unused(self) -> list[str]:
        """Those of `unused` that the user wrote, and not an earlier answer of ours."""
        return [name for name in self.unused if not is_of_an_answer(name, self.table.header)]

    @property
    def unused_remark(self) -> str:
        names = [name or "(no heading)" for name in self.own_unused]
        return f"Columns not used: {listed(names, _MOST_LISTED)}." if names else ""

    def told(self) -> list[str]:
        """How the file was read, in sentences."""
        return [*self.remarks, *([self.unused_remark] if self.own_unused else [])]

    def unused_cells(self) -> dict[str, list[str]]:
        """The text of each of the user's own columns that was passed through."""
        own = self.own_unused
        columns = zip(self.table.header, self.table.columns, strict=True)
        return {name: list(map(text_of, cells)) for name, cells in columns if name in own}

    def place(self, row: int) -> str:
        """Where one of `rows` stands in the user's file."""
        return self.table.place(row)

    def cell_errors(self, row: int) -> list[CellError]:
        errors = []
        for problem in self.rows.problems[row][:_ERRORS_IN_A_ROW]:
            name = ".".join(map(str, problem.loc)) or None
            heading = self._heading(row, problem)
            is_blank = heading not in (None, name) and problem.msg == "Field required"
            errors.append(
                CellError(heading, name, "must not be blank" if is_blank else problem.msg)
            )
        return errors

    def error(self, row: int) -> str:
        errors = self.cell_errors(row)
        named = (
            f"{(e.heading or e.field)[:_LONGEST_NAME]}: {e.message}" if e.field else e.message
            for e in errors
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
        placed = self._placed
        match problem.loc:
            case ("breaks", int(position), _) if placed.break_headings:
                return placed.break_headings[int(placed.breaks.row.searchsorted(row)) + position]
            case (str(name),) if name in placed.headings:
                return str(placed.headings[name][row])
            case (str(name),):
                return self._headings.get(name)
        return None


def is_of_an_answer(heading: str, header: Collection[str]) -> bool:
    """Whether groutwall wrote this column, as in a design that has been filled in."""
    return "model_id" in header and bool(_OF_AN_ANSWER.fullmatch(heading))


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
) -> Sheet:
    """`model` gives a site's own variables; `supplied` the columns that the caller will fill in."""
    glossary = Glossary(task, options, model)
    book = tabs.open_book(data, glossary, options.sheet)
    found = tabs.find_table(data, book, glossary)
    outcome = pipeline.run(found, book, glossary, purpose, options, model, supplied)
    telling.refuse_if_unclear(outcome.draft)
    return sheet_of(outcome, book, options)


def sheet_of(outcome: pipeline.Outcome, book: Book, options: ReadOptions) -> Sheet:
    """The last step: a draft's variables as rows."""
    draft, placed = outcome.draft, outcome.placed
    glossary, table = draft.glossary, draft.table
    if AGE.name in draft.numbers and not draft.of(AGE.name):
        reshape.show(draft, AGE.name)
    numbers = {
        name: values
        for name, values in draft.numbers.items()
        if name not in (VOLUME.name, RESULT_AGE.name) or name in glossary.vocabulary.own
    }
    rows = Rows.of(glossary.vocabulary.task.layout(numbers), numbers, len(draft))
    rows.points = placed.breaks if len(placed.breaks.row) else table.points
    rows.levels, rows.problems = dict(sorted(draft.levels.items())), table.problems
    rows.labels = {name: np.array(texts, dtype=object) for name, texts in draft.texts.items()}
    rows.labels.pop("cast_date", None)
    if draft.cast_dates is not None:
        days = draft.cast_dates.astype(str)
        rows.labels["cast_date"] = np.where(days == "NaT", "", days).astype(object)
    _report(draft.faults, rows)
    headings = [column.heading for column in draft.columns]
    is_text = book.is_table and not book.tab_names
    mark = draft.decimal_mark or ("," if book.dialect.separator == ";" else ".")
    for column in draft.columns:  # as numbers, settings are written with the file's decimal mark
        if column.is_set and column.stated is not None:
            column.cells = [float(column.stated[0])] * len(draft)
        elif column.as_typed and column.stated is not None:  # the answer keeps its ditto marks
            column.stated[list(map(ne, column.as_typed, column.cells))] = np.nan
    shown = [column.as_typed or column.cells for column in draft.columns]
    return Sheet(
        table=replace(table, header=headings, columns=shown),
        rows=rows,
        texts=draft.texts,
        numbers={at: c.stated for at, c in enumerate(draft.columns) if c.stated is not None},
        # The other columns of an AGS file only name its samples.
        unused=[c.heading for c in draft.columns if not c.used] if book.is_table else [],
        mapping={h: target for h in draft.file_headings if (target := glossary.target(h))},
        remarks=draft.remarks,
        cast_dates=draft.cast_dates,
        dialect=book.dialect._replace(decimal_mark=mark) if is_text else None,
        options=options,
        _headings=draft.headings,
        _placed=placed,
    )


def _report(faults: Sequence[ColumnFault], rows: Rows) -> None:
    counts = np.zeros(len(rows), dtype=int)
    for fault in faults:
        problem = _CellProblem((fault.field,), fault.msg, fault.type)
        problem.heading = fault.heading
        rows.report(fault.rows[counts[fault.rows] < _ERRORS_IN_A_ROW].tolist(), problem)
        counts[fault.rows] += 1
