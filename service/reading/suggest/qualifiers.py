"""What the rest of a heading makes of the field that it names. None means that they do not fit."""

import re
from collections.abc import Set
from dataclasses import dataclass

from service.concrete.catalogue import AGE, MASS_SUFFIX, PROPERTY, STRENGTH
from service.core.variable import Variable
from service.reading import roles
from service.reading.apply.units import WATER, conversion
from service.reading.layout import LABEL, OPEN, Shape
from service.reading.roles import LOAD, SLURRY
from service.reading.suggest.vocabulary import MARK, Vocabulary, is_mark
from service.reading.suggest.wording import Wording, without_asides

MASS = Variable("any_kg_m3", "", "ingredient")
SHAPES: tuple[Shape, ...] = ("core", "cylinder", "cube")
OF_A_LIMIT = {"least", "most", "required", "limit"}

_OF_A_TEST = {"plain", "test", *SHAPES}
_OF_AN_AMOUNT = {"plain", "amount", "caption", "intended", "total"}
_FIRST_MINUTES = 10  # after mixing, within which a test is of the fresh mix
_SUM_OR_RATIO = re.compile(r"\+|[^\W\d]{4} ?/ ?[^\W\d]{3}")  # but CEM III/B is a cement


@dataclass(frozen=True)
class Meaning:
    role: str = OPEN
    unit: str = ""  # as the heading states it, whether or not it suits the role
    age_days: float | None = None
    marks: tuple[str, ...] = ()  # what tells it from others of its role: a size, a number
    shape: Shape = ""
    statistic: str = ""  # "mean" or "deviation" of specimens; "total" of an ingredient's parts
    date_format: str = ""
    percent: float | None = None  # the concentration of a slurry
    sieve: str = ""
    tags: frozenset[str] = frozenset()  # of the other words in the heading
    is_weak: bool = False  # it gives way to any other column of its role
    rank: int = 0  # of rival labels, the lowest is used
    choices: tuple[str, ...] = ()  # if it is open: the roles that it may have
    is_declared: bool = False  # if it is open: because its name has several meanings


def suits(variable: Variable, unit: str) -> bool:
    return bool(unit) and conversion(variable, unit) is not None


def is_dose(unit: str) -> bool:
    """Whether it is an amount in a cubic metre, even one that cannot be converted to kg."""
    found = conversion(MASS, unit)
    return bool(unit) and ((found is not None and not found.per) or unit.endswith(("/m3", "/yd3")))


def own_unit(variable: Variable) -> str:
    return "" if variable.unit == "1" else variable.unit


def unit_for(variable: Variable, rest: Wording) -> str:
    """Of several units, the one that suits. Two that suit and differ leave it unknown."""
    fitting = {conversion(variable, unit): unit for unit in rest.units if suits(variable, unit)}
    return rest._replace(units=[" or ".join(fitting.values())] if fitting else rest.units).unit


def of_field(
    variable: Variable, rest: Wording, heading: str, vocabulary: Vocabulary
) -> Meaning | None:
    if variable.is_text:
        return _of_text(variable, rest, vocabulary)
    if variable.role == "ingredient":
        return _of_ingredient(variable, rest, heading, vocabulary)
    if variable.role == "result":
        return of_result(variable, rest, vocabulary)
    is_bare_capital = bool(re.fullmatch(r"D ?\d\d\W*(mm|cm)?\W*", heading))
    if variable.group == "cement" and is_bare_capital:
        return Meaning(LABEL)  # by convention D85 is a size of the soil, and d85 of the cement
    return _of_quantity(variable, rest, vocabulary)


def _of_text(variable: Variable, rest: Wording, vocabulary: Vocabulary) -> Meaning | None:
    allowed = {"plain", variable.name}
    if variable.name in roles.DATES:
        allowed |= _OF_A_TEST if variable is roles.TEST_DATE else {*SHAPES}
    elif variable.role != "factor":  # "Specimen No" is a name, and not the factor
        allowed.add("numbering")
    is_aged = rest.age_days is not None and variable is not roles.TEST_DATE
    if rest.units or is_aged or not vocabulary.cover(rest.words, allowed):
        return None
    return Meaning(variable.name)


def _of_quantity(variable: Variable, rest: Wording, vocabulary: Vocabulary) -> Meaning | None:
    """Beside a unit, any aside is a description. With none, it may be a unit unknown to us."""
    allowed = {"plain", variable.name}
    if variable.role == "limit":
        allowed |= _OF_A_TEST | {"limit"}
    elif variable in roles.DIMENSIONS:
        allowed |= _OF_A_TEST | {"mean", "intended", MARK}
    else:
        allowed |= _OF_A_TEST | {"day"} if variable is AGE else {"amount", "caption"}
    said = [*rest.words, *(() if rest.units else rest.asides)]
    unit = unit_for(variable, rest)
    if len(said) == 1 and not unit and suits(variable, said[0]):  # as in "Temp C" and "Age, d"
        said, unit = [], said[0]
    found = vocabulary.cover(said, allowed)
    if not found or (rest.age_days is not None and variable.role != "limit"):
        return None
    if variable in roles.OF_A_REGISTER and unit and not suits(variable, unit):
        return None
    return Meaning(variable.name, unit, shape=_shape(found.tags), marks=found.marks)


def _of_ingredient(
    variable: Variable, rest: Wording, heading: str, vocabulary: Vocabulary
) -> Meaning | None:
    unit, allowed = unit_for(variable, rest), _OF_AN_AMOUNT | {variable.name}
    if variable is SLURRY:
        allowed.add("bentonite_kg_m3")
    elif variable.name == WATER:
        allowed |= {"kind", MARK, SLURRY.name}  # as in "Water in slurry"
    else:  # a name in our own form is taken at its word: only a number makes it a part
        allowed |= {MARK} if heading.endswith(MASS_SUFFIX) else {"kind", MARK}
    # In brackets beside a unit, any other word only describes the ingredient.
    may_change = vocabulary.tags_in(" ".join(rest.asides)) & {"wet", "another"}
    asides = rest.asides if may_change or not is_dose(unit) else filter(is_mark, rest.asides)
    found = vocabulary.cover([*rest.words, *asides], allowed)
    is_share = unit == "%" if variable is SLURRY else rest.percent is not None
    if not found or rest.age_days or is_share or _SUM_OR_RATIO.search(without_asides(heading)):
        return None
    if not (unit or found.marks) and "attribute" in vocabulary.tags_in(" ".join(rest.words)):
        return None  # "Sand size" is no amount, but "Sand size 2" is
    said = (*rest.words, *rest.asides)
    return Meaning(
        variable.name,
        unit,
        marks=tuple(w for w in said if is_mark(w) or not vocabulary.cover([w], _OF_AN_AMOUNT)),
        statistic="total" * ("total" in vocabulary.tags_in(heading)),
        percent=rest.percent,
        tags=found.tags,
        is_weak="intended" in found.tags,
    )


def of_result(variable: Variable, rest: Wording, vocabulary: Vocabulary) -> Meaning | None:
    said, measured = [*rest.words, *rest.asides], PROPERTY.get(variable.name)
    if measured and not measured.ages:
        said, minutes = _take_minutes(said, vocabulary)
        if rest.age_days or minutes > _FIRST_MINUTES:  # no longer a test of the fresh mix
            return Meaning(LABEL)
    allowed = _OF_A_TEST | {"mean", "deviation", "corrected", MARK, variable.name}
    found = vocabulary.cover(said, allowed | OF_A_LIMIT if measured else allowed)
    if not found or rest.percent is not None:
        return None
    unit, tags = unit_for(variable, rest), found.tags
    if "deviation" in tags:
        return Meaning(variable.name, statistic="deviation")
    if measured and tags & OF_A_LIMIT:
        least, most = measured.column("spec_min"), measured.column("spec_max")
        if tags & OF_A_LIMIT == {"limit"}:
            return Meaning(OPEN, unit, choices=(least, most))
        return Meaning(most if "most" in tags else least, unit, tags=tags)
    if variable is STRENGTH and unit in ("%", "ratio"):
        return Meaning(LABEL)
    is_mean = "mean" in tags
    marks = () if is_mean and "of" in said else found.marks  # "Mean of 3" is no third specimen
    return Meaning(variable.name, unit, None, marks, _shape(tags), "mean" * is_mean, tags=tags)


def _take_minutes(said: list[str], vocabulary: Vocabulary) -> tuple[list[str], int]:
    """In "Slump 60 min", min is no minimum."""
    for at, word in enumerate(said[1:]):
        if said[at].isdecimal() and "minutes" in vocabulary.tags.get(word, ()):
            return [*said[:at], *said[at + 2 :]], int(said[at])
    return said, 0


def _shape(tags: Set[str]) -> Shape:
    return next((shape for shape in SHAPES if shape in tags), "")


def of_label(rest: Wording, heading: str, vocabulary: Vocabulary) -> Meaning | None:
    """Every word is declared, and some word shows that this is no field of ours.

    Only "other" can show that of a result, and only "other" or "bulk" of an amount in the mix.
    """
    phrases = [tags for _, tags in vocabulary.phrases(rest.words)]
    if not all(phrases):
        return None
    said = set().union(*phrases)
    materials = [t for t in phrases if "aggregate" in t or any(n.endswith(MASS_SUFFIX) for n in t)]
    is_combined = len(materials) > 1 and bool(_SUM_OR_RATIO.search(without_asides(heading)))
    is_a_result = any(
        vocabulary.variables[n].role == "result" for n in said & vocabulary.variables.keys()
    )
    is_a_force = suits(LOAD, rest.unit) and not suits(MASS, rest.unit)
    if is_a_result or is_a_force or suits(STRENGTH, rest.unit):
        shown_by = {"other"}
    elif is_dose(rest.unit) or (materials and suits(MASS, rest.unit)):
        shown_by = {"other", "bulk"}
    else:
        shown_by = {"other", "bulk", "deviation", LABEL, *["attribute"] * bool(materials)}
    # "Lab 2" and "Trial 2" may well be a specimen's result.
    is_numbered = MARK in said and not rest.unit and not said & {"amount", "bulk", "other"}
    is_shown = bool(said & shown_by) and not (is_numbered and said & {"test"})
    return Meaning(LABEL) if is_combined or is_shown else None
