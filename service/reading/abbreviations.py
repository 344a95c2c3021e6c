"""The short headings of mix tables, whose meaning depends on the columns beside them."""

import re
from itertools import pairwise

from service.concrete.catalogue import MASS_SUFFIX, STRENGTH
from service.reading import numbers, words
from service.reading.draft import Column, Draft
from service.reading.register import LOAD
from service.reading.wording import dissect

_SAND, _FLY_ASH, _GRAVEL = "sand_kg_m3", "fly_ash_kg_m3", "gravel_kg_m3"
# What these may stand for, beside other ingredients. The user is asked.
AMBIGUOUS = {
    "B": ("bentonite_kg_m3", "ignore"),  # or the whole binder
    "S": (_SAND, "slag_kg_m3"),
    "G": (_GRAVEL, "slag_kg_m3"),
    "F": (_FLY_ASH, _SAND),
    "FA": (_FLY_ASH, _SAND),
}


def expand(draft: Draft) -> None:
    """C with W is cement with water. FA is fly ash beside a sand, or else the partner of CA."""
    cement, water, fa = (_headed(letters, draft) for letters in ("c", "w", "fa"))
    fields = {column.meaning.field for column in draft.columns if not column.meaning.basis}
    if cement and water and not fields & {"cement_kg_m3", "water_kg_m3"}:
        _read_as(cement, "cement", draft)
        _read_as(water, "water", draft)
    if fa and _SAND in fields and _FLY_ASH not in fields:
        _read_as(fa, "fly ash", draft)
    elif fa and _SAND not in fields and _GRAVEL in fields and not _headed("s", draft):
        _read_as(fa, "sand", draft)
    for before, column in pairwise(draft.columns):
        # After "Cube D (MPa)", "Cube E (MPa)" is a fifth specimen and no modulus.
        is_next = re.sub(r"\bD\b", "E", before.heading) == column.heading != before.heading
        is_named = draft.glossary.target(column.heading)
        if is_next and before.meaning.field == STRENGTH.name and not is_named:
            column.meaning = before.meaning._replace(part=(*before.meaning.part, "e"))
        is_mean = words.squash(column.heading) in words.MEAN and not is_named
        if is_mean and before.meaning.field in (STRENGTH.name, LOAD.name):
            column.meaning = before.meaning._replace(part=(), statistic="mean")


def _headed(letters: str, draft: Draft) -> Column | None:
    """The one column of numbers with this heading, unless the user or the model has named it."""
    found = [
        column
        for column in draft.columns
        if dissect(column.heading[:40]).words == [letters]
        and not column.meaning.chosen
        and column.meaning.field in ("", letters + MASS_SUFFIX)
        and column.meaning.field not in draft.glossary.vocabulary.own
        and (numbers.numeric_share(column.cells) or 0) >= 0.5
    ]
    return found[0] if len(found) == 1 else None


def _read_as(column: Column, name: str, draft: Draft) -> None:
    units = "".join(f" ({unit})" for unit in dissect(column.heading).units)
    column.meaning = draft.glossary.vocabulary.meaning(name + units)
