"""Headings to fields, in the light of each column's cells and of the other columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from service.concrete.catalogue import AGE, MASS_SUFFIX, PROPERTY, STRENGTH
from service.core.errors import InputError
from service.core.labels import REFERENCE
from service.core.variable import level_key
from service.models.model import Model
from service.reading import abbreviations, dates, ditto, numbers, suspects, words
from service.reading.draft import Column, Draft
from service.reading.instructions import Glossary, Purpose, key_of
from service.reading.qualifiers import PASSED_THROUGH, UNKNOWN, Meaning, own_ingredient
from service.reading.register import CAST_DATE, DIMENSIONS, REGISTER, RESULT_AGE, TEST_DATE
from service.reading.table import Table, listed, text_of
from service.reading.wording import CEMENT, without_asides

SPECIMEN, _CEMENT, _WATER = "specimen", "cement_kg_m3", "water_kg_m3"
_SHAPE = re.compile(
    r"cub|cyl|prism|core|\d\s*[x\u00d7*]\s*\d|\d\s*(mm|cm|in)\b|^(50|70|75|100|150|200)$"
)
_NUMBERED = re.compile(r"\D+\d{1,2}[a-z]?")  # "Cube 12" is one specimen, and "Cube 150" a kind
_COUNTER = re.compile(r"[a-z]|(c|cube|cyl\w*|no|#)?\W?\d", re.I)
_MOST_KINDS = 8  # of specimen, in one file


def draft_of(
    table: Table, glossary: Glossary, purpose: Purpose, model: Model | None, separator: str
) -> Draft:
    """Each column with the meaning that its heading and its cells agree on."""
    columns = [
        Column(heading, cells, glossary.meaning(heading))
        for heading, cells in zip(table.header, table.columns, strict=True)
    ]
    draft = Draft(
        replace(table, header=[], columns=[]), columns, glossary, purpose, model, list(table.header)
    )
    draft.remarks += table.remarks
    written: dict[Column, str] = {}  # each one's different texts, to show the decimal mark
    for column in columns:
        different = set(column.cells)
        ditto.resolve_marks(column, different, draft)
        written[column] = "\n".join([cell for cell in different if isinstance(cell, str)])
    for column in columns:
        if column.meaning.field and not column.meaning.chosen and not _fits(column, draft):
            column.meaning = PASSED_THROUGH
    if glossary.vocabulary.has_mixes:
        abbreviations.expand(draft)
    _tell_specimens_from_kinds(draft)
    fields = [column for column in columns if column.meaning.field]
    numeric = [[written[c]] for c in fields if not draft.variable(c.meaning.field).is_text]
    # Separators other than commas come with decimal commas, and so with points between thousands.
    draft.decimal_mark = numbers.decimal_mark(numeric, point_may_group=separator != ",")
    return draft


def settle(draft: Draft, settings: Sequence[str] = ()) -> None:
    """Add the settings, choose among rival columns, and question those that remain unclear."""
    for setting in settings:
        _apply(setting, draft)
    for column in draft.columns:  # a proportion is of no use without the cement
        if column.meaning.basis and not draft.of(_CEMENT):
            column.meaning = PASSED_THROUGH
    for field in draft.fields():
        _settle_rivals(field, draft)
    suspects.question(draft)
    if draft.glossary.vocabulary.has_mixes:
        ditto.continue_rows(draft)


def require_named_columns(draft: Draft) -> None:
    """A mistyped heading in an option must not pass unnoticed."""
    glossary, headings = draft.glossary, draft.file_headings
    keys = {key_of(text) for heading in headings for text in (heading, without_asides(heading))}
    # The headings of a curve's readings are gone by now.
    stated = () if len(draft.table.points.row) else glossary.stated
    absent = [heading for heading in stated if key_of(heading) not in keys]
    known = {*draft.fields(), *draft.levels, *draft.numbers, *glossary.vocabulary.task.catalogue}
    absent += [text for text, name in glossary.factors.items() if name not in known]
    if absent:
        raise InputError(f"the file has no column {listed(absent)}; it has {listed(headings, 60)}")


def _fits(column: Column, draft: Draft) -> bool:
    """Whether the cells bear out a heading that could also mean something else."""
    meaning, variable = column.meaning, draft.variable(column.meaning.field)
    if variable in (CAST_DATE, TEST_DATE):
        return dates.are_dates(column.cells)
    if variable.is_text:
        return not meaning.loose or _names_one_batch(column, draft)
    if meaning.age_days and not meaning.unit and dates.are_dates(column.cells):
        return False  # under "28 days", the day on which the test is due
    others = [c.meaning for c in draft.columns if c is not column]
    if meaning.statistic == "extreme" and any(other.statistic == "mean" for other in others):
        return False
    if variable.name in PROPERTY and variable is not STRENGTH and not _is_wanted(column, draft):
        return False
    # A share of the aggregate describes masses that are given, or else the mix's volume is short.
    if meaning.unit == "pct" and variable.group == "aggregate":
        return False
    has_rival = any(other.field == meaning.field for other in others)
    if not (meaning.loose or meaning.doubt or has_rival or meaning.field in REGISTER):
        return True
    share = numbers.numeric_share(column.cells)
    if share is None:
        return not (meaning.doubt or meaning.loose)
    if variable.role == "result" and not (meaning.loose or meaning.doubt):
        return share > 0 or bool(meaning.unit)  # a few results among remarks are still results
    if variable in DIMENSIONS:  # "150x150x150" is read as a description
        return share >= 0.5
    return share >= 0.5 or (bool(meaning.unit) and not meaning.doubt)


def _names_one_batch(column: Column, draft: Draft) -> bool:
    """A panel on several rows may be several batches, whose mean would hide a weak one."""
    said = {*words.tokens(column.heading)}
    if said & {SPECIMEN, *words.SHAPES}:
        return not _counts_within_sets(column)
    if said.isdisjoint({*words.OF_THE_WORKS, "test", "element"}):
        return True
    # A truck comes back on other days, but a review keeps those apart.
    is_dated = bool(said & {"truck", "lab"}) and CAST_DATE.name in draft.fields()
    return draft.purpose == "review" and (is_dated or len(set(column.cells)) == len(column.cells))


def _counts_within_sets(column: Column) -> bool:
    """1, 2, 3 or A, B, C in every set names neither a kind of specimen nor a batch."""
    different = set(column.cells) - {""}
    is_repeated = len(different) <= min(_MOST_KINDS, len(column.cells) / 2)
    return is_repeated and all(_COUNTER.fullmatch(text_of(cell).strip()) for cell in different)


def _is_wanted(column: Column, draft: Draft) -> bool:
    """A prediction needs a further property only to compare it with a limit or with the model."""
    measured = PROPERTY[column.meaning.field]
    limits = {measured.column("spec_min"), measured.column("spec_max")}
    limited = limits & {*draft.fields(), *draft.glossary.set_fields}
    modelled = draft.model is not None and measured.name in draft.model.card.properties
    return draft.purpose != "predict" or bool(limited) or (modelled and not column.meaning.doubt)


def _tell_specimens_from_kinds(draft: Draft) -> None:
    """Under "Specimen", a laboratory writes either the shape or each specimen's own name."""
    for column in draft.of(SPECIMEN):
        named = column.meaning.chosen or SPECIMEN in draft.glossary.factors.values()
        if named or words.squash(column.heading) != SPECIMEN:
            continue
        texts = {text_of(cell).strip().lower() for cell in set(column.cells)} - {""}
        repeated = len(texts) <= min(_MOST_KINDS, len(draft) / 2)
        known = {level_key(level) for level in model_levels(draft, SPECIMEN)}
        shapes = all(_SHAPE.search(text) and not _NUMBERED.fullmatch(text) for text in texts)
        kinds = repeated and all(len(text) > 1 and not re.search(r"\d", text) for text in texts)
        if (shapes and len(texts) <= _MOST_KINDS) or kinds or known & set(map(level_key, texts)):
            continue
        is_counter = _counts_within_sets(column)
        column.meaning = UNKNOWN if is_counter else Meaning(REFERENCE.name, loose=True)


def model_levels(draft: Draft, factor: str) -> Sequence[str]:
    inputs = draft.model.card.inputs if draft.model and draft.purpose != "train" else ()
    return next((variable.levels or () for variable in inputs if variable.name == factor), ())


def _apply(setting: str, draft: Draft) -> None:
    """Add the setting as the last column, in place of any that holds the same field."""
    text, _, value = (part.strip() for part in setting.partition("="))
    meaning = draft.glossary.meaning(text)
    if not meaning.field or meaning.doubt or not value:
        vocabulary = draft.glossary.vocabulary
        names = listed([*vocabulary.task.catalogue, *vocabulary.own], 99)
        raise InputError(f"write a setting as FIELD=VALUE, where FIELD is one of: {names}")
    has_results = any(draft.variable(field).role == "result" for field in draft.fields())
    for column in [c for c in draft.columns if c.meaning.field == meaning.field]:
        if (
            meaning.field == AGE.name
            and has_results
            and draft.purpose == "predict"
            and not column.is_set
        ):
            # The question is now about another age, but the results were measured at this one.
            column.heading = (
                RESULT_AGE.name
                if not column.meaning.unit
                else f"result_age ({column.meaning.unit})"
            )
            column.meaning = column.meaning._replace(field=RESULT_AGE.name)
        else:
            draft.columns.remove(column)
    meaning = meaning._replace(
        chosen=True, loose=False, unit=meaning.unit or words.own_unit(meaning.field)
    )
    draft.columns.append(Column(text, [value] * len(draft), meaning, is_set=True))


def _settle_rivals(field: str, draft: Draft) -> None:
    """Leave out the columns that give way to another of the same field."""
    columns = [column for column in draft.columns if column.meaning.field == field]
    sound = [column for column in columns if not (column.meaning.doubt or column.meaning.loose)]
    if draft.variable(field).role == "label":
        best = min(columns, key=lambda c: (not c.meaning.chosen, c.meaning.loose, c.meaning.rank))
        losers = [column for column in columns if column is not best]
    elif sound:
        losers = [c for c in columns if c.meaning.loose or _is_another_measure(c, sound)]
    elif all(column.meaning.basis for column in columns) and field == _WATER:
        # Beside w/b, w/c is plainly to the cement alone.
        first, *losers = sorted(columns, key=lambda c: c.meaning.basis != CEMENT)
        first.meaning = first.meaning._replace(chosen=first.meaning.chosen or bool(losers))
    elif field == AGE.name and TEST_DATE.name in draft.fields():
        losers = [column for column in columns if column.meaning.loose]
    else:
        losers = []
    for column in losers:
        column.meaning = PASSED_THROUGH


def _is_another_measure(column: Column, sound: Sequence[Column]) -> bool:
    """ "Bentonite (%)" or "Bentonite (kg)" beside "Bentonite (kg/m3)" is the same clay again."""
    meaning = column.meaning
    if not meaning.unit or words.factor_of(meaning.field, meaning.unit) or meaning.chosen:
        return False
    if meaning.unit == "pct" or not meaning.field.endswith(MASS_SUFFIX):
        return meaning.field != STRENGTH.name
    exact = (c for c in sound if words.factor_of(meaning.field, c.meaning.unit))
    return own_ingredient(column.heading) in {own_ingredient(c.heading) for c in exact}
