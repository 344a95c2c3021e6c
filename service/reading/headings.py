"""What a heading means, judged by its words alone.

A heading is the name of a field, with perhaps a unit and some qualifiers. Every qualifier is either
understood, or known to be harmless, or makes the heading doubtful: none is dropped.
"""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from service.concrete.catalogue import AGE, MASS_SUFFIX, PROPERTY, STRENGTH
from service.core.units import split_name
from service.core.variable import Variable
from service.models.task import Task
from service.reading import qualifiers, words
from service.reading.qualifiers import UNKNOWN, Meaning
from service.reading.register import CAST_DATE, REGISTER, VOLUME
from service.reading.wording import Wording, dissect, runs, split_basis
from service.reading.words import factor_of, squash

# Names that mean the field only where no other column does, and the cells are of its kind.
_LOOSE_NAMES = {
    AGE.name: ("time", "days", "day"),
    STRENGTH.name: ("result", "test result", "stress"),
    CAST_DATE.name: ("date", "date time", "date and time"),
    "reference": (
        "specimen", "cube", "cylinder", "id", "load no",
        "truck", "lab no", "test no", "panel", "pour", "element",
    ),
}  # fmt: skip
# Names that mean the field only with a unit that suits it.
_NAMES_WITH_A_UNIT = {
    STRENGTH.column("spec_min"): ("min", "minimum", "lower limit", "required", "specified"),
    STRENGTH.column("spec_max"): ("max", "maximum", "upper limit"),
    VOLUME.name: ("load", "load size", "batch", "batch size", "quantity", "qty", "yield"),
    "cement_kg_m3": ("c",),
    "water_kg_m3": ("w",),
    "modulus_mpa": ("e", "e50", "ec", "ecm", "es"),
    "permeability_m_s": ("k", "kf", "perm"),
    "tensile_mpa": ("ft", "fct", "fsp"),
}
_LETTERS = {"w": "water", "b": "bentonite"}  # over the cement, as in W/C and B/C
LONGEST_HEADING = 160
_PLAINLY_ALIKE = 0.85  # by difflib's ratio: one wrong letter in seven, or one missing in four


class _Name(NamedTuple):
    variable: Variable
    rank: int  # among the field's names, of which the earlier are the more definite
    loose: bool = False
    needs_unit: bool = False


class Vocabulary:
    """The headings of one task, with a model's own variables."""

    def __init__(self, task: Task, own: Iterable[Variable]) -> None:
        self.task = task
        self.has_mixes = AGE.name in task.catalogue
        self.variables = {**task.catalogue, **(REGISTER if self.has_mixes else {})}
        self._names: dict[str, list[_Name]] = {}
        for name, variable in self.variables.items():
            self._add((split_name(name)[0], variable.label, *variable.headings), variable)
            if self.has_mixes:
                self._add(_LOOSE_NAMES.get(name, ()), variable, loose=True)
                self._add(_NAMES_WITH_A_UNIT.get(name, ()), variable, needs_unit=True)
        self.own = {variable.name: variable for variable in own}
        self.meaning = lru_cache(maxsize=1024)(self._meaning)

    def _add(self, names: Iterable[str], variable: Variable, **conditions: bool) -> None:
        for rank, name in enumerate(names):
            self._names.setdefault(squash(name), []).append(_Name(variable, rank, **conditions))

    def variable(self, field: str) -> Variable:
        declared = self.own.get(field) or self.variables.get(field) or self.task.variable(field)
        return declared or Variable(field, field, "factor")

    def resembled(self, heading: str, fields: Iterable[str], least: float = _PLAINLY_ALIKE) -> str:
        """Which of these fields the heading would name, but for a slip of the keys; if any."""
        stem = "".join(dissect(heading[:LONGEST_HEADING]).without().words)
        among, scores = set(fields), [(least, "")]
        for name, entries in self._names.items():
            field = entries[0].variable.name
            if field not in among or entries[0].loose:
                continue
            if len(name) > 3 and _digits(name) == _digits(stem):  # D60 is no misspelt D10
                swapped = sorted(name) == sorted(stem)
                scores.append((1 if swapped else SequenceMatcher(None, stem, name).ratio(), field))
        return max(scores)[1]

    def _meaning(self, heading: str) -> Meaning:
        if len(heading) > LONGEST_HEADING or not squash(heading):
            return UNKNOWN
        name = words.snake_case(heading)
        if name in self.own and name not in self.variables:
            return Meaning(name, words.own_unit(name), chosen=not name.endswith(MASS_SUFFIX))
        if self.has_mixes and (proportion := self._proportion(heading)):
            return proportion
        wording = dissect(heading)
        found = list(self._readings(heading, wording))
        sound = (meaning for meaning in found if not meaning.doubt)
        meaning = next(sound, found[0] if found else UNKNOWN)
        if _is_the_soils(heading, meaning):
            return UNKNOWN
        is_mass = meaning.field.endswith(MASS_SUFFIX)  # "Target cement" is no further ingredient
        if self.has_mixes and (not meaning.field or (meaning.loose and not is_mass)):
            meaning = qualifiers.of_unnamed(heading, wording) or meaning
        return meaning._replace(day_first=wording.day_first, exponent=wording.exponent)

    def _proportion(self, heading: str) -> Meaning | None:
        """Such as "w/c" or "SP (% of cement)". It gives way to a column of the mass itself."""
        name, basis, unit = split_basis(heading)
        if not basis or words.NOT_AS_BATCHED & {*words.tokens(name)}:
            return None
        spelt = (_LETTERS.get(word.lower(), word) for word in name.split())
        mass = self.meaning(f"{' '.join(spelt)} (kg/m3)")
        is_known = mass.field in self.task.catalogue or mass.field in self.own
        if mass.doubt or mass.field == "cement_kg_m3" or not (is_known or unit == "pct"):
            return None
        return (
            mass._replace(unit=unit, basis=basis, loose=True)
            if mass.field.endswith(MASS_SUFFIX)
            else None
        )

    def _readings(self, heading: str, wording: Wording) -> Iterator[Meaning]:
        """Each field that the heading could name, the likeliest first."""
        whole = squash(heading)
        for cut in range(len(whole), 0, -1):  # as a name and a unit alone, however they are spaced
            unit = whole[cut:]
            if not unit or (unit in words.UNITS and len(unit) > 2):
                bare = Wording([], [], [unit] if unit else [], None, None, None)
                for name in self._names.get(whole[:cut], ()):
                    yield from self._qualified(name, whole[:cut], bare, heading)
        named = [
            (start, end, run, name)
            for start, end, run in runs(wording.words)
            for name in self._names.get(run if run in self._names else _singular(run), [])
            if not (name.variable.is_text and start)
        ]
        for start, end, run, name in sorted(
            named, key=lambda n: (n[3].variable.is_text, -len(n[2]))
        ):
            yield from self._qualified(name, run, wording.without(start, end), heading)

    def _qualified(
        self, name: _Name, written: str, others: Wording, heading: str
    ) -> Iterator[Meaning]:
        """The meaning of a field's name with the rest of the heading, if they go together."""
        variable = name.variable
        suits = any(factor_of(variable.name, unit) for unit in others.units)
        if name.needs_unit and not suits:
            return
        if variable.is_text:
            meaning = qualifiers.of_label(variable, others)
        elif variable.role == "ingredient":
            meaning = qualifiers.of_ingredient(variable, written, others, heading, self._is_mass)
        elif variable.role == "result":
            meaning = qualifiers.of_result(variable, others, self._is_mass)
        else:
            meaning = qualifiers.of_quantity(variable, others)
        if meaning and not (name.loose and meaning.doubt):
            loose = meaning.loose or (name.loose and not (suits and variable.name in PROPERTY))
            yield meaning._replace(rank=name.rank, loose=loose)

    def _is_mass(self, word: str) -> bool:
        return any(name.variable.name.endswith(MASS_SUFFIX) for name in self._names.get(word, ()))


@lru_cache(maxsize=16)
def vocabulary_of(task: Task, own: tuple[Variable, ...] = ()) -> Vocabulary:
    return Vocabulary(task, own)


def _singular(name: str) -> str:
    return name.removesuffix("s") if len(name) > 4 else name


def _digits(text: str) -> list[str]:
    return [sign for sign in text if sign.isdigit()]


def _is_the_soils(heading: str, meaning: Meaning) -> bool:
    """By convention D85 is a size of the soil, and d85 one of the cement."""
    is_bare = len(dissect(heading).words) <= 3 and heading.lstrip().startswith("D")
    in_micrometres = factor_of(meaning.field, meaning.unit) == 1
    named = any(word in heading.lower() for word in ("cement", "grout"))
    return meaning.field.startswith("grout_d") and is_bare and not (in_micrometres or named)
