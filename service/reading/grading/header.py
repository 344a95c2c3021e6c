"""Finding the header of a sieve sheet, and the table that stands under it."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from service.core.errors import TooLargeError
from service.core.limits import MAX_CELLS
from service.reading.grading import sieves
from service.reading.grading.layouts import Block
from service.reading.grading.readings import Cells, refuse
from service.reading.grading.sieves import Sieve
from service.reading.table import Cell, Table, check_size, text_of

_D15 = re.compile(r"(soil[ _])?d[ _]?15", re.IGNORECASE)


def heading_score(row: Sequence[Cell]) -> int:
    """How many of a row's cells name a sieve or a column of sizes. A bare number does not count."""
    texts = [cell for cell in row if isinstance(cell, str)]
    return sum(sieves.is_size_heading(text) or _names_sieve(text) for text in texts)


def meanings_of(row: Sequence[Cell], columns: Mapping[str, str]) -> list[str]:
    """Each cell's text, or the field that the user has said it stands for."""
    texts = [text_of(cell).strip() for cell in row]
    return [columns.get(text, text) for text in texts]


def _names_sieve(text: str) -> bool:
    sieve = sieves.sieve_of(text)
    return sieve is not None and sieve.is_mm


def heads_soil_table(row: list[str]) -> bool:
    """Whether a row has headings both for D15 and for the share passing 0.6 mm."""
    passing = [text for text in row if sieves.measure_of(text).retained is False]
    return any(map(_D15.match, row)) and Sieve(0.6, True) in map(sieves.sieve_of, passing)


def find(head: list[list[str]]) -> tuple[int, int | None] | None:
    """Which row is the header, and which column lists the sieves unless that row itself does.

    The surest sign is tried first, since samples' depths or numbers can look like sieves.
    """
    headed = [
        (number, at)
        for number in range(len(head))
        if (at := _size_column(head, number)) is not None
    ]
    for number, at in headed:
        if sieves.are_a_stack(_below(head, number, at)):
            return number, at
    for number, row in enumerate(head):
        if sieves.are_a_stack(row):
            return number, None
        if any(map(_D15.match, row)) and not any(text[:1].isdigit() for text in row):
            break  # the rows below are soils, however like sieves their numbers look
        # With no heading to say so, the sieves must start in the next row, and give their unit.
        labels = _below(head, number, 0)
        is_named = bool(labels) and _names_sieve(labels[0]) and sieves.are_a_stack(labels)
        if is_named and sum(map(bool, row)) > 1:
            return number, 0
    return next(iter(headed), None)


def _below(head: list[list[str]], number: int, at: int) -> list[str]:
    return [row[at] for row in head[number + 1 :] if at < len(row)]


def _size_column(head: list[list[str]], number: int) -> int | None:
    """A column headed as sizes. One with a unit of length is preferred to the sieves' numbers."""
    row = head[number]
    if sum(map(bool, row)) < 2 or any(map(_D15.match, row)):
        return None
    sieves_follow = any(map(sieves.are_a_stack, head[number + 1 : number + 2]))
    places = [
        at
        for at, heading in enumerate(row)
        if sieves.is_size_heading(heading)
        and (any(row[at + 1 : at + 2]) or not sieves_follow)  # or else it spans a row of sieves
        and sum(map(bool, map(sieves.sieve_of, _below(head, number, at)))) > 1
    ]
    return max(places, key=lambda at: _unit_rank(row[at]), default=None)


def _unit_rank(heading: str) -> tuple[bool, bool]:
    unit = sieves.stated_unit(heading)
    return unit == 1, unit is not None


def block_under(
    grid: Cells, number: int, sieve_places: list[int], columns: Mapping[str, str]
) -> Block:
    """The table under the header in row `number`, whose headings may take two rows."""
    above = [meanings_of(row, {}) for row in reversed(grid[:number])]
    header, start = meanings_of(grid[number], {}), number
    below = meanings_of(grid[number + 1], {}) if number + 1 < len(grid) else []
    if _continues_header(below, sieve_places):
        header, start = _stacked(header, below), number + 1
    for at, upper in enumerate(above[0][: len(header)] if above else []):
        header[at] = header[at] or upper  # a heading that is merged down over two rows
    table = _table(header, grid, start + 1, grid[number : start + 1])
    return Block(table, meanings_of(header, columns), above, number + 1)


def _table(header: list[str], grid: Cells, start: int, header_rows: Cells) -> Table:
    """The rows from `start` down, without blank rows, ruled lines and repeats of the header."""
    width = len(header)
    check_size(0, width)
    if width * len(grid) > MAX_CELLS:
        raise TooLargeError(f"the sheet has more than {MAX_CELLS:,} cells; split it")
    table = Table(header, [], [])
    rows: list[Sequence[Cell]] = []
    for number, row in enumerate(grid[start:], start + 1):
        if row in header_rows or not any(text_of(cell).strip(" -") for cell in row):
            continue
        if len(row) != width:
            if any(text_of(cell).strip() for cell in row[width:]):
                message = f"row {number} has more cells than headings; look for a decimal comma"
                refuse(table, len(rows), message, "extra_cells")
            row = [*row[:width], *[""] * (width - len(row))]
        rows.append(row)
        table.row_numbers.append(number)
    table.columns = [[row[at] for row in rows] for at in range(width)]
    return table


def _continues_header(row: list[str], sieve_places: list[int]) -> bool:
    """Under the sieves' headings stand only words such as "mm" or "% passing"."""
    under = [row[at] for at in sieve_places if at < len(row)]
    has_words = any(text.strip("-") for text in under)
    is_blank_size = len(sieve_places) == 1 and any(row[sieve_places[0] :])
    return (has_words or is_blank_size) and all(map(sieves.is_description, under))


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """An upper heading spans the blanks to its right."""
    header, spanning = [], ""
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        spanning = top or spanning
        header.append(f"{spanning} ({bottom.strip('()[]')})".strip() if bottom.strip("-") else top)
    return header
