"""The applicability domain of a model's properties: is a mix like those that were tested?

A mix is placed three ways, and takes the worst level: input by input, by which ingredients it has
at all, and by its distance from the nearest tested mix.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, compress

import numpy as np

from service.concrete import mix
from service.core.answers import Answers, Note
from service.core.arrays import Floats, Ints, Mask
from service.core.domain import INSIDE, NEAR, OUTSIDE, Ranges
from service.core.variable import Variable
from service.models.card import Target

DERIVED = ("water_binder_ratio", "volume_m3")  # what a card's ranges may name besides the inputs
NEAR_DISTANCE, OUTSIDE_DISTANCE = 1, 2  # in the unit of a graph's `distance`


class Derived:
    """A model's inputs, extended by the quantities in `DERIVED`."""

    def __init__(self, inputs: Sequence[Variable]) -> None:
        self.names = [*(variable.name for variable in inputs), *DERIVED]
        self._water = self.names.index("water_kg_m3")
        self._sums = np.array([mix.is_binder(inputs), mix.m3_per_kg(inputs)])

    def __call__(self, values: Floats) -> Floats:
        derived = self._sums.dot(values)
        derived[0] = values[self._water] / derived[0]
        return np.concatenate([values, derived])


class MixDomains:
    """The domains of all of a model's properties, with strength's first.

    Notes give the reasons for strength alone; those of the others would only repeat them.
    """

    def __init__(self, inputs: Sequence[Variable], targets: Sequence[Target]) -> None:
        self._derived = Derived(inputs)
        self._ranges = Ranges(self._derived.names, [target.domain for target in targets])
        # For each property, each set of ingredients that some tested mix was made of, if known.
        self._tested = [
            list(map(frozenset, target.parameters.get("ingredient_sets", []))) for target in targets
        ]
        used = {name for tested in self._tested for names in tested for name in names}
        # Cement and water are in every mix, and an ingredient in none is beyond its range.
        self._optional = [v.name for v in inputs if v.name in used and not v.required]
        self._optional_lines = np.array([self._derived.names.index(n) for n in self._optional])
        self._graded = lru_cache(maxsize=1024)(self._grade)

    def place(self, values: Floats, distance: Floats, answers: Answers) -> Ints:
        """Each row's level. Like `distance`, it has a line for each property."""
        level = self._ranges.place(self._derived(values), answers)
        if self._optional and level.size:
            self._place_by_ingredients(values, level, answers)
        if np.count_nonzero(distance > NEAR_DISTANCE):
            joint = np.add(distance > NEAR_DISTANCE, distance > OUTSIDE_DISTANCE, dtype=np.intp)
            if np.count_nonzero(is_worse := joint[0] > level[0]):
                for far, note in _UNUSUAL.items():
                    answers.attach_where(is_worse & (joint[0] == far), note)
            np.maximum(level, joint, out=level)
        return level

    def _place_by_ingredients(self, values: Floats, level: Ints, answers: Answers) -> None:
        present = values.take(self._optional_lines, axis=0) > 0
        for ingredients, rows in _alike(present):
            if graded := self._graded(ingredients):
                least, note = graded
                level[:, rows] = np.maximum(level[:, rows], least)
                if note:
                    for row in rows.tolist():
                        answers.attach(row, note)

    def _grade(self, present: bytes) -> tuple[Ints, Note | None] | None:
        """Each property's level, and strength's note; None if the mix is inside for all of them.

        `present` has a byte for each optional ingredient, which is 1 if the mix has it.
        """
        has = list(compress(self._optional, present))
        grades = [_grade_ingredients(has, self._optional, tested) for tested in self._tested]
        levels = np.array([[level] for level, _ in grades])
        return (levels, grades[0][1]) if levels.any() else None


def _alike(present: Mask) -> Iterator[tuple[bytes, Ints]]:
    """Each different column, of which a file has few, with the rows that have it."""
    rows = np.arange(present.shape[1])
    while np.count_nonzero(differences := present != present[:, :1]):
        is_other = differences.any(axis=0)
        yield present[:, 0].tobytes(), rows[~is_other]
        present, rows = present[:, is_other], rows[is_other]
    yield present[:, 0].tobytes(), rows


def _grade_ingredients(
    ingredients: Sequence[str], optional: Sequence[str], tested: Sequence[frozenset[str]]
) -> tuple[int, Note | None]:
    """How like the tested mixes is one that has these of the optional ingredients?"""
    used = frozenset[str]().union(*tested)
    names = [name for name in ingredients if name in used]
    has = used.difference(optional).union(names)
    if not tested or has in tested:
        return INSIDE, None
    for first, second in combinations(names, 2):
        if not any({first, second} <= one for one in tested):
            return OUTSIDE, _untested(f"No tested mix had both {first} and {second}.")
    if not any(one <= has for one in tested):
        always = frozenset.intersection(*tested) - has
        lacking = (" and " if always else " or ").join(sorted(always or used - has))
        return OUTSIDE, _untested(f"Every tested mix had {lacking}.")
    return NEAR, _untested("No tested mix was made of just these ingredients.")


def _untested(message: str) -> Note:
    return {"code": "untested_ingredients", "message": message}


_UNUSUAL: dict[int, Note] = {
    domain_level: {"code": "unusual_combination", "message": message}
    for domain_level, message in (
        (NEAR, "Taken together, these amounts are somewhat unlike any mix that the model knows."),
        (OUTSIDE, "Taken together, these amounts are far from any mix that the model knows."),
    )
}
