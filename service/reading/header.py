"""A grid as a table: which rows are its header, and which are its records."""

import re
from collections.abc import Sequence
from itertools import chain, islice, pairwise

from service.core.errors import InputError
from service.reading import records, tiers
from service.reading.instructions import Glossary
from service.reading.sources.delimited import Score
from service.reading.table import (
    HEADER_SEARCH_ROWS,
    Cell,
    Grid,
    Table,
    check_size,
    listed,
    text_of,
)

CLEARLY_A_HEADER = 3  # fields named in one row; a title or a note may mention two
_MOST_TIERS = 2  # above the main row of a header, and below it: a quantity, its ages, its specimens
_LONGEST_TITLE = 2000  # characters
_NUMBER = re.compile(r"[\d\s.,+-]*\d[\d\s.,]*")


def find(grid: Grid, score: Score) -> tuple[int, int]:
    """The index of the row that names most fields, and how many it names."""
    scores = [score(row) for row in grid.rows[:HEADER_SEARCH_ROWS]] or [0]
    return scores.index(max(scores)), max(scores)


def guess(grid: Grid) -> int | None:
    """For headings in another language: the first row of text that stands over numbers."""
    head = [_texts(row) for row in grid.rows[:HEADER_SEARCH_ROWS]]
    for number, (row, below) in enumerate(pairwise(head)):
        if sum(map(bool, row)) > 1 and not _numbers_in(row) and _numbers_in(below) > 1:
            return number
    return None


def table_of(grid: Grid, start: int, glossary: Glossary) -> Table:
    """The table whose main header row has this index."""
    above = [_texts(row) for row in grid.rows[:start]]
    _refuse_table_above(above, glossary)
    header = _texts(grid.rows[start])
    check_size(0, len(header))
    first = start + 1
    for row in grid.rows[first : first + _MOST_TIERS]:
        if not tiers.is_lower_tier(header, _texts(row), glossary):
            break
        header, first = tiers.fold(header, _texts(row), glossary), first + 1
    for tier in above[: -_MOST_TIERS - 1 : -1]:
        header = tiers.fold(tier, header, glossary, may_be_title=True)
    # A merged value holds for all its rows, but a merged result is still one result.
    results = {
        at for at, heading in enumerate(header) if tiers.role_of(heading, glossary) == "result"
    }
    for column, top, bottom, width in grid.merges:
        if start <= top < first:  # one heading over several specimens
            for at in range(column + 1, min(column + width, len(header))):
                header[at] = header[at] or header[column]
        if first <= top < len(grid.rows) and column < len(grid.rows[top]) and column not in results:
            for row in grid.rows[top + 1 : bottom + 1]:
                row[column] = grid.rows[top][column]
    rows = chain(islice(grid.rows, first, None), grid.later_rows)
    table = records.table_of(header, grid.rows[start:first], rows, first + 1, grid.is_large_text)
    table.title = " ".join(filter(None, chain(*above)))[:_LONGEST_TITLE]
    if grid.hidden_rows:
        table.remarks += hidden_remarks(grid, sorted({*grid.hidden_rows} & {*table.row_numbers}))
    return table


def hidden_remarks(grid: Grid, rows: Sequence[int]) -> list[str]:
    return [f'Hidden rows of tab "{grid.name}" were read too: {listed(rows)}.'] if rows else []


def second_header(place: str) -> InputError:
    return InputError(
        f"{place} is a second, different header; put all the rows under one, "
        "or each table in its own file"
    )


def _texts(row: Sequence[Cell]) -> list[str]:
    return [text_of(cell).strip() for cell in row]


def _numbers_in(row: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(text[:40])) for text in row)


def _refuse_table_above(above: Sequence[Sequence[str]], glossary: Glossary) -> None:
    headed = False
    for row in above:
        if headed and _numbers_in(row) >= CLEARLY_A_HEADER:
            raise second_header(f"row {len(above) + 1}")
        headed = headed or glossary.score(row) >= CLEARLY_A_HEADER
