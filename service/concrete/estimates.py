"""The estimates of all of a model's properties, held and rounded as one table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from service.concrete.catalogue import Property
from service.concrete.regressor import Z, scale_limits
from service.core.arrays import Floats, Ints, Mask, significant
from service.core.domain import OUTSIDE

BAND = ("predicted", "lower", "upper")


@dataclass(frozen=True)
class Estimate:
    """A normal distribution, on the property's scale, for one new test of each row."""

    measured: Property
    mean: Floats
    sd: Floats
    domain_level: Ints  # `INSIDE`, `NEAR` or `OUTSIDE` the applicability domain
    is_suspect: Mask  # its own result or breaks, or its donor's, are too unlike the model to pass
    from_mix: Floats  # the mean before any breaks moved it


@dataclass
class Estimates:
    """The fields of `Estimate`, with a line for each property. Strength is the first."""

    properties: Sequence[Property]
    mean: Floats
    sd: Floats
    domain_level: Ints
    is_suspect: Mask
    from_mix: Floats
    members: Floats  # a line for each of strength's: its own estimate, from the mix alone

    def __getitem__(self, name: str) -> Estimate:
        """One property's lines, as views."""
        line = [measured.name for measured in self.properties].index(name)
        fields = self.mean, self.sd, self.domain_level, self.is_suspect, self.from_mix
        return Estimate(self.properties[line], *(field[line] for field in fields))


class Figures:
    """The numbers of an answer: each property's estimate and interval, and strength's members."""

    def __init__(self, properties: Sequence[Property], members: Sequence[str]) -> None:
        lines = [(part, measured) for part in BAND for measured in properties]
        lines += [(member, properties[0]) for member in members]
        self.names = [measured.column(part) for part, measured in lines]
        self._property_lines = np.array([properties.index(measured) for _, measured in lines])
        # Each is a column vector, with a line for each name.
        self._least, self._most = np.array([[scale_limits(p)] for _, p in lines]).transpose(2, 0, 1)
        self._is_log = np.array([[measured.scale == "log"] for _, measured in lines])

    def of(self, estimates: Estimates, extrapolate: bool) -> Floats:
        """A line for each of `names`: in its unit, rounded, and withheld where it is outside."""
        mean, half_width = estimates.mean, Z * estimates.sd
        table = np.concatenate([mean, mean - half_width, mean + half_width, estimates.members])
        table = np.minimum(np.maximum(table, self._least), self._most)
        table = significant(np.exp(table, out=table, where=self._is_log))
        if not extrapolate and np.count_nonzero(estimates.domain_level):
            table[estimates.domain_level.take(self._property_lines, axis=0) == OUTSIDE] = np.nan
        return table
