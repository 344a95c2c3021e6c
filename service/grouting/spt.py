"""Relative density from the blow count of a standard penetration test, as a range.

    Dr = sqrt((N1)60 / Cd)       Skempton (1986), Geotechnique 36(3), 425-447
    (N1)60 = N (ER / 60) CN
    CN = sqrt(100 kPa / s'v)     Liao and Whitman (1986), J. Geotech. Eng. 112(3), 373-377

The form of the first line is in Skempton's abstract, for Dr from 35 to 85%. The values of Cd and
the form of CN are as open-source geotechnical libraries quote them from these papers.

A borehole log seldom gives Cd, the hammer's energy ratio ER or the effective stress s'v. Each that
is not given is therefore taken at both ends of what is usual.
"""

import numpy as np

from service.core.arrays import Floats

# From silty sands (Cubrinovski and Ishihara 1999) to coarse natural sands (Skempton 1986).
_CD = (26.0, 65.0)
# Assumed: from a rope-and-pulley donut hammer to an automatic one.
_ENERGY_RATIO_PCT = (45.0, 80.0)
# Assumed: from a soil that is under water from the surface down, to a heavy one above the water.
_EFFECTIVE_UNIT_WEIGHT_KN_M3 = (9.0, 21.0)
_UNKNOWN_DEPTH_M = (0.0, 50.0)
_REFERENCE_STRESS_KPA = 100.0
_LEAST_STRESS_KPA = 25.0  # holds CN to 2 near the surface, where it would grow without limit
_WHOLE_BLOW = 1.0  # a count is good to no better than this


def density_range(
    spt_n: Floats, depth_m: Floats, energy_ratio_pct: Floats
) -> tuple[Floats, Floats]:
    """The loosest and the densest that the soil may be, in percent. NaN where N is not given."""
    shallowest, deepest = (np.where(np.isnan(depth_m), end, depth_m) for end in _UNKNOWN_DEPTH_M)
    weakest, strongest = (np.nan_to_num(energy_ratio_pct, nan=end) for end in _ENERGY_RATIO_PCT)
    lightest, heaviest = _EFFECTIVE_UNIT_WEIGHT_KN_M3
    fewest = np.maximum(spt_n - _WHOLE_BLOW, 0)
    loosest = skempton(fewest, weakest, deepest * heaviest, max(_CD))
    densest = skempton(spt_n + _WHOLE_BLOW, strongest, shallowest * lightest, min(_CD))
    return np.floor(loosest), np.ceil(densest)


def skempton(spt_n: Floats, energy_ratio_pct: Floats, stress_kpa: Floats, cd: float) -> Floats:
    """Relative density in percent, from the blow count and the vertical effective stress."""
    overburden_factor = np.sqrt(_REFERENCE_STRESS_KPA / np.maximum(stress_kpa, _LEAST_STRESS_KPA))
    normalised = spt_n * energy_ratio_pct / 60 * overburden_factor
    return np.minimum(100 * np.sqrt(normalised / cd), 100)
