"""The ground that an investigation's logs describe, and the weight of it above a sample."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from service.core.arrays import Mask
from service.core.rows import Rows

# Assumed, since few files give one. It is a light bulk unit weight for a sand or a gravel, so that
# a doubtful sample is marked. No fill or reservoir above the borehole's top is counted.
UNIT_WEIGHT_KN_M3 = 18.0


class Layer(NamedTuple):
    """One stratum in one borehole."""

    top_m: float
    base_m: float
    stratum: str  # its code, which other boreholes share
    description: str


class Geology(NamedTuple):
    """What a file says of the ground, beyond its samples."""

    project: str
    layers: Mapping[str, Sequence[Layer]]  # by borehole, from the top down
    meanings: Mapping[str, str]  # of the strata's codes

    def stratum_at(self, borehole: str, depth_m: float) -> str:
        """Empty where the log has none.

        A sample on a boundary is of the layer below, and one from a pit's floor is of its last.
        """
        layers = self.layers.get(borehole, ())
        above = bisect_right(layers, depth_m, key=attrgetter("top_m"))
        return layers[above - 1].stratum if above and depth_m <= layers[above - 1].base_m else ""


NO_GEOLOGY = Geology("", {}, {})


def is_above_overburden(rows: Rows) -> Mask:
    """Whether the pressure exceeds the total vertical stress. False where no depth is given."""
    return (rows["pressure_kpa"] / UNIT_WEIGHT_KN_M3) > rows["depth_m"]
