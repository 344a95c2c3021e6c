"""How a file was read, or why it cannot be, in words."""

from service.concrete.catalogue import AGE, MASS_SUFFIX
from service.core.errors import InputError
from service.core.units import FACTORS, split_name
from service.reading import numbers
from service.reading.draft import Column, Draft
from service.reading.headings import LONGEST_HEADING
from service.reading.qualifiers import UNKNOWN, Meaning, in_unit
from service.reading.table import listed
from service.reading.wording import dissect
from service.reading.words import LITRES_PER_M3, factor_of, squash

_HINTS = {
    "soil_d15_mm": "or a grading curve, whose columns can be named size_mm and passing_pct",
    "grout_d85_um": "a capital D85 is taken for the soil's; d15_d85_ratio may replace both sizes",
    AGE.name: "or the dates of casting and testing, or a setting for every row",
}
_HOW_TO_ANSWER = (
    'Say what each column is with --column "HEADING=FIELD" (?column= over HTTP), '
    'or pass it through with "HEADING=ignore".'
)
_SOMEWHAT_ALIKE = 0.55  # enough for a suggestion, such as cement for "ciment"
_MOST_LISTED = 40


def question_unknown(draft: Draft) -> None:
    """Where a needed field is missing, any unknown column of numbers may be the one."""
    vocabulary = draft.glossary.vocabulary
    lacks_weights = any(name.endswith(MASS_SUFFIX) for name in draft.missing)
    for column in draft.columns:
        meaning = column.meaning
        is_own = meaning.field and meaning.field not in (*vocabulary.variables, *vocabulary.own)
        if meaning.chosen or meaning.doubt:
            continue
        if is_own and lacks_weights:
            among = [name for name in vocabulary.task.catalogue if name.endswith(MASS_SUFFIX)]
            doubt = "is no ingredient that groutwall knows by name"
        elif meaning == UNKNOWN and (numbers.numeric_share(column.cells) or 0) > 0.5:
            among, doubt = draft.missing, "is not known, and may be one of the missing columns"
        else:
            continue
        absent = [name for name in among if name not in draft.fields()]
        if units := dissect(column.heading[:LONGEST_HEADING]).units:
            absent = [name for name in absent if not in_unit(Meaning(name), units).doubt]
        alike = vocabulary.resembled(column.heading, absent, _SOMEWHAT_ALIKE)
        if alike or is_own:
            column.question(doubt, *([alike] if alike else []))


def lacking(draft: Draft) -> str:
    named = (f"{name} ({_HINTS[name]})" if name in _HINTS else name for name in draft.missing)
    return f"the file has no column for {', '.join(named)}" if draft.missing else ""


def refuse_if_unclear(draft: Draft) -> None:
    """One message, with everything that the user must settle."""
    lines = []
    for column in draft.doubtful()[:_MOST_LISTED]:
        heading = listed([column.heading])
        options = " or ".join(f'"{heading}={choice}"' for choice in column.choices)
        lines.append(
            f'column "{heading}" {column.meaning.doubt}' + (options and f" (try {options})")
        )
    if draft.missing:
        others = [c.heading for c in draft.columns if not (c.meaning.field or c.meaning.doubt)]
        lines.insert(
            0,
            lacking(draft)
            + (f". Its other columns: {listed(others, _MOST_LISTED)}" if others else ""),
        )
    if lines:
        raise InputError("\n".join([*lines, _HOW_TO_ANSWER]))


def read_as(column: Column) -> str:
    """The field, with the age and the unit if there is anything to say of them."""
    field, unit, age = column.meaning.field, column.meaning.unit, column.meaning.age_days
    stated = next((name for name in FACTORS[split_name(field)[1]] if squash(name) == unit), unit)
    if unit in LITRES_PER_M3:
        stated = "L/m3"
    if column.meaning.basis:
        return f"{field} (in proportion to the {column.meaning.basis})"
    if exponent := column.meaning.exponent:
        stated = f"10^{exponent} {stated}".strip()
    converted = f" (from {stated})" if exponent or (unit and factor_of(field, unit) != 1) else ""
    return field + (f" at {age:g} days" if age else "") + converted


def readings(draft: Draft) -> list[str]:
    """A sentence for the columns whose headings do not say what they were read as."""
    headings: dict[str, list[str]] = {}
    for column in draft.columns:
        field, unit = column.meaning.field, column.meaning.unit
        is_plain = squash(column.heading).startswith(squash(split_name(field)[0]))
        is_scaled = column.meaning.exponent or factor_of(field, unit) not in (1, None)
        is_changed = column.meaning.age_days or column.meaning.basis or is_scaled
        if column.used and not column.is_set and (is_changed or not is_plain):
            headings.setdefault(read_as(column), []).append(f'"{listed([column.heading])}"')
    told = [f"{listed(same, 1)} as {field}" for field, same in headings.items()]
    return [f"Read {'; '.join(told[:_MOST_LISTED])}."] if told else []
