"""The analyses of Ghanizadeh et al., for one property of a model and its results."""

from typing import NamedTuple

import numpy as np

from service.concrete import mix
from service.concrete.catalogue import AGE
from service.concrete.estimates import BAND
from service.concrete.inputs import decoded
from service.concrete.predictor import verdict_columns
from service.core.arrays import Floats, Mask
from service.core.variable import Variable
from service.models.model import Model
from training.strength.ageing import REFERENCE_DAYS
from training.strength.metrics import mape
from training.strength.results import Results

ERRORS_PCT = np.arange(-10, 11, 2.5)  # the paper's range of measuring errors
_SHUFFLES = 5
_STEPS = 41


class Sweep(NamedTuple):
    """The model's answers as one or two inputs vary; for two, each array is a grid."""

    values: tuple[Floats, ...]  # of each input
    predicted: Floats
    lower: Floats
    upper: Floats
    outside: Mask


class Analyses:
    def __init__(self, model: Model, results: Results) -> None:
        self._model, self._results = model, results
        self._variables = model.card.inputs
        self._inputs = results.inputs[:, : len(self._variables)]
        self.varying = {
            variable: column
            for column, variable in enumerate(self._variables)
            if np.ptp(self._inputs[:, column])
        }
        ages = results.age_days
        self.age_days = float(ages[np.abs(np.log(ages / REFERENCE_DAYS)).argmin()])

    def _answer(self, inputs: Floats) -> tuple[Floats, Floats, Floats, Mask]:
        """Through the served model, without the checks that would refuse a shuffled mix."""
        rows, measured = mix.rows_of(decoded(self._variables, inputs.T)), self._results.measured
        columns = self._model.predictor.answer(rows, extrapolate=True).columns
        predicted, lower, upper = (columns[measured.column(name)] for name in BAND)
        return predicted, lower, upper, columns[verdict_columns(measured)[1]] == "outside"

    def _mape_with(self, column: int, values: Floats) -> float:
        changed = self._inputs.copy()
        changed[:, column] = values
        return mape(self._results.value, self._answer(changed)[0])

    def cosine_amplitude(self) -> dict[Variable, float]:
        """Eq. 11. It is near 1 for any input that stays well above zero, whatever its effect."""
        value = self._results.value / (np.linalg.norm(self._results.value) or 1)
        return {
            variable: float(self._inputs[:, at] @ value / np.linalg.norm(self._inputs[:, at]))
            for variable, at in self.varying.items()
            if not variable.is_text
        }

    def permutation_importance(self) -> dict[Variable, float]:
        """The points of MAPE added when an input is shuffled among the rows (Breiman 2001)."""
        rng, usual = np.random.default_rng(0), self._mape_with(0, self._inputs[:, 0])

        def shuffled(at: int) -> float:
            return self._mape_with(at, rng.permutation(self._inputs[:, at]))

        return {
            variable: float(np.mean([shuffled(at) for _ in range(_SHUFFLES)])) - usual
            for variable, at in self.varying.items()
        }

    def measuring_error(self) -> dict[Variable, list[float]]:
        """MAPE against the results when one mass, or the age, is wrong by each of `ERRORS_PCT`."""
        return {
            variable: [self._mape_with(at, self._inputs[:, at] * (1 + e / 100)) for e in ERRORS_PCT]
            for at, variable in enumerate(self._variables)
            if variable.role != "factor"
        }

    def sweep(self, *varied: Variable) -> Sweep:
        """These numeric inputs over their tested ranges, about the most central mix that has them.

        The largest other aggregate or soil that varied gives way, so that the mix keeps its volume.
        """
        columns = [self.varying[variable] for variable in varied]
        base = self._central_mix(columns)
        axes = tuple(
            (np.geomspace if variable.name == AGE.name else np.linspace)(
                self._inputs[:, at].min(), self._inputs[:, at].max(), _STEPS
            )
            for variable, at in zip(varied, columns, strict=True)
        )
        grids = np.meshgrid(*axes)
        swept = np.tile(base, (grids[0].size, 1))
        swept[:, columns] = np.column_stack([grid.ravel() for grid in grids])
        fillers = [
            at
            for variable, at in self.varying.items()
            if variable.group in ("aggregate", "soil") and variable not in varied and base[at]
        ]
        if fillers:
            filler, m3_per_kg = max(fillers, key=base.__getitem__), mix.m3_per_kg(self._variables)
            excess = (swept - base) @ m3_per_kg
            swept[:, filler] = (base[filler] - excess / m3_per_kg[filler]).clip(min=0)
        return Sweep(axes, *(line.reshape(grids[0].shape) for line in self._answer(swept)))  # type: ignore[arg-type]

    def _central_mix(self, columns: list[int]) -> Floats:
        has = (self._inputs[:, columns] != 0).sum(axis=1)
        candidates = self._inputs[has == has.max()].copy()
        candidates[:, self._results.age_column] = self.age_days
        gaps = (candidates - candidates.mean(axis=0)) / (candidates.std(axis=0) + 1)
        return candidates[np.square(gaps).sum(axis=1).argmin()]
