"""Units, ages, dates and the decimal mark: settled by the sheet where it allows only one answer."""

import re
from collections.abc import Sequence

import numpy as np

from service.concrete.catalogue import (
    AGE,
    BREAK_AGE,
    BREAK_STRENGTH,
    CAST_DATE,
    PROPERTIES,
    PROPERTY,
    STRENGTH,
)
from service.core.errors import InputError
from service.core.units import name_in_words
from service.reading.apply import numbers
from service.reading.apply.units import (
    BASES,
    BINDER,
    BINDER_AND_CLAY,
    CEMENT,
    PER_LOAD,
    WATER,
    conversion,
    usual_units,
)
from service.reading.derive import derive
from service.reading.derive.masses import GROUPS_IN
from service.reading.layout import LABEL, UNREAD
from service.reading.questions import Answer, Question
from service.reading.roles import LOAD, OF_A_SIEVE_SHEET, SLURRY, VOLUME
from service.reading.suggest.draft import Draft, Proposal
from service.reading.suggest.headings import stated_unit
from service.reading.suggest.qualifiers import suits
from service.reading.suggest.wording import dissect
from service.reading.words import squash

# A rough 28-day strength, good to a factor of about two: 16 MPa where binder equals water, and a
# power of binder/water from there. The powers are near those fitted to plain concrete (Yeh 1998)
# and to cemented soil (Zhang et al. 2022).
_AT_EQUAL_MASSES, _POWER_RICH, _POWER_LEAN = 16, 1.3, 2.0
_AGE_POWER, _MATURE_DAYS = 0.3, 90  # which gives 28 days 1.5 times the strength of 7
# The nearest other units give numbers 10.2 times as large (kg/cm2) and 6.9 times as small (ksi).
# The upper end falls short of halfway, because kg/cm2 taken for MPa would pass a weak wall.
_CLEARLY_MPA = (0.2, 2.5)
# Some laboratories count these in the binder, and some do not. A site's own has no group.
_MAY_BE_BINDER = {"clay", "filler", ""}
# A new factor with a few cells that are no numbers is taken for numbers with typing errors.
_MOSTLY_NUMBERS = 0.8


def quantities(draft: Draft) -> list[Proposal]:
    """The columns of numbers that have a unit of their own."""
    return [
        one
        for one in draft.proposals
        if one.role not in UNREAD and not one.details.get("category")
        and not (variable := draft.variable(one)).is_text and variable not in OF_A_SIEVE_SHEET
        and not (one.column and one.column.category)
    ]  # fmt: skip


def settle_units(draft: Draft) -> None:
    _settle_categories(draft)
    for proposal in quantities(draft):
        _take_unit_from_elsewhere(proposal, draft)
    for proposal in quantities(draft):
        variable, unit = draft.variable(proposal), proposal.meaning.unit
        found = conversion(variable, unit)
        if variable.role == "factor" and variable.name not in draft.brief.task.catalogue:
            proposal.become(proposal.role, unit="")  # its name has whatever unit it has
        elif found is None:
            ask_for_unit("unit_unknown", proposal, draft)
        elif found.per == PER_LOAD:
            _settle_load(proposal, draft)
        elif found.per in BASES and not (proposal.is_stated or proposal.has_certain_basis):
            _ask_about_basis(proposal, found.per, draft)
    _ask_about_ages(draft)


def ask_for_unit(code: str, proposal: Proposal, draft: Draft, *likely: str) -> None:
    own = draft.variable(proposal).unit
    units = (*likely, *usual_units(draft.variable(proposal)))
    targets = [f"{proposal.role} ({unit})" for unit in units]
    if proposal.meaning.unit == "L/m3":  # by its density, which for most admixtures is about this
        targets = [f"{proposal.role} (1.1 kg/m3)"]
    draft.ask(code, proposal, [*targets, LABEL], unit=own)


def _settle_categories(draft: Draft) -> None:
    """A site's own factor is a number or a category, as its model says or its cells are."""
    for proposal in draft.of(*draft.brief.own):
        known = draft.brief.inputs.get(proposal.role)
        if draft.variable(proposal).role == "factor" and not proposal.column:
            texts = proposal.cells.texts(200)
            found = filter(None, map(numbers.split, texts))
            plain = sum(not rest or bool(proposal.meaning.unit) for _, rest in found)
            is_new = known is None or proposal.role in draft.brief.factors.values()
            is_text = (
                plain < _MOSTLY_NUMBERS * len(texts) if is_new else bool(known and known.is_text)
            )
            proposal.details["category"] = is_text


def _take_unit_from_elsewhere(proposal: Proposal, draft: Draft) -> None:
    """For a heading that states none: from its cells, from the title, or from its fellows."""
    variable, vocabulary = draft.variable(proposal), draft.brief.vocabulary
    if stated_unit(proposal, draft) or proposal.origin == "option" or variable.unit == "1":
        return
    after = {
        rest
        for found in map(numbers.split, proposal.cells.texts(50))
        if found and (rest := found[1])
    }
    in_cells = {vocabulary.units.get(squash(rest), rest) for rest in after}
    fellows = {one.meaning.unit for one in draft.of(proposal.role)} - {""}
    said, mentioned = _units_in_title(proposal, draft)
    has_bare = any(
        (found := numbers.split(text)) and not found[1] for text in proposal.cells.texts(50)
    )
    in_cells = set() if has_bare else {unit for unit in in_cells if suits(variable, unit)}
    own = conversion(variable, proposal.meaning.unit)
    if len(units := in_cells or said) == 1:
        proposal.become(proposal.role, unit=units.pop(), is_weak=proposal.meaning.is_weak)
    elif other := [unit for unit in (*said, *mentioned) if conversion(variable, unit) != own]:
        if not proposal.column:
            ask_for_unit("unit_missing", proposal, draft, *other)
    elif len(fellows) == 1 and variable.role == "result" and not proposal.meaning.unit:
        proposal.become(proposal.role, unit=fellows.pop())


def _units_in_title(proposal: Proposal, draft: Draft) -> tuple[set[str], set[str]]:
    """Those that a caption such as "Strengths in kg/cm2" gives, and those only mentioned."""
    variable, vocabulary = draft.variable(proposal), draft.brief.vocabulary
    said: set[str] = set()
    mentioned: set[str] = set()
    is_a_strength = variable.name in (STRENGTH.name, BREAK_STRENGTH.name, LOAD.name)
    for text in (
        dict.fromkeys(draft.title()) if is_a_strength or variable.role == "ingredient" else ()
    ):
        wording = dissect(text, vocabulary).without(vocabulary)
        phrases = [tags for _, tags in vocabulary.phrases([*wording.words, *wording.asides])]
        is_caption = all(phrases) and not re.search(r"\b\d", text)
        for unit in wording.units:
            if (found := conversion(variable, unit)) and not found.per and len(unit) > 1:
                (said if is_caption else mentioned).add(unit)
    return said, mentioned


def _settle_load(proposal: Proposal, draft: Draft) -> None:
    by_the_load = [
        one for one in draft.of_kind("ingredient") if one.meaning.unit in ("kg", "t", "lb")
    ]
    if not by_the_load:  # water in litres, beside masses for a cubic metre
        proposal.become(proposal.role, unit="L/m3")
    elif proposal.is_stated and proposal.meaning.unit == "kg" and not draft.has(VOLUME.name):
        proposal.become(proposal.role, unit="kg/m3")
    elif not draft.has(VOLUME.name) and proposal is by_the_load[0]:
        answers = Answer("set", f"{VOLUME.name}=1"), Answer("set", f"{VOLUME.name}=")
        draft.ask("volume_missing", proposal, [], *answers)


def _ask_about_basis(proposal: Proposal, basis: str, draft: Draft) -> None:
    """Ask where the mix has something that the heading's basis may or may not include."""
    others = (
        one
        for one in draft.of_kind("ingredient")
        if one.role not in (proposal.role, SLURRY.name, "cement_kg_m3")
        and any(text.strip("0.,-") for text in one.cells.texts(5))
    )
    groups = {draft.variable(one).group for one in others} - {*GROUPS_IN[basis]}
    groups |= {"clay"} if draft.has(SLURRY.name) and basis != BINDER_AND_CLAY else set()
    own_group = draft.variable(proposal).group
    if own_group == "binder":  # it may be added to the cement, or be a part of it
        bases: Sequence[str] = (CEMENT,)
    elif basis == BINDER and (groups & _MAY_BE_BINDER or own_group == "clay"):
        bases = (BINDER, BINDER_AND_CLAY)
    elif basis == CEMENT and proposal.role == WATER and groups & {"binder", ""}:
        bases = (CEMENT, BINDER)  # "w/c" is often written for the ratio to the whole binder
    else:
        return
    form = "{} (% of {})" if proposal.meaning.unit.startswith("%") else "{}/{}"
    draft.ask(
        "basis_unclear", proposal, [form.format(name_in_words(proposal.role), b) for b in bases]
    )


def _ask_about_ages(draft: Draft) -> None:
    """Where only the headings give ages, every heading needs one, unless they all give the same."""
    aged = [one for one in draft.of_kind("result") if getattr(draft.variable(one), "ages", True)]
    ages = sorted({one.meaning.age_days for one in aged if one.meaning.age_days})
    own_dates = [one for one in draft.of("test_date") if not one.meaning.age_days]
    if not ages or draft.has(AGE.name):
        return
    if all(one.meaning.age_days for one in aged):  # one date of testing cannot be that of two ages
        for date in own_dates:
            date.become(LABEL if ages[1:] else date.role, age_days=ages[0])
    elif not (own_dates and draft.has(CAST_DATE.name)):
        for proposal in (one for one in aged if not one.meaning.age_days):
            if ages[1:] or proposal.role in (STRENGTH.name, LOAD.name):
                draft.ask(
                    "age_missing", proposal, [f"{proposal.role} at {age:g} days" for age in ages]
                )
            else:
                proposal.become(proposal.role, age_days=ages[0])


def settle_decimal_mark(draft: Draft) -> None:
    numeric = (
        one for one in draft.proposals if one.role not in UNREAD and not draft.variable(one).is_text
    )
    cells = [proposal.cells for proposal in numeric]
    shown = set().union(*map(numbers.marks_shown, cells))
    stated = draft.layout.decimal_mark
    if (
        stated
        and len(shown) == 1
        and stated not in shown
        and not draft.brief.options.said("decimal_mark")
    ):
        answers = tuple(Answer("read", f"decimal_mark={mark}") for mark in (*shown, stated))
        draft.questions.append(Question("decimal_mark", None, {"stated": stated}, answers))
    elif not stated and len(shown) == 1:
        draft.state(decimal_mark=shown.pop())
    elif not (stated or shown) and draft.layout.separator in ("", ","):
        # Other separators come with decimal commas, and so with points between thousands.
        has_commas = any("," in str(cell) for one in cells for cell in one.different)
        draft.state(decimal_mark="" if has_commas else ".")


def ask_about_fractions(draft: Draft) -> None:
    """For a kind of workbook that gives a cell shown as 40% as 0.4."""
    for proposal in draft.proposals:
        if proposal.role not in UNREAD and "%" in (
            proposal.meaning.unit[:1],
            draft.variable(proposal).unit,
        ):
            values = [cell for cell in proposal.cells.different if isinstance(cell, float)]
            if values and 0 < max(values) <= 1:
                draft.ask("percent_format", proposal, [LABEL])


def ask_about_unstated_units(draft: Draft) -> None:
    """Results with no unit are taken in ours only where no other usual unit would fit them."""
    unstated = [one for one in quantities(draft) if not one.meaning.unit and one.cells.texts(2)]
    strengths = [one for one in unstated if one.role in (STRENGTH.name, BREAK_STRENGTH.name)]
    for proposal in strengths:
        if not _is_clearly_mpa(proposal, draft):
            ask_for_unit("unit_missing", proposal, draft)
    for proposal in unstated:
        values = numbers.parse_column(proposal.cells, ".", lambda unit: True).values
        needed = PROPERTY[proposal.role].unit_needed_below if proposal.role in PROPERTY else 0
        is_load = proposal.role == LOAD.name and not draft.has(STRENGTH.name)
        if is_load or 0 < np.nanmax(values, initial=0) < needed:
            ask_for_unit("unit_missing", proposal, draft)
        for measured in PROPERTIES:  # a limit with no unit is likelier in that of its results
            if proposal.role in (measured.column("spec_min"), measured.column("spec_max")):
                units = [one.meaning.unit for one in draft.of(measured.name)]
                if other := [
                    u for u in units if conversion(measured, u) != conversion(measured, "")
                ]:
                    ask_for_unit("unit_missing", proposal, draft, *other)


@np.errstate(all="ignore")  # a row with no water is refused for that
def _is_clearly_mpa(proposal: Proposal, draft: Draft) -> bool:
    """Whether the values are near a rough estimate from each row's water and binder."""
    try:
        values = derive(draft.records())
    except InputError:  # other questions must be answered first
        return False
    column = next((c for c in values.stated if c.spec.heading == proposal.heading.text), None)
    if column is None or not (values.stated[column] > 0).any():
        return True
    given, blank = values.numbers, values.blank()
    masses = {
        name: kg for name, kg in given.items() if draft.brief.variable(name).group == "binder"
    }
    richness = np.nansum([blank, *masses.values()], axis=0) / given.get(WATER, blank)
    ages = given.get(BREAK_AGE.name if proposal.role == BREAK_STRENGTH.name else AGE.name, blank)
    maturity = (
        np.minimum(proposal.meaning.age_days or np.nan_to_num(ages, nan=28), _MATURE_DAYS) / 28
    )
    expected = _AT_EQUAL_MASSES * richness ** np.where(richness > 1, _POWER_RICH, _POWER_LEAN)
    ratios = values.stated[column] / expected / maturity**_AGE_POWER
    ratios = ratios[(ratios > 0) & np.isfinite(ratios)]
    return bool(len(ratios)) and bool(_CLEARLY_MPA[0] <= np.median(ratios) <= _CLEARLY_MPA[1])
