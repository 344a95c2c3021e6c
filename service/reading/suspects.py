"""Columns that name no field but may belong to one. Left unread, they would falsify the answer."""

import re
from itertools import filterfalse, islice

import numpy as np

from service.concrete.catalogue import AGE, MASS_SUFFIX, PROPERTY, STRENGTH
from service.reading import abbreviations, numbers, words
from service.reading.draft import Column, Draft
from service.reading.headings import LONGEST_HEADING
from service.reading.qualifiers import UNKNOWN, aggregate_by_size, own_ingredient
from service.reading.register import DIMENSIONS, LOAD
from service.reading.table import text_of
from service.reading.wording import Wording, dissect

_RESULT = re.compile(r"(r|rc|f|cube|cyl|cylinder)\d{1,3}")  # R28, Cube 2
_RATIO = re.compile(r"/|\b(wc|wb)\b|^w_")
_SIZES = re.compile(r"[\d.,]+ *(mm|[-/] *[\d.,]+ *(mm)?)", re.I)  # 20mm, 4/16
_FINES = re.compile(r"silt|clay|fines|(?<!\d)(200|0?63|0?75)(?!\d)", re.I)  # by sieve, too
_RANGE_OR_BOUND = re.compile(r"[<>\u2264\u2265]=? ?\d|[\d.,]+ ?(-|\u2013|to) ?[\d.,]+$")
_REACH = 4  # columns, to either side
_FIRST_CELLS = 200
_LIMITS = (STRENGTH.column("spec_min"), STRENGTH.column("spec_max"))
_OF_STRENGTH = (STRENGTH.name, LOAD.name, *_LIMITS)
_ALIKE = 5  # the factor between an early or a failed specimen's strength and a mature one's
_LARGEST_CODE = 10  # of a plant, a shift or a specimen; results this small always have decimals


def question(draft: Draft) -> None:
    vocabulary, fields = draft.glossary.vocabulary, set(draft.fields())
    absent = [n for n, v in vocabulary.task.catalogue.items() if not v.is_text and n not in fields]
    by_the_load = any(
        column.meaning.unit in words.KG_IN_A_LOAD and not column.meaning.loose
        for column in draft.columns
    )
    lacks_fines = "fines_pct" in absent and not len(draft.table.points.row)
    for at, column in enumerate(draft.columns):
        is_judged = vocabulary.has_mixes and draft.purpose != "train"
        if is_judged and not column.meaning.field and not draft.glossary.target(column.heading):
            _question_for_judging(column, draft)
        meaning = column.meaning
        is_own = meaning.field and meaning.field not in (*vocabulary.variables, *vocabulary.own)
        if is_own and meaning.loose and not (by_the_load or meaning.basis):
            column.meaning = meaning = UNKNOWN
        if (
            meaning.chosen
            or (meaning.doubt and not meaning.field)
            or (meaning.field and not is_own)
            or len(column.heading) > LONGEST_HEADING
        ):
            continue
        if not is_own and (numbers.numeric_share(column.cells) or 0) < 0.5:
            continue
        units = dissect(column.heading).without().units
        alike = [name for name in absent if all(words.factor_of(name, unit) for unit in units)]
        if field := vocabulary.resembled(column.heading, alike):
            column.question(f"looks like {field}", field)
        elif not is_own and vocabulary.has_mixes:
            _question_unknown(at, draft)
        elif lacks_fines and not is_own and _FINES.search(column.heading):
            column.question("seems to hold the soil's fines", "fines_pct")


def _question_unknown(at: int, draft: Draft) -> None:
    column = draft.columns[at]
    wording = dissect(column.heading).without()
    said = {*wording.words, *wording.asides}
    if not column.heading:
        _question_unheaded(at, draft)
        return
    if said & (words.OTHER_QUANTITY | words.NO_RESULT | words.DEVIATION | words.TOTAL):
        return
    if "fck" in said:  # the specified strength by the codes, but a result in many registers
        doubt = "may hold test results or the specified strength"
        column.question(doubt, STRENGTH.name, STRENGTH.column("spec_min"))
        return
    in_mpa = any(words.factor_of(STRENGTH.name, unit) for unit in wording.units)
    has_age = wording.age_days is not None and not said & words.WEIGHED
    if in_mpa or (not wording.units and (has_age or _RESULT.fullmatch("".join(wording.words)))):
        column.question("seems to hold test results", STRENGTH.name)
        return
    has_sizes = any(draft.of(size.name) for size in DIMENSIONS)
    is_load = "kn" in wording.units or (
        "load" in said and has_sizes and not said & words.OF_A_LABEL
    )
    if is_load and not draft.of(STRENGTH.name):
        column.question("seems to hold failure loads", "load (kN)", "load (kgf)", "load (tf)")
        return
    _question_ingredient(at, wording, draft)
    is_named = wording.units or said & (words.OF_A_LABEL | words.OF_THE_WORKS | words.AMOUNT)
    if column.meaning.doubt or is_named or _RATIO.search(column.heading.lower()):
        return
    alike = _of_like_size(column, draft)
    if alike and said.isdisjoint(words.LEAST | words.MOST | words.OF_A_LIMIT):
        doubt = f'has numbers like those of "{alike.heading}", and may hold test results'
        column.question(doubt, LOAD.name if alike.meaning.field == LOAD.name else STRENGTH.name)
    elif alike and draft.purpose != "train":
        column.question("seems to hold limits", *_LIMITS)


def _of_like_size(column: Column, draft: Draft) -> Column | None:
    """A column of strengths, loads or limits whose numbers are like this one's."""
    size, is_whole = _typical(column, draft)
    for other in draft.columns:
        if other.meaning.field in _OF_STRENGTH and other.meaning.statistic != "deviation":
            other_size, other_is_whole = _typical(other, draft)
            # Whole numbers are counts or codes, unless the results are whole too.
            is_count = is_whole and not (other_is_whole and other_size > _LARGEST_CODE)
            if other_size / _ALIKE <= size <= other_size * _ALIKE and not is_count:
                return other
    return None


def _typical(column: Column, draft: Draft) -> tuple[float, bool]:
    """The median of a column's first numbers, or NaN; and whether they are all whole."""
    cells = list(islice(filterfalse(numbers.is_blank, column.cells), _FIRST_CELLS))
    values, _ = numbers.parse_column(cells, draft.decimal_mark, True, lambda unit: True)
    values = values[~np.isnan(values)]
    return float(np.median(values)) if len(values) else np.nan, not (values % 1).any()


def _question_ingredient(at: int, wording: Wording, draft: Draft) -> None:
    """By its name, or by its place among the ingredients or between them and the tests."""
    column, said = draft.columns[at], {*wording.words, *wording.asides}
    before, after = _known_neighbours(at, draft)
    beside = sum(field.endswith(MASS_SUFFIX) for field in (before, after))
    ends_the_mix = before.endswith(MASS_SUFFIX) and after in (AGE.name, *PROPERTY)
    is_label = said & (words.OF_A_LABEL | words.OF_THE_WORKS)
    by_place = not wording.units and (beside == 2 or (ends_the_mix and not is_label))
    amounts = {"pct", *words.KG_IN_A_LOAD, *words.LITRES_IN_A_LOAD}
    by_name = said & words.MATERIALS and amounts.issuperset(wording.units)
    doubt = "seems to be an ingredient, but is not stated in kg/m3"
    if beside and _SIZES.fullmatch(column.heading):
        column.question(doubt, aggregate_by_size(column.heading))
    elif beside and column.heading in abbreviations.AMBIGUOUS:
        column.question(doubt, *abbreviations.AMBIGUOUS[column.heading])
    elif (by_name or by_place) and not _RATIO.search(column.heading.lower()):
        column.question(doubt, own_ingredient(" ".join(wording.words) or "other"))


def _question_for_judging(column: Column, draft: Draft) -> None:
    """A limit, or the weakest specimen beside a mean, could turn a pass into a failure."""
    said = {*words.tokens(column.heading[:LONGEST_HEADING])}
    in_mpa = any(words.factor_of(STRENGTH.name, word) for word in said)
    if said & words.OF_A_LIMIT and not said & words.OTHER_QUANTITY:
        texts = [text_of(cell).strip() for cell in column.cells[:_FIRST_CELLS]]
        if any(map(_RANGE_OR_BOUND.match, texts)) or (in_mpa and numbers.numeric_share(texts)):
            doubt = (
                "seems to hold limits; give a minimum and a maximum a column each, and say which"
            )
            column.question(doubt, *(_LIMITS if in_mpa else ()))
    elif in_mpa and said & {"lowest", "min", "minimum"} and _reviews_means(draft):
        doubt = "may hold each set's weakest specimen, which its mean would hide, or a limit"
        column.question(doubt, STRENGTH.name, STRENGTH.column("spec_min"))


def _reviews_means(draft: Draft) -> bool:
    statistics = {column.meaning.statistic for column in draft.of(STRENGTH.name)}
    return draft.purpose == "review" and statistics == {"mean"}


def _question_unheaded(at: int, draft: Draft) -> None:
    """A heading that was merged over several specimens or aggregates is saved over the first."""
    headed = next((column for column in draft.columns[at::-1] if column.heading), None)
    if headed and (field := headed.meaning.field):
        role = draft.variable(field).role
        if role in ("result", "ingredient"):
            draft.columns[at].question(
                f'has numbers but no heading, after "{headed.heading}", and may be a further '
                f"{role}; give it a heading in the file"
            )


def _known_neighbours(at: int, draft: Draft) -> tuple[str, str]:
    """The field of the nearest column on each side, looking past other unknown numbers."""

    def nearest(columns: list[Column]) -> str:
        for column in columns[:_REACH]:
            is_numeric = (numbers.numeric_share(column.cells[:_FIRST_CELLS]) or 0) >= 0.5
            if column.meaning.field or not is_numeric:
                return column.meaning.field
        return ""

    return nearest(draft.columns[:at][::-1]), nearest(draft.columns[at + 1 :])
