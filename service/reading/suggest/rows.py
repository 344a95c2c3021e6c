"""The rows to leave out, and any second table among them."""

import re
from collections.abc import Iterable, Iterator
from string import digits

import numpy as np

from service.concrete.catalogue import AGE, SPECIMEN_ID, STRENGTH
from service.core.arrays import Mask
from service.grouting.catalogue import SIEVE_SIZE
from service.reading import roles
from service.reading.apply import dates, numbers, rows
from service.reading.apply.frame import Block
from service.reading.layout import UNREAD, LeaveOut
from service.reading.sources.grid import Cell, text_of
from service.reading.suggest import header
from service.reading.suggest.draft import Draft
from service.reading.suggest.vocabulary import MARK
from service.reading.suggest.wording import dissect
from service.reading.table import Cells, letters
from service.reading.words import LONGEST_HEADING, key_of, squash, tidy, words

_SUMMARIES = {"summary", "further_summary"}
_OF_A_SUMMARY = _SUMMARIES | {"of_a_summary", "plain", "test", "cube", STRENGTH.name, MARK}
_MOST_LOOKED_AT = 1000  # rows with no figures; a file with more is plainly unfit anyway
_MOST_RULES = 200


def leave_out(draft: Draft) -> None:
    """Totals, averages, notes and page titles. A note has no date, age or result."""
    found = (rule for b in draft.blocks for rule in (*_summaries(b, draft), *_notes(b, draft)))
    add_rules(found, draft)


def add_rules(rules: Iterable[LeaveOut], draft: Draft) -> None:
    """But none for a text on which the layout has a rule already."""
    known = {key_of(rule.text) for rule in draft.layout.leave_out}
    new = [rule for rule in dict.fromkeys(rules) if key_of(rule.text) not in known]
    draft.state(leave_out=(*draft.layout.leave_out, *new[:_MOST_RULES]))
    draft.take_cells([draft.are_records(block) for block in draft.blocks])


def _summaries(block: Block, draft: Draft) -> list[LeaveOut]:
    """A row of totals or averages would pass for one more mix or specimen."""
    if draft.has(SIEVE_SIZE.name) and not block.frame.across:  # there a total is the sample's mass
        return []
    vocabulary, columns = draft.brief.vocabulary, {"": rows.first_cells(block)}
    for one in draft.of(*roles.NAMES, SPECIMEN_ID.name, AGE.name):
        columns[one.heading.text] = Cells(block.body[:, one.heading.at], block.frame.page.values)
    # To spare most names the work of being taken apart.
    starts = {key[:3] for key, tags in vocabulary.tags.items() if tags & _SUMMARIES}
    has_a_start = re.compile("|".join(map(re.escape, sorted(starts)))).search
    found: dict[str, tuple[str, frozenset[str]]] = {}
    for heading, cells in columns.items():
        # Of names that differ only in a last number, one will do, since a rule covers them all.
        kinds = {cell.rstrip(digits): cell for cell in cells.different if isinstance(cell, str)}
        texts = (text[:LONGEST_HEADING] for text in kinds.values())
        for text in (text for text in texts if not text.isascii() or has_a_start(text.lower())):
            said = vocabulary.cover(
                dissect(text, vocabulary).without(vocabulary).words, _OF_A_SUMMARY
            )
            if said and said.tags & _SUMMARIES:
                found.setdefault(text, (heading, said.tags))
    if not any("summary" in tags for _, tags in found.values()):
        return []
    return [LeaveOut(text=_pattern(text), heading=heading) for text, (heading, _) in found.items()]


def _pattern(text: str) -> str:
    """One rule serves "Average of set 1" and "Average of set 2"."""
    numbered = re.match(r"(\D{4,}?) ?\d", text := tidy(text))
    return f"{numbered[1]}*" if numbered else text


def _notes(block: Block, draft: Draft) -> Iterator[LeaveOut]:
    """Rows with no figure, that begin as a title does, or with a word such as "Checked by"."""
    first, has_figures = rows.first_cells(block), _have_figures(block, draft)
    bare = np.flatnonzero(~has_figures & first.filled)[:_MOST_LOOKED_AT].tolist()
    titles = {key_of(line[0]) for line in block.title() if line}
    of_records = {*first.take(has_figures).different} if bare else set()
    for row in bare:
        texts = [text for text in block.frame.texts(block.top + block.count + row) if text]
        if texts and first[row] not in of_records:
            is_paged = "page" in draft.brief.vocabulary.tags_in(texts[-1])
            if is_paged or _starts_a_note(texts[0], draft) or key_of(texts[0]) in titles:
                yield LeaveOut(text=_pattern(texts[0]))


def _starts_a_note(text: str, draft: Draft) -> bool:
    starts = (squash(" ".join(words(text)[:count])) for count in (1, 2, 3))
    return any("note" in draft.brief.vocabulary.tags.get(start, ()) for start in starts)


def _have_figures(block: Block, draft: Draft) -> Mask:
    """The rows with a number under a quantity, or a date under a date."""

    def is_number(cell: Cell) -> bool:
        text = text_of(cell)
        return text[:1] == "#" or bool(
            numbers.split(cell) and not ("/" in text and dates.written(text))
        )

    found = np.zeros(len(block.body), dtype=bool)
    read = (one for one in draft.proposals if one.role not in UNREAD)
    for proposal in sorted(read, key=lambda one: one.role in roles.DATES):
        is_date = proposal.role in roles.DATES
        if is_date or not draft.variable(proposal).is_text:
            cells = Cells(block.body[~found, proposal.heading.at], block.frame.page.values)
            found[~found] = cells.map((lambda c: bool(dates.written(c))) if is_date else is_number)
    return found


def ask_about_other_tables(draft: Draft) -> None:
    """Rows under a second header would be read by the first, and rows above it not at all."""
    for block in draft.blocks:
        frame = block.frame
        tab = f' of tab "{frame.page.name}"' * (len(draft.blocks) > 1)
        if (row := _second_header(block, draft)) is not None:
            start = row
            while sum(map(bool, frame.texts(start - 1))) == 1 and start - 1 > block.top:
                start -= 1  # the second table's own title
            first, own = (next(filter(None, frame.texts(at)), "") for at in (start, row))
            answers = [f"end_at={first}", f"range=A{row + 1}:", f"leave_out={own}"]
            draft.ask_of_sheet("second_header", answers, place=frame.place(row) + tab)
        above = () if draft.layout.range else range(block.top)
        if (row := next((at for at in above if _is_a_record(block, at, draft)), None)) is not None:
            corner = f"{letters(block.top + 1)}1" if frame.across else f"A{block.top + 1}"
            place = frame.place(row) + tab
            draft.ask_of_sheet("records_above", [f"range={corner}:"], place=place)


def _is_a_record(block: Block, row: int, draft: Draft) -> bool:
    """Mostly figures; but where records run across, not a declared column such as "Sieve No."."""
    texts = [text for text in block.frame.texts(row) if text]
    figures = sum(map(header.is_figure, texts))
    named = (draft.brief.declared([t]).role for t in texts if not header.is_figure(t))
    is_declared = block.frame.across and any(named)
    return figures >= header.LEAST_SIEVES and 2 * figures > len(texts) and not is_declared


def _second_header(block: Block, draft: Draft) -> int | None:
    is_record, start = draft.are_records(block), block.top + block.count
    sieves = [one.heading.at for one in draft.proposals if one.meaning.sieve]
    if len(sieves) >= header.LEAST_SIEVES:
        same = block.body[:, sieves] == block.frame.codes[start - 1, sieves]
        if (again := is_record & (2 * same.sum(axis=1) > len(sieves) + 1)).any():
            return start + int(again.argmax())
    least = header.A_TABLE if len(draft.proposals) < 4 else header.CLEARLY_A_HEADER - 1
    for row in np.flatnonzero(is_record & ~_have_figures(block, draft))[:_MOST_LOOKED_AT].tolist():
        if header.score(block.frame.texts(start + row), draft.brief) >= least:
            return start + row
    return None
