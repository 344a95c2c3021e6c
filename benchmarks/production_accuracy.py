"""How well a model of undated trials and dated production predicts the plant as it is now.

    python benchmarks/production_accuracy.py

Everything here is SIMULATED. Each plant has twelve trial mixes, and casts one of them once a day.
"""

import numpy as np
from programmes import answered, trained
from simulated_sites import BATCH_SD, INPUTS, TEST_SD, Site
from strength_accuracy import header, line

AGES, FIRST_DAY = (7.0, 28.0), np.datetime64("2026-01-05")
# The plant's level on each day, as a factor on what the trials gave.
PLANTS = {
    "Steady": np.ones(100),
    "Wandering with the seasons, by 12% either way": 1 + 0.12 * np.sin(np.arange(250) / 58),
    "A cement 25% weaker for all 50 batches": np.full(50, 0.75),
    "A cement 25% weaker for the last 50 of 100": np.repeat([1, 0.75], 50),
    "A cement 25% weaker for the last 50 of 600": np.repeat([1, 0.75], [550, 50]),
    "A cement 25% weaker for the last 10 of 100": np.repeat([1, 0.75], [90, 10]),
}


def rows_of(rows, mpa, **labels):
    return [
        dict(zip(INPUTS, row, strict=True)) | {"strength_mpa": result}
        | {name: str(cells[at // len(AGES)]) for name, cells in labels.items()}
        for at, (row, result) in enumerate(zip(rows.tolist(), mpa.tolist(), strict=True))
    ]  # fmt: skip


def record(seed, levels):
    """The trials, the production, and the mix in production at 28 days with its true strength."""
    site, days = Site(seed), len(levels)
    mixes = site.mixes(12)
    trials = rows_of(*site.cast(mixes, AGES), mix_id=range(12), cast_date=[""] * 12)
    rows, mpa = site.cast(site.production(mixes[:1], days), AGES)
    dates = FIRST_DAY + np.arange(days)
    production = rows_of(rows, mpa * levels.repeat(len(AGES)), mix_id=[0] * days, cast_date=dates)
    nominal = np.r_[mixes[0], 28][None]
    return trials, production, rows_of(nominal, levels[-1] * site.truth(nominal))


def main(seeds=range(7000, 7020), new_batches=200):
    header(
        "Plant", "Error in the latest level", "Within 6%", "Next batches covered", "Without dates"
    )
    scatter = np.random.default_rng(0).lognormal(0, np.hypot(BATCH_SD, TEST_SD), new_batches)
    for title, levels in PLANTS.items():
        found = []
        for seed in seeds:
            trials, production, now = record(seed, levels)
            undated = [row | {"cast_date": ""} for row in production]
            one, other = (
                answered(trained(trials + rows), now)[0] for rows in (production, undated)
            )
            errors = [
                abs(each["predicted_mpa"] / each["strength_mpa"] - 1) for each in (one, other)
            ]
            batches = one["strength_mpa"] * scatter
            held = (one["lower_mpa"] <= batches) & (batches <= one["upper_mpa"])
            found.append((errors[0], errors[0] < 0.06, held.mean(), errors[1]))
        line(title, *np.mean(found, axis=0).tolist())


if __name__ == "__main__":
    main()
