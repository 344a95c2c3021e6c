"""The network and the support vector regression by the recipe of Ghanizadeh et al. (2019)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVR

from service.core.arrays import Floats
from training.strength.ageing import KNOTS
from training.strength.features import Features
from training.strength.members import Member, at_knots, svr_settings
from training.strength.network import early_stopped, leading_directions
from training.strength.observations import Transform
from training.strength.results import Results
from training.strength.surface import Surface, TanhUnits, Units

# Both fits grow faster than their rows, and gain little beyond this many.
_MOST_ROWS, _MOST_SEARCH_ROWS = 2000, 900
_FOLDS = 5
_GRID = {"C": [1, 10, 100], "gamma": [0.03, 0.1, 0.5, 2], "epsilon": [0.001, 0.01, 0.1]}
_THINNING = (1e-7, 512)  # see `KernelUnits.thinned`: the SVR is kept as good as exactly


class _MinMax(NamedTuple):
    """The paper's scaling, under which each column runs from -1 to 1."""

    middle: Floats
    half: Floats

    @classmethod
    def of(cls, values: Floats) -> "_MinMax":
        half = np.ptp(values, axis=0) / 2
        return cls(values.min(axis=0) + half, np.where(half > 0, half, 1))

    def __call__(self, values: Floats) -> Floats:
        return (values - self.middle) / self.half


class Paper:
    """Raw amounts, age and result, each scaled to run from -1 to 1."""

    def __init__(
        self, results: Results, transform: Transform, features: Features, rng: np.random.Generator
    ) -> None:
        self._rows = rows = results.take(results.sample_rows(_MOST_ROWS, rng))
        self._rng, self._columns, values = rng, features.amounts, features(rows.inputs)
        amounts, fitted = values[:, self._columns], transform(rows.scaled)
        self._amounts, age = _MinMax.of(amounts), _MinMax.of(rows.age_days)
        self._result = _MinMax.of(fitted)
        self._inputs = np.column_stack([self._amounts(amounts), age(rows.age_days)])
        self._target = self._result(fitted)
        self._knots = age(KNOTS.clip(rows.age_days.min(), rows.age_days.max()))
        self._zero = Surface(np.zeros((features.trend_terms(values).shape[1], len(KNOTS))), {})

    def _surface(self, bias: float, units: Units, readout: Floats) -> Surface:
        middle, half = self._result
        return self._zero.plus(middle + half * bias, units, half * readout)

    def network(self) -> Member:
        """A fifth of the mixes check it, for early stopping."""
        checking = next(self._rows.folds(_FOLDS, self._rng))
        directions = leading_directions(self._inputs)
        hidden, output = early_stopped(self._inputs @ directions, self._target, checking, self._rng)
        of_inputs = directions @ hidden[1:]
        weights = of_inputs[:-1] / self._amounts.half[:, None]
        # At a fixed age, age is part of the bias, so the hidden layer is laid out once for each.
        ages, age_of_knot = np.unique(self._knots, return_inverse=True)
        biases = hidden[0] - self._amounts.middle @ weights + np.outer(ages, of_inputs[-1])
        layers = TanhUnits(self._columns, np.tile(weights, len(ages)), biases.ravel())
        readout = np.kron(np.eye(len(ages))[:, age_of_knot], output[1:, None]).astype(float)
        return Member(self._surface(output[0], layers, readout), {"hidden": hidden.shape[1]})

    def svr(self) -> Member:
        fitted = _searched_svr(self._rows, self._inputs, self._target, self._rng)
        middle, half = self._amounts
        kernels, readout = at_knots(fitted, self._columns, half, self._knots, *_THINNING)
        kernels = replace(kernels, centres=kernels.centres + middle)
        return Member(self._surface(fitted.intercept_[0], kernels, readout), svr_settings(fitted))


def _searched_svr(rows: Results, inputs: Floats, target: Floats, rng: np.random.Generator) -> SVR:
    """Epsilon-SVR with a Gaussian kernel, by grid search on held-out mixes."""
    some = rows.sample_rows(_MOST_SEARCH_ROWS, rng)
    x, y = inputs[some], target[some]
    folds = list(rows.take(some).folds(_FOLDS, rng))

    def held_out_error(setting: dict[str, float]) -> float:
        rough = SVR(**setting, tol=0.01)  # close enough to rank the settings
        errors = [rough.fit(x[~held], y[~held]).predict(x[held]) - y[held] for held in folds]
        return float(np.square(np.concatenate(errors)).sum())

    return SVR(**min(ParameterGrid(_GRID), key=held_out_error)).fit(inputs, target)
