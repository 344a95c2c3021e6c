"""Whatever is only partly known is a range, from a worst case for grouting to a best one.

A finer or denser soil and a coarser cement are worse by every published criterion. Each range
comes from one of these:

    a size or share beyond the end of a curve   what the curve's last reading allows
    one in a wide gap between two readings      what those two allow
    a cement size that is not given             the sizes that are, and how wide a grading can be
    no relative density                         the SPT correlation, or else 0 to 100%
    no D10 or no fines, and no curve            what the rest of the grading allows, and `Assumed`
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.core.rows import Rows
from service.grouting import criteria, spt
from service.grouting.case import (
    FINES_SIEVE_MM,
    GROUT_SIZES,
    INPUTS,
    LAYOUT,
    PERCENT_FINER,
    size_ratio,
)
from service.grouting.grading import Curves

# The most that D15/D10 is in a uniform soil. A curve that is straight in log size and has this
# ratio has a uniformity coefficient D60/D10 of 29, so only a soil with a tail of fines exceeds it.
UNIFORM_D15_D10 = 1.4
# A ground cement follows a Rosin-Rammler curve with an exponent near 1. This one is assumed to be
# wider than any on sale: it puts d95 at twice d85.
_WIDEST_CEMENT_EXPONENT = 0.65
_CEMENT_SHARES = dict(zip(GROUT_SIZES, (0.85, 0.90, 0.95), strict=True))
# In proportion to the sizes of that widest cement, as a vector with a line for each size.
_WIDEST_CEMENT = np.array(
    [[(-log(1 - share)) ** (1 / _WIDEST_CEMENT_EXPONENT)] for share in _CEMENT_SHARES.values()]
)
# For a row that gives D15/d85 and no size at all. Only De Beer's criterion depends on the choice,
# and with this cement it passes wherever the others do.
_NOMINAL_D85_UM = 20.0
COARSEST_SOIL_MM = 1000.0  # stands for "no upper bound"

DENSITY = "relative_density_pct"
FINE_END = ("soil_d10_mm", "fines_pct")  # of a grading: what the rule base's inputs do not show
SOIL_GRADING = ("soil_d15_mm", "passing_0_6mm_pct", *FINE_END)


_RULE_LINES = np.array([LAYOUT.index[name] for name in INPUTS])
_CEMENT_LINES = np.array([LAYOUT.index[name] for name in GROUT_SIZES])
_NEEDED_LINES = np.array(
    [LAYOUT.index[name] for name in (*INPUTS, *GROUT_SIZES, "soil_d10_mm", "soil_d15_mm")]
)


class Assumed(NamedTuple):
    """What a model takes for granted about a soil whose grading is not given in full."""

    uniform: bool = False  # with no D10, its D15/D10 is at most UNIFORM_D15_D10
    clean_up_to: float = 0.0  # with no fines, it is clean if its D15/D10 is at most this

    @classmethod
    def by_trials(cls, recorded: Collection[str]) -> "Assumed":
        """A model asks of a soil as much of FINE_END as its trials recorded, and no more."""
        return cls("soil_d10_mm" not in recorded, 0.0 if "fines_pct" in recorded else np.inf)


# The screens need a D10, and pass none under 0.25 mm. A curve that falls from 15 to 10% in a factor
# of 2 in size has a further factor of over 3 in which to reach the 5% of a clean sand.
ASSUMED_BY_SCREENS = Assumed(clean_up_to=2.0)
NOTHING_ASSUMED = Assumed()


@dataclass(frozen=True)
class Bounds:
    """The same rows twice. A value that is known is the same in both.

    Only this module fills the rows in, and it does so before anything is worked out from them.
    """

    worst: Rows
    best: Rows

    def __iter__(self) -> Iterator[Rows]:
        return iter((self.worst, self.best))

    @property
    def are_exact(self) -> bool:
        """Whether every row was given in full, so that there is no range to consider."""
        return self.worst is self.best

    def is_range(self, name: str) -> Mask:
        return (self.worst[name] < self.best[name]) | (self.worst[name] > self.best[name])

    @cached_property
    def rule_inputs(self) -> tuple[Floats, Floats]:
        """The low and the high end of the rule base's inputs, with a line for each."""
        worst = self.worst.values.take(_RULE_LINES, 0)
        if self.are_exact:
            return worst, worst
        best = self.best.values.take(_RULE_LINES, 0)
        return np.minimum(worst, best), np.maximum(worst, best)

    @property
    def worst_rule_inputs(self) -> Floats:
        return self.rule_inputs[0] if self.are_exact else self.worst.values.take(_RULE_LINES, 0)

    def rule_input_is_range(self) -> Mask:
        """Whether any of the rule base's inputs is known only as a range."""
        low, high = self.rule_inputs
        return np.logical_or.reduce(low < high)

    @cached_property
    def may_fall_short(self) -> Mask:
        """A line for each published criterion: whether the worst case does not pass it."""
        return criteria.not_passed(self.worst)

    @cached_property
    def falls_short(self) -> Mask:
        """Likewise for the best case."""
        return self.may_fall_short if self.are_exact else criteria.not_passed(self.best)

    def take(self, rows: Ints) -> "Bounds":
        return Bounds(*(Rows(LAYOUT, end.values.take(rows, 1)) for end in self))

    def if_measured(self, names: Sequence[str], found: Rows) -> "Bounds":
        """These bounds, had a test shown the named values to be those in `found`."""
        narrowed = _copies(self.worst, self.best)
        ratio_is_range = self.is_range("d15_d85_ratio")
        for end in narrowed:
            for name in names:
                end[name][:] = found[name]
            _update_ratio(end, ratio_is_range)
        return narrowed


def of(rows: Rows, assumed: Assumed = NOTHING_ASSUMED) -> Bounds:
    """For rows that have passed `case.check`. Only a clean soil's `fines_pct` is left as NaN."""
    has_gaps = len(rows.points.row) or np.isnan(rows.values.take(_NEEDED_LINES, 0)).any()
    if not (has_gaps or _may_be_silty(rows, assumed).any()):
        return Bounds(rows, rows)
    bounds = from_curves(rows)
    _size_from_stated_ratio(bounds)
    _bound_cement(bounds)
    _bound_d10(bounds, rows, assumed)
    _bound_fines(bounds, assumed)
    _bound_density(bounds)
    for end in bounds:
        _update_ratio(end, np.isnan(rows["d15_d85_ratio"]))
    return bounds


def from_curves(rows: Rows) -> Bounds:
    """Only the bounds that curves prove. Whatever else is not given stays NaN."""
    worst, best = bounds = _copies(rows, rows)
    if not len(rows.points.row):
        return bounds
    curves = Curves(rows.points, len(rows))
    for name, percent in PERCENT_FINER.items():
        size = curves.size_at(percent)
        np.copyto(worst[name], size.low, where=curves.given)
        np.copyto(best[name], np.minimum(size.high, COARSEST_SOIL_MM), where=curves.given)
    passing = curves.passing_at(0.6)
    np.copyto(worst["passing_0_6mm_pct"], passing.high, where=curves.given)
    np.copyto(best["passing_0_6mm_pct"], passing.low, where=curves.given)
    fines = curves.passing_at(FINES_SIEVE_MM)  # which may have been measured apart from the curve
    _fill(worst["fines_pct"], fines.high)
    _fill(best["fines_pct"], fines.low)
    for end in bounds:
        _update_ratio(end, curves.given | np.isnan(rows["d15_d85_ratio"]))
    return bounds


def _size_from_stated_ratio(bounds: Bounds) -> None:
    """A table may give D15/d85 in place of the two sizes, and the other criteria need sizes."""
    worst, best = bounds
    ratio = worst["d15_d85_ratio"]
    if not (np.isnan(worst["soil_d15_mm"]) | np.isnan(worst["grout_d85_um"]))[ratio > 0].any():
        return
    # Each step fills only what is still unknown, so the surest source comes first.
    d15, d85 = worst["soil_d15_mm"], worst["grout_d85_um"]
    (finest_d85, _, _), _ = cement_range(worst.values.take(_CEMENT_LINES, 0))
    _fill(d15, ratio * d85 / 1000)
    _fill(d15, worst["soil_d10_mm"] * UNIFORM_D15_D10)
    _fill(d15, ratio * finest_d85 / 1000)
    _fill(d15, ratio * _NOMINAL_D85_UM / 1000)
    _fill(d85, 1000 * d15 / ratio)
    _fill(best["soil_d15_mm"], d15)
    _fill(best["grout_d85_um"], d85)


def cement_range(given: Floats) -> tuple[Floats, Floats]:
    """The finest and the coarsest that d85, d90 and d95 can be, from those of them that are given.

    No size is below a finer one or above a coarser one, or further from another than in the
    widest cement. `given` has a line for each size.
    """
    # By the size that is sought, then by the size that it is reckoned from, then by row.
    if_widest = given * (_WIDEST_CEMENT[:, None] / _WIDEST_CEMENT)
    low = np.fmax.reduce(np.minimum(given, if_widest), axis=1)
    high = np.fmin.reduce(np.maximum(given, if_widest), axis=1)
    # They cross only where the given sizes are wider apart than in the widest cement.
    finest, coarsest = np.minimum(low, high), np.maximum(low, high)
    is_unknown = np.isnan(given)
    return np.where(is_unknown, finest, given), np.where(is_unknown, coarsest, given)


def _bound_cement(bounds: Bounds) -> None:
    finest, coarsest = cement_range(bounds.worst.values.take(_CEMENT_LINES, 0))
    bounds.best.values[_CEMENT_LINES], bounds.worst.values[_CEMENT_LINES] = finest, coarsest


def _bound_d10(bounds: Bounds, rows: Rows, assumed: Assumed) -> None:
    """D10 is no coarser than D15, and lies above each sieve that less than 10% passes."""
    worst, best = bounds
    if not np.isnan(worst["soil_d10_mm"]).any():
        return
    finest = worst["soil_d15_mm"] / UNIFORM_D15_D10 if assumed.uniform else np.zeros(len(rows))
    coarsest = best["soil_d15_mm"]
    # A D15 that only stands in for a stated ratio cannot be set against the 0.6 mm sieve.
    passing = np.where(np.isnan(rows["soil_d15_mm"]), np.nan, rows["passing_0_6mm_pct"])
    for share, sieve_mm in ((passing, 0.6), (rows["fines_pct"], FINES_SIEVE_MM)):
        finest = np.where(share < 10, np.maximum(finest, sieve_mm), finest)
        coarsest = np.where(share >= 10, np.minimum(coarsest, sieve_mm), coarsest)
    _fill(worst["soil_d10_mm"], np.minimum(finest, coarsest))
    _fill(best["soil_d10_mm"], coarsest)


@np.errstate(all="ignore")  # a size that has no lower bound is 0
def _may_be_silty(rows: Rows, assumed: Assumed) -> Mask:
    """The fines are not given, and the soil is not uniform enough to count as clean."""
    width = rows["soil_d15_mm"] / rows["soil_d10_mm"]
    return np.isnan(rows["fines_pct"]) & (width > assumed.clean_up_to)


def _bound_fines(bounds: Bounds, assumed: Assumed) -> None:
    """Fines are at most what passes 0.6 mm, and at most 10% if D10 is coarser than they are."""
    worst, best = bounds
    unknown = _may_be_silty(worst, assumed)
    if not unknown.any():
        return
    most, least = worst["passing_0_6mm_pct"], np.zeros(len(worst))
    for name, percent in PERCENT_FINER.items():
        most = np.where(worst[name] > FINES_SIEVE_MM, np.minimum(most, percent), most)
        least = np.where(best[name] <= FINES_SIEVE_MM, percent, least)
    worst["fines_pct"][unknown], best["fines_pct"][unknown] = most[unknown], least[unknown]


def _bound_density(bounds: Bounds) -> None:
    worst, best = bounds
    if np.isnan(worst[DENSITY]).any():
        loosest, densest = spt.density_range(
            worst["spt_n"], worst["depth_m"], worst["spt_energy_ratio_pct"]
        )
        _fill(best[DENSITY], np.nan_to_num(loosest, nan=0))
        _fill(worst[DENSITY], np.nan_to_num(densest, nan=100))


def _copies(worst: Rows, best: Rows) -> Bounds:
    return Bounds(Rows(LAYOUT, worst.values.copy()), Rows(LAYOUT, best.values.copy()))


def _fill(column: Floats, values: Floats) -> None:
    """Only where the column is not yet known."""
    np.copyto(column, values, where=np.isnan(column))


def _update_ratio(rows: Rows, where: Mask) -> None:
    ratio = size_ratio(rows["soil_d15_mm"], rows["grout_d85_um"])
    np.copyto(rows["d15_d85_ratio"], ratio, where=where)
