"""Each column's role: as the user says, as it was saved, or as its heading is declared."""

import re
from dataclasses import replace
from difflib import get_close_matches

from service.concrete.catalogue import MASS_SUFFIX, STRENGTH
from service.grouting.catalogue import SIEVE_SIZE
from service.reading.apply import dates
from service.reading.apply.frame import Heading
from service.reading.apply.numbers import split
from service.reading.apply.units import conversion
from service.reading.layout import IGNORE, LABEL, OPEN, UNREAD, Column
from service.reading.questions import Answer
from service.reading.roles import DATES, LOAD, PLACES, READING, TEST_DATE
from service.reading.suggest.draft import Draft, Proposal
from service.reading.suggest.grammar import own_ingredient
from service.reading.suggest.header import is_an_answer
from service.reading.suggest.qualifiers import Meaning, is_dose, suits
from service.reading.suggest.wording import dissect, split_basis
from service.reading.table import Cells
from service.reading.words import joined, key_of, squash

_OF_AN_ANSWER = re.compile(
    r"(predicted|lower|upper|conformity|domain|chance|cusum|input|forecast|set|moving|verdict|rule"
    r"|reason|probability|in_spec)(_.+)?|deviation_sd|flags|binding_limit|cost_per_m3|volume_m3"
    r"|confidence|notes|error|settings|status|(expected|ann|svr|gp)_mpa|basis|model_id|stated .+"
)
# By difflib's ratio: one wrong letter in seven; and enough for a suggestion, as "ciment" is.
_PLAINLY_ALIKE, _SOMEWHAT_ALIKE = 0.85, 0.6
_OLD_ENCODINGS = ("cp1252", "cp1251", "cp1250")
_MOST_ANSWERS, _MOST_RANKED = 4, 60
_KINDS_OF_READING = ["passing (%)", "retained on each sieve (g)", "cumulative retained (%)"]


def propose(draft: Draft) -> None:
    first, brief = draft.blocks[0], draft.brief
    stated = {key_of(column.heading): column for column in draft.layout.columns}
    is_ours = is_an_answer(first)
    for heading in first.headings:
        own = brief.declared(heading.tiers) if heading.tiers else Meaning()
        if is_ours and is_of_an_answer(heading.text, own):
            own = Meaning(LABEL)
        proposal = Proposal(heading, Cells.of([]), own, own)
        draft.proposals.append(proposal)
        column = stated.get(key_of(heading.text))
        if answer := brief.answer_to(heading.text, first.frame.column_name(heading.at)):
            _take_answer(proposal, brief.answers[answer], draft, "option")
        elif column and column.role != OPEN:
            _take_saved(proposal, column, draft, is_given=bool(brief.options.layout))
        elif own.role not in brief.factors.values() and heading.tiers:
            _recall(proposal, draft)
    for proposal in draft.unstated(*PLACES) if is_ours else ():  # as we restate the user's own
        if proposal.heading.text == proposal.role and draft.of(proposal.role)[1:]:
            proposal.become(LABEL)


def is_of_an_answer(heading: str, own: Meaning = Meaning()) -> bool:  # noqa: B008
    """In a sheet that groutwall wrote, such as a design that has been filled in."""
    is_our_style = own.role == OPEN and bool(re.fullmatch(r"[a-z][a-z0-9_]+", heading))
    return is_our_style or bool(_OF_AN_ANSWER.fullmatch(heading))


def _recall(proposal: Proposal, draft: Draft) -> None:
    """An answer that was given for another sheet with this heading."""
    earlier = draft.brief.remembered(proposal.heading.text)
    if isinstance(earlier, str):
        if not (earlier == IGNORE and _bears_on_acceptance(proposal, draft)):
            _take_answer(proposal, earlier, draft, "saved")
    elif earlier and (earlier.answered or proposal.role == OPEN) and earlier.role != READING.name:
        _take_saved(proposal, earlier.model_copy(update={"fill_down": "", "year": None}), draft)


def _take_saved(proposal: Proposal, column: Column, draft: Draft, is_given: bool = False) -> None:
    is_for_training = column.answered == "training" and column.role in (LABEL, IGNORE)
    if is_for_training and _bears_on_acceptance(proposal, draft):
        return
    proposal.origin, proposal.column = "saved", column
    proposal.meaning = Meaning(
        column.role,
        column.unit,
        column.age_days,
        tuple(column.specimen.split()),
        column.shape,
        column.statistic,
        column.date_format,
        percent=proposal.own.percent,
        sieve=column.sieve,
    )
    _let_stated_unit_win(proposal, draft, must_agree=is_given)


def _bears_on_acceptance(proposal: Proposal, draft: Draft) -> bool:
    """What training left out is still read, or asked about, if a verdict may rest on it."""
    if draft.brief.purpose == "train":
        return False
    own = proposal.own
    fields = [draft.brief.variable(role) for role in (own.role, *own.choices) if role not in UNREAD]
    is_judged = any(v.role not in ("factor", "ingredient") or v.name == "specimen" for v in fields)
    return is_judged or (own.role == OPEN and may_hold_results(own))


def may_hold_results(meaning: Meaning) -> bool:
    is_force = suits(LOAD, meaning.unit) and meaning.unit.lower() != "lb"
    return bool(meaning.age_days) or suits(STRENGTH, meaning.unit) or is_force


def _take_answer(proposal: Proposal, text: str, draft: Draft, origin: str) -> None:
    """Whatever the answer leaves unsaid is taken from the heading: its unit, age or number."""
    brief, own, heading = draft.brief, proposal.own, " ".join(proposal.heading.tiers)
    target = brief.target(text)
    proposal.origin = "option" if origin == "option" else "saved"
    is_training = brief.purpose == "train" or origin != "option"
    proposal.details["answered"] = "training" if is_training else "site"
    wording = dissect(heading, brief.vocabulary).without(brief.vocabulary)
    variable = brief.variable(target.role)
    is_aged = variable.role in ("result", "limit") or variable is TEST_DATE
    proposal.meaning = replace(
        target,
        age_days=target.age_days or (wording.age_days if is_aged else None),
        marks=target.marks or own.marks or tuple(w for w in wording.words if w.isdigit()),
        shape=target.shape or own.shape,
        statistic=target.statistic or own.statistic,
        date_format=wording.date_format or target.date_format,
        percent=target.percent or wording.percent,
        sieve=target.sieve or own.sieve,
        is_weak=False,
    )
    if target.role in UNREAD or variable.is_text or target.role == READING.name:
        return
    _let_stated_unit_win(proposal, draft, must_agree=origin == "option")
    # A field's exact name gives its own unit, unless the heading has a word that may be another.
    is_unclear = variable.role == "result" and not all(
        t for _, t in brief.vocabulary.phrases(wording.asides)
    )
    if not proposal.meaning.unit and text.split()[0] == target.role and not is_unclear:
        proposal.meaning = replace(proposal.meaning, unit=variable.unit.replace("1", ""))


def stated_unit(proposal: Proposal, draft: Draft) -> str:
    heading, vocabulary = " ".join(proposal.heading.tiers), draft.brief.vocabulary
    proportion = split_basis(heading)[1] if proposal.role.endswith(MASS_SUFFIX) else ""
    return proportion or proposal.own.unit or dissect(heading, vocabulary).without(vocabulary).unit


def _let_stated_unit_win(proposal: Proposal, draft: Draft, must_agree: bool) -> None:
    """A unit in the heading outranks a saved one, and is never overruled in silence."""

    variable, given = draft.variable(proposal), proposal.meaning.unit
    stated = stated_unit(proposal, draft)
    if proposal.role in UNREAD or variable.is_text or not stated or variable.unit == "1":
        return
    in_heading, in_answer = conversion(variable, stated), conversion(variable, given)
    if given and in_answer and in_answer.per:  # the answer is to what a proportion is of
        basis = f"{'% of' if stated.startswith('%') else 'ratio to'} {in_answer.per}"
        is_share = stated.startswith(("%", "ratio")) and in_answer.per != "load"
        if is_share or not in_heading:
            proposal.meaning = replace(proposal.meaning, unit=basis if is_share else given)
            return
    if given and (not in_heading or in_heading == in_answer or in_heading.per == "load"):
        return
    if given and must_agree:
        draft.ask("unit_contradicted", proposal, [proposal.role], unit=given, stated=stated)
    proposal.meaning = replace(proposal.meaning, unit=stated)


def ask_about_open_columns(draft: Draft) -> None:
    """An empty column stays open, but holds nothing up until something is written in it."""
    for number, proposal in enumerate(draft.of(OPEN)):
        if draft.brief.rest and not may_hold_results(proposal.meaning):
            proposal.become(draft.brief.rest)
            proposal.details["answered"] = "training" if draft.brief.purpose == "train" else ""
        elif not all(map(_is_nothing, proposal.cells.texts(10))):
            code = "several_meanings" if proposal.meaning.is_declared else "unknown_heading"
            ranked = _ranked(proposal, draft) if number < _MOST_RANKED else [LABEL]
            is_garbled = not (
                proposal.heading.text.isascii() or "utf" in (draft.layout.encoding or "utf")
            )
            other = [Answer("read", f"encoding={name}") for name in _OLD_ENCODINGS * is_garbled]
            draft.ask(code, proposal, ranked, *other, has_numbers=_has_numbers(proposal, draft))


def _is_nothing(text: str) -> bool:
    return not text.strip("-\u2013\u2014")


def _has_numbers(proposal: Proposal, draft: Draft) -> bool:
    """With or without a unit, or as a range. A code such as 12A is text, and so is a date."""
    known = draft.brief.vocabulary.units
    for cell in proposal.cells.different:
        if str(cell).startswith("#") and not str(cell)[1:2].isdigit():  # a spreadsheet's error
            return True
        found = split(cell)
        is_a_time = found and found[1] and (":" in found[1] or dates.written(cell))
        is_bare = found and (squash(found[1]) in known or not any(map(str.isalpha, found[1])))
        if is_bare and not is_a_time:
            return True
    return False


def _ranked(proposal: Proposal, draft: Draft) -> list[str]:
    """Likely answers, the likeliest first. A mere likeness to a name ranks below `label`."""
    meaning, brief = proposal.meaning, draft.brief
    if meaning.is_declared:
        return [*meaning.choices, LABEL]
    likely = [*meaning.choices, *resembled(proposal.heading, draft)]
    possible = resembled(proposal.heading, draft, _SOMEWHAT_ALIKE)
    if not brief.is_concrete:
        likely += _KINDS_OF_READING * draft.has(SIEVE_SIZE.name)
    elif may_hold_results(meaning):
        likely.append(LOAD.name if suits(LOAD, meaning.unit) else STRENGTH.name)
    elif any(map(dates.written, proposal.cells.texts(3))):
        likely += DATES
    elif proposal.numeric_share() > 0.5:
        name = own_ingredient(proposal.heading.text, brief.vocabulary)
        if is_dose(meaning.unit):
            likely.append(name)
        elif not meaning.unit:
            possible += [STRENGTH.name, *[name] * bool(proposal.heading.tiers)]
    return [*likely[:_MOST_ANSWERS], LABEL, *possible[:_MOST_ANSWERS]]


def resembled(heading: Heading, draft: Draft, least: float = _PLAINLY_ALIKE) -> list[str]:
    """The fields that a heading would name, but for a slip of the keys."""
    vocabulary = draft.brief.vocabulary
    rest = dissect(" ".join(heading.tiers), vocabulary).without(vocabulary)
    stem = joined(rest.words)
    keys = [key for key in vocabulary.names if len(key) > 3]
    alike = [key for key in keys if len(key) == len(stem) and sorted(key) == sorted(stem)]
    alike += get_close_matches(stem, keys, len(keys), least)  # many names may mean one field
    fields = (
        draft.brief.variable(n.role)
        for key in alike
        for n in vocabulary.names[key]
        if n.role != LABEL
    )
    return list(dict.fromkeys(f.name for f in fields if not rest.unit or suits(f, rest.unit)))
