"""The made-up requests that the API docs offer to try."""

from typing import Any

MIX: dict[str, Any] = {
    "cement_kg_m3": 160, "water_kg_m3": 330, "sand_kg_m3": 800, "gravel_kg_m3": 750,
    "bentonite_kg_m3": 40,
}  # fmt: skip
STRENGTH: dict[str, Any] = {
    **MIX,
    "age_days": 28,
    "breaks": [{"age_days": 7, "strength_mpa": 2.1}],
    "spec": {"min_mpa": 1, "max_mpa": 5},
    "reference": "panel 12",
}
# Simulated: 28-day strength falls as the water/cement ratio to the power of 1.5.
TRIAL_MIXES: list[dict[str, Any]] = [
    {
        **MIX,
        "cement_kg_m3": cement,
        "age_days": age_days,
        "strength_mpa": round(3.1 * share * (cement / 160) ** 1.5, 2),
        "data_origin": "simulated",
    }
    for cement in (120, 140, 160, 180, 200)
    for age_days, share in ((7, 0.65), (28, 1))
]
GROUTABILITY: dict[str, Any] = {
    "soil_d10_mm": 0.35, "soil_d15_mm": 0.42, "passing_0_6mm_pct": 30, "relative_density_pct": 40,
    "grout_d85_um": 12, "grout_d90_um": 14, "grout_d95_um": 18,
    "water_cement_ratio": 1.0, "pressure_kpa": 150,
}  # fmt: skip
