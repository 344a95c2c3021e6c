"""A user's table with the answers beside it, and such columns as a spreadsheet's file."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from service.core.answers import Answers
from service.core.arrays import Floats
from service.models.model import Model
from service.reading.apply import dates
from service.reading.layout import DAY_FIRST, MONTH_FIRST
from service.reading.sheet import Sheet
from service.reading.sources.grid import Cell, text_of
from service.reading.sources.pages import Dialect
from service.reports import writers
from service.reports.writers import NO_TABS, Column, Columns, Tabs, to_csv, to_xlsx

__all__ = [
    "NO_TABS", "Column", "Columns", "Tabs", "beside", "for_spreadsheet", "to_csv", "to_xlsx",
]  # fmt: skip

_DETAILS = ("confidence", "rule_1", "rule_1_weight")
_DATE_ALONE = re.compile(r"\d\d?[/. -](\d\d?|[A-Za-z]{3,9})[/. -](19|20)\d\d")
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{{0,9}})({}[0-9]{{1,5}})?"  # with its decimal mark; 007 is a name


class _Worded(Sequence[str]):
    """A column of long texts, each put into words only when it is written."""

    def __init__(self, text_of_row: Callable[[int], str], count: int) -> None:
        self._text_of_row, self._rows = text_of_row, range(count)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, at: Any) -> Any:
        rows = self._rows[at]
        return (
            list(map(self._text_of_row, rows)) if isinstance(at, slice) else self._text_of_row(rows)
        )


def beside(
    sheet: Sheet,
    answers: Answers,
    model: Model,
    typed: bool = False,
    *,
    settings: Sequence[str] = (),
    repeat_notes: bool = True,
) -> Columns:
    """The input columns, the answer, its notes, the details behind it, and any error.

    `typed` gives the input's numbers as numbers. `settings` are any that `sheet` does not know of.
    `repeat_notes` puts the notes that hold for every row after each row's own.
    """
    count = len(sheet.rows)
    shared = [note["message"] for note in model.notes] if repeat_notes else []
    problems, for_all = sheet.rows.problems, " ".join(shared)

    def notes(row: int) -> str:
        if row in problems or row not in answers.notes:
            return "" if row in problems else for_all
        return " ".join([*(note["message"] for note in answers.notes[row]), *shared])

    flat = dict(answers.columns)
    members = [f"{output}_mpa" for output in model.card.outputs]
    details = {name: flat.pop(name) for name in list(flat) if name in (*_DETAILS, *members)}
    options = "; ".join([*settings, *_options(sheet)])
    results: dict[str, Column] = {
        **({"from_tab": sheet.table.tabs} if sheet.table.tabs else {}),
        **flat,
        "notes": _Worded(notes, count),
        **details,
        **({"settings": [options] * count} if options else {}),
        "groutwall_version": [model.provenance["groutwall_version"]] * count,
        "basis": [model.card.basis] * count,
        "model_id": [model.id] * count,
        "error": _Worded(lambda row: sheet.error(row) if row in problems else "", count),
    }
    inputs = [
        (name, _typed(sheet, at) if typed else cells)
        for at, (name, cells) in enumerate(
            zip(sheet.table.header, sheet.table.columns, strict=True)
        )
    ]
    renamed = [(f"input_{name}" if name in results else name, cells) for name, cells in inputs]
    return [*renamed, *results.items()]


def for_spreadsheet(
    columns: Columns,
    is_workbook: bool,
    sheet: Sheet | None = None,
    before: Tabs = NO_TABS,
    after: Tabs = NO_TABS,
) -> Iterator[bytes]:
    """In parts, and written like the file that `sheet` was read from. CSV has no further tabs."""
    if not is_workbook:
        return writers.marked_csv_parts(columns, (sheet.dialect if sheet else None) or Dialect())
    record = {"Settings": _record(sheet)} if sheet else {}
    return writers.xlsx_parts({**before, writers.RESULTS_TAB: columns, **after, **record})


def _options(sheet: Sheet) -> list[str]:
    options = sheet.options
    said = {
        "sheet": [options.sheet] if options.sheet else [],
        "column": options.columns,
        "read": options.read,
    }
    return [f"{option} {value}" for option, values in said.items() for value in values]


def _record(sheet: Sheet) -> Columns:
    lines = [*(f"set {setting}" for setting in sheet.options.settings), *_options(sheet)]
    lines += [f"layout {sheet.layout_sha256}"] * bool(sheet.layout)
    return [("How the file was read", [*lines, *sheet.told()])]


def _typed(sheet: Sheet, at: int) -> Column:
    """A text file's numbers as numbers, and its dates as a workbook holds them."""
    cells, numbers = sheet.table.columns[at], sheet.numbers.get(at)
    if numbers is not None:
        unread = {row: cells[row] for row in np.flatnonzero(np.isnan(numbers)).tolist()}
        if not any(unread.values()):
            return numbers
        return [unread.get(row, number) for row, number in enumerate(numbers.tolist())]
    if sheet.dialect is None:
        return cells
    # A label stays text, since 1.10 and 1.1 may name two batches.
    is_label = sheet.table.header[at] not in sheet.unused
    if not is_label and (numbers := _plain_numbers(cells, sheet.dialect)) is not None:
        return numbers
    return _as_iso_dates(cells, sheet)


def _as_iso_dates(cells: Sequence[Cell], sheet: Sheet) -> Sequence[Cell]:
    """As they are, unless they are all dates alone that can mean nothing else."""
    stated = (
        next((c.date_format for c in sheet.layout.columns if c.date_format), "")
        if sheet.layout
        else ""
    )
    different = set(cells) - {""}
    if not different or not all(_DATE_ALONE.fullmatch(text_of(cell)[:30]) for cell in different):
        return cells
    readings = [
        {cell: (day := dates.written(cell)) and day.date(form, None) for cell in different}
        for form in ([stated] if stated else [DAY_FIRST, MONTH_FIRST])
    ]
    whole = [days for days in readings if all(days.values())]
    if not whole or whole[0] != whole[-1]:
        return cells
    return [str(whole[0].get(cell, cell)) for cell in cells]


def _plain_numbers(cells: Sequence[Cell], dialect: Dialect) -> Floats | None:
    """None unless every cell is blank or a number that would be written back as it stands."""
    plain = re.compile(_PLAIN_NUMBER.format(re.escape(dialect.decimal_mark)))
    if not all(plain.fullmatch(text_of(cell)) for cell in set(cells) - {""}):
        return None
    return np.array([float(text_of(cell).replace(",", ".") or "nan") for cell in cells])
