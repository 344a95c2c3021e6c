"""Values for every row: from the user, from the title, or from a tab's name."""

import re
from collections.abc import Iterator, Sequence

from service.concrete.catalogue import AGE, BATCH, CAST_DATE, MIX_ID, PROPERTY
from service.core.errors import InputError
from service.core.labels import LOCATION
from service.core.limits import MAX_TEXT_LENGTH
from service.grouting.case import GRADING
from service.reading import roles
from service.reading.apply import dates, numbers
from service.reading.apply.records import Tab, labelled
from service.reading.derive.specimens import SPECIMEN, described
from service.reading.layout import OPEN, UNREAD, Fixed
from service.reading.questions import Answer, Question
from service.reading.roles import (
    AREA,
    LOAD,
    READING,
    WIDTHS,
)
from service.reading.suggest.brief import Brief
from service.reading.suggest.draft import Draft
from service.reading.suggest.qualifiers import Meaning
from service.reading.suggest.sieves import has_curves
from service.reading.words import key_of, listed, words

_SIZES = tuple(size.name for size in WIDTHS)
_FROM_A_CURVE = (*GRADING, "fines_pct", READING.name, "size_mm", "tare", "remarks")


def fix_settings(draft: Draft) -> None:
    """The user's values. One that the title shows is tied to that cell."""
    settings = settings_of(draft.brief, draft.title())
    for fixed in draft.layout.fixed:
        is_answered = any(one.role == fixed.role for one in settings)
        if fixed.title_cell and not (is_answered or _is_in_every_title(fixed.title_cell, draft)):
            _ask_again(fixed, draft)
    for fixed in settings:
        draft.fix(fixed)


def settings_of(brief: Brief, title: Sequence[str]) -> list[Fixed]:
    found = []
    for setting in brief.options.settings:
        name, _, value = (part.strip() for part in setting.partition("="))
        meaning = _setting(name, brief)
        if meaning.role in UNREAD or not value or len(setting) > MAX_TEXT_LENGTH:
            names = listed([*brief.vocabulary.variables, *brief.own], 99)
            raise InputError(f"write a setting as FIELD=VALUE, where FIELD is one of: {names}")
        shown = re.compile(rf"(?<![\w./-]){re.escape(value)}(?![\d.,]?\d)", re.IGNORECASE)
        cell = next((text for text in title if shown.search(text)), "")
        is_limit = brief.variable(meaning.role).role == "limit"
        found.append(_fixed(name, meaning, value, brief, title_cell="" if is_limit else cell))
    for text in brief.options.said("title"):
        label, _, target = text.rpartition("=")
        found.append(_fixed(label, brief.target(target), "", brief, source="title"))
    for target in brief.options.said("tab_name"):
        found.append(_fixed(target, brief.target(target), "", brief, source="tab"))
    return found


def _setting(name: str, brief: Brief) -> Meaning:
    try:
        return brief.target(name)
    except InputError:
        return Meaning()


def _fixed(heading: str, meaning: Meaning, value: str, brief: Brief, **more: str) -> Fixed:
    known = brief.inputs.get(meaning.role)
    is_own = meaning.role in brief.own and brief.variable(meaning.role).role == "factor"
    return Fixed.model_validate(
        {
            "heading": heading[:MAX_TEXT_LENGTH],
            "role": meaning.role,
            "unit": "" if is_own else meaning.unit or "kN" * (meaning.role == LOAD.name),
            "age_days": meaning.age_days,
            "shape": meaning.shape,
            "category": is_own and (known.is_text if known else not numbers.split(value)),
            "date_format": meaning.date_format,
            "value": value * ("source" not in more),
            **more,
        }
    )


def _is_in_every_title(text: str, draft: Draft) -> bool:
    return all(
        key_of(text) in {key_of(cell) for line in block.title() for cell in line}
        for block in draft.blocks
    )


def _ask_again(fixed: Fixed, draft: Draft) -> None:
    now = [v for label, v in _facts(draft) if _setting(label, draft.brief).role == fixed.role]
    answers = tuple(Answer("set", f"{fixed.role}={value}") for value in dict.fromkeys([*now, ""]))
    fields = {"role": fixed.role, "text": fixed.title_cell}
    draft.questions.append(Question("title_changed", None, fields, answers))


def _facts(draft: Draft) -> Iterator[tuple[str, str]]:
    """Each label outside the records, with the value that follows it."""
    for block in draft.blocks[:50]:
        for label, value in labelled(Tab(block, {}, draft.reasons(block))):
            if label and value:
                yield label, value


def fix_from_title(draft: Draft) -> None:
    """A declared name and its value, as in "Cube size: 150 mm", where no column gives it."""
    facts = [(label, value, draft.brief.declared([label])) for label, value in _facts(draft)]
    is_one_casting = not draft.of(CAST_DATE.name) and any(
        said.role == CAST_DATE.name and not said.is_weak for _, _, said in facts
    )
    for label, value, said in facts:
        role = said.role or (said.choices[0] if said.is_declared else OPEN)
        if role in UNREAD or draft.has(role) or said.is_weak:
            continue
        is_of_the_batch = is_one_casting and _is_of_a_batch(role, label, draft)
        if not (is_of_the_batch or _may_be(role, value, draft)):
            continue
        # A size is tied to its cell if every tab has that cell. All else is read from each title.
        cell = next(
            (text for text in draft.title() if text.startswith(label) and value in text), ""
        )
        is_tied = role in _SIZES and cell and _is_in_every_title(cell, draft)
        origin = {"title_cell": cell} if is_tied else {"source": "title"}
        draft.fix(
            _fixed(label, Meaning(role, said.unit, shape=said.shape), value, draft.brief, **origin)
        )
    is_one_for_each_tab = len(draft.blocks) > 1 and has_curves(draft)
    if is_one_for_each_tab and not draft.has(LOCATION.name):
        role = LOCATION.name if draft.has("depth_m", "reference") else "reference"
        draft.fix(Fixed(heading=role, role=role, source="tab"))


def _may_be(role: str, value: str, draft: Draft) -> bool:
    """Whether a title may give this field for all the rows, and with this value."""
    is_of_its_kind = draft.brief.variable(role).is_text or bool(numbers.split(value))
    if not draft.brief.is_concrete:
        return has_curves(draft) and role not in _FROM_A_CURVE and is_of_its_kind
    shape, width, *_ = described(value)
    if role in _SIZES:
        return draft.has(LOAD.name) and not draft.has(*_SIZES, AREA.name) and width > 0
    if role in roles.DATES:
        return bool(dates.written(value))
    if role == SPECIMEN:
        return shape == "core" or (bool(shape) and draft.has(LOAD.name))
    return role in (MIX_ID.name, AGE.name) and is_of_its_kind


def _is_of_a_batch(role: str, label: str, draft: Draft) -> bool:
    """What only the form of one casting gives in its title. A bare "Ref" may be the form's own."""
    is_bare = draft.brief.vocabulary.cover(words(label), {"numbering"})
    is_fresh = role in PROPERTY and not PROPERTY[role].ages
    return is_fresh or (role in (BATCH.name, LOCATION.name) and not is_bare)
