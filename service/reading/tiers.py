"""A header of several rows as one heading for each column."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from service.reading import words
from service.reading.headings import LONGEST_HEADING
from service.reading.instructions import Glossary
from service.reading.records import FILLER
from service.reading.wording import dissect

# Over a name, these make it another thing: "Flexural" or "Required" over "Strength".
_CHANGES = {
    "result": words.NO_RESULT | words.LEAST | words.MOST | words.MEAN | words.DEVIATION,
    "ingredient": words.ANOTHER,
}
_FORM_LABEL = re.compile(r":( |$)")  # "Project: ..." stands in a title, not in a header
_OF_A_FRAGMENT = words.MEAN | words.DEVIATION | words.OF_A_LABEL | words.ROMAN | {"min", "max"}


def role_of(heading: str, glossary: Glossary) -> str:
    """Blank unless the heading plainly names a field."""
    meaning = glossary.meaning(heading)
    if not meaning.field or meaning.loose:
        return ""
    variable = glossary.vocabulary.variable(meaning.field)
    return "label" if variable.is_text else variable.role


def is_lower_tier(header: Sequence[str], row: Sequence[str], glossary: Glossary) -> bool:
    """Whether a row gives units for the headings above it, or divides them into columns."""
    cells = [
        (up, text) for up, text in zip_longest(header, row, fillvalue="") if text.strip(FILLER)
    ]
    roles = [(role_of(up, glossary), text) for up, text in cells]
    if any(role in ("ingredient", "input") and text[0].isdigit() for role, text in roles):
        return False
    if any(role not in ("", "label") and _is_unit(text) for role, text in roles):
        return True
    spans = any(not up for up, _ in cells) and not any(role == "label" for role, _ in roles)
    has_values = any(re.fullmatch(r"\d*[.,]\d+", text) for _, text in cells)
    divides = any(role == "result" for role, _ in roles) or glossary.score(row) > 1
    return spans and divides and not has_values


def fold(
    upper: Sequence[str], lower: Sequence[str], glossary: Glossary, may_be_title: bool = False
) -> list[str]:
    """Join each lower heading to the group above it where it needs that, and else take its unit.

    An upper cell also holds for the blank ones to its right, as a merged cell does.
    """
    if may_be_title and (not any(upper[1:]) or any(map(_FORM_LABEL.search, upper))):
        return [_with_unit_of(upper[0] if upper else "", text, glossary) for text in lower]
    folded: list[str] = []
    group, is_in_group, counts = "", False, Counter(lower)
    for over, text in zip_longest(upper, lower, fillvalue=""):
        group, text = over or group, text if words.squash(text) else ""
        role = role_of(text, glossary)
        if not text or (_is_unit(over) and role != "label"):
            folded.append(_joined(text, over) if text else over)
            is_in_group = False
            continue
        is_fragment = role != "input" and _is_fragment(text)  # but "D15" is a whole name
        needs_group = is_fragment or counts[text] > 1 or _changes(group, text, glossary)
        # A name that wraps onto a second row, as "Cement" does over "strength".
        is_wrapped = over and not may_be_title and (_is_known(over, glossary) or not role)
        joins = bool(
            (needs_group and (over or is_in_group))
            or is_wrapped
            or _name_a_field(group, text, bool(over), glossary)
        )
        folded.append(_joined(group, text) if joins else _with_unit_of(group, text, glossary))
        is_in_group = joins or (not role and (is_in_group or bool(over)))
    return folded


def _is_known(heading: str, glossary: Glossary) -> bool:
    """A caption such as "Materials (kg/m3)" would otherwise pass for a site's own ingredient."""
    field = glossary.meaning(heading).field
    return bool(role_of(heading, glossary)) and field in glossary.vocabulary.variables


def _is_unit(text: str) -> bool:
    return words.squash(text[:40]) in words.UNITS


def _joined(upper: str, lower: str) -> str:
    return f"{upper} ({lower.strip('()[]')})" if _is_unit(lower) else f"{upper} {lower}".strip()


def _is_fragment(text: str) -> bool:
    """A unit, an age, a specimen's number or a statistic, which needs the heading above it."""
    rest = dissect(text[:LONGEST_HEADING]).without().words
    is_numbered = any(map(str.isdigit, rest))  # a letter alone may name an ingredient
    return all(
        word in _OF_A_FRAGMENT or word.isdigit() or (is_numbered and len(word) == 1)
        for word in rest
    )


def _changes(group: str, text: str, glossary: Glossary) -> bool:
    return not _CHANGES.get(role_of(text, glossary), frozenset()).isdisjoint(words.tokens(group))


def _name_a_field(group: str, text: str, is_directly_over: bool, glossary: Glossary) -> bool:
    """Whether the two together name a field, as "7 days" does over "Load"."""
    both = _joined(group, text)
    own_role, role = role_of(text, glossary), role_of(both, glossary)
    if not group or not role or glossary.meaning(both).doubt:
        return False
    if role == "result" and own_role in ("", "result"):
        return is_directly_over or role_of(group, glossary) == "result"
    return is_directly_over and not own_role and _is_known(both, glossary)


def _with_unit_of(group: str, text: str, glossary: Glossary) -> str:
    """A caption such as "Materials (kg/m3)" gives its unit to the names that it suits."""
    if len(group) > LONGEST_HEADING or not role_of(text, glossary) or glossary.meaning(text).unit:
        return text
    for unit in filter(_is_unit, re.split(r"[()\[\],]", group)):
        meaning = glossary.meaning(heading := _joined(text, unit.strip()))
        if meaning.unit and not meaning.doubt and meaning.field == glossary.meaning(text).field:
            return heading
    return text
