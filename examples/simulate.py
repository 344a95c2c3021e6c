"""Write the example files: `python examples/simulate.py [FOLDER]`.

Every number comes from the made-up plant and ground below. None is a measurement.
"""

import csv
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from service.concrete.catalogue import INGREDIENTS

SPECIFIC_GRAVITY = {ingredient.name: ingredient.specific_gravity for ingredient in INGREDIENTS}
PRODUCTION_MIX = {"cement": 150, "water": 340, "bentonite": 40}
SPEC = {"spec_min_mpa": 1.5, "spec_max_mpa": 4}
BATCH_SD, TEST_SD = 0.06, 0.05  # of log strength
BATCHES, TESTED_AT_28_DAYS = 60, 52
DRIFT_FROM, DRIFT = 41, 0.84  # from this batch on, the sand carries water that nobody weighs
SPOILT_CUBE, WEAK_BATCH = 17, 57
SLUMP_SD_MM, MODULUS_SD, PERMEABILITY_SD = 7, 0.07, 0.25  # the last two on a log scale
# In the register a panel is cast each working day, and the last ones have no 28-day result yet.
FIRST_CAST, PANELS, PANELS_AT_28_DAYS = date(2026, 3, 2), 40, 32
WEAK_PANELS, STIFF_PANEL = (19, 38), 11
SIEVES_MM = (0.002, 0.006, 0.02, 0.063, 0.15, 0.212, 0.3, 0.425, 0.6, 1.18, 2, 3.35, 6.3, 10, 20)


def true_mpa(mix, age_days):
    """The plant's mean strength, which no model is told."""
    cement = mix["cement_kg_m3"]
    paste = (mix["water_kg_m3"] / cement / 2) ** -1.7 * np.exp(
        -0.5 * mix["bentonite_kg_m3"] / cement
    )
    time = np.log(age_days / 28)
    return 3.5 * paste * np.exp(0.3 * time - 0.015 * time**2)


def true_slump_mm(mix):
    water, clay, cement = (mix[f"{name}_kg_m3"] for name in ("water", "bentonite", "cement"))
    return 190 + 1.0 * (water - 340) - 1.1 * (clay - 40) - 0.15 * (cement - 150)


def true_modulus_mpa(mix, factor=1.0):
    """At 28 days. `factor` is the batch's strength over the plant's mean."""
    return (
        560 * (factor * true_mpa(mix, 28)) ** 0.6 * np.exp(-0.004 * (mix["bentonite_kg_m3"] - 40))
    )


def true_permeability_m_s(mix, factor=1.0):
    """At 28 days."""
    return (
        1e-8 * (factor * true_mpa(mix, 28)) ** -1.3 * np.exp(-0.03 * (mix["bentonite_kg_m3"] - 40))
    )


def recipe(cement, water, bentonite, sand_share=0.52):
    """Sand and gravel fill what the paste leaves of a cubic metre."""
    paste = {"cement_kg_m3": cement, "water_kg_m3": water, "bentonite_kg_m3": bentonite}
    litres = 1000 - sum(kg / SPECIFIC_GRAVITY[name] for name, kg in paste.items())
    aggregate = litres * SPECIFIC_GRAVITY["sand_kg_m3"]
    mix = paste | {
        "sand_kg_m3": aggregate * sand_share,
        "gravel_kg_m3": aggregate * (1 - sand_share),
    }
    return {name: round(kg) for name, kg in mix.items()}


def cubes(rng, mix, ages, factor=1.0):
    batch = factor * rng.lognormal(0, BATCH_SD)
    return [round(true_mpa(mix, age) * batch * rng.lognormal(0, TEST_SD), 2) for age in ages]


def trial_mixes(rng, count=18):
    spans = ((110, 210), (290, 400), (25, 60), (0.45, 0.6))
    columns = [rng.permutation(np.linspace(*span, count)) for span in spans]
    for number, amounts in enumerate(zip(*columns, strict=True), start=1):
        mix, ages = recipe(*amounts), (7, 28, 90)
        for age, mpa in zip(ages, cubes(rng, mix, ages), strict=True):
            yield {"mix_id": f"T{number:02}", **mix, "age_days": age, "strength_mpa": mpa}


def slump_test(rng, mix):
    return 5 * round(rng.normal(true_slump_mm(mix), SLUMP_SD_MM) / 5)


def modulus_test(rng, mix, factor=1.0):
    return 10 * round(true_modulus_mpa(mix, factor) * rng.lognormal(0, MODULUS_SD) / 10)


def permeability_test(rng, mix, factor=1.0):
    return f"{true_permeability_m_s(mix, factor) * rng.lognormal(0, PERMEABILITY_SD):.1e}"


def trial_programme(rng):
    """The trial mixes with every test: slump and modulus on each, permeability on every other."""
    for row in trial_mixes(np.random.default_rng(SEEDS[trial_mixes])):
        at_28_days, odd = row["age_days"] == 28, int(row["mix_id"][1:]) % 2
        yield row | {
            "slump_mm": slump_test(rng, row) if row["age_days"] == 7 else "",
            "modulus_mpa": modulus_test(rng, row) if at_28_days else "",
            "permeability_m_s": permeability_test(rng, row) if at_28_days and odd else "",
        }


def as_batched(rng):
    return recipe(**{name: kg * rng.normal(1, 0.01) for name, kg in PRODUCTION_MIX.items()})


def pours(rng):
    """Last week's pours have a 7-day break; one is a rich mix unlike any trial."""
    for number in range(1, 9):
        mix = recipe(320, 300, 30) if number == 8 else as_batched(rng)
        early = (7, *cubes(rng, mix, [7])) if number <= 4 else ("", "")
        breaks = dict(zip(("break_age_days", "break_strength_mpa"), early, strict=True))
        yield {"reference": f"panel {number}", **mix, "age_days": 28, **breaks, **SPEC}


def production(rng):
    for number in range(1, BATCHES + 1):
        mix = as_batched(rng)
        factor = (DRIFT if number >= DRIFT_FROM else 1) * (0.6 if number == WEAK_BATCH else 1)
        early, late = cubes(rng, mix, (7, 28), factor)
        late = round(late * (0.5 if number == SPOILT_CUBE else 1), 2)
        yield {
            "reference": f"batch {number}", "mix_id": "P1", **mix,
            "break_age_days": 7, "break_strength_mpa": early,
            "age_days": 28, "strength_mpa": late if number <= TESTED_AT_28_DAYS else "", **SPEC,
        }  # fmt: skip


def register(rng):
    """A row for each specimen: three at each age, with the other tests on the first of them."""
    for number in range(1, PANELS + 1):
        weeks, days = divmod(number - 1, 5)
        cast = FIRST_CAST + timedelta(weeks=weeks, days=days)
        mix, factor = as_batched(rng), 0.55 if number in WEAK_PANELS else 1
        ages = [7] * 3 + [28] * 3 * (number <= PANELS_AT_28_DAYS)
        slump = slump_test(rng, mix) - 50 * (number == STIFF_PANEL)
        for at, (age, mpa) in enumerate(zip(ages, cubes(rng, mix, ages, factor), strict=True)):
            sampled = at == 3 and number % 4 == 0  # every fourth panel, at 28 days
            yield {
                "reference": f"panel {number}", "cast_date": cast, "mix_id": "P1", **mix,
                "age_days": age, "strength_mpa": mpa, "slump_mm": slump if at == 0 else "",
                "modulus_mpa": modulus_test(rng, mix, factor) if sampled else "",
                "permeability_m_s": permeability_test(rng, mix, factor) if sampled else "",
            }  # fmt: skip


def passing_pct(size_mm, d15_mm, slope):
    """A grading curve that is logistic in log size."""
    return 100 / (1 + 85 / 15 * (d15_mm / size_mm) ** slope)


def injection(rng, d15_mm, d85_um):
    d15_mm, slope = round(d15_mm, 3), rng.uniform(1.8, 3.2)
    passing = passing_pct(0.6, d15_mm, slope)
    return {
        "soil_d10_mm": round(d15_mm * (15 / 85 * 9) ** (-1 / slope), 3),
        "soil_d15_mm": d15_mm,
        "passing_0_6mm_pct": round(passing, 1),
        "relative_density_pct": int(rng.integers(30, 81)),
        "grout_d85_um": d85_um,
        "grout_d90_um": round(1.2 * d85_um),
        "grout_d95_um": round(1.5 * d85_um),
        "water_cement_ratio": rng.choice([0.8, 1, 1.5, 2, 3]),
        "pressure_kpa": rng.choice([100, 150, 200, 300, 400]),
    }


def injection_trials(rng, count=90):
    for number in range(1, count + 1):
        d85_um = int(rng.choice([12, 20, 35]))
        trial = injection(rng, d85_um / 1000 * np.exp(rng.uniform(np.log(6), np.log(70))), d85_um)
        ease = (
            np.log(1000 * trial["soil_d15_mm"] / d85_um / 20)
            + 0.25 * np.log(trial["water_cement_ratio"] / 1.5)
            + 0.15 * np.log(trial["pressure_kpa"] / 200)
            - 0.006 * (trial["relative_density_pct"] - 55)
        )
        went_in = ease + rng.logistic(0, 0.08) > 0
        yield {"reference": f"column {number}", **trial, "groutable": "yes" if went_in else "no"}


def soils(rng):
    for number, d15_mm in enumerate((0.09, 0.15, 0.24, 0.3, 0.42, 0.7), start=1):
        grout = {"water_cement_ratio": 1.5, "pressure_kpa": 200}
        yield {"reference": f"sample {number}", **injection(rng, d15_mm, 12), **grout}


def boreholes(rng):
    """Silty sand over gravelly sand. With no hydrometer test, a fine soil's curve stops short."""
    samples, readings = [], []
    holes = {"BH1": 0.0, "BH2": 0.4, "BH3": -0.4}
    units_of_ground = {"SILT": "Sandy silt", "SAND": "Fine sand", "GRAVEL": "Gravelly sand"}
    layers = []
    for hole, coarser in holes.items():
        depths = [f"{depth:.2f}" for depth in (0, 5 - 3 * coarser, 10.5 - 3 * coarser, 15)]
        for at, (code, name) in enumerate(units_of_ground.items()):
            layers.append([hole, *depths[at : at + 2], f"{name} (simulated)", code])
        for number, depth in enumerate(np.arange(2, 15, 2), start=1):
            d15_mm = 0.018 * np.exp(0.29 * depth + coarser + rng.normal(0, 0.25))
            key = [hole, f"{depth:.2f}", str(number), "B", f"{hole}-{number}"]
            samples.append(key)
            for size in SIEVES_MM[0 if hole == "BH1" and d15_mm < 0.063 else 3 :]:
                passing = passing_pct(size, d15_mm, 1.2 if d15_mm < 0.1 else 2.2)
                readings.append([*key, "1", key[1], f"{size:#.3g}", f"{passing:.0f}"])
    sample = [("LOCA_ID", "", "ID"), ("SAMP_TOP", "m", "2DP"), ("SAMP_REF", "", "X"),
              ("SAMP_TYPE", "", "PA"), ("SAMP_ID", "", "ID")]  # fmt: skip
    specimen = [*sample, ("SPEC_REF", "", "X"), ("SPEC_DPTH", "m", "2DP")]
    transfer = {"ISNO": "1", "DATE": "2000-01-01", "PROD": "groutwall", "STAT": "Simulated",
                "AGS": "4.1", "RECV": "Example", "DLIM": "|", "RCON": "+"}  # fmt: skip
    types = {"ID": "Identifier", "X": "Text", "PA": "Abbreviation", "DT": "Date",
             "0DP": "Whole number", "2DP": "Two decimals", "3SF": "Three figures"}  # fmt: skip
    units = {"m": "metre", "mm": "millimetre", "%": "percent", "yyyy-mm-dd": "date"}

    def texts(group, *names):
        return [(f"{group}_{name}", *(("yyyy-mm-dd", "DT") if name == "DATE" else ("", "X")))
                for name in names]  # fmt: skip

    groups = {
        "PROJ": ([("PROJ_ID", "", "ID"), *texts("PROJ", "NAME")],
                 [["SIM", "Simulated ground: no real site"]]),
        "TRAN": (texts("TRAN", *transfer), [transfer.values()]),
        "TYPE": (texts("TYPE", "TYPE", "DESC"), types.items()),
        "UNIT": (texts("UNIT", "UNIT", "DESC"), units.items()),
        "ABBR": (texts("ABBR", "HDNG", "CODE", "DESC"), [["SAMP_TYPE", "B", "Bulk sample"],
                 *(["GEOL_GEOL", code, name] for code, name in units_of_ground.items())]),
        "LOCA": ([sample[0], *texts("LOCA", "REM")], [[hole, "simulated"] for hole in holes]),
        "GEOL": ([sample[0], ("GEOL_TOP", "m", "2DP"), ("GEOL_BASE", "m", "2DP"),
                  *texts("GEOL", "DESC"), ("GEOL_GEOL", "", "PA")], layers),
        "SAMP": (sample, samples),
        "GRAG": (specimen, [[*key, "1", key[1]] for key in samples]),
        "GRAT": ([*specimen, ("GRAT_SIZE", "mm", "3SF"), ("GRAT_PERP", "%", "0DP")], readings),
    }  # fmt: skip
    for name, (headings, rows) in groups.items():
        yield ["GROUP", name]
        yield from zip(("HEADING", "UNIT", "TYPE"), *headings, strict=True)
        yield from (["DATA", *row] for row in rows)
        yield []


SEEDS = {
    trial_mixes: 0, pours: 1, production: 2, injection_trials: 3, soils: 4, trial_programme: 6,
    register: 7,
}  # fmt: skip


def write(folder):
    for make, seed in SEEDS.items():
        rows = [row | {"data_origin": "simulated"} for row in make(np.random.default_rng(seed))]
        with (folder / f"{make.__name__}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    with (folder / "boreholes.ags").open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(boreholes(np.random.default_rng(5)))


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
