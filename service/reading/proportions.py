"""Ingredients that are given against the cement or the binder: w/c, or a dose in percent."""

import numpy as np

from service.concrete.catalogue import MASS_SUFFIX
from service.core.units import name_in_words
from service.reading.draft import Column, Draft, tidied
from service.reading.register import SLURRY
from service.reading.wording import BINDER, BINDER_AND_CLAY, CEMENT

_WATER, _CEMENT = "water_kg_m3", "cement_kg_m3"
_GROUPS = {CEMENT: (), BINDER: ("binder",), BINDER_AND_CLAY: ("binder", "clay")}
# Some laboratories count these in the binder, and some do not. A site's own has no group.
_MAY_BE_BINDER = {"clay", "filler", ""}


def convert(draft: Draft) -> None:
    """After the masses that are stated. A ratio of water gives all of it, with that in slurry."""
    columns = [c for c in draft.columns if c.meaning.basis and not c.meaning.doubt]
    for column in columns:
        if not column.meaning.chosen:
            _question(column, draft)
    done: set[str] = set()
    # A clay comes first, since it may count in the basis of the others.
    for column in sorted(columns, key=lambda c: draft.variable(c.meaning.field).group != "clay"):
        field, basis = column.meaning.field, column.meaning.basis
        if column.meaning.doubt:
            continue
        if field in done:
            column.question(f"is a second proportion of {field}; keep one")
            continue
        counted = [np.nan_to_num(draft.numbers[name]) for name in _counted(basis, draft)]
        shares = draft.numbers_of(column) / (100 if column.meaning.unit == "pct" else 1)
        draft.numbers[field] = tidied(shares * sum(counted))
        done.add(field)


def _counted(basis: str, draft: Draft) -> list[str]:
    """The masses in a basis."""
    masses = (draft.variable(name) for name in draft.numbers if name.endswith(MASS_SUFFIX))
    return [m.name for m in masses if m.name == _CEMENT or m.group in _GROUPS[basis]]


def _question(column: Column, draft: Draft) -> None:
    """Ask where the mix has something that the heading's basis may or may not include."""
    field, basis = column.meaning.field, column.meaning.basis
    present = {name for name in (*draft.fields(), *draft.numbers) if name.endswith(MASS_SUFFIX)}
    absent = {name for name, kg in draft.numbers.items() if not (kg > 0).any()}
    others = present - absent - {field, SLURRY.name, *_counted(basis, draft)}
    groups = {draft.variable(name).group for name in others}
    own_group = draft.variable(field).group
    if own_group == "binder":
        column.question("may be added to the cement or be a part of it; give each in kg/m3")
        return
    if basis == BINDER and (groups & _MAY_BE_BINDER or own_group == "clay"):
        bases = (BINDER, BINDER_AND_CLAY)
    elif basis == CEMENT and field == _WATER and groups & {"binder", ""}:
        bases = (CEMENT, BINDER)  # "w/c" is often written for the ratio to the whole binder
    else:
        return
    stem = name_in_words(field)
    form = "{} (% of {})" if column.meaning.unit == "pct" else "{}/{}"
    doubt = (
        f"does not say which of this mix's ingredients count as the {basis}; "
        f"groutwall's binder is {' + '.join(_counted(BINDER, draft))}"
    )
    column.question(doubt, *(form.format(stem, other) for other in bases))
