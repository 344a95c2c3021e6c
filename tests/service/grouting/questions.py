"""Soils and grouts to ask a model about, one at a time or by the hundred."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from service.core.rows import Rows
from service.grouting import case, criteria
from service.grouting.task import GROUTABILITY

EXAMPLE = {
    "soil_d10_mm": 0.35, "soil_d15_mm": 0.42, "passing_0_6mm_pct": 30, "relative_density_pct": 40,
    "grout_d85_um": 12, "grout_d90_um": 14, "grout_d95_um": 18,
    "water_cement_ratio": 1.0, "pressure_kpa": 150,
}  # fmt: skip
OPTIONAL = ("soil_d10_mm", "grout_d90_um", "grout_d95_um")
BARE = dict.fromkeys(OPTIONAL, np.nan)
GRAVEL = {"soil_d10_mm": 20, "soil_d15_mm": 25, "passing_0_6mm_pct": 0}
SILT = {"soil_d10_mm": 0.004, "soil_d15_mm": 0.006, "passing_0_6mm_pct": 100}
FEW = settings(max_examples=15)  # each example is hundreds of cases
SEEDS = st.integers(0, 10_000)


def ask(model, extrapolate=False, **changes):
    rows = Rows.of(case.LAYOUT, EXAMPLE | changes)
    case.check(rows)
    assert not rows.problems
    answers = model.answer(rows, extrapolate)
    notes = {note["code"]: note["message"] for note in answers.notes.get(0, [])}
    return {name: column[0] for name, column in answers.columns.items()} | {"notes": notes}


def ask_with_curve(model, curve, **changes):
    points = [{"size_mm": size, "passing_pct": passing} for size, passing in curve]
    fields = {name: value for name, value in EXAMPLE.items() if name not in case.GRADING}
    rows = GROUTABILITY.collect([case.Case(**fields | changes, sieve_curve=points)])
    model.check(rows)
    return {name: column[0] for name, column in model.answer(rows, False).columns.items()}


def cases(seed, count=300):
    """Columns from all over the valid ranges; each optional size is sometimes missing."""
    random = np.random.default_rng(seed)

    def between(low, high):
        return np.exp(random.uniform(np.log(low), np.log(high), count))

    d15, d85 = between(0.02, 4), between(4, 80)
    columns = {
        "soil_d15_mm": d15, "soil_d10_mm": d15 / between(1, 2.5), "grout_d85_um": d85,
        "grout_d90_um": d85 * between(1, 1.3), "grout_d95_um": d85 * between(1.3, 2),
        "passing_0_6mm_pct": random.uniform(-10, 110, count).clip(0, 100),
        "relative_density_pct": between(5, 100), "water_cement_ratio": between(0.3, 12),
        "pressure_kpa": between(10, 3000),
    }  # fmt: skip
    for name in OPTIONAL:
        columns[name][random.random(count) < 0.2] = np.nan
    return columns


def rows_of(columns):
    ratio = case.size_ratio(columns["soil_d15_mm"], columns["grout_d85_um"])
    return Rows.of(case.LAYOUT, columns | {"d15_d85_ratio": ratio})


def codes(model, columns, extrapolate=False):
    words = model.answer(rows_of(columns), extrapolate).columns["verdict"]
    return (words[:, None] == criteria.VERDICTS).argmax(axis=1)
