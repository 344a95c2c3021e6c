"""A laboratory's programme: the inputs that its model will have, and each property's results."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np

from service.concrete import catalogue, mix
from service.concrete.bounds import BREAKS
from service.concrete.catalogue import AGE, MIX_ID, PROPERTIES, STRENGTH, Property
from service.concrete.inputs import NONE, described_by
from service.concrete.records import Result, check_for_training, results_in
from service.core.arrays import Floats, Ints, Mask, Texts
from service.core.errors import InputError
from service.core.variable import Variable, level_key
from training.dataset import Dataset
from training.strength.ageing import REFERENCE_DAYS
from training.strength.grouping import FEWEST_MIXES_OF_A_PROPERTY, Groups, group
from training.strength.results import Results, codes
from training.submission import Submission

MOST_LEVELS = 40  # a column with more is a name or a date, and no category
# The names of what comes after casting. A curing agent, say, is in the fresh mix and is not one.
_AFTER_CASTING = re.compile(
    r"age_days|specimen(_\w+)?|curing(_(temperature|humidity|regime|method|type|condition)\w*)?"
)


def bears_on(variable: Variable, measured: Property) -> bool:
    """Age, curing and the specimen all come after a test of the fresh mix, such as its slump."""
    return measured.ages or not _AFTER_CASTING.fullmatch(variable.name)


def dataset(sheet: Submission) -> Dataset:
    """A row for each record of a result that counts. A row's own results stay together."""
    rows = sheet.rows
    check_for_training(rows)
    sheet.refuse_bad_rows()
    tests: dict[Hashable, list[Result]] = {}
    results = [one for one in results_in(rows) if one.value is not None and not one.void]
    for result in (one for one in results if one.field != BREAKS):
        tests.setdefault(result.row, []).append(result)
    if breaks := [one for one in results if one.field == BREAKS]:
        # A break is often repeated on the row of each later age, and is still one test.
        recipes = codes(np.nan_to_num(mix.at_ages(rows, np.arange(len(rows)), 0).values.T))

        def identity(one: Result) -> Hashable:
            return one.batch, recipes[one.row], one.specimen, one.age_days, one.value

        given = {identity(one) for one in results if one.field == STRENGTH.name}
        for one in breaks:
            if identity(one) not in given:
                tests.setdefault(identity(one), [one])
    if not tests:
        raise InputError("no row has a result yet; fill in strength_mpa")
    source = np.array([own[0].row for own in tests.values()])
    ages = np.array([own[0].age_days or rows[AGE.name][own[0].row] for own in tests.values()])
    data = Dataset.of(sheet, mix.at_ages(rows, source, ages), source)
    for name in (p.name for p in PROPERTIES if p is STRENGTH or p.name in rows):
        data.numbers[name] = np.full(len(source), np.nan)
    for row, own in enumerate(tests.values()):
        for result in own:
            data.numbers[result.measured.name][row] = result.value
    return data


@dataclass(frozen=True)
class Programme:
    data: Dataset
    variables: tuple[Variable, ...]  # the ingredients, the factors, then the age
    inputs: Floats  # a line for each row of `data`; a level is given as its number
    groups: Groups

    @classmethod
    def of(cls, data: Dataset) -> Self:
        declared = catalogue.layout(data.numbers).variables.values()
        columns = [
            (variable, data.number(variable.name, 0))
            for variable in declared
            if variable.role == "ingredient" and data.number(variable.name, 0).any()
        ]
        columns += [_numeric_factor(v, data) for v in declared if v.role == "factor"]
        for name, texts in data.texts.items():
            if catalogue.variable(name).role == "factor" and (texts != "").any():
                columns.append(_category(catalogue.variable(name), texts, data))
        variables, values = zip(*columns, (AGE, data.number(AGE.name)), strict=True)
        inputs = np.column_stack(values)
        return cls(data, variables, inputs, group(variables, inputs, data))

    def results(self, measured: Property) -> Results:
        value, inputs = self.data.number(measured.name), self.inputs.copy()
        unrelated = [not bears_on(variable, measured) for variable in self.variables]
        inputs[:, unrelated] = np.r_[inputs[0, :-1], REFERENCE_DAYS][unrelated]
        mix, batch, cast_day, _ = self.groups
        source = np.arange(len(value))
        whole = Results(measured, self.variables, inputs, value, mix, batch, source, cast_day)
        tested = whole.take(~np.isnan(value))
        return tested if measured.ages or not len(tested) else _without_copies(tested)

    def mix_named(self, row: int) -> str:
        name = self.data.text(MIX_ID.name)[row]
        return f"mix {name}" if name else f"the mix of {self.data.places[row]}"


def _without_copies(fresh: Results) -> Results:
    """One test of the fresh mix is often copied to the row of each age, and of each curing.

    A held-out mix would be predicted from its own copy, and the interval would be too narrow.
    """
    once = fresh.take(np.sort(_first_of(np.column_stack([fresh.batch, fresh.value]))))
    alike = np.column_stack([once.inputs, once.value])
    originals = once.take(once.mix == once.mix[_first_of(alike)][codes(alike)])
    # With so few mixes it is the prior that sets the interval, and the copies do little harm.
    return originals if originals.mixes >= FEWEST_MIXES_OF_A_PROPERTY else once


def _first_of(lines: Floats) -> Ints:
    """Where each distinct line first stands."""
    return np.unique(lines, axis=0, return_index=True)[1]


def _numeric_factor(factor: Variable, data: Dataset) -> tuple[Variable, Floats]:
    values = data.number(factor.name)
    blank = np.isnan(values)
    _refuse_blanks(factor, blank, data)
    seen = np.unique(values[~blank])
    if len(seen) == 1:
        return factor.stored(assumed=float(seen[0])), np.full(len(values), seen[0])
    filling = np.where(_describes_nothing(factor, data), 0, seen[0])
    return factor.stored(required=True), np.where(blank, filling, values)


def _category(factor: Variable, texts: Texts, data: Dataset) -> tuple[Variable, Floats]:
    """Each level keeps the spelling that it first had."""
    _refuse_blanks(factor, texts == "", data)
    if len({level_key(text) for text in set(texts) if text}) > 1:
        texts = np.where((texts == "") & _describes_nothing(factor, data), NONE, texts)
    keys = {text: level_key(text) for text in dict.fromkeys(texts.tolist()) if text}
    spellings = {key: text for text, key in reversed(keys.items())}
    if len(spellings) > MOST_LEVELS:
        raise InputError(
            f"{factor.name} has {len(spellings)} different values, and a category may have "
            f"{MOST_LEVELS}; if it only names the rows, pass it through with "
            "--column HEADING=ignore"
        )
    order = sorted(spellings)
    numbers = {text: order.index(key) for text, key in keys.items()}
    levels = tuple(spellings[key] for key in order)
    declared = factor.stored(levels=levels, required=len(levels) > 1)
    return declared, np.array([numbers.get(text, 0) for text in texts.tolist()], dtype=float)


def _describes_nothing(factor: Variable, data: Dataset) -> Mask:
    """The rows that lack the ingredient which this factor is named after, if there is one."""
    ingredient = described_by(factor, data.numbers)
    return data.number(ingredient) == 0 if ingredient else np.zeros(len(data), dtype=bool)


def _refuse_blanks(factor: Variable, blank: Mask, data: Dataset) -> None:
    """A blank may mean "as above", "none" or "the usual", so it is never guessed at."""
    results = [data.number(measured.name) for measured in PROPERTIES if bears_on(factor, measured)]
    needed = ~np.isnan(results).all(axis=0) & ~_describes_nothing(factor, data)
    if (blank & needed).any():
        raise InputError(
            f"{factor.name} is given in some rows, but blank in {data.named(blank & needed)}. Fill "
            f'it in ("{NONE}" will do for a category), or leave the column out with --column '
            "HEADING=ignore. With --add, send the earlier rows again with it filled in"
        )
