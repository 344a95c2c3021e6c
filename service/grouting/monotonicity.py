"""What can be proved of a rule base for every input, and not only for those that were tried.

The proofs hold for a partition: a full grid of trapezoids in which each set rises exactly where
its neighbour falls. The output is then a weighted mean of its neighbouring rules' outputs.
"""

from itertools import pairwise

import numpy as np

from service.core.arrays import Floats
from service.grouting.anfis import RuleBase, grid
from service.grouting.case import INPUTS, LAYOUT

LIMITS = np.array([[LAYOUT.variables[name].low, LAYOUT.variables[name].high] for name in INPUTS])
DENSITY, PASSING, RATIO = map(
    INPUTS.index, ("relative_density_pct", "passing_0_6mm_pct", "d15_d85_ratio")
)
COARSER = {RATIO: 1, PASSING: -1}  # the way that each moves as the soil gets coarser
_ROUNDING = 1e-11  # a slope that is less negative than this is level


def _is_partition(base: RuleBase) -> bool:
    return (
        all(one.shape == "trapmf" for sets in base.sets for one in sets)
        and len(base.rules) == np.prod(base.counts)
        and np.array_equal(base.rules, grid(base.counts))
        and all(
            sets[0].parameters[1] <= low
            and sets[-1].parameters[2] >= high
            and all(
                a.parameters[2:] == b.parameters[:2] and a.parameters[2] < a.parameters[3]
                for a, b in pairwise(sets)
            )
            for sets, (low, high) in zip(base.sets, LIMITS, strict=True)
        )
    )


def _supports(base: RuleBase) -> Floats:
    """The box in which each rule fires: by rule, then by input, its two ends."""
    ends = [
        np.array([(one.parameters[0], one.parameters[3]) for one in sets]).clip(*limits)[column]
        for sets, limits, column in zip(base.sets, LIMITS, base.rules.T, strict=True)
    ]
    return np.stack(ends, axis=1)


def _least(planes: Floats, boxes: Floats) -> Floats:
    """The least value of each linear function within its own box, which is at a corner."""
    return (planes[:, :-1, None] * boxes).min(axis=2).sum(axis=1) + planes[:, -1]


def output_limits(base: RuleBase) -> tuple[float, float]:
    """No valid input takes a partition's output beyond these."""
    boxes = _supports(base)
    return _least(base.consequents, boxes).min(), -_least(-base.consequents, boxes).min()


def never_worsens(base: RuleBase, line: int) -> bool:
    """Whether the output never falls as this input gets coarser, and is level past its sets."""
    if not _is_partition(base):
        return False
    # With this sign, the question is whether the output never falls as the input grows.
    planes, boxes = COARSER[line] * base.consequents, _supports(base)
    place, last = base.rules[:, line], len(base.sets[line]) - 1
    ends_are_level = not planes[(place == 0) | (place == last), line].any()
    if not ends_are_level or planes[:, line].min() < -_ROUNDING:
        return False
    # Between two sets the output is quadratic in this input, so its slope is least at an end.
    # There the slope, times the ramp's width, is the step from the lower rule's output to the
    # upper's, plus the rise of whichever rule holds that end.
    lower, upper = planes[place < last], planes[place > 0]
    ramps = np.array([one.parameters[2:] for one in base.sets[line]])[place[place < last]]
    boxes = boxes[place < last]
    for end, own in enumerate((lower, upper)):
        boxes[:, line] = ramps[:, end, None]
        rise = _least(upper - lower, boxes) + own[:, line] * (ramps[:, 1] - ramps[:, 0])
        if not (rise >= -_ROUNDING).all():
            return False
    return True
