"""The applicability domain that a property's results give. `service.concrete.domain` applies it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from service.concrete.catalogue import AGE
from service.concrete.domain import DERIVED, OUTSIDE_DISTANCE, Derived
from service.core.arrays import Floats, Ints, Mask
from service.core.domain import Range
from training.strength.features import Levels
from training.strength.programme import bears_on
from training.strength.results import Results, codes, means
from training.strength.surface import squared_distances

# `near` reaches this share of the tested range beyond it, or this share of its top if that is more.
_NEAR_SPAN, _NEAR_SHARE = 0.3, 0.06
_NEAR_AGE = 4  # a factor: from 28 days, back to 7 or on to 112
_YIELD, _NEAR_VOLUME = 0.015, 0.05  # m3; weighing alone moves the volume by the first
# In a direction that was never tried, a mix may still differ by what weighing does: 3% and 1 kg.
_WEIGHING_SHARE, _WEIGHING_KG = 0.03, 1.0
_FACTOR_SHARE = 0.1  # likewise for a factor: of its largest value, which is 1 for a level
_NEVER_TRIED = 1e-4  # in its place for a factor that was always zero, or a level never tested
_MOST_CENTRES, _MOST_DIRECTIONS = 160, 128  # these bound the graph's cost
_COVERED = 1 / 3  # no further centre is needed once every mix is within this many units of one
_NEIGHBOUR_QUANTILE = 0.95
CONTESTED_DISTANCE = OUTSIDE_DISTANCE + 1


def ranges(results: Results) -> list[Range]:
    """The tested range, and the wider one that is near, of each numeric or derived input."""
    variables = results.variables[: results.age_column + 1]
    derived = Derived(variables)
    declared = {variable.name: variable for variable in variables}
    found = []
    for name, values in zip(
        derived.names, derived(results.inputs.T[: len(variables)]), strict=True
    ):
        low, high = float(values.min()), float(values.max())
        if name in DERIVED:  # outwards, so that rounding leaves every training row inside
            low, high = np.floor(low * 100 - 0.1) / 100, np.ceil(high * 100 + 0.1) / 100
        elif declared[name].is_text or not bears_on(declared[name], results.measured):
            continue
        reach = max(_NEAR_SPAN * (high - low), _NEAR_SHARE * abs(high))
        if name == "volume_m3":
            low, high, reach = low - _YIELD, high + _YIELD, _NEAR_VOLUME - _YIELD
        near = (max(low - reach, 0) if low >= 0 else low - reach), high + reach
        if name == AGE.name:
            near = low / _NEAR_AGE, high * _NEAR_AGE
        found.append(Range(name=name, near_low=near[0], low=low, high=high, near_high=near[1]))
    return found


def ingredient_sets(results: Results) -> list[list[str]]:
    """Each set of ingredients that some tested mix was made of."""
    is_mass = [variable.role == "ingredient" for variable in results.variables]
    names = np.array([variable.name for variable in results.variables])[is_mass]
    return [names[has].tolist() for has in np.unique(results.inputs[:, is_mass] > 0, axis=0)]


class Space(NamedTuple):
    """Ingredients and factors, whitened by the tested mixes' covariance plus `least_sd` squared.

    That covariance is held as its principal directions, and never as a matrix of every two levels.
    """

    numbers: Ints  # the columns of the numeric inputs
    levels: Levels
    origin: Floats
    least_sd: Floats
    directions: Floats  # a line for each
    shrinkage: Floats  # the share of a step along each direction that whitening takes away

    @classmethod
    def of(cls, results: Results) -> Self:
        counted = {
            at: variable
            for at, variable in enumerate(results.variables)
            if variable.role in ("ingredient", "factor") and bears_on(variable, results.measured)
        }
        numbers = np.array([at for at, variable in counted.items() if not variable.is_text])
        levels = Levels.every({at: len(v.levels or ()) for at, v in counted.items()})
        encoded = np.hstack([results.inputs[:, numbers], levels(results.inputs)])
        recipes = means(encoded, results.mix)
        origin, least_sd = recipes.mean(axis=0), _FACTOR_SHARE * np.abs(encoded).max(axis=0)
        masses = np.flatnonzero([counted[at].role == "ingredient" for at in numbers])
        least_sd[masses] = _WEIGHING_SHARE * origin[masses] + _WEIGHING_KG
        least_sd[least_sd == 0] = _NEVER_TRIED
        scaled = (recipes - origin) / least_sd / np.sqrt(len(recipes))
        _, sds, directions = randomized_svd(scaled, _MOST_DIRECTIONS, n_iter=2, random_state=0)
        return cls(numbers, levels, origin, least_sd, directions, 1 - 1 / np.hypot(1, sds))

    def __call__(self, inputs: Floats) -> Floats:
        encoded = np.hstack([inputs[:, self.numbers], self.levels(inputs)])
        scaled = (encoded - self.origin) / self.least_sd
        return scaled - (scaled @ self.directions.T * self.shrinkage) @ self.directions


@dataclass(frozen=True)
class Region:
    """The Mahalanobis distance to the nearest tested mix, in ingredients and factors together.

    Its unit is the gap within which 19 of 20 tested mixes have another. This is the
    nearest-neighbour applicability domain of chemometrics (Sahigara et al. 2012).
    """

    space: Space
    unit: float
    centres: Floats
    # Mixes whose own results the model cannot account for. Whatever lies nearer to one of them
    # than to any other tested mix is outside.
    contested: Floats

    @classmethod
    def of(cls, results: Results, contested_inputs: Floats) -> Self:
        space = Space.of(results)
        counted = results.inputs[:, np.union1d(space.numbers, space.levels.column)]
        first = np.unique(codes(counted), return_index=True)[1]
        points = space(results.inputs[first])
        chosen, unit = _spread_centres(points, codes(results.mix[first]))
        contested = np.unique(space(contested_inputs), axis=0)
        return cls(space, unit, points[chosen], contested[:_MOST_CENTRES])

    def distance(self, inputs: Floats) -> Floats:
        points = self.space(inputs)
        nearest, to_contested = (
            np.sqrt(squared_distances(points, centres).min(axis=1, initial=np.inf)) / self.unit
            for centres in (self.centres, self.contested)
        )
        return np.maximum(nearest, CONTESTED_DISTANCE * (to_contested < nearest))


def _spread_centres(points: Floats, mix: Ints) -> tuple[Mask, float]:
    """Centres by farthest-first traversal (Gonzalez 1985), and the unit of distance."""
    to_centre, to_other_mix = np.full((2, len(points)), np.inf)
    chosen = np.zeros(len(points), dtype=bool)
    for _ in range(_MOST_CENTRES):
        farthest = int(to_centre.argmax())
        chosen[farthest] = True
        gaps = np.linalg.norm(points - points[farthest], axis=1)
        to_centre = np.minimum(to_centre, gaps)
        to_other_mix = np.where(mix == mix[farthest], to_other_mix, np.minimum(to_other_mix, gaps))
        unit = float(np.quantile(means(to_other_mix, mix), _NEIGHBOUR_QUANTILE, method="higher"))
        if np.isfinite(unit) and to_centre.max() <= _COVERED * unit:
            break
    # Every tested mix must be inside, with a little room for rounding.
    return chosen, max(unit if np.isfinite(unit) else 1, 1.01 * to_centre.max())
