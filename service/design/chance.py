"""The chance that one batch meets every limit of a specification.

Each property's result is normal on its own scale, with the model's mean and deviation, and the
results are correlated as the model's held-out errors were. So the chance is that of a rectangle
under a multivariate normal distribution.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from service.concrete.catalogue import PROPERTIES, STRENGTH, Property
from service.concrete.regressor import to_scale
from service.concrete.specification import Spec
from service.core.arrays import Floats
from service.design.probability import normal_cdf
from service.design.schema import NamedLimit
from service.models.card import Card

# In deviations. A normal distribution has nothing beyond it, and it keeps infinities out of sums.
_FAR = 8.0
# Correlations that were estimated pair by pair, from different mixes, may contradict each other.
# They are then shrunk toward zero until no combination of the errors has less variance than this.
_LEAST_EIGENVALUE = 0.05


@dataclass(frozen=True)
class Requirements:
    """The limits on those properties that the model predicts."""

    properties: list[Property]  # strength, which every model has, and any other that is limited
    limits: list[NamedLimit]
    correlation: Floats

    @classmethod
    def of(cls, spec: Spec, card: Card) -> Self:
        columns = spec.columns()
        limits = [
            NamedLimit(name=measured.name, end=end, value=columns[measured.column(f"spec_{end}")])
            for measured in PROPERTIES
            for end in ("min", "max")
            if measured.column(f"spec_{end}") in columns
            and (measured is STRENGTH or measured.name in card.properties)
        ]
        limited = {STRENGTH.name, *(limit["name"] for limit in limits)}
        properties = [measured for measured in PROPERTIES if measured.name in limited]
        return cls(properties, limits, _correlation(card, [p.name for p in properties]))

    def place(self, limit: NamedLimit) -> int:
        """Where a limit's property stands in `properties`."""
        return [measured.name for measured in self.properties].index(limit["name"])

    def margins(self, mean: Floats, sd: Floats) -> Floats:
        """By how many deviations each mix clears each limit; negative where it is expected to miss.

        `mean` and `sd` have a line for each mix and a column for each property. The result has a
        column for each limit.
        """
        margins = np.full((len(mean), len(self.limits)), np.inf)
        for column, limit in enumerate(self.limits):
            at, value, is_min = self.place(limit), limit["value"], limit["end"] == "min"
            measured = self.properties[at]
            if value <= measured.low if is_min else value >= measured.high:
                continue  # no result can miss it: a slump is never below zero
            edge = to_scale(measured, np.array([max(value, np.finfo(float).tiny)]))
            margins[:, column] = (1 if is_min else -1) * (mean[:, at] - edge) / sd[:, at]
        return margins

    def penalty(self, mean: Floats) -> Floats:
        """How far each mix is expected to miss the limits; zero if it is expected to meet them.

        A miss is measured in the scatter of one test, since in the model's deviations the least
        known mix would seem the nearest. The Cauchy loss, log(1 + miss^2), grows so slowly that
        limits which can be met are not given up to come a little nearer to one which cannot.
        """
        test_sd = np.broadcast_to([measured.test_sd for measured in self.properties], mean.shape)
        return np.log1p(self.margins(mean, test_sd).clip(max=0) ** 2).sum(axis=1)

    def joint_chance(self, margins: Floats) -> Floats:
        return rectangle_probability(*self._rectangles(margins), self.correlation)

    def own_chances(self, margins: Floats) -> dict[str, Floats]:
        """For each limited property, the chance of meeting its own limits."""
        lower, upper = self._rectangles(margins)
        chances = normal_cdf(upper) - normal_cdf(lower)
        return {limit["name"]: chances[self.place(limit)] for limit in self.limits}

    def _rectangles(self, margins: Floats) -> tuple[Floats, Floats]:
        """The limits in deviations from the mean, with a line for each property."""
        lower = np.full((len(self.properties), len(margins)), -_FAR)
        upper = -lower
        for limit, margin in zip(self.limits, margins.clip(-_FAR, _FAR).T, strict=True):
            if limit["end"] == "min":
                lower[self.place(limit)] = -margin
            else:
                upper[self.place(limit)] = margin
        return lower, upper


def rectangle_probability(lower: Floats, upper: Floats, correlation: Floats) -> Floats:
    """That correlated standard normal variables, a line each, all lie between their ends.

    This is the approximation of Mendell and Elston (1974, Biometrics 30, 41-57). The chance is a
    product: that of the first variable, times that of the second given that the first is within
    its ends, and so on. Each truncation shifts and narrows the later variables, which are taken
    to stay normal. It is exact for independent variables, and otherwise good to about 0.01.
    """
    count, cases = lower.shape
    chance, mean = np.ones(cases), np.zeros((count, cases))
    covariance = np.repeat(correlation[:, :, None], cases, axis=2)
    for at in range(count):
        sd = np.sqrt(covariance[at, at])
        low, high = (lower[at] - mean[at]) / sd, (upper[at] - mean[at]) / sd
        within = (normal_cdf(high) - normal_cdf(low)).clip(min=0)
        chance *= within
        if at + 1 < count:
            shift, variance = _truncated_moments(low, high, within)
            slope = covariance[at] / sd  # of every variable on this one, standardised
            mean += slope * shift
            covariance -= slope[:, None] * slope * (1 - variance)
    return chance


def _truncated_moments(low: Floats, high: Floats, within: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a standard normal variable, given that it is from low to high."""
    within = np.where(within > 1e-9, within, np.inf)  # a hopeless case need change nothing
    at_low, at_high = np.exp(-(np.array([low, high]) ** 2) / 2) / np.sqrt(2 * np.pi) / within
    mean = at_low - at_high
    return mean, (1 + low * at_low - high * at_high - mean**2).clip(0, 1)


def _correlation(card: Card, names: list[str]) -> Floats:
    """Errors are taken as independent where the card says nothing of them."""
    known = card.parameters.get("error_correlation", {})
    between = np.array(
        [[0.0 if a == b else known.get(a, {}).get(b, 0.0) for b in names] for a in names]
    )
    between = (between + between.T) / 2
    most_negative = max(-np.linalg.eigvalsh(between)[0], 1 - _LEAST_EIGENVALUE)
    return np.eye(len(names)) + between * (1 - _LEAST_EIGENVALUE) / most_negative
