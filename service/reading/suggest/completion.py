"""The steps from a file to its suggested layout, in order.

No step stops at a doubt, so that all the questions come at once. Whatever a given or saved layout
states is kept, and only the rest is suggested.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from service.core.errors import InputError
from service.models.card import ROWS_FILE
from service.reading.apply.frame import Block
from service.reading.layout import Layout
from service.reading.questions import Question
from service.reading.sources.pages import Source
from service.reading.suggest import (
    cell_words,
    date_forms,
    filling,
    fixed_values,
    headings,
    meanings,
    measures,
    missing,
    readings,
    rivals,
    rows,
    sieves,
    tables,
)
from service.reading.suggest.brief import Brief
from service.reading.suggest.draft import Draft
from service.reading.words import key_of, listed


@dataclass
class Suggestion:
    layout: Layout
    questions: list[Question]
    source: Source
    blocks: list[Block]  # where the layout's header stands, in each tab that is read
    mixes: Block | None = None


def suggest(data: bytes, brief: Brief, source: Source | None = None) -> Suggestion:
    """`source` is a workbook that is open already."""
    found = tables.find(data, brief, source)
    has_mixes = bool(found.mixes or (brief.model and ROWS_FILE in brief.model.files))
    by_header: dict[object, list[Block]] = {}
    for block in found.blocks:
        by_header.setdefault(tuple(block.headings), []).append(block)
    drafts = [Draft(brief, blocks, found.layout) for blocks in by_header.values()]
    for draft in drafts:
        fixed_values.fix_settings(draft)
        _complete(draft, found.source)
        missing.ask_about_columns(draft, has_mixes)
    layout = _merged([draft.to_layout() for draft in drafts] or [found.layout])
    if len(found.blocks) > 1 and not brief.options.said("tabs") and _repeat_each_other(drafts):
        found.questions.append(tables.tabs_question("tabs_repeat", found.blocks))
    if found.mixes:
        frame = {"tab": found.mixes.frame.page.name, "header_rows": found.mixes.count}
        frame["records"] = "across" if found.mixes.frame.across else "down"
        mixes = Draft(
            brief,
            [found.mixes],
            found.layout.mixes or Layout.model_validate({"task": layout.task, **frame}),
        )
        _complete(mixes, found.source)
        drafts.append(mixes)
        layout = layout.model_copy(update={"mixes": mixes.to_layout()})
    questions = list(chain(found.questions, *(draft.questions for draft in drafts)))
    if not found.questions:
        _require_named_columns(drafts, brief)
    once = {(q.code, q.heading, q.sentence): q for q in questions}
    return Suggestion(layout, list(once.values()), found.source, found.blocks, found.mixes)


def _complete(draft: Draft, source: Source) -> None:
    headings.propose(draft)
    rows.leave_out(draft)
    if not draft.brief.is_concrete:
        sieves.settle(draft)
    rows.ask_about_other_tables(draft)
    meanings.settle(draft)
    rivals.settle(draft)
    fixed_values.fix_from_title(draft)
    date_forms.settle(draft)
    measures.settle_units(draft)
    measures.settle_decimal_mark(draft)
    if not source.shows_percentages:
        measures.ask_about_fractions(draft)
    missing.ask_about_sizes(draft)
    missing.ask_about_slurry(draft)
    filling.settle(draft)
    if sieves.has_curves(draft):
        readings.settle_sieve_unit(draft)
        readings.settle_readings(draft)
    measures.ask_about_unstated_units(draft)
    headings.ask_about_open_columns(draft)
    cell_words.ask_about_outcomes(draft)
    cell_words.ask_about_voiding_remarks(draft)


def _merged(layouts: Sequence[Layout]) -> Layout:
    """One layout for tabs whose headings differ a little."""
    if (
        len({layout.readings for layout in layouts}) > 1
        or len({x.sieve_unit for x in layouts} - {""}) > 1
    ):
        raise InputError("the tabs give their sieves or readings in different ways; choose one tab")
    columns = {key_of(c.heading): c for layout in reversed(layouts) for c in layout.columns}
    order = dict.fromkeys(key_of(c.heading) for layout in layouts for c in layout.columns)
    marks = {layout.decimal_mark for layout in layouts}
    return layouts[0].model_copy(
        update={
            "columns": tuple(columns[key] for key in order),
            "fixed": tuple({one.role: one for layout in layouts for one in layout.fixed}.values()),
            "leave_out": tuple(dict.fromkeys(chain(*(layout.leave_out for layout in layouts)))),
            "terms": {text: term for layout in layouts for text, term in layout.terms.items()},
            "decimal_mark": marks.pop() if len(marks) == 1 else "",
            "sieve_unit": max(layout.sieve_unit for layout in layouts),
        }
    )


def _repeat_each_other(drafts: Sequence[Draft]) -> bool:
    """A copy of a tab, or a tab that gathers the others, would count each result twice."""
    tabs: list[set[object]] = []
    for draft in drafts:
        if sieves.has_curves(draft):  # two soils may well grade alike, and each is answered alone
            return False
        for block in draft.blocks:
            lines = block.body[draft.are_records(block)].tolist()
            tabs.append({tuple(sorted(filter(None, line))) for line in lines})
    seen = Counter(chain(*tabs))
    return any(2 * sum(seen[line] > 1 for line in tab) > len(tab) for tab in tabs)


def _require_named_columns(drafts: Sequence[Draft], brief: Brief) -> None:
    """A mistyped heading in an option must not pass unnoticed."""
    proposals = [(draft, proposal) for draft in drafts for proposal in draft.proposals]
    used = {
        brief.answer_to(one.heading.text, draft.blocks[0].frame.column_name(one.heading.at))
        for draft, one in proposals
    }
    known = {one.role for _, one in proposals} | {*brief.task.catalogue}
    known |= {one.role for draft in drafts for one in draft.layout.fixed}
    absent = [heading for heading in brief.answers if heading not in used]
    absent += [text for text, name in brief.factors.items() if name not in known]
    keys = {key_of(one.heading.text) for _, one in proposals} | {"none"}
    absent += [text for text in brief.options.said("fill_down") if key_of(text) not in keys]
    if absent:
        names = [one.heading.text for _, one in proposals]
        raise InputError(f"the file has no column {listed(absent)}; it has {listed(names, 60)}")
