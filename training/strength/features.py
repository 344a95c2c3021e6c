"""A mix as the numbers that the members work on.

There are two views of it. The *law's* has the logarithms of ratios, on which strength is close to
a straight line. The *plain* one has each input as it stands, for whatever that line leaves.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from service.concrete import catalogue
from service.concrete.catalogue import STRENGTH, Property
from service.core.arrays import Floats, Ints
from service.core.variable import Variable

PASTE, WATER = "paste", "water_kg_m3"  # the law's first two ratios
_FERET_EXPONENT = -2
# The unit of a slope of log strength on a log ratio; the priors say how many of these to expect.
_SLOPE_UNIT = 0.4
# These act by their amount, not by their share of the binder. Each has the kg that is added before
# the logarithm, so that it may be absent, and its own unit of slope.
_BY_AMOUNT = {"aggregate": (500, 0.15), "fibre": (500, _SLOPE_UNIT), "admixture": (5, 0.1)}
_LEAST_SHARE = 0.005  # an amount that varies by less differs only in rounding, and is not blown up
_BUMPS = 4  # across an input's range: enough for a curve with one optimum


class Levels(NamedTuple):
    """Levels of categories, each of which gets a column of 0 or 1."""

    column: Ints  # its category's, among the inputs
    number: Floats

    @classmethod
    def of(cls, columns: Sequence[int], inputs: Floats) -> Self:
        pairs = [(at, level) for at in columns for level in np.unique(inputs[:, at])]
        column, number = np.array(pairs).reshape(-1, 2).T
        return cls(column.astype(np.intp), number)

    @classmethod
    def every(cls, counts: Mapping[int, int]) -> Self:
        """Given how many levels each column has, whether or not they were all tested."""
        column = np.repeat(list(counts), list(counts.values()))
        return cls(column, np.concatenate([np.arange(float(count)) for count in counts.values()]))

    def __call__(self, inputs: Floats) -> Floats:
        return (inputs[:, self.column] == self.number).astype(float)


class _LogRatio(NamedTuple):
    """log(above / below). Each is a sum, with a weight for each input and then a constant in kg."""

    name: str
    above: Floats
    below: Floats
    slope: float = 0  # of log strength on it, by the literature
    unit: float = _SLOPE_UNIT


def _ratios(variables: Sequence[Variable]) -> Iterator[_LogRatio]:
    *unit, kg = np.eye(len(variables) + 1)
    mass = {v.name: unit[at] for at, v in enumerate(variables) if v.role == "ingredient"}
    binder = np.sum([catalogue.k_value(name) * mass[name] for name in mass], axis=0)
    # Feret (1892): strength goes as the square of the cement's share of the paste's volume.
    gravity = catalogue.variable("cement_kg_m3").specific_gravity or 0
    yield _LogRatio(PASTE, binder + gravity * mass[WATER], binder, _FERET_EXPONENT)
    yield _LogRatio(WATER, mass[WATER], kg)
    for known in map(catalogue.variable, mass):
        if known.group in _BY_AMOUNT:
            offset, slope_unit = _BY_AMOUNT[known.group]
            yield _LogRatio(known.name, mass[known.name] + offset * kg, kg, unit=slope_unit)
        elif isinstance(known, catalogue.Ingredient) and not known.required:
            yield _LogRatio(known.name, binder + mass[known.name], binder, known.strength_slope)


@dataclass(frozen=True, eq=False)
class Features:
    """`log(inputs @ sums + offsets) @ of_logs + inputs @ of_inputs - centre`, then the levels.

    The law's features come first, each in its unit of slope. The plain ones follow, each in its
    own standard deviations: the first two ratios, the amounts and numeric factors, and the levels.
    """

    sums: Floats
    offsets: Floats
    of_logs: Floats
    of_inputs: Floats
    centre: Floats
    levels: Levels
    slopes: Floats  # on each of the law's features, by the literature
    amounts: slice  # the plain features without the ratios, which is what the paper uses
    owner: Ints  # for each plain feature, the number of the input that it stands for
    # Gaussian bumps along each numeric input, whose weighted sum is that input's own curve.
    bump_column: Ints
    bump_centre: Floats
    bump_width: Floats

    @property
    def law(self) -> slice:
        return slice(0, len(self.slopes))

    @property
    def plain(self) -> slice:
        return slice(self.law.stop, self.amounts.stop)

    @property
    def marks(self) -> slice:
        return slice(len(self.centre), self.amounts.stop)

    @property
    def curve_owner(self) -> Ints:
        """Like `owner`, for each term of the curves."""
        columns = np.r_[self.bump_column, self.marks]
        return self.owner[columns - self.law.stop]

    def __call__(self, inputs: Floats) -> Floats:
        logs = np.log(inputs @ self.sums + self.offsets)
        numbers = logs @ self.of_logs + inputs @ self.of_inputs - self.centre
        return np.hstack([numbers, self.levels(inputs)])

    def trend_basis(self, features: Floats) -> dict[str, Floats]:
        """The terms of the trend, by kind, in the order in which their weights are held."""
        gaps = (features[:, self.bump_column] - self.bump_centre) / self.bump_width
        return {
            "site": np.ones((len(features), 1)),
            "law": features[:, self.law],
            "curves": np.hstack([np.exp(-(gaps**2)), features[:, self.marks]]),
        }

    def trend_terms(self, features: Floats) -> Floats:
        return np.hstack(list(self.trend_basis(features).values()))

    @classmethod
    def of(cls, measured: Property, variables: Sequence[Variable], inputs: Floats) -> Self:
        """Only what varies among these rows; Feret's ratio stays in any case."""
        ratios = list(_ratios(variables))
        sides = np.array([side for ratio in ratios for side in (ratio.above, ratio.below)])
        sums, offsets = sides[:, :-1].T, sides[:, -1]
        # Every numeric feature is a weighted sum of these: the logarithms, then the inputs.
        terms = np.hstack([np.log(inputs @ sums + offsets), inputs])
        of_log, of_input = np.split(np.eye(terms.shape[1]), [len(sides)])
        law, slopes, plain = [], [], []
        for ratio, weights in zip(ratios, of_log[::2] - of_log[1::2], strict=True):
            if ratio.name == PASTE or np.ptp(terms @ weights) > 1e-9:  # less is rounding
                law.append(weights * ratio.unit)
                slopes.append(ratio.slope / ratio.unit if measured is STRENGTH else 0)
                if ratio.name in (PASTE, WATER):
                    plain.append(weights / max((terms @ weights).std(), _LEAST_SHARE))
        ratio_count, categories = len(plain), []
        for at, (variable, values) in enumerate(zip(variables, inputs.T, strict=True)):
            if variable.role == "result":  # the estimate of the property that this borrows from
                law.append(of_input[at] * measured.donor_slope_sd / measured.spread)
                slopes.append(measured.donor_slope / measured.donor_slope_sd)
            elif variable.role not in ("ingredient", "factor") or not np.ptp(values):
                continue
            elif variable.is_text:
                categories.append(at)
            else:
                least = _LEAST_SHARE * values.mean() * (variable.role == "ingredient")
                plain.append(of_input[at] / max(values.std(), least))
        weights, levels = np.column_stack([*law, *plain]), Levels.of(categories, inputs)
        numbers = terms @ weights
        centre, first = numbers.mean(axis=0), len(law) + ratio_count
        low, high = (end(numbers - centre, axis=0)[first:] for end in (np.min, np.max))
        return cls(
            sums,
            offsets,
            weights[: len(sides)],
            weights[len(sides) :],
            centre,
            levels,
            np.array(slopes, dtype=float),
            slice(first, len(centre) + len(levels.column)),
            np.r_[: len(plain), len(plain) + np.searchsorted(categories, levels.column)],
            np.tile(np.arange(first, len(centre)), _BUMPS),
            np.linspace(low, high, _BUMPS).ravel(),
            np.tile(np.maximum(high - low, 2) / (_BUMPS - 1), _BUMPS),
        )
