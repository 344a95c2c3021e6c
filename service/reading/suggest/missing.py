"""What a job needs, and the sheet does not give: a column, a specimen's size or a concentration."""

from collections.abc import Sequence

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
from service.grouting.case import GRADING
from service.reading.apply.units import WATER, conversion
from service.reading.derive.specimens import SPECIMEN, described
from service.reading.layout import OPEN, Fixed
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

_SIZES = (*(size.name for size in WIDTHS), AREA.name)
_USUAL_SIZES = ("side_mm=150", "side_mm=100", "diameter_mm=150", "diameter_mm=100")
_HINTS = {
    "soil_d15_mm": ", nor a grading curve",
    "grout_d85_um": ". A capital D85 is taken for the soil's; d15_d85_ratio may replace both sizes",
    READING.name: ", such as the share that passed each sieve",
    AGE.name: ", nor the dates of casting and testing",
}


def ask_about_sizes(draft: Draft) -> None:
    """Of the specimens that were loaded."""
    loads = [one for one in draft.of(LOAD.name) if one.cells.texts(2)]
    kinds = [text for one in draft.of(SPECIMEN) for text in one.cells.texts(9)]
    kinds += [one.value for one in draft.layout.fixed if one.role == SPECIMEN]
    is_sized = draft.has(*_SIZES) or any(described(text).width > 0 for text in kinds)
    if loads and not is_sized and not draft.has(STRENGTH.name):
        draft.ask("size_missing", loads[0], [], *(Answer("set", text) for text in _USUAL_SIZES))


def ask_about_slurry(draft: Draft) -> None:
    """Its concentration is needed, unless its water and bentonite are counted already."""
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


def ask_about_columns(draft: Draft, has_mixes: bool) -> None:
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
    if role not in (STRENGTH.name, READING.name, "groutable"):  # a result differs from row to row
        answers.append(Answer("set", f"{role}="))
    return Question("column_missing", None, {"role": role, "hint": _HINTS.get(role, "")}, answers)


def of_soils(given: set[str], brief: Brief) -> list[str]:
    """The fields that a table of soils needs beside these."""
    outcome = brief.task.outcome.name
    needs_outcome = brief.purpose == "train" and outcome not in given
    return [*brief.task.missing(given), *[outcome] * needs_outcome]


def _missing(draft: Draft, has_mixes: bool) -> list[str]:
    brief = draft.brief
    given = {*draft.to_layout().roles(), *brief.supplied}
    if draft.has(READING.name):
        return of_soils(given | {*GRADING}, brief)
    if not brief.is_concrete:
        return [READING.name] if draft.has("size_mm") else of_soils(given, brief)
    if brief.supplied >= {*brief.task.catalogue}:
        return []
    given |= {STRENGTH.name} if LOAD.name in given else set()
    given |= {WATER} if SLURRY.name in given else set()
    measured = [PROPERTY[name] for name in given if name in PROPERTY]
    missing, is_review = brief.task.missing(given), brief.purpose == "review"
    has_weights = any(name.endswith(MASS_SUFFIX) for name in given)
    if not has_weights and (is_review or (has_mixes and MIX_ID.name in given)):
        missing = [name for name in missing if not name.endswith(MASS_SUFFIX)]
    is_only_fresh = is_review and measured and not any(one.ages for one in measured)
    if is_only_fresh or _has_ages(draft, given):
        missing = [name for name in missing if name != AGE.name]
    has_result = STRENGTH in measured or (is_review and (measured or BREAK_STRENGTH.name in given))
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
