"""Rows bound to the inputs that a model's card lists.

One rule covers whatever a site may add: an ingredient or a level that the model never saw is
outside its domain, and a factor that the model needs is required.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from service.concrete import catalogue
from service.concrete.catalogue import MASS_SUFFIX
from service.core.answers import Answers
from service.core.arrays import Floats, Ints, Mask, Texts, labels
from service.core.rows import Layout, Rows
from service.core.variable import Variable, level_key

NONE = "none"  # the level of a category that describes an ingredient which the mix lacks
_UNSEEN = -1  # in place of a level's number: the graph then marks none of the known levels
_LEVELS_SHOWN = 12
_NO_RECORD = (
    "The model was trained with no record of {}, so it cannot tell its effect. If the trials had "
    "the same, leave it out, or pass its column through with --column HEADING=ignore."
)


class Inputs:
    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.names = [variable.name for variable in variables]
        self._factors = [variable for variable in variables if variable.role == "factor"]
        self._described = {f.name: described_by(f, self.names) for f in self._factors}
        self._level_numbers = {
            factor.name: {level_key(level): number for number, level in enumerate(factor.levels)}
            for factor in self._factors
            if factor.levels
        }
        self._categories = [(line, v) for line, v in enumerate(variables) if v.is_text]
        self._defaults = np.array([[variable.assumed or 0.0] for variable in variables])
        self._number_of = lru_cache(maxsize=256)(self._level_number)
        self._lines_of = lru_cache(maxsize=256)(self._shared_lines)
        self._foreign = lru_cache(maxsize=256)(self._foreign_variables)

    def check(self, rows: Rows) -> None:
        for factor in self._factors:
            name = factor.name
            if not factor.is_text and catalogue.variable(name).is_text:
                _read_as_numbers(rows, factor)
            if not factor.is_text and name in rows.levels:
                rows.refuse(rows.levels[name] != "", name, "must be a number", "float_type")
            if factor.required:
                absent = _texts(rows, name) == "" if factor.is_text else np.isnan(rows.get(name))
                if ingredient := self._described[name]:
                    absent &= rows.get(ingredient) > 0
                if np.count_nonzero(absent):
                    msg = f"Field required: this model depends on it{_known(factor)}"
                    rows.refuse(absent, name, msg, "missing")

    def bind(self, rows: Rows, answers: Answers) -> tuple[Floats, Mask]:
        """The inputs, a line each, and the rows that have something the model never saw.

        A level is given as its number. An input that is left out has its default: none of an
        ingredient, and of a factor the only value that the model has seen.
        """
        values = self._defaults.repeat(len(rows), axis=1)
        inputs, given = self._lines_of(rows.layout)
        values[inputs] = rows.values.take(given, axis=0)
        np.copyto(values, self._defaults, where=np.isnan(values))
        unseen = np.zeros(len(rows), dtype=bool)
        for line, factor in self._categories:
            if not (factor.required or factor.name in rows.levels or factor.name in rows):
                continue
            texts = _texts(rows, factor.name).tolist()
            numbers = {text: self._number_of(line, text) for text in set(texts)}
            values[line] = [numbers[text] for text in texts]
            if _UNSEEN in numbers.values():
                new = values[line] == _UNSEEN
                message = f"The model never saw this {factor.name}{_known(factor)}."
                answers.attach_where(new, {"code": "unseen_level", "message": message})
                unseen |= new
        for where, code, message in self._not_on_card(rows):
            answers.attach_where(where, {"code": code, "message": message})
            unseen |= where
        for variable in self._foreign(rows.layout):
            if known := _stand_in(variable, self.names):
                mass = np.nan_to_num(rows[variable.name])
                values[self.names.index(known.name)] += known.kg * mass
        return values, unseen

    def _level_number(self, line: int, text: str) -> int:
        factor = self.variables[line]
        if not text and not factor.required:
            return 0  # its only level
        return self._level_numbers[factor.name].get(level_key(text or NONE), _UNSEEN)

    def _shared_lines(self, layout: Layout) -> tuple[Ints, Ints]:
        """Where the numeric inputs that a layout has stand among the inputs, and in the layout."""
        names = [v.name for v in self.variables if v.name in layout.index and not v.is_text]
        return np.array([self.names.index(n) for n in names]), np.array(
            [layout.index[n] for n in names]
        )

    def _foreign_variables(self, layout: Layout) -> list[Variable]:
        return [
            variable
            for variable in layout.variables.values()
            if variable.role in ("ingredient", "factor") and variable.name not in self.names
        ]

    def _not_on_card(self, rows: Rows) -> Iterator[tuple[Mask, str, str]]:
        """The rows that give each ingredient or factor which the model does not have."""
        for variable in self._foreign(rows.layout):
            name = variable.name
            if variable.role == "ingredient":
                message = f"The model never saw a mix with {name}."
                if known := _stand_in(variable, self.names):
                    message += f" To extrapolate, each kg counts as {known.kg:g} of {known.name}."
                yield rows[name] > 0, "unseen_ingredient", message
            else:
                yield ~np.isnan(rows[name]), "unseen_factor", _NO_RECORD.format(name)
        for name, texts in rows.levels.items():
            if name not in self.names:
                yield texts != "", "unseen_factor", _NO_RECORD.format(name)


def _read_as_numbers(rows: Rows, factor: Variable) -> None:
    """A model may have learnt as a number what the catalogue has since made a category."""
    with suppress(KeyError, ValueError):
        numbers = [float(text or "nan") for text in rows.levels[factor.name]]
        rows.layout = Layout([*rows.layout.variables.values(), factor])
        rows.values = np.vstack([rows.values, np.where(np.isinf(numbers), np.nan, numbers)])
        del rows.levels[factor.name]


def described_by(factor: Variable, names: Iterable[str]) -> str | None:
    """The ingredient that a factor is named after, as fibre_length_mm is after fibre_kg_m3.

    Such a factor may be left blank for a mix that has none of the ingredient.
    """
    ingredients = (name for name in names if name.endswith(MASS_SUFFIX))
    named = [n for n in ingredients if factor.name.startswith(n.removesuffix(MASS_SUFFIX) + "_")]
    return max(named, key=len, default=None)


class _StandIn(NamedTuple):
    name: str
    kg: float


def _stand_in(unseen: Variable, names: Sequence[str]) -> _StandIn | None:
    """What one kg of an ingredient that the model never saw counts as, in an extrapolation.

    Counted as nothing, slag in place of cement would look like a loss of binder, and recycled
    gravel in place of gravel like a hole in the mix.
    """
    if unseen.role != "ingredient":
        return None
    if kinds := [name for name in names if unseen.name.endswith(f"_{name}")]:
        return _StandIn(max(kinds, key=len), 1)
    k_value = catalogue.k_value(unseen.name)
    return _StandIn("cement_kg_m3", k_value) if k_value else None


def decoded(variables: Sequence[Variable], values: Floats) -> dict[str, Floats | Texts]:
    """The reverse of `Inputs.bind`: named columns, in which a level is its text again."""
    return {
        variable.name: labels(*variable.levels)[line.astype(int)] if variable.levels else line
        for variable, line in zip(variables, values, strict=True)
    }


def _texts(rows: Rows, name: str) -> Texts:
    """A factor's levels. Where a caller sent a number for one, such as plant 2, it is its text."""
    texts = rows.levels[name] if name in rows.levels else np.full(len(rows), "", dtype=object)
    if name not in rows:
        return texts
    numbers = [repr(number).removesuffix(".0") for number in rows[name].tolist()]
    return np.where(np.isnan(rows[name]), texts, np.array(numbers, dtype=object))


def _known(factor: Variable) -> str:
    if not factor.levels:
        return ""
    more = " and others" if len(factor.levels) > _LEVELS_SHOWN else ""
    levels = ", ".join(f'"{level}"' for level in factor.levels[:_LEVELS_SHOWN])
    return f"; it knows {levels}{more}"
