"""What the rest of a heading makes of the field that it names. None means another field or none."""

import re
from collections.abc import Callable
from typing import NamedTuple

from service.concrete.catalogue import MASS_SUFFIX, OWN_NAME, PROPERTY, STRENGTH
from service.core.units import FACTORS, name_in_words
from service.core.variable import Variable
from service.reading import words
from service.reading.register import DIMENSIONS, LOAD, REGISTER, SLURRY
from service.reading.wording import Wording, split_basis, without_asides
from service.reading.words import factor_of, snake_case

_WATER = "water_kg_m3"
_COARSEST_SAND_MM = 5  # standards divide sand from gravel at 4 or 4.75 mm, and sites at 5
_RATIO = re.compile(r"[a-z](?<!ii)(?<!iv)(?<! v) ?/ ?[a-z]", re.I)  # CEM III/B is a cement
_SPECIMEN_LETTERS = ("c", "d", "f")  # after A and B, these are no degrees or days
_FIRST_MINUTES = 10  # after mixing, within which a test is of the fresh mix
_SIZED_AGGREGATE = re.compile(
    r"(agg|aggr|aggregate|stone)(\d+mm|\d\d+)|\d+mm(agg|aggregate|stone)?"
)


class Meaning(NamedTuple):
    field: str = ""
    unit: str = ""  # as the heading states it, squashed
    doubt: str = ""  # why the column cannot be read; `field` is then a suggestion
    part: tuple[
        str, ...
    ] = ()  # what tells it from others of its field: a size, a specimen's number
    statistic: str = ""  # "mean" or "deviation" of specimens; "total" or "free" of an ingredient
    age_days: float | None = None
    shape: str = ""  # of the specimens: "cube" or "cylinder"
    percent: float | None = None  # the concentration of a slurry
    basis: str = ""  # what the amount is a proportion of, as in w/c
    day_first: bool | None = None  # of a date
    exponent: int = 0  # the power of ten that the cells are multiples of
    chosen: bool = False  # by the user, whose word is not questioned
    loose: bool = False  # it gives way to any other column of its field
    rank: int = 0  # of rival labels, the lowest is used


UNKNOWN = Meaning()
PASSED_THROUGH = Meaning(chosen=True)  # and known to be harmless


def in_unit(meaning: Meaning, units: list[str]) -> Meaning:
    """With the one unit that a heading states, or with a doubt if that cannot be converted."""
    field, unit = meaning.field, units[0] if units else ""
    convertible = not unit or factor_of(field, unit) is not None
    if field.endswith(MASS_SUFFIX):
        in_litres = unit in words.LITRES_PER_M3 or unit in words.LITRES_IN_A_LOAD
        convertible |= unit in words.KG_IN_A_LOAD or (in_litres and field in (_WATER, SLURRY.name))
    if convertible and len({factor_of(field, other) for other in units}) < 2:
        return meaning._replace(unit=unit)
    known = ", ".join(list(FACTORS[Variable(field, "", "input").unit])[:6])
    doubt = f"is {field}, but its unit cannot be converted; give it in one of: {known}"
    return meaning._replace(unit=unit, doubt=doubt)


def of_label(variable: Variable, others: Wording) -> Meaning | None:
    # "Specimen weight" is no label, and "Specimen No" is a name and not the factor.
    allowed = words.PLAIN - words.AMOUNT - words.OF_A_LABEL
    if variable.role != "factor":
        allowed |= words.OF_A_LABEL if variable.role == "label" else {"no"}  # as in "yes/no"
    if others.units or others.age_days is not None or set(others.words) - allowed:
        return None
    return Meaning(variable.name)


def of_quantity(variable: Variable, others: Wording) -> Meaning | None:
    """Beside a unit, any aside is a description. With none, it may be a unit unknown to us."""
    is_limit = variable.role == "limit"
    allowed = words.PLAIN | (words.OF_A_LIMIT if is_limit else frozenset())
    if variable in DIMENSIONS:
        allowed |= words.OF_A_SPECIMEN
    if set(others.words) - allowed or (others.age_days is not None and not is_limit):
        return None
    unknown = [word for word in others.asides if word not in allowed and not word.isdigit()]
    meaning = Meaning(variable.name, age_days=others.age_days)
    meaning = in_unit(meaning, others.units or ["".join(unknown)])
    return None if meaning.doubt and variable.name in REGISTER else meaning


def of_ingredient(
    variable: Variable, written: str, others: Wording, heading: str, is_mass: Callable[[str], bool]
) -> Meaning | None:
    field = variable.name
    plain = words.PLAIN - words.OF_A_LABEL  # "Cement No" is no amount
    said = [word for word in (*others.words, *others.asides) if word not in plain]
    is_dosed = any(_is_dose(unit) for unit in others.units)
    is_total = written.startswith("total") or bool(words.TOTAL & set(said))
    if _is_another_quantity(said, others, heading, is_mass) and field != SLURRY.name:
        return None
    meaning = Meaning(
        field,
        part=tuple(word for word in said if word not in words.TOTAL | words.INTENDED),
        statistic="total" if is_total else "free" if written.startswith(("free", "eff")) else "",
        percent=others.percent,
        loose=bool(words.INTENDED & set(said)),
    )
    if others.units == ["pct"] and field != SLURRY.name:
        stem = name_in_words(field)
        doubt = f'is a percentage, but not of a stated mass; give kg/m3, or "{stem} (% of cement)"'
        return meaning._replace(unit="pct", doubt=doubt)
    if field == _WATER and "slurry" in said and not {"excl", "excluding"} & set(said):
        return in_unit(meaning, others.units) if others.percent is None else None
    if field == SLURRY.name:
        is_plain = set(said) <= {"bentonite"} and "in" not in others.words
        is_amount = is_plain and "pct" not in others.units and others.age_days is None
        return in_unit(meaning, others.units) if is_amount else None
    if words.WET & set(said) or others.percent is not None:
        doubt = (
            "may hold water as well as the ingredient, or only a part of it; if it is the dry "
            'mass, call it by that name, and if it is a 5% bentonite slurry, "slurry 5% (kg/m3)"'
        )
        return meaning._replace(doubt=doubt)
    # A name in our own form is taken at its word: only a number or a size makes it a part.
    kinds = words.SIZES if heading.endswith(MASS_SUFFIX) and field != _WATER else words.KINDS
    described = set(others.asides) - words.ANOTHER if is_dosed else set()
    if all(word in kinds or word in described or _is_mark(word) for word in meaning.part):
        return in_unit(meaning, others.units)
    if is_dosed:
        return None
    return meaning._replace(doubt=f"looks like {field}, or another ingredient with no unit")


def _is_another_quantity(
    said: list[str], others: Wording, heading: str, is_mass: Callable[[str], bool]
) -> bool:
    """As "Cement + bentonite (kg/m3)", "Water temperature" and "Sand/aggregate" are."""
    if "+" in heading or words.NO_INGREDIENT.search(
        "".join(w for w in said if w not in words.TOTAL)
    ):
        return True
    if others.age_days is not None or "ratio" in others.units:
        return True
    if any(map(_is_dose, others.units)):
        return False
    if said and (set(others.units) - {"pct"} or _RATIO.search(without_asides(heading))):
        return True
    # "Sand size" is no amount, but "Sand size 2" is, and so is "Cement OPC".
    is_numbered_kind = any(map(_is_mark, said)) and all(
        w in words.KINDS or _is_mark(w) for w in said
    )
    has_another = any(is_mass(word) and word not in words.KINDS for word in others.words)
    return has_another or (bool(words.OTHER_QUANTITY & set(said)) and not is_numbered_kind)


def of_result(
    variable: Variable, others: Wording, is_mass: Callable[[str], bool]
) -> Meaning | None:
    said = [word for word in (*others.words, *others.asides) if word not in words.PLAIN]
    if letters := [unit for unit in others.units if unit in _SPECIMEN_LETTERS]:
        said += letters
        others = others._replace(units=[unit for unit in others.units if unit not in letters])
    measured = PROPERTY.get(variable.name)
    if measured and not measured.ages:
        # In "Slump 60 min", min is no minimum, and the slump is no longer that of the fresh mix.
        timed = re.fullmatch(r"(?:after )?(\d+) min(?:s|utes)?|initial", " ".join(said))
        if timed and int(timed[1] or 0) > _FIRST_MINUTES:
            return None
        said = [] if timed else said
    every = set(said)
    if every & words.NO_RESULT or any(map(is_mass, said)) or others.percent is not None:
        return None
    if words.WEIGHED & {*others.words, *others.asides}:
        return None
    if others.age_days is not None and measured and not measured.ages:
        return None
    meaning = Meaning(variable.name, age_days=others.age_days)
    understood = words.OF_A_TEST | words.SHAPES.keys() | words.MEAN | words.SIZES
    if every & words.DEVIATION:
        return meaning._replace(statistic="deviation")
    if measured and every & (words.LEAST | words.MOST):
        understood |= words.LEAST | words.MOST | words.OF_A_LIMIT
        # Beside a mean, a bare "min" or "max" is the extreme of the specimens, and no limit.
        bare = not every & (words.OF_A_LIMIT | {"required", "specified"})
        meaning = meaning._replace(
            field=measured.column("spec_min" if every & words.LEAST else "spec_max"),
            statistic="extreme" if bare else "",
        )
    else:
        meaning = meaning._replace(
            # "Mean of 3" is not the third specimen, nor one of three days.
            part=()
            if every & words.MEAN and "of" in others.words
            else tuple(filter(_is_mark, said)),
            statistic="mean" if every & words.MEAN else "",
            shape=next((words.SHAPES[word] for word in said if word in words.SHAPES), ""),
        )
    if any(word not in understood and not _is_mark(word) for word in said):
        suits = all(factor_of(variable.name, unit) for unit in others.units)
        is_likely = variable is STRENGTH or (measured and others.units)
        if not (is_likely and suits) or every & words.OTHER_QUANTITY:
            return None
        what = "limits" if every & words.OF_A_LIMIT else "test results"
        return meaning._replace(doubt=f"seems to hold {what}, but not all its words are known")
    meaning = in_unit(meaning, others.units)
    is_other = variable is LOAD or (variable is STRENGTH and meaning.unit in ("pct", "ratio"))
    return None if meaning.doubt and is_other else meaning


def of_unnamed(heading: str, wording: Wording) -> Meaning | None:
    """With no field's name, an age or MPa alone is a strength, and a dose an ingredient."""
    others = wording.without()
    rest = others.words
    if wording.age_days is not None or any(factor_of(STRENGTH.name, u) for u in others.units):
        meaning = of_result(STRENGTH, others, lambda word: False)
        return meaning if meaning and not meaning.doubt else None
    stem = "".join(rest)
    doses = [unit for unit in others.units if _is_dose(unit)]
    if not stem or not doses or "+" in heading or words.NO_INGREDIENT.search(stem):
        return None
    sized = [*rest, *wording.asides]
    if _SIZED_AGGREGATE.fullmatch("".join(sized)) and not heading.endswith(MASS_SUFFIX):
        return in_unit(Meaning(aggregate_by_size(heading), part=tuple(sized)), doses)
    # In kg alone, it may as well be the mass of a specimen or of a truck.
    per_load = doses[0] in words.KG_IN_A_LOAD or doses[0] in words.LITRES_IN_A_LOAD
    if per_load and {"load", *words.WEIGHED, *words.SHAPES, *words.OF_A_TEST} & set(rest):
        return None
    name = own_ingredient(heading)
    return in_unit(Meaning(name, loose=per_load), doses) if OWN_NAME.fullmatch(name) else None


def aggregate_by_size(heading: str) -> str:
    """Sand or gravel, by the largest size in a heading such as "4/16 (kg/m3)"."""
    sizes = re.findall(r"\d+(?:[.,]\d+)?(?= *(?:mm|[-/(\[]|$))", re.split("kg|lb", heading)[0])
    top = max((float(size.replace(",", ".")) for size in sizes), default=0)
    return "sand_kg_m3" if top <= _COARSEST_SAND_MM else "gravel_kg_m3"


def own_ingredient(heading: str) -> str:
    """The name of a site's own ingredient: its heading, with our unit in place of any other."""
    name, _, unit = split_basis(heading)
    parts = snake_case(name if unit == "pct" else heading).split("_")
    if not heading.endswith(MASS_SUFFIX):  # "Zeolite target" and "Zeolite actual" are one thing
        parts = [part for part in parts if part not in (*words.INTENDED, "actual")] or parts
    for cut in range(1, len(parts)):
        if _is_dose(words.squash(" ".join(parts[cut:]))):
            return "_".join(parts[:cut]) + MASS_SUFFIX
    return "_".join(parts) + MASS_SUFFIX


def _is_dose(unit: str) -> bool:
    amounts = (words.KG_IN_A_LOAD, words.LITRES_IN_A_LOAD, words.LITRES_PER_M3, words.OTHER_DOSES)
    return factor_of(_WATER, unit) is not None or any(unit in units for units in amounts)


def _is_mark(word: str) -> bool:
    """A number, a letter or a Roman numeral that tells like columns apart."""
    is_letter = (
        len(word) == 1 and word.isascii()
    )  # a Greek one is a symbol, such as a cell pressure
    return word.isdigit() or is_letter or word in words.ROMAN
