"""The one form that every fitted member takes: at each knot age, a trend plus sums of units."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from service.core.arrays import Floats


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """A line for each point. As a product of matrices, it is quick however many the columns."""
    sums = np.add.outer((points**2).sum(axis=1), (centres**2).sum(axis=1))
    return (sums - 2 * points @ centres.T).clip(min=0)


@dataclass(frozen=True, eq=False)
class TanhUnits:
    """A network's hidden layer, on some of the features."""

    columns: slice
    weights: Floats  # a line for each of those features, and a column for each unit
    biases: Floats

    def __call__(self, features: Floats) -> Floats:
        return np.tanh(features[:, self.columns] @ self.weights + self.biases)


@dataclass(frozen=True, eq=False)
class KernelUnits:
    """A kernel about each centre, of the distance measured in `lengths`."""

    kind: Literal["gauss", "cauchy"]
    columns: slice
    lengths: Floats
    centres: Floats  # a line for each unit, with those features alone

    def __call__(self, features: Floats) -> Floats:
        return self.at(features[:, self.columns])

    def at(self, points: Floats) -> Floats:
        squared = squared_distances(points / self.lengths, self.centres / self.lengths)
        return np.exp(-squared) if self.kind == "gauss" else 1 / (1 + squared)

    def thinned(self, tolerance: float, most: int) -> "KernelUnits":
        """The fewest centres whose kernels stand in for all of them, which bounds a graph's cost.

        This is the pivoted Cholesky factorisation (Harbrecht, Peters and Schneider 2012). It stops
        when no centre has more than `tolerance` of its variance left unexplained.
        """
        kernel, unexplained = self.at(self.centres), np.ones(len(self.centres))
        factor = np.zeros((min(most, len(unexplained)), len(unexplained)))
        chosen: list[int] = []
        while len(chosen) < len(factor) and unexplained.max() > tolerance:
            pivot, done = int(unexplained.argmax()), factor[: len(chosen)]
            column = kernel[pivot] - done[:, pivot] @ done
            factor[len(chosen)] = column / np.sqrt(unexplained[pivot])
            unexplained -= factor[len(chosen)] ** 2
            chosen.append(pivot)
        return replace(self, centres=self.centres[chosen])


Units = TanhUnits | KernelUnits


class Surface(NamedTuple):
    """Each matrix has a column for each knot."""

    trend: Floats  # a line for each of `Features.trend_terms`
    readouts: dict[Units, Floats]  # a line for each unit

    def __call__(self, features: Floats, trend_terms: Floats) -> Floats:
        """The fitted value of each row's mix, at every knot."""
        layers = (units(features) @ readout for units, readout in self.readouts.items())
        return sum(layers, trend_terms @ self.trend)

    def plus(self, bias: Floats | float, units: Units, readout: Floats) -> "Surface":
        trend = np.vstack([self.trend[0] + bias, self.trend[1:]])  # its first term is 1
        return Surface(trend, self.readouts | {units: readout})
