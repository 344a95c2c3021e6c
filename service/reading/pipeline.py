"""The steps from a file's bytes to its variables, in order.

1. Bytes become grids (`delimited`, `workbook`), and the grids one table (`header`, `tabs`).
2. Headings become fields (`headings`, `mapping`).
3. Columns become variables in their own units (`convert`, `results`).
4. The results are put in their places (`reshape`), and `sheet` makes the rows.

No step stops at a doubtful column, so that one message can list them all.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import AGE, BREAK_STRENGTH, MASS_SUFFIX, PROPERTY
from service.core.errors import InputError
from service.grouting.case import GRADING
from service.models.card import ROWS_FILE
from service.models.model import Model
from service.reading import (
    header,
    lookup,
    mapping,
    reshape,
    results,
    specimens,
    tabs,
    telling,
    unstated,
)
from service.reading.convert import convert
from service.reading.draft import Column, Draft
from service.reading.instructions import Glossary, Purpose, ReadOptions
from service.reading.register import LOAD
from service.reading.table import HEADER_SEARCH_ROWS, Book, Table, listed

_FAULTY_ROWS_SEARCHED = 1000  # for a second header; a file with more is plainly unfit anyway


class Outcome(NamedTuple):
    draft: Draft
    placed: reshape.Placed
    columns: list[Column]  # the file's own, some of which reshaping takes out of the draft


def run(
    found: tabs.Found,
    book: Book,
    glossary: Glossary,
    purpose: Purpose,
    options: ReadOptions,
    model: Model | None,
    supplied: Collection[str],
) -> Outcome:
    separator = book.dialect.separator
    draft = mapping.draft_of(found.table, glossary, purpose, model, separator)
    columns = list(draft.columns)
    mapping.settle(draft, options.settings)
    convert(draft)
    _refuse_table_below(draft)
    if not book.shows_percentages:
        _question_fractions(draft)
    if glossary.vocabulary.has_mixes:
        _look_up_mixes(draft, found)
        specimens.add_factor(draft)
    series = results.gather(draft)
    unstated.question(draft, series)
    mapping.require_named_columns(draft)
    tab = (
        f" of {'tabs' if found.tabs[1:] else 'tab'} {listed(found.tabs)}" if any(found.tabs) else ""
    )
    draft.remarks[:0] = [
        f"Read {len(draft):,} row{'s' * (len(draft) > 1)}{tab}.",
        *telling.readings(draft),
    ]
    draft.remarks += book.remarks
    placed = reshape.place(draft, series)
    draft.missing = _missing(draft, supplied)
    if draft.missing:
        _refuse_turned_table(draft)
        telling.question_unknown(draft)
    return Outcome(draft, placed, columns)


def _refuse_table_below(draft: Draft) -> None:
    """Rows under a second, different header would be read by the first."""
    faults = np.zeros(len(draft), dtype=int)
    for fault in draft.faults:
        faults[fault.rows] += 1
    for row in np.flatnonzero(faults > 1)[:_FAULTY_ROWS_SEARCHED].tolist():
        cells = [column.cells[row] for column in draft.columns if not column.is_set]
        if draft.glossary.score(cells) >= header.CLEARLY_A_HEADER:
            raise header.second_header(draft.table.place(row))


def _refuse_turned_table(draft: Draft) -> None:
    first = draft.columns[0].cells[:HEADER_SEARCH_ROWS] if draft.columns else ()
    if draft.glossary.score(first) >= header.CLEARLY_A_HEADER:
        raise InputError(
            "the headings run down the first column; turn the table so that each mix or test is "
            "a row (in Excel, copy it and use Paste Special, Transpose)"
        )


def _question_fractions(draft: Draft) -> None:
    for column in draft.columns:
        values = column.stated
        units = (column.meaning.unit, draft.variable(column.meaning.field).unit)
        if values is None or column.is_set or not {"pct", "%"}.intersection(units):
            continue
        if (values > 0).any() and not (values > 1).any():
            column.question(
                "may be formatted as percentages, which this kind of workbook does not show; "
                "save it as XLSX"
            )


def _look_up_mixes(draft: Draft, found: tabs.Found) -> None:
    if not lookup.is_needed(draft):
        if found.mixes:
            draft.remarks.append(f'The mixes of tab "{found.mixes[0]}" were not needed.')
        return
    if found.mixes:
        name, table = found.mixes
        lookup.fill(draft, _mixes(table, draft, f'tab "{name}"'), f'tab "{name}"')
    elif draft.model and ROWS_FILE in draft.model.files:
        rows, source = draft.model.training_rows(), f"the rows of model {draft.model.id}"
        table = tabs.find_table(
            rows, tabs.open_book(rows, draft.glossary, None), draft.glossary
        ).table
        lookup.fill(draft, _mixes(table, draft, source), source)


def _mixes(table: Table, draft: Draft, source: str) -> Draft:
    """A table of mixes, which must be faultless, since each of its rows stands for many."""
    mixes = mapping.draft_of(table, draft.glossary, "predict", draft.model, ",")
    mapping.settle(mixes)
    convert(mixes)
    draft.file_headings += mixes.file_headings
    try:
        telling.refuse_if_unclear(mixes)
    except InputError as error:
        raise InputError(f"in {source}: {error}") from None
    if mixes.faults:
        rows, _, heading, msg, _ = mixes.faults[0]
        raise InputError(f"{source}, {table.place(rows[0])}: {heading}: {msg}")
    return mixes


def _missing(draft: Draft, supplied: Collection[str]) -> list[str]:
    task = draft.glossary.vocabulary.task
    given = {*draft.numbers, *draft.texts, *supplied}
    given |= {column.meaning.field for column in draft.doubtful()}  # which have their own message
    if len(draft.table.points.row):
        given |= {*GRADING}
    missing = task.missing(given)
    measured = [PROPERTY[name] for name in given if name in PROPERTY]
    has_result = task.outcome.name in given or any(
        c.meaning.field == LOAD.name for c in draft.doubtful()
    )
    if draft.purpose == "review":  # acceptance needs only a result, and its age if it has one
        has_result |= bool(measured) or BREAK_STRENGTH.name in given
        if not any(name.endswith(MASS_SUFFIX) for name in given):
            missing = [name for name in missing if not name.endswith(MASS_SUFFIX)]
        if measured and not any(one.ages for one in measured):
            missing = [name for name in missing if name != AGE.name]
    return missing if has_result or draft.purpose == "predict" else [*missing, task.outcome.name]
