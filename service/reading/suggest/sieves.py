"""A sieve sheet: which of its columns and rows are its curves, and which are beside them."""

import re

import numpy as np

from service.concrete.catalogue import BATCH
from service.core.labels import LOCATION
from service.grouting.case import GRADING
from service.grouting.catalogue import SIEVE_SIZE
from service.reading.grading import sieves
from service.reading.layout import LABEL, OPEN, STATED, LeaveOut
from service.reading.roles import OF_A_SIEVE_SHEET, READING, SIEVE_NAME, TARE, TOTAL
from service.reading.suggest.draft import Draft, Proposal
from service.reading.suggest.header import LEAST_SIEVES, is_an_answer, is_figure
from service.reading.suggest.qualifiers import OF_A_LIMIT
from service.reading.suggest.rows import add_rules
from service.reading.suggest.sieve_grammar import MEASURE_TAGS, Measure, is_total, sieve_tags
from service.reading.table import letters
from service.reading.words import words

_FINEST_SAND_MM = 0.1  # what passes a finer sieve is the soil's fines
_MOST_SIEVES = 500  # different texts in a column of sizes that are looked at


def has_curves(draft: Draft) -> bool:
    return draft.has(READING.name, SIEVE_SIZE.name)


def settle(draft: Draft) -> None:
    """A sheet with a D15 and a share passing 0.6 mm is a table of soils, whatever else it has.

    In an answer of ours, though, those two were worked out from the curve beside them.
    """
    of_sieves = [one for one in draft.proposals if one.meaning.sieve]
    fields = {role for one in of_sieves for role in one.meaning.choices}
    is_of_soils = draft.has(GRADING[1]) and (draft.has(GRADING[2]) or GRADING[2] in fields)
    is_of_soils &= not is_an_answer(draft.blocks[0])
    is_across = draft.blocks[0].frame.across
    is_long = not is_across and any(_lists_sieves(one) for one in draft.of(SIEVE_SIZE.name))
    if is_of_soils or (len(of_sieves) < LEAST_SIEVES and not is_long and not is_across):
        _read_as_soils(draft)
        return
    for proposal in draft.unstated(*GRADING, "fines_pct"):
        proposal.become(STATED)
    if is_long:
        _settle_sizes(draft)
        _settle_readings(draft)
        _settle_other_rows(draft)
        return
    if is_across:
        _settle_samples_across(draft)
    for proposal in draft.unstated(SIEVE_SIZE.name):
        proposal.become(LABEL)
    for proposal in draft.unstated(READING.name):
        if not proposal.meaning.sieve:
            proposal.become(TOTAL.name if "whole" in proposal.meaning.tags else OPEN)
    for proposal in draft.unstated(OPEN, LABEL):
        if is_total(proposal.heading.text, draft.brief.vocabulary):
            proposal.become(TOTAL.name)
    _keep_most_direct(draft)


def _lists_sieves(proposal: Proposal) -> bool:
    sized = [text for text in proposal.cells.texts(_MOST_SIEVES) if sieves.sizes_in(text)[0]]
    return proposal.is_stated or len(sized) > 1


def _read_as_soils(draft: Draft) -> None:
    has_a_curve = sum(bool(one.meaning.sieve) for one in draft.proposals) >= LEAST_SIEVES
    for proposal in draft.unstated(*(variable.name for variable in OF_A_SIEVE_SHEET)):
        meaning = proposal.meaning
        may_be_fines = meaning.sieve and not sieves.size_mm(meaning.sieve, "mm") >= _FINEST_SAND_MM
        if meaning.choices:
            proposal.become(meaning.choices[0], sieve="", unit="")
        elif may_be_fines and not draft.has("fines_pct"):
            draft.leave_open(proposal, "fines_pct")
        else:
            is_known = meaning.tags or has_a_curve or not meaning.sieve
            proposal.become(LABEL if is_known else OPEN, sieve="")


def _keep_most_direct(draft: Draft) -> None:
    """Where a test is given in several ways, the others only restate it."""
    readings = draft.of(READING.name)
    stated = [one for one in readings if one.is_stated]
    measures = [Measure.of(one.meaning.tags) for one in stated or readings]
    best = max(measures, key=lambda measure: measure.directness, default=Measure())
    for proposal in draft.unstated(READING.name):
        is_outranked = stated and not proposal.meaning.sieve
        if is_outranked or not Measure.of(proposal.meaning.tags).agrees_with(best):
            proposal.become(LABEL)


def _settle_sizes(draft: Draft) -> None:
    """A sedimentation that is printed beside the sieving joins its curve. Any other second column
    of sizes is a second table, or else gives the sieves' names.
    """
    sizes = draft.of(SIEVE_SIZE.name)
    first, last = sizes[0].heading.at, sizes[-1].heading.at
    if not any(first < one.heading.at < last for one in draft.of(READING.name)):
        best = max(
            sizes, key=lambda p: (p.is_stated, p.meaning.unit == "mm", p.meaning.unit == "um")
        )
        for other in sizes:
            if other is not best:
                other.become(SIEVE_NAME.name, unit="")
        return
    texts = (*draft.title(), *(one.heading.text for one in sizes))
    if not any("sedimentation" in draft.brief.vocabulary.tags_in(text) for text in texts):
        offset = draft.blocks[0].frame.first_column
        cuts = [offset + one.heading.at for one in sizes[1:]]
        ranges = zip([offset, *cuts], [*cuts, 0], strict=True)
        answers = [f"range={letters(start + 1)}:{letters(end)}" for start, end in ranges]
        draft.ask_of_sheet("tables_side_by_side", answers)


def _settle_readings(draft: Draft) -> None:
    """A sieve that is weighed with its soil is read only with its own mass beside it."""
    gross = [one for one in draft.unstated(READING.name) if "gross" in one.meaning.tags]
    if len(gross) < len(draft.of(READING.name)):
        is_net = not any(one.is_stated for one in draft.of(READING.name, TARE.name))
        for other in (*gross, *(draft.of(TARE.name) if is_net else ())):
            other.become(LABEL)
    elif not draft.has(TARE.name):
        for proposal in gross:
            draft.leave_open(proposal)
    _keep_most_direct(draft)
    for other in draft.of(READING.name)[len(draft.of(SIEVE_SIZE.name)) :]:
        if not other.is_stated:
            draft.leave_open(other)
    for proposal in draft.of(OPEN):
        if _is_a_limit(" ".join(proposal.heading.tiers), draft):
            proposal.become(LABEL)


def _is_a_limit(text: str, draft: Draft) -> bool:
    """As "Spec min" is, of a grading."""
    tags = draft.brief.vocabulary.tags_in(text)
    return bool(tags & OF_A_LIMIT) and "numbering" not in tags


def _settle_other_rows(draft: Draft) -> None:
    """Among the sieves stand the pan, the total, and facts or workings such as a depth or a D10."""
    rules = []
    for column in draft.of(SIEVE_SIZE.name, SIEVE_NAME.name):
        for text in column.cells.texts(_MOST_SIEVES):
            found = draft.brief.declared([text])
            if found.sieve == "pan" or "below" in found.tags:
                draft.add_terms({text: "pan"})
            elif is_total(text, draft.brief.vocabulary):
                draft.add_terms({text: "total"})
            elif found.sieve and np.isnan(sieves.size_mm(text, "mm")):
                if "each" not in found.tags or _take_as_fractions(draft):
                    draft.add_terms({text: found.sieve})
            elif found.role not in (OPEN, READING.name) and not is_figure(text):
                rules.append(LeaveOut(text=text, heading=column.heading.text))
    add_rules(rules, draft)


def _take_as_fractions(draft: Draft) -> bool:
    """Beside "2-0.5 mm", readings are what each sieve retained. False if a heading denies it."""
    readings, tags = draft.of(READING.name), {"retained", "each"}
    if not all(Measure.of(one.meaning.tags).agrees_with(Measure.of(tags)) for one in readings):
        return False
    for one in readings:
        one.become(READING.name, tags=one.meaning.tags | tags)
    return True


def _settle_samples_across(draft: Draft) -> None:
    """The cells beside the sieves' own heading name the samples, or say what was measured."""
    first = min((one.heading.at for one in draft.proposals if one.meaning.sieve), default=0)
    naming = (SIEVE_SIZE.name, READING.name, BATCH.name)
    heads = [
        one
        for one in draft.proposals
        if one.heading.at < first
        and (not one.heading.tiers or one.own.role in naming or BATCH.name in one.own.choices)
    ]
    # A column with a depth of its own is named after its borehole, as a tab is.
    name = LOCATION if draft.has("depth_m") and not draft.has(LOCATION.name) else BATCH
    for head in reversed(heads):
        texts = head.cells.texts(_MOST_SIEVES)
        is_name = any(len(t) < 3 or not sieve_tags(t, draft.brief.vocabulary) for t in texts)
        if not head.is_stated and head.role != BATCH.name:
            role = name.name if is_name and not draft.has(name.name) else LABEL
            head.become(role, unit="", sieve="")
    rules = [
        LeaveOut(text=text, heading=head.heading.text)
        for head in heads
        for text in head.cells.texts(_MOST_SIEVES)
        if _is_a_limit(text, draft)
        or (
            len(text) > 2
            and draft.brief.declared([text]).role in ("remarks", SIEVE_SIZE.name, TARE.name)
        )
    ]
    add_rules([*rules, *_other_measures(heads, draft)], draft)
    _ask_about_second_block(draft)


def _other_measures(heads: list[Proposal], draft: Draft) -> list[LeaveOut]:
    """Of "B1 % passing" and "B1 % retained" one is read, and its sample is B1."""
    said = {
        (head, text): tags
        for head in heads
        for text in head.cells.texts(_MOST_SIEVES)
        if Measure.of(tags := draft.brief.vocabulary.tags_in(text)).retained is not None
    }
    if not said:
        return []
    best = max(said.values(), key=lambda tags: Measure.of(tags).directness)
    others = [
        key for key, tags in said.items() if not Measure.of(tags).agrees_with(Measure.of(best))
    ]
    for proposal in draft.of(READING.name):
        proposal.become(READING.name, tags=proposal.meaning.tags | (best & MEASURE_TAGS))
    for head in (one for one in heads if one.role != LABEL):
        draft.add_terms({text: _bare_name(text, draft) for own, text in said if own is head})
        if others and not head.cells.filled.all():  # one name stands over several columns
            head.details["fill_down"] = "always"
    kept = {_bare_name(text, draft) for key in said.keys() - others for text in key[1:]}
    if lost := [text for _, text in others if _bare_name(text, draft) not in kept]:
        draft.ask_of_sheet("readings_unclear", [f"leave_out={text}" for text in lost])
    return [LeaveOut(text=text, heading=head.heading.text) for head, text in others]


def _bare_name(text: str, draft: Draft) -> str:
    """The sample's name in a heading such as "B1 (% passing)"."""
    tags = draft.brief.vocabulary.tags
    parts = re.split(r"([^\W_]+|%)", text)
    kept = (p for p in parts if not any(tags.get(w, set()) & MEASURE_TAGS for w in words(p)))
    return "".join(kept).strip(" ()[],.:_-")


def _ask_about_second_block(draft: Draft) -> None:
    """Sieving and sedimentation may share one size. More are a second table."""
    again = [p for p in draft.of(READING.name) if p.heading.text != " ".join(p.heading.tiers)]
    if len(again) > 1:
        frame, at = draft.blocks[0].frame, again[0].heading.at
        last = frame.first_column + at
        answers = [f"range=:{last}", f"range=A{last + 1}:"]
        draft.ask_of_sheet("second_header", answers, place=frame.column_name(at))
