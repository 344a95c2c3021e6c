"""What a heading means, judged by its words alone.

A heading is a declared name, with perhaps a unit, an age and a specimen's number, and with words
that are declared to go with that kind of name. One word that is not declared leaves it open.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from service.concrete.catalogue import MASS_SUFFIX, OWN_NAME, SPECIMEN_ID, STRENGTH
from service.reading import roles
from service.reading.apply.units import WATER
from service.reading.layout import LABEL, OPEN
from service.reading.roles import LOAD
from service.reading.suggest import qualifiers
from service.reading.suggest.qualifiers import MASS, OF_A_LIMIT, SHAPES, Meaning, is_dose, suits
from service.reading.suggest.vocabulary import MARK, Name, Vocabulary, runs
from service.reading.suggest.wording import Wording, dissect, split_basis
from service.reading.words import LONGEST_HEADING, joined, snake_case, squash

OWN = "own"  # the tag of a site's own ingredient
_LETTERS = {"w": "water", "b": "bentonite"}  # over the cement, as in W/C and B/C
_COARSEST_SAND_MM = 5  # standards divide sand from gravel at 4 or 4.75 mm, and sites at 5


@lru_cache(maxsize=4096)
def meaning_of(heading: str, vocabulary: Vocabulary) -> Meaning:
    if len(heading) >= LONGEST_HEADING or not squash(heading):
        return Meaning()
    if heading in vocabulary.variables:
        return Meaning(heading, qualifiers.own_unit(vocabulary.variables[heading]))
    is_concrete = roles.is_concrete(vocabulary.task)
    if is_concrete and (proportion := _proportion(heading, vocabulary)):
        return proportion
    wording = dissect(heading, vocabulary)
    rest, named = wording.without(vocabulary), list(_by_each_name(heading, wording, vocabulary))
    choices = tuple(dict.fromkeys(role for meaning in named for role in meaning.choices))
    settled = [meaning for meaning in named if meaning.role != OPEN]
    found = (
        _of_several_meanings(rest, vocabulary)
        or min(settled, key=lambda one: _has_wrong_unit(one, vocabulary), default=None)
        or (_by_its_unit(rest, vocabulary) if is_concrete else None)
        or qualifiers.of_label(rest, heading, vocabulary)
        or (_own(heading, rest, vocabulary) if is_concrete and WATER not in choices else None)
        or Meaning(OPEN, rest.unit, choices=choices)
    )
    return replace(found, age_days=wording.age_days, date_format=wording.date_format)


def _has_wrong_unit(meaning: Meaning, vocabulary: Vocabulary) -> bool:
    """In "Load (m3)", the unit says which of two fields is meant."""
    variable = vocabulary.variables.get(meaning.role)
    return bool(variable and meaning.unit and not suits(variable, meaning.unit))


def own_ingredient(heading: str, vocabulary: Vocabulary) -> str:
    """The name of a site's own ingredient: its heading, with our unit in place of any other."""
    if heading.endswith(MASS_SUFFIX) and OWN_NAME.fullmatch(heading):
        return heading.lower()
    parts = snake_case(split_basis(heading)[0] or heading).split("_")
    for cut in range(1, len(parts)):
        if suits(MASS, unit := vocabulary.units.get(squash(" ".join(parts[cut:])), "")) or is_dose(
            unit
        ):
            parts = parts[:cut]
            break
    # "Zeolite target" and "Zeolite actual" are one thing.
    kept = [p for p in parts if p != "actual" and "intended" not in vocabulary.tags.get(p, ())]
    return "_".join(kept or parts) + MASS_SUFFIX


def _proportion(heading: str, vocabulary: Vocabulary) -> Meaning | None:
    """Such as "w/c" or "SP (% of cement)". It gives way to a column of the mass itself."""
    ratios = vocabulary.tags.get(squash(heading), set()) & {"w/c", "w/b"}
    name, unit = split_basis(min(ratios) if ratios else heading)
    name = " ".join(_LETTERS.get(word.lower(), word) for word in name.split())
    if not name:
        return None
    if vocabulary.tags_in(name) & OF_A_LIMIT:
        return Meaning(LABEL)
    mass = meaning_of(f"{name} (kg/m3)", vocabulary)
    is_known = mass.role in vocabulary.task.catalogue or unit.startswith("%")
    if mass.role.endswith(MASS_SUFFIX) and mass.role != "cement_kg_m3" and is_known:
        return replace(mass, unit=unit, is_weak=True)
    return None


def _of_several_meanings(rest: Wording, vocabulary: Vocabulary) -> Meaning | None:
    """`Sample No` has the meanings of `Sample`, but `Specimen No` only that of a name."""
    stem = joined([key for key, tags in vocabulary.phrases(rest.words) if "numbering" not in tags])
    choices = vocabulary.several.get(joined(rest.words), [])
    if not choices and "reference" in vocabulary.several.get(stem, ()):
        choices = vocabulary.several[stem]
    fields = [vocabulary.variables[role] for role in choices if role != LABEL]
    if rest.age_days:  # in "28 days B", B is a specimen
        fields = [field for field in fields if field.role in ("result", "limit")]
    fitting = [field.name for field in fields if not rest.unit or suits(field, rest.unit)]
    if not fitting or (rest.unit and len(fitting) == 1 and vocabulary.named(stem)):
        return None
    labels = [LABEL] * (LABEL in choices)
    return Meaning(OPEN, rest.unit, choices=(*fitting, *labels), is_declared=True)


def _by_each_name(heading: str, wording: Wording, vocabulary: Vocabulary) -> Iterator[Meaning]:
    """The heading read by each field's name that it holds, the longest first."""
    whole = squash(heading)
    for cut in range(len(whole), 0, -1):  # as a name and a unit alone, however they are spaced
        unit = whole[cut:]
        if not unit or (len(unit) > 2 and unit in vocabulary.units):
            bare = Wording([], [], [vocabulary.units[unit]] if unit else [])
            names = vocabulary.names.get(whole[:cut], [])
            yield from filter(None, (_with(name, bare, heading, vocabulary) for name in names))
            if not unit and any(name.role == LABEL for name in names):
                yield Meaning(LABEL)
    has_a_shape = bool(vocabulary.tags_in(heading) & {*SHAPES})
    for start, end, run in sorted(runs(wording.words), key=lambda span: -len(span[2])):
        if len(run) > 1 or not (has_a_shape and run.isascii()):  # "Cube E" is a fifth specimen
            for name in vocabulary.named(run):
                if found := _with(
                    name, wording.without(vocabulary, start, end), heading, vocabulary
                ):
                    yield found


def _with(name: Name, rest: Wording, heading: str, vocabulary: Vocabulary) -> Meaning | None:
    """A name with the rest of its heading. Where they do not go together, it is only a choice."""
    if name.role == LABEL:
        return None
    variable = vocabulary.variables[name.role]
    fits = any(suits(variable, unit) for unit in rest.units)
    if not fits and (name.strength == "with_unit" or (name.strength == "weak" and rest.units)):
        return None
    found = qualifiers.of_field(variable, rest, heading, vocabulary)
    if found is None:
        return None if name.strength == "weak" else Meaning(choices=(name.role,))
    if variable is SPECIMEN_ID and "core" in vocabulary.tags_in(heading):
        found = replace(found, shape="core")
    is_weak = name.strength == "weak" and not (fits and variable.role == "result")
    return replace(found, rank=name.rank, is_weak=found.is_weak or is_weak)


def _by_its_unit(rest: Wording, vocabulary: Vocabulary) -> Meaning | None:
    """With no field's name: a load, a strength, their bare mean, or an aggregate by its size."""
    if suits(LOAD, rest.unit) and not suits(MASS, rest.unit):
        return qualifiers.of_result(LOAD, rest, vocabulary)
    if suits(MASS, rest.unit):
        said = [*rest.words, *rest.asides]
        sized = vocabulary.cover(said, {"aggregate", "kind", "plain", "caption", MARK})
        marks = sized.marks if sized else ()
        sizes = [float(mark.replace(",", ".")) for mark in marks if mark[0].isdigit()]
        if len(sizes) > 1 or (sizes and "mm" in said):
            role = "sand_kg_m3" if max(sizes) <= _COARSEST_SAND_MM else "gravel_kg_m3"
            return Meaning(role, rest.unit, marks=marks)
        return None
    result = qualifiers.of_result(STRENGTH, rest, vocabulary)
    if result and (suits(STRENGTH, rest.unit) or (rest.age_days and not rest.unit)):
        return result
    if result and result.statistic == "mean" and not rest.unit:
        return Meaning(OPEN, statistic="mean", choices=(STRENGTH.name, LABEL), is_declared=True)
    return None


def _own(heading: str, rest: Wording, vocabulary: Vocabulary) -> Meaning | None:
    """Any other name with an amount for its unit is an ingredient of the site's own."""
    name, tags = own_ingredient(heading, vocabulary), vocabulary.tags_in(heading)
    if not (is_dose(rest.unit) or suits(MASS, rest.unit)) or not OWN_NAME.fullmatch(name):
        return None
    is_nameless = vocabulary.cover(rest.words, {"plain", "amount", "caption", "aggregate", MARK})
    may_be_more = tags & {"wet", "density"} or rest.percent or rest.age_days or "+" in heading
    if name != heading and (is_nameless or may_be_more):
        return None
    return Meaning(name, rest.unit, is_weak="intended" in tags, tags=frozenset({OWN}))
