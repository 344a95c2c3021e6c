"""Results whose heading states no unit. They are taken in ours only where that is clearly meant."""

import re
from collections.abc import Sequence

import numpy as np

from service.concrete.catalogue import AGE, BREAK_AGE, BREAK_STRENGTH, PROPERTIES, STRENGTH
from service.core.arrays import Floats
from service.core.units import FACTORS, split_name
from service.reading.draft import Column, Draft
from service.reading.results import Series
from service.reading.table import text_of
from service.reading.wording import take_units
from service.reading.words import factor_of, tokens

# A rough 28-day strength, good to a factor of about two: 16 MPa where binder equals water, and a
# power of binder/water from there. The powers are near those fitted to plain concrete (Yeh 1998)
# and to cemented soil (Zhang et al. 2022).
_AT_EQUAL_MASSES, _POWER_RICH, _POWER_LEAN = 16, 1.3, 2.0
_AGE_POWER, _MATURE_DAYS = 0.3, 90  # which gives 28 days 1.5 times the strength of 7
# The nearest other units give numbers 10.2 times as large (kg/cm2) and 6.9 times as small (ksi).
# The upper end falls short of halfway, because kg/cm2 taken for MPa would pass a weak wall.
_CLEARLY_MPA = (0.2, 2.5)
_STRENGTH_UNITS = ("MPa", "kg/cm2", "kPa", "psi")
_SAID_TO_BE_MPA = re.compile(r"\b(strengths?|results)( are)? in (mpa|n/mm)", re.I)


def question(draft: Draft, series: Sequence[Series]) -> None:
    ages = draft.numbers.get(AGE.name, np.full(len(draft), np.nan))
    for measured, age_days, _, _, values, column in series:
        if column.meaning.field != measured.name or _states_unit(column):
            continue
        if measured is STRENGTH:
            _question_strength(column, values, ages if age_days is None else age_days, draft)
        elif 0 < np.nanmax(values, initial=0) < measured.unit_needed_below:
            _ask(column, list(FACTORS[measured.unit])[:6])
    for column in draft.of(BREAK_STRENGTH.name):
        if not _states_unit(column):
            at = draft.numbers.get(BREAK_AGE.name, ages)
            _question_strength(column, draft.numbers[BREAK_STRENGTH.name], at, draft)
    for measured in PROPERTIES:  # a limit with no unit is likelier in that of its results
        converted = {
            s.column.meaning.unit for s in series if s.measured is measured and _is_converted(s)
        }
        for end in ("spec_min", "spec_max") if converted else ():
            for column in draft.of(measured.column(end)):
                if not _states_unit(column):
                    _ask(column, [measured.unit, *converted])


def _is_converted(series: Series) -> bool:
    stated = series.column.stated
    is_own = series.column.meaning.field == series.measured.name
    return (
        is_own and stated is not None and bool(np.nanmax(np.abs(stated - series.values), initial=0))
    )


def _states_unit(column: Column) -> bool:
    """In its heading, or after its numbers."""
    in_cells = (text_of(cell).strip() for cell in column.cells[:50])
    return bool(column.meaning.unit) or any(t[:1].isdigit() and t[-1].isalpha() for t in in_cells)


@np.errstate(all="ignore")  # a row with no water is refused for that
def _question_strength(column: Column, values: Floats, ages: Floats | float, draft: Draft) -> None:
    if not (values > 0).any():
        return
    in_title = take_units(tokens(draft.table.title), letters=False)[1]
    if any(factor_of(STRENGTH.name, unit) not in (1, None) for unit in in_title):
        _ask(column, _STRENGTH_UNITS)  # as under "Strengths are in kg/cm2"
        return
    if _SAID_TO_BE_MPA.search(draft.table.title):
        return
    binders = (
        np.nan_to_num(kg)
        for name, kg in draft.numbers.items()
        if draft.variable(name).group == "binder"
    )
    richness = sum(binders, np.zeros(len(draft))) / draft.numbers.get("water_kg_m3", np.nan)
    expected = _AT_EQUAL_MASSES * richness ** np.where(richness > 1, _POWER_RICH, _POWER_LEAN)
    ratios = (
        values
        / expected
        / (np.minimum(np.nan_to_num(ages, nan=28), _MATURE_DAYS) / 28) ** _AGE_POWER
    )
    ratios = ratios[(ratios > 0) & np.isfinite(ratios)]
    if not len(ratios) or not _CLEARLY_MPA[0] <= np.median(ratios) <= _CLEARLY_MPA[1]:
        _ask(column, _STRENGTH_UNITS)


def _ask(column: Column, units: Sequence[str]) -> None:
    stem, own = split_name(column.meaning.field)
    doubt = f"states no unit, and its values are not clearly in {own}; put the unit in its heading"
    column.question(doubt, *(f"{stem} ({unit})" for unit in units))
