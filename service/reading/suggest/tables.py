"""Where a file's tables are: how its text is written, which tabs hold them, and a saved layout."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from service.concrete.catalogue import AGE, MIX_ID
from service.core.errors import InputError
from service.core.limits import MAX_COLUMNS
from service.reading.apply import numbers
from service.reading.apply.frame import Block
from service.reading.apply.records import blocks_of
from service.reading.layout import Layout
from service.reading.questions import Answer, Question
from service.reading.sources import delimited, pages
from service.reading.sources.grid import HEADER_SEARCH_ROWS
from service.reading.sources.pages import Source
from service.reading.suggest import header
from service.reading.suggest.brief import Brief
from service.reading.words import LONGEST_HEADING, key_of, listed, tidy

OUR_RESULTS_TAB = "Results"
_SEPARATORS = "\t;|,"
_TITLE_LINES = 20  # with a separator, within which a header is scored for it
_HEAD_BYTES = 200_000  # of a text file, in which a saved layout's header is looked for


@dataclass
class Tables:
    source: Source
    layout: Layout  # a given or saved one, if there is any, with all that is known of the frame
    blocks: list[Block]
    mixes: Block | None = None  # a tab that gives the weights of the mixes that the others name
    questions: list[Question] = field(default_factory=list)


def find(data: bytes, brief: Brief, source: Source | None = None) -> Tables:
    """`source` is a workbook that is open already."""
    options, given = brief.options, brief.given
    if given and given.task != brief.task.name:
        raise InputError(f"the layout is for {listed([given.task])}, not for {brief.task.name}")
    layout = options.over(Layout(task=brief.task.name))
    if not source:
        layout = _with_dialect(data, layout, brief)
    candidates = [given] if given else brief.saved
    known = next(filter(None, (_fitted(data, source, c, layout, brief) for c in candidates)), None)
    if given and not known:
        raise InputError("the file has no header with the layout's headings")
    layout = known or layout
    source = source or pages.of_text(data, layout.encoding, layout.separator, layout.quoted)
    tables = Tables(source, layout, blocks_of(source, layout) if known else [])
    _find_headers(tables, brief)
    return tables


def _with_dialect(data: bytes, layout: Layout, brief: Brief) -> Layout:
    encoding = layout.encoding or delimited.likeliest_encoding(data)
    encoding = "utf-8-sig" if encoding in ("ascii", "utf-8") else encoding
    head = [
        line[:_HEAD_BYTES] for line in islice(delimited.lines(data, encoding), HEADER_SEARCH_ROWS)
    ]

    def fit(separator: str) -> tuple[bool, float, int]:
        """By the best header that it gives, and then by how many lines it divides alike.

        A comma also stands in numbers and in headings, so it gives way to any other that fits.
        """
        lines = [_cells(line, separator) for line in head if separator in line]
        alike = max(Counter(len(cells) for cells in lines if len(cells) > 1).values(), default=0)
        best = max((header.score(cells, brief) for cells in lines[:_TITLE_LINES]), default=0)
        fits = best >= header.FIELD and 2 * alike > sum(not line.isspace() for line in head)
        return fits and separator != ",", best if best >= header.A_TABLE else 0, alike

    present = [one for one in _SEPARATORS if any(one in line for line in head)]
    likeliest = max(present, key=fit, default=",")
    separator = layout.separator or likeliest
    return layout.model_copy(update={"encoding": encoding, "separator": separator})


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [tidy(cell[:LONGEST_HEADING]) for cell in cells[:MAX_COLUMNS]]


def _fitted(
    data: bytes, source: Source | None, known: Layout, found: Layout, brief: Brief
) -> Layout | None:
    """A layout as it applies to this file, which may have been saved in another form than before.

    A saved layout fits only a sheet with exactly its headings.
    """
    known, wanted = brief.options.over(known), {key_of(c.heading) for c in known.columns}
    # Unicode is certain, but of two older encodings the layout's is the one that was confirmed.
    is_old = not any(
        name.startswith("utf") or not name for name in (known.encoding, found.encoding)
    )
    encoding = known.encoding if is_old else found.encoding
    separators = [""] if source else [found.separator, known.separator or found.separator]
    for separator in dict.fromkeys(separators):
        layout = known.model_copy(update={"encoding": encoding, "separator": separator})
        head = source or pages.of_text(data[:_HEAD_BYTES], encoding, separator, layout.quoted)
        blocks = blocks_of(head, layout)
        keys = {key_of(heading.text) for block in blocks for heading in block.headings}
        if blocks and (brief.given or (keys == wanted and layout.header_rows)):
            return layout
    return None


def _find_headers(tables: Tables, brief: Brief) -> None:
    """Look at every tab that the layout has not claimed, so that no table is passed over."""
    layout, source = tables.layout, tables.source
    if layout.mixes:
        tables.mixes = next(iter(blocks_of(source, layout.mixes)), None)
    claimed = {block.frame.page.name for block in (*tables.blocks, tables.mixes) if block}
    skipped = {*map(key_of, layout.skip_tabs)}
    found = [
        one
        for page in source.pages
        if page.name not in claimed and key_of(page.name) not in skipped
        and (not page.name or key_of(layout.tab) in ("", key_of(page.name)))
        and (one := header.find(page, layout, brief))
    ]  # fmt: skip
    least = (
        header.A_TABLE if claimed else min(header.A_TABLE, max((f.score for f in found), default=0))
    )
    new = [one.block() for one in found if one.score >= least]
    filled = [block for block in new if not block.are_blank.all()]
    if not (new or claimed):
        answers = (Answer("read", "range=A1:"), Answer("read", "header_rows=0"))
        tables.questions.append(Question("no_header", answers=answers))
    ours = [b for b in filled if b.frame.page.name == OUR_RESULTS_TAB and header.is_an_answer(b)]
    filled = (
        ours or _without_explanations(filled, tables.blocks, brief) or ([] if claimed else new[:1])
    )
    recipes = [block for block in filled if _only_lists_mixes(block, brief)]
    if len(recipes) == 1 and len(filled) + len(tables.blocks) > 1 and not tables.mixes:
        tables.mixes = recipes[0]
        filled.remove(recipes[0])
    blocks = sorted([*tables.blocks, *filled], key=lambda b: source.pages.index(b.frame.page))
    is_one_kind = len({_kind(block, brief) for block in blocks}) < 2
    if filled and not is_one_kind and not brief.options.said("tabs"):
        tables.questions.append(tabs_question("tabs_differ", blocks))
        blocks = tables.blocks or blocks[:1]
    tables.blocks = blocks
    if blocks:
        frame = {"records": "across" if blocks[0].frame.across else "down"}
        only = {"tab": OUR_RESULTS_TAB} if ours else {}
        tables.layout = layout.model_copy(update={**frame, **only, "header_rows": blocks[0].count})


def _without_explanations(new: list[Block], known: list[Block], brief: Brief) -> list[Block]:
    """A tab that explains the columns names fields too, but is another kind, with no number."""
    kinds = [_kind(block, brief) for block in new]
    of_tables = {_kind(block, brief) for block in known}
    if len(of_tables.union(kinds)) < 2:
        return new
    pairs = list(zip(new, kinds, strict=True))
    of_tables |= {kind for block, kind in pairs if _has_a_number(block)}
    return [block for block, kind in pairs if not of_tables or kind in of_tables]


def _has_a_number(block: Block) -> bool:
    values = block.frame.page.values
    return any(numbers.split(values[code]) for code in np.unique(block.body))


def tabs_question(code: str, blocks: Sequence[Block]) -> Question:
    names = [block.frame.page.name for block in blocks]
    answers = [Answer("sheet", name) for name in names]
    answers += [Answer("read", f"skip_tab={name}") for name in reversed(names)]
    return Question(code, None, {"tabs": listed(names)}, (*answers, Answer("read", "tabs=all")))


def _only_lists_mixes(block: Block, brief: Brief) -> bool:
    found = {brief.meaning(heading.tiers).role for heading in block.headings}
    is_tested = any(brief.variable(role).role == "result" for role in found if role)
    return {MIX_ID.name, "cement_kg_m3"} <= found and AGE.name not in found and not is_tested


def _kind(block: Block, brief: Brief) -> tuple[object, ...]:
    """Tabs are one run if these agree. One may add an ingredient, a test, a sieve or a label."""
    essential = set()
    for found in (brief.meaning(heading.tiers) for heading in block.headings):
        variable = brief.variable(found.role) if found.role else None
        if variable and found.role != "label" and not found.sieve and found.role != "remarks":
            is_optional = variable.role in ("ingredient", "result") and not variable.required
            if not is_optional or variable is brief.task.outcome:
                essential.add((found.role, found.unit.lower()))
    return block.frame.across, block.count, frozenset(essential)
