"""Values for every row, from the user or from the title; and the columns that are still missing."""

import re
from collections.abc import Iterator, Sequence

from service.concrete.catalogue import (
    AGE,
    BREAK_STRENGTH,
    CAST_DATE,
    MASS_SUFFIX,
    MIX_ID,
    PROPERTY,
    SPEC_AGE,
    STRENGTH,
)
from service.core.errors import InputError
from service.core.labels import LOCATION
from service.core.limits import MAX_TEXT_LENGTH
from service.grouting.case import GRADING
from service.reading import roles
from service.reading.apply import dates, numbers
from service.reading.apply.records import Tab, labelled
from service.reading.apply.units import WATER, conversion
from service.reading.derive.specimens import SPECIMEN, described
from service.reading.layout import OPEN, UNREAD, Fixed
from service.reading.questions import Answer, Question
from service.reading.reshape import AGED_LIMITS
from service.reading.roles import (
    AREA,
    LOAD,
    READING,
    SLURRY,
    SLURRY_DOSE,
    SLURRY_SHARE,
    TEST_DATE,
    WIDTHS,
)
from service.reading.suggest.brief import Brief
from service.reading.suggest.draft import Draft
from service.reading.suggest.qualifiers import Meaning
from service.reading.suggest.sieves import has_curves
from service.reading.words import key_of, listed

_SIZES = tuple(size.name for size in WIDTHS)
# What a register's title may say for all its rows. A place there may be the whole wall.
_IN_A_REGISTERS_TITLE = (*_SIZES, SPECIMEN, MIX_ID.name, *roles.DATES, AGE.name)
_HINTS = {
    "soil_d15_mm": ", nor a grading curve",
    "grout_d85_um": ". A capital D85 is taken for the soil's; d15_d85_ratio may replace both sizes",
    AGE.name: ", nor the dates of casting and testing",
}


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
        shown = re.compile(rf"(?<![\w.]){re.escape(value)}(?![\d.,]?\d)", re.IGNORECASE)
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
    brief = draft.brief
    found: dict[str, tuple[str, Meaning, list[str]]] = {}
    for label, value in _facts(draft):
        meaning = brief.declared([label])
        role = meaning.role or (meaning.choices[0] if meaning.is_declared else OPEN)
        if role in UNREAD or draft.has(role) or meaning.is_weak or not _may_be(role, value, draft):
            continue
        found.setdefault(role, (label, Meaning(role, meaning.unit, shape=meaning.shape), []))[
            2
        ].append(value)
    for role, (label, meaning, values) in found.items():
        cells = [text for text in draft.title() if text.startswith(label) and values[0] in text]
        if (
            role in _SIZES
            and len(set(values)) == 1
            and cells
            and _is_in_every_title(cells[0], draft)
        ):
            draft.fix(_fixed(label, meaning, values[0], draft.brief, title_cell=cells[0]))
        else:
            draft.fix(_fixed(label, meaning, values[0], draft.brief, source="title"))
    is_one_for_each_tab = len(draft.blocks) > 1 and has_curves(draft)
    if is_one_for_each_tab and not draft.has(LOCATION.name):
        role = LOCATION.name if draft.has("depth_m", "reference") else "reference"
        draft.fix(Fixed(heading=role, role=role, source="tab"))


def _may_be(role: str, value: str, draft: Draft) -> bool:
    if not draft.brief.is_concrete:
        is_of_the_sample = role not in (
            *GRADING,
            "fines_pct",
            READING.name,
            "size_mm",
            "remarks",
            "tare",
        )
        is_number = draft.brief.variable(role).is_text or bool(numbers.split(value))
        return has_curves(draft) and is_of_the_sample and is_number
    if role in _SIZES:
        return (
            draft.has(LOAD.name)
            and not draft.has(*_SIZES, AREA.name)
            and described(value).width > 0
        )
    if role in roles.DATES:
        return bool(dates.written(value))
    if role == SPECIMEN:
        return bool(described(value).shape) and (
            draft.has(LOAD.name) or described(value).shape == "core"
        )
    return role in _IN_A_REGISTERS_TITLE and (role != AGE.name or bool(numbers.split(value)))


def ask_about_sizes(draft: Draft) -> None:
    """Of the specimens that were loaded, and the concentration of a slurry."""
    loads = [one for one in draft.of(LOAD.name) if one.cells.texts(2)]
    kinds = [text for one in draft.of(SPECIMEN) for text in one.cells.texts(9)]
    kinds += [one.value for one in draft.layout.fixed if one.role == SPECIMEN]
    is_sized = draft.has(*_SIZES, AREA.name) or any(described(text).width > 0 for text in kinds)
    if loads and not is_sized and not draft.has(STRENGTH.name):
        answers = (
            Answer("set", text)
            for text in ("side_mm=150", "side_mm=100", "diameter_mm=150", "diameter_mm=100")
        )
        draft.ask("size_missing", loads[0], [], *answers)
    for slurry in draft.of(SLURRY.name):
        is_counted = draft.has("bentonite_kg_m3") and any(
            w.meaning.statistic == "total" for w in draft.of(WATER)
        )
        for share in draft.of(SLURRY_SHARE.name, SLURRY_DOSE.name):
            if not share.meaning.unit and not share.is_stated:
                draft.ask("unit_missing", share, [SLURRY_SHARE.name, SLURRY_DOSE.name])
        if draft.has(SLURRY_SHARE.name, SLURRY_DOSE.name) or is_counted:
            continue
        if percent := slurry.meaning.percent:
            draft.fix(
                Fixed(heading=SLURRY_SHARE.name, role=SLURRY_SHARE.name, value=f"{percent:g}")
            )
        elif any(text.strip("0.,-") for text in slurry.cells.texts(5)):
            draft.ask("concentration_missing", slurry, [], Answer("set", f"{SLURRY_SHARE.name}="))


def ask_about_missing(draft: Draft, has_mixes: bool) -> None:
    """`has_mixes` says that the weights of a named mix can be found elsewhere."""
    for role in _missing(draft, has_mixes):
        variable = draft.brief.variable(role)
        likely = sorted(draft.of(OPEN), key=lambda one: role not in one.meaning.choices)
        fitting = [one for one in likely if one.numeric_share() > 0.5 or variable.is_text]
        headings = [one.heading.text for one in fitting if conversion(variable, one.meaning.unit)]
        # An open column's own question offers the ways in which it may hold a curve's readings.
        if not (role == READING.name and fitting):
            draft.questions.append(missing_column(role, headings[:3]))


def missing_column(role: str, headings: Sequence[str] = ()) -> Question:
    answers = [Answer("column", f"{heading}={role}") for heading in headings]
    answers += [Answer("set", f"{role}=")] * (
        role not in (STRENGTH.name, READING.name, "groutable")
    )
    return Question("column_missing", None, {"role": role, "hint": _HINTS.get(role, "")}, answers)


def _missing(draft: Draft, has_mixes: bool) -> list[str]:
    brief = draft.brief
    given = {*draft.to_layout().roles(), *brief.supplied}
    given |= {*GRADING} if draft.has(READING.name) else set()
    if draft.has("size_mm") and not draft.has(READING.name):
        return [READING.name]
    if not brief.is_concrete:
        return [
            *brief.task.missing(given),
            *[brief.task.outcome.name]
            * (brief.purpose == "train" and brief.task.outcome.name not in given),
        ]
    if brief.supplied >= {*brief.task.catalogue}:
        return []
    measured = [PROPERTY[name] for name in given if name in PROPERTY] + [STRENGTH] * (
        LOAD.name in given
    )
    has_weights = any(name.endswith(MASS_SUFFIX) for name in given)
    missing = brief.task.missing(given | ({WATER} if SLURRY.name in given else set()))
    if not has_weights and (brief.purpose == "review" or (has_mixes and MIX_ID.name in given)):
        missing = [name for name in missing if not name.endswith(MASS_SUFFIX)]
    if _has_ages(draft, given) or (
        brief.purpose == "review" and measured and not any(p.ages for p in measured)
    ):
        missing = [name for name in missing if name != AGE.name]
    has_result = STRENGTH in measured or (
        brief.purpose == "review" and (measured or BREAK_STRENGTH.name in given)
    )
    return missing if has_result or brief.purpose == "predict" else [*missing, STRENGTH.name]


def _has_ages(draft: Draft, given: set[str]) -> bool:
    """From the dates, or from the headings. A prediction with limits must know their one age."""
    in_headings = any(one.meaning.age_days for one in draft.of_kind("result"))
    if draft.brief.purpose == "predict":
        is_spec_aged = SPEC_AGE.name in given or any(
            one.meaning.age_days for one in draft.of_kind("limit")
        )
        in_headings = is_spec_aged or (in_headings and not given & AGED_LIMITS)
    own_dates = any(
        one.role == TEST_DATE.name and not one.age_days
        for one in (*draft.to_layout().columns, *draft.layout.fixed)
    )
    return in_headings or (own_dates and CAST_DATE.name in given)
