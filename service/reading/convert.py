"""Columns to the variables of a model, each in its own unit."""

import numpy as np

from service.concrete.catalogue import MASS_SUFFIX, PROPERTY, SPEC_AGE
from service.reading import ages, masses, numbers, proportions
from service.reading.draft import Column, Draft

# A new factor with a few cells that are no numbers is taken for numbers with typing errors.
_MOSTLY_NUMBERS = 0.8


def convert(draft: Draft) -> None:
    """All but the test results, which may need the mix to be known first."""
    vocabulary = draft.glossary.vocabulary
    for field in draft.fields():
        is_direct = field in vocabulary.task.catalogue or field in vocabulary.own
        is_direct &= field != "cast_date"
        is_worked_out = field.endswith(MASS_SUFFIX) or field in PROPERTY
        if is_direct and not is_worked_out and (column := draft.one(field)):
            _read(column, draft)
    if vocabulary.has_mixes:
        masses.convert(draft)
        proportions.convert(draft)
        ages.convert(draft)
        _read_spec_age(draft)


def _read(column: Column, draft: Draft) -> None:
    field = column.meaning.field
    variable = draft.variable(field)
    draft.headings[field] = column.heading
    if variable.role == "factor" and (variable.is_text or _is_new_category(column, draft)):
        draft.levels[field] = np.array(draft.text_of(column), dtype=object)
    elif variable.is_text:
        draft.texts[field] = draft.text_of(column)
    else:
        draft.numbers[field] = draft.numbers_of(column)


def _is_new_category(column: Column, draft: Draft) -> bool:
    field, glossary = column.meaning.field, draft.glossary
    if field not in glossary.factors.values() or field not in glossary.vocabulary.own:
        return False
    share = numbers.numeric_share(column.cells, with_unit=bool(column.meaning.unit))
    return share is not None and share < _MOSTLY_NUMBERS


def _read_spec_age(draft: Draft) -> None:
    """From a heading such as "Min 56-day strength (MPa)"."""
    limits = [
        c for c in draft.columns if c.used and draft.variable(c.meaning.field).role == "limit"
    ]
    for column in limits:
        if (age := column.meaning.age_days) is not None:
            stated = draft.numbers.setdefault(SPEC_AGE.name, np.full(len(draft), age))
            if (np.nan_to_num(stated, copy=False, nan=age) != age).any():
                column.question("is for another age than the other limits; keep those of one age")
