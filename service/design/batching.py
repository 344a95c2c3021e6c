"""From any amounts to a mix that can be batched: it fills its volume, in amounts one can weigh."""

import numpy as np

from service.core.arrays import Floats
from service.design.brief import VOLUME_TOLERANCE, Brief

_SMALL_DOSE = 20  # kg/m3. An ingredient that stays below it is weighed to 0.1 kg, and others to 1.
_FILL_PASSES = 6  # each pass closes the gap or takes another ingredient to the end of its range
_FILLED = 1e-6  # m3


def steps_per_kg(brief: Brief, high: Floats) -> Floats:
    return np.where((high < _SMALL_DOSE) | brief.in_group("admixture"), 10.0, 1.0)


def filled(brief: Brief, mixes: Floats, low: Floats, high: Floats, volume_m3: float) -> Floats:
    """Scale the amounts that are free to move, all by one factor, until each mix has this volume.

    This is the absolute volume method of ACI 211.1, with no allowance for air. `low` and `high`
    are for all the mixes or for each. A mix that cannot be filled is left as near as it gets.
    """
    mixes = mixes.clip(low, high)
    for _ in range(_FILL_PASSES):
        gap = (volume_m3 - mixes @ brief.m3_per_kg)[:, None]
        free = mixes * np.where(gap > 0, mixes < high, mixes > low)
        free_m3 = (free @ brief.m3_per_kg)[:, None]
        unfinished = (np.abs(gap) > _FILLED) & (free_m3 > _FILLED)
        if not unfinished.any():
            break
        mixes = (mixes + free * gap / np.where(unfinished, free_m3, np.inf)).clip(low, high)
    return mixes


def rounded(mixes: Floats, low: Floats, high: Floats, steps: Floats) -> Floats:
    """To whole steps within each range. A range that holds none, as a fixed 42.5 kg, is kept."""
    least, most = np.ceil(low * steps), np.floor(high * steps)
    in_steps = np.rint(mixes * steps).clip(least, most) / steps
    return np.where(least <= most, in_steps, low) + 0.0  # the sum turns -0.0 into 0.0


def those_that_fill(brief: Brief, mixes: Floats, volume_m3: float) -> Floats:
    return mixes[np.abs(mixes @ brief.m3_per_kg - volume_m3) <= VOLUME_TOLERANCE]
