"""Every row under a header is a record, or is left out for a reason that the layout states."""

from collections.abc import Mapping

import numpy as np

from service.core.arrays import Mask, Texts
from service.reading.apply.frame import Block
from service.reading.layout import IGNORE, LABEL, STATED, Layout
from service.reading.sources.grid import Cell, text_of
from service.reading.table import Cells
from service.reading.words import LONGEST_HEADING, key_of

RECORD, BLANK, HEADER, NOTE, UNFILLED = "", "blank", "repeated header", "note", "nothing to read"

_SENTENCE_WORDS = 4  # the name of a batch or a panel has fewer
_FEWEST_NUMBERED = 5  # columns; a shorter 1, 2, 3 might be a record


def reasons(block: Block, layout: Layout, roles: Mapping[int, str], results: set[int]) -> Texts:
    """Why each row of the body is left out, or `RECORD`.

    `roles` has each column's role by its place, and `results` the places of the test results.
    """
    body, values = block.body, block.frame.page.values
    found = np.full(len(body), RECORD, dtype=object)
    unread = [at for at, role in roles.items() if role in (LABEL, IGNORE, STATED)]
    filled = body != 0
    found[~np.delete(filled, unread, axis=1).any(axis=1)] = UNFILLED
    first = first_cells(block)
    if layout.notes:
        is_lone = filled.sum(axis=1) == 1
        is_lone &= ~filled[:, sorted(results - {0})].any(axis=1)
        found[np.flatnonzero(is_lone)[first.take(is_lone).map(is_sentence)]] = NOTE
    places = {key_of(heading.text): heading.at for heading in block.headings}
    keys = {"": _keys(first)} if layout.leave_out else {}
    for rule in sorted(layout.leave_out, key=lambda rule: rule.rows == "onward"):
        column = key_of(rule.heading)
        if rule.rows != "none" and (not column or column in places):
            if column not in keys:
                keys[column] = _keys(Cells(body[:, places[column]], values))
            matched = matches(keys[column], rule.text)
            found[np.maximum.accumulate(matched) if rule.rows == "onward" else matched] = rule.text
    found[repeats_header(block)] = HEADER
    found[block.are_blank] = BLANK
    return found


def first_cells(block: Block) -> Cells:
    """The first filled cell of each row."""
    body = block.body
    return Cells(body[np.arange(len(body)), (body != 0).argmax(axis=1)], block.frame.page.values)


def matches(keys: Cells, text: str) -> Mask:
    key = key_of(text)
    if key.endswith("*") and key != "*":
        return keys.map(lambda cell: text_of(cell).startswith(key[:-1]))
    return keys.map(key.__eq__)


def leave_their_rows_out(cells: Cells, reasons: Texts) -> Mask:
    """The cells that are no values: a repeated heading, or the text that a rule looks for."""
    found = reasons == HEADER
    for text in {*reasons} - {RECORD, BLANK, HEADER, NOTE, UNFILLED}:
        found |= (reasons == text) & matches(_keys(cells), text)
    return found


def repeats_header(block: Block) -> Mask:
    """A line that numbers the columns 1, 2, 3, as a printed journal has, is part of the header."""
    repeats, end = np.zeros(len(block.body), dtype=bool), block.top + block.count
    under = [*filter(None, block.frame.texts(end))] if len(block.body) and block.count else []
    count = max(len(block.headings), _FEWEST_NUMBERED)
    is_numbering = under == [str(at + 1) for at in range(count)]
    for row in block.frame.codes[block.top : end + is_numbering]:
        repeats |= (block.body == row).all(axis=1)
    return repeats


def _keys(cells: Cells) -> Cells:
    return cells.mapped(lambda cell: key_of(text_of(cell)))


def is_sentence(cell: Cell) -> bool:
    text = text_of(cell)[:LONGEST_HEADING]
    return len(text.split()) >= _SENTENCE_WORDS or ": " in f"{text} " or "\uff1a" in text
