"""A new site's trial programme: workable mixes that span the limits, with all amounts varied.

Trials that change one thing at a time cannot show interactions. These are a space-filling design,
chosen from a large pool of mixes that can be batched.
"""

import numpy as np

from service.concrete import catalogue
from service.concrete.catalogue import STRENGTH
from service.core.answers import Note
from service.core.arrays import Floats, Ints, Mask
from service.design.batching import filled, rounded, steps_per_kg, those_that_fill
from service.design.brief import Brief
from service.design.space import range_within

_CEMENT = "cement_kg_m3"

# In kg/m3, where the user gives no limits. Ghanizadeh et al. used cement 72-252, clay 18-168 and
# water 200-480, typically 325, for a slump of 200 mm. These ranges keep clear of their extremes.
# Sand and gravel fill the rest of the cubic metre, so their ranges only set their proportions.
_USUAL = {
    _CEMENT: (80, 250),
    "water_kg_m3": (280, 420),
    "sand_kg_m3": (750, 950),
    "gravel_kg_m3": (650, 850),
}
_USUAL_CLAY = (30, 80)

# A workable paste. The first two are about the paper's ranges, and the rest our own assumptions.
_MOST_WATER_PER_BINDER = 5
_CLAY_SHARE = (0.1, 0.6)  # of the binder and clay together
_CLAY_PER_WATER = (0.05, 0.25)  # thinner slurry bleeds, and thicker will not flow down a tremie
_LEAST_FINES = 150  # kg/m3 of binder, clay, filler and soil, to hold the aggregate in suspension

# The starter may be out by this factor or more, so trials reach this far beyond the window.
_BEYOND_WINDOW = 2.0
_POOL = 2000  # ten for each of the most trials that can be asked for
_LEAST_SHARE = 0.15  # of the pool: a preference that leaves fewer mixes would undo the spread
_OVERSHOOT = 0.08  # of each range: draws beyond an end are moved to it, so the ends are tested
_SWEEPS = 3  # of the exchange algorithm; later ones seldom change anything
_TIE = 0.003  # added to each squared difference, so that a repeated amount is poor but allowed


def first_trials(brief: Brief, count: int) -> tuple[Floats, list[Note]]:
    """Up to `count` different mixes, in order of their cement."""
    pool, notes = np.unique(_pool(brief), axis=0), []
    if not len(pool):
        return pool, []
    is_workable = _is_workable(brief, pool)
    if is_workable.mean() >= _LEAST_SHARE:
        pool = pool[is_workable]
    else:
        message = (
            "Few mixes within these limits have the clay, water and fines that plastic concrete "
            "usually needs, so some trials may bleed or may not flow."
        )
        notes.append(Note(code="unusual_paste", message=message))
    if not brief.limited[brief.names.index(_CEMENT)]:
        pool = _near_window(brief, pool)
    return pool[np.sort(_maximum_projection(_coordinates(brief, pool), count))], notes


def _ranges(brief: Brief) -> tuple[Floats, Floats]:
    """The user's own range where both its ends are given, and otherwise the usual one."""
    usable = brief.in_group("clay") & (brief.most > 0)
    clays = usable & brief.limited
    if not clays.any():  # the first that the limits allow, which is bentonite
        clays = usable & (usable.cumsum() == 1)
    low, high = (
        brief.line({name: ends[end] for name, ends in _USUAL.items()})
        + clays * _USUAL_CLAY[end] / max(clays.sum(), 1)
        for end in (0, 1)
    )
    low, high = range_within(brief, low, high)
    has_both = ~np.isnan(brief.given_min + brief.given_max)
    return np.where(has_both, brief.least, low), np.where(has_both, brief.most, high)


def _pool(brief: Brief) -> Floats:
    low, high = _ranges(brief)
    shares = np.random.default_rng(0).uniform(-_OVERSHOOT, 1 + _OVERSHOOT, (_POOL, len(low)))
    mixes = low + shares.clip(0, 1) * (high - low)
    # The volume is made up by whatever disturbs the draws least. Each stage acts only on the
    # mixes that the stages before it could not fill.
    is_bulk = brief.is_bulk
    if not high[is_bulk].any():  # a cement-bentonite slurry, whose bulk is its water
        is_bulk = brief.in_group("water")
    for free, least, most in (
        (is_bulk & ~brief.limited, brief.least, brief.most),
        (is_bulk, brief.least, brief.most),
        (high > 0, np.where(is_bulk, brief.least, low), np.where(is_bulk, brief.most, high)),
        (high > 0, brief.least, brief.most),
    ):
        mixes = filled(brief, mixes, np.where(free, least, mixes), np.where(free, most, mixes), 1)
    mixes = rounded(mixes, brief.least, brief.most, steps_per_kg(brief, high))
    return those_that_fill(brief, mixes, 1)


def _is_workable(brief: Brief, mixes: Floats) -> Mask:
    clay, binder, water = (mixes @ brief.in_group(group) for group in ("clay", "binder", "water"))
    fines = mixes @ brief.in_group("binder", "clay", "filler", "soil")
    share, slurry = clay / (clay + binder), clay / water
    return (
        (fines >= _LEAST_FINES)
        & (water <= _MOST_WATER_PER_BINDER * binder)
        & (share == share.clip(*_CLAY_SHARE))
        & (slurry == slurry.clip(*_CLAY_PER_WATER))
    )


def _near_window(brief: Brief, mixes: Floats) -> Floats:
    """The mixes that the starter puts near the strength window, or else the nearest."""
    spec = brief.request.spec
    # The starter has cement alone, so other binders count as cement by their k-values (EN 206).
    k_values = np.array(list(map(catalogue.k_value, brief.names)))
    equivalent = mixes * (k_values == 0)
    equivalent[:, brief.names.index(_CEMENT)] = mixes @ k_values
    mpa = np.exp(brief.predictor.estimate(brief.rows(equivalent))[STRENGTH.name].mean)
    nearest = mpa.clip(spec.min_mpa or 0, spec.max_mpa or STRENGTH.high)
    miss = np.abs(np.log(mpa) - np.log(nearest))
    return mixes[miss <= max(np.log(_BEYOND_WINDOW), np.quantile(miss, _LEAST_SHARE))]


def _coordinates(brief: Brief, mixes: Floats) -> Floats:
    """What is to be spread, each from 0 to 1: the amounts, but proportions for the aggregates.

    The total of aggregate follows from the rest of the mix, and so does the last one's share.
    """
    is_aggregate = brief.in_group("aggregate") & mixes.any(axis=0)
    aggregates = mixes[:, is_aggregate]
    shares = aggregates / aggregates.sum(axis=1, keepdims=True).clip(min=1)
    columns = np.hstack([mixes[:, ~is_aggregate], shares[:, :-1]])
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    return (columns - columns.min(axis=0)) / np.ptp(columns, axis=0)


def _maximum_projection(points: Floats, count: int) -> Ints:
    """A maximum projection design (Joseph, Gul and Ba 2015, Biometrika 102, 371-380).

    It minimises the sum, over pairs of trials, of 1 / the product of their squared differences.
    That spreads the trials in each coordinate alone, in each pair, and in all together. Each trial
    in turn is exchanged for the point of the pool that crowds the others least.
    """
    count = min(count, len(points))
    chosen = np.full(count, -1)
    crowding = np.zeros((count, len(points)))  # of every point, by each trial
    coordinates = points.T.copy()
    for turn in range(_SWEEPS * count):
        trial = turn % count
        crowding[trial] = 0
        best = chosen[trial] = crowding.sum(axis=0).argmin()
        crowding[trial] = 1 / ((coordinates - coordinates[:, best, None]) ** 2 + _TIE).prod(axis=0)
        crowding[trial, best] = np.inf
    return chosen
