"""What a model can say of a checked register's rows, from their weights and factors alone."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from service.concrete import catalogue, mix
from service.concrete.catalogue import STRENGTH
from service.concrete.predictor import predictor_of
from service.concrete.records import SPECIMEN_FACTORS
from service.core.arrays import Floats, Ints, Mask
from service.core.domain import OUTSIDE
from service.core.rows import Rows
from service.core.variable import level_key
from service.models.model import Model
from service.review.register import MIX_ROLES, Register, is_of_mix, spoils_row


class Mixes:
    def __init__(self, model: Model, register: Register, extrapolate: bool) -> None:
        rows, self.model, self.extrapolate = register.rows, model, extrapolate
        names = [name for name, known in rows.layout.variables.items() if known.role in MIX_ROLES]
        self.rows = Rows.of(
            catalogue.layout(names), {name: rows[name] for name in names}, len(rows)
        )
        self.rows.levels = rows.levels
        predictor_of(model).inputs.check(self.rows)
        for row, problems in self.rows.problems.items():
            for problem in problems if register.weighed[row] else ():
                rows.report([row], problem)
        unfit = register.at_fault(lambda problem: is_of_mix(problem) or spoils_row(problem))
        self.modelled: Mask = register.weighed & ~unfit  # the model can be asked about the row

    def log_strength(self, rows: Ints, age_days: Floats) -> tuple[Floats, Floats, Mask]:
        """Its mean and deviation, and where they are known. Elsewhere they are 0 and 1."""
        mean, sd, known = np.zeros(len(rows)), np.ones(len(rows)), self.modelled[rows]
        if len(asked := np.flatnonzero(known)):
            aged = mix.at_ages(self.rows, rows[asked], age_days[asked])
            estimate = predictor_of(self.model).estimate(aged)[STRENGTH.name]
            known[asked] = inside = (estimate.domain_level != OUTSIDE) | self.extrapolate
            mean[known], sd[known] = estimate.mean[inside], estimate.sd[inside]
        return mean, sd, known

    def recipes(self) -> list[Hashable]:
        """For each row, a key that is the same wherever the weights and factors are."""
        rows = self.rows
        numbers = [rows[name] for name in rows.layout.names if name not in SPECIMEN_FACTORS]
        keys = [[line.tobytes() for line in np.nan_to_num(np.column_stack(numbers), nan=-np.inf)]]
        for name in rows.levels.keys() - set(SPECIMEN_FACTORS):
            spellings: dict[str, Any] = {text: level_key(text) for text in set(rows.levels[name])}
            keys.append([spellings[text] for text in rows.levels[name]])
        return list(zip(*keys, strict=True))
