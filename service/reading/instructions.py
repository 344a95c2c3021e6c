"""What the user has said about a file, and what its headings mean in the light of that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from service.concrete.catalogue import AGE, MASS_SUFFIX, OWN_NAME
from service.core.errors import InputError
from service.core.variable import Variable
from service.models.model import Model
from service.models.task import Task
from service.reading.headings import LONGEST_HEADING, Vocabulary, vocabulary_of
from service.reading.qualifiers import Meaning, in_unit
from service.reading.table import Cell, listed
from service.reading.wording import dissect, split_basis, without_asides
from service.reading.words import NO_INGREDIENT, own_unit, snake_case, squash

Purpose = Literal["predict", "train", "review"]

IGNORE = "ignore"
_OF_A_CURVE = ("size_mm", "passing_pct")  # which `curves` reads before any other column


@dataclass(frozen=True)
class ReadOptions:
    """From the command line or a query."""

    sheet: str | None = None  # the tab of a workbook
    settings: Sequence[str] = ()  # FIELD=VALUE, for every row
    columns: Sequence[str] = ()  # HEADING=FIELD, or HEADING=ignore
    factors: Sequence[str] = ()  # for training: the headings of a site's own factors


class Glossary:
    """The vocabulary, overruled by a model's remembered mapping, and that by the user's."""

    def __init__(self, task: Task, options: ReadOptions, model: Model | None) -> None:
        self.stated = dict(map(_split, options.columns))
        remembered = model.card.columns if model else {}
        self.mapping = {**remembered, **self.stated}
        self._targets = {key_of(heading): target for heading, target in self.mapping.items()}
        inputs = {variable.name: variable for variable in (model.card.inputs if model else ())}
        self.factors = {
            text: self._factor_name(text, vocabulary_of(task)) for text in options.factors
        }
        # Whether a new factor is a number or a category is settled later, by its cells.
        new = {name: Variable(name, name, "factor") for name in self.factors.values()}
        own = (v for name, v in (inputs | new).items() if name not in task.catalogue)
        self.vocabulary = vocabulary_of(task, tuple(own))
        self.set_fields = {self.meaning(text.partition("=")[0]).field for text in options.settings}
        for target in self.stated.values():
            if self._field(target) is None:
                raise InputError(
                    f'"{target[:80]}" is no field. Write HEADING=FIELD, where FIELD is ignore, a '
                    f"factor, NAME{MASS_SUFFIX} or one of: {listed(list(task.catalogue), 99)}"
                )

    def target(self, heading: str) -> str | None:
        """What the mapping says of a heading, which it may name without the unit."""
        if not self._targets or len(heading) > LONGEST_HEADING:
            return None
        short = self._targets.get(key_of(without_asides(heading)))
        return self._targets.get(key_of(heading), None if short == IGNORE else short)

    def meaning(self, heading: str) -> Meaning:
        target = self.target(heading)
        meaning = self._field(target) if target else None
        if not target or meaning is None:
            return self.vocabulary.meaning(heading)
        if not meaning.field or self.vocabulary.variable(meaning.field).is_text:
            return meaning._replace(chosen=True)
        # Whatever the target leaves unsaid is taken from the heading: its unit, age or number.
        own = dissect(heading).without()
        _, basis, unit = split_basis(heading)
        if meaning.field.endswith(MASS_SUFFIX) and (basis or meaning.basis):
            unit = "pct" if "pct" in own.units else unit or meaning.unit
            meaning = meaning._replace(basis=meaning.basis or basis, unit=unit)
        elif own.units and (not meaning.unit or OWN_NAME.fullmatch(target)):
            is_factor = self.vocabulary.variable(meaning.field).role == "factor"
            meaning = (
                meaning if is_factor and not meaning.unit else in_unit(meaning, own.units[-1:])
            )
        return meaning._replace(
            chosen=True,
            loose=False,
            age_days=meaning.age_days or own.age_days,
            exponent=meaning.exponent or own.exponent,
            percent=meaning.percent or own.percent,
            part=meaning.part or tuple(word for word in own.words if word.isdigit()),
        )

    def score(self, row: Sequence[Cell]) -> int:
        """How many different fields a row names."""
        meanings = (self.meaning(cell) for cell in row if isinstance(cell, str) and _is_wordy(cell))
        return len({meaning.field for meaning in meanings if meaning.field})

    def _field(self, target: str) -> Meaning | None:
        """A field's exact name, or a heading that we know, such as "strength (psi)"."""
        vocabulary = self.vocabulary
        if target == IGNORE or target in _OF_A_CURVE:
            return Meaning()
        is_ingredient = target.endswith(MASS_SUFFIX) and vocabulary.task.variable(target)
        if is_ingredient or target in vocabulary.variables or target in vocabulary.own:
            return Meaning(target, own_unit(target))
        meaning = vocabulary.meaning(target)
        return meaning if meaning.field and not meaning.doubt else None

    def _factor_name(self, text: str, vocabulary: Vocabulary) -> str:
        heading = self.target(text) or text
        meaning = vocabulary.meaning(heading)
        known = (
            None if meaning.doubt or meaning.loose else vocabulary.task.catalogue.get(meaning.field)
        )
        name = snake_case(heading)
        # "Curing time" could be the age, but as a factor it is the hours of steam, say.
        is_age = known is AGE and "age" in name.split("_")
        if known and (is_age or known.role in ("factor", "ingredient")):
            return known.name
        if name.endswith(MASS_SUFFIX) and NO_INGREDIENT.search(squash(heading)):
            raise InputError(
                f'"{text[:80]}" is in kg/m3, which marks an ingredient; to learn from it as a '
                "factor, take the unit out of its heading"
            )
        variable = vocabulary.task.variable(name)
        if heading == IGNORE or not variable or variable.role not in ("factor", "ingredient"):
            raise InputError(f'"{text[:80]}" cannot be a factor of a {vocabulary.task.name} model')
        return name


def key_of(heading: str) -> str:
    """Case, spaces and punctuation do not count, except that D85 is not d85."""
    return squash(heading) + ("D" if re.match(r"\s*D\d", heading) else "")


def _split(text: str) -> tuple[str, str]:
    heading, _, target = (part.strip() for part in text.rpartition("="))
    if not squash(heading) or not target:
        raise InputError("write what a column is as HEADING=FIELD, or HEADING=ignore")
    return heading, IGNORE if target.lower() == IGNORE else target


def _is_wordy(cell: str) -> bool:
    """Spares the search for a header the work of taking numbers and whole lines apart."""
    letters = sum(map(str.isalpha, cell[:LONGEST_HEADING]))
    return letters > 0 and (len(cell) < 10 or 4 * letters > len(cell))
