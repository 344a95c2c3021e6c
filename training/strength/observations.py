"""The results on the scale where they are fitted, as departures from the law."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from service.concrete.catalogue import STRENGTH
from service.core.arrays import Floats
from training.strength.ageing import KNOTS, expected_growth, knot_weights
from training.strength.drift import Periods
from training.strength.features import Features
from training.strength.priors import Priors, traits
from training.strength.results import Results, codes, means

# Strength is fitted as a power of itself. In a weak material, whose strengths span decades, effects
# multiply, which calls for nearly a logarithm (a power of 0). In structural concrete they are
# closer to adding, and a square root fits better. So the power rises with the typical strength.
_POWER_LIMITS, _SQUARE_ROOT_MPA = (0.1, 0.5), 40


class Transform(NamedTuple):
    """From a property's scale to the fitted one: Box and Cox (1964), about a typical value.

    Dividing by `spread` makes every property vary about as log strength does.
    """

    power: float  # of the value; 0 leaves the property's scale as it is
    centre: float
    spread: float

    def __call__(self, scaled: Floats) -> Floats:
        gap = scaled - self.centre
        return (np.expm1(self.power * gap) / self.power if self.power else gap) / self.spread

    def inverse(self, fitted: Floats, floor: float) -> Floats:
        """A power cannot undo a negative value, so the result is held at or above `floor`."""
        gap = fitted * self.spread
        if not self.power:
            return self.centre + gap
        least = np.exp(self.power * (floor - self.centre))
        return self.centre + np.log(np.maximum(1 + self.power * gap, least)) / self.power


@dataclass(frozen=True)
class Frame:
    """What every sample of one set of results shares: its scales, and the prior mean."""

    priors: Priors
    traits: Floats
    features: Features
    transform: Transform
    periods: Periods
    growth: Floats  # the prior mean at each knot, for the average mix

    @classmethod
    def of(cls, results: Results, priors: Priors, power: float | None = None) -> Self:
        measured, centre = results.measured, float(results.scaled.mean())
        features = Features.of(measured, results.variables, results.inputs)
        if power is None:
            by_strength = np.clip(0.5 * results.value.mean() / _SQUARE_ROOT_MPA, *_POWER_LIMITS)
            power = float(by_strength) if measured is STRENGTH else 0
        transform, growth = Transform(power, centre, measured.spread), np.zeros(len(KNOTS))
        if measured is STRENGTH:
            growth = expected_growth(any(v.group == "clay" for v in results.variables))
            growth = transform(centre + growth - (knot_weights(results.age_days) @ growth).mean())
        periods = Periods.of(results)
        return cls(priors, traits(results), features, transform, periods, growth)


class Observations:
    """Each cell (one batch at one age) as a departure from the prior mean, on the fitted scale."""

    def __init__(self, results: Results, frame: Frame) -> None:
        cells, fitted = results.cells, frame.transform(results.scaled)
        self.frame, self.batch, self.series = frame, cells.batch, cells.series
        self.features = frame.features(cells.inputs)
        self.plain = self.features[:, frame.features.plain]
        self.basis = frame.features.trend_basis(self.features)
        self.steps = frame.periods.steps(cells.cast_day)
        self.knot_weights = knot_weights(cells.age_days)
        self.value = means(fitted, results.cell)
        growth = self.knot_weights @ frame.growth
        self.departure = self.value - growth - self.basis["law"] @ frame.features.slopes
        # Weak specimens scatter more, in proportion. Weakness is judged by the mix as a whole and
        # the expected growth: judged by a result itself, the noise could be made to explain it.
        level = means(self.value - growth, cells.mix)[cells.mix] + growth
        self.weakness = -level * (results.measured is STRENGTH)
        self.count = np.bincount(results.cell)
        self.within_squares = np.bincount(results.cell, (fitted - self.value[results.cell]) ** 2)
        # A result that is entered twice is no evidence that tests agree.
        distinct = np.unique(codes(np.column_stack([results.cell, fitted])), return_index=True)[1]
        self.within_freedom = np.bincount(results.cell[distinct]) - 1

    def __len__(self) -> int:
        return len(self.value)

    def between_cells(self, between_knots: Floats) -> Floats:
        """A covariance in age, carried from the knots to the cells."""
        return self.knot_weights @ between_knots @ self.knot_weights.T
