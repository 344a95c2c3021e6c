"""The register's forecasts against the usual methods, on simulated plants and forward in time.

Each batch is forecast on the day of its latest early break. It is scored once its mix has three
pairs of results, so that every rival can answer. Settings were chosen on seeds below 1,000.
The rivals keep each mix and pair of ages apart.
"""

import argparse
import math
import time
from collections import defaultdict
from dataclasses import replace
from statistics import fmean, geometric_mean, linear_regression

import numpy as np
from forecast_plants import Plant

from service.review.forecast import Series, forecast_register

PLANTS = {
    "steady": Plant(),
    "seasons": Plant(seasons=True, batches=300, per_day=(0.5, 1)),
    "change of cement": Plant(change=True),
    "several mixes": Plant(mixes=5),
    "spoilt cubes": Plant(spoilt=0.04),
    "few results": Plant(batches=20, per_day=(0.15, 0.3)),
    "poor control": Plant(100, mixes=4, scatter=2.2),
    "all at once": Plant(300, mixes=4, seasons=True, change=True, spoilt=0.02),
    "forty mixes": Plant(600, mixes=40, seasons=True, per_day=(2, 4)),
    "twenty a day": Plant(1000, mixes=3, per_day=(20,)),
    "3 to 28 days": Plant(early=(3,), seasons=True),
    "7 to 56 days": Plant(early=(7,), target=56, mixes=2),
    "28 to 90 days": Plant(300, early=(28,), target=90, mixes=2),
    "3, 7 and 14 days": Plant(early=(3, 7, 14)),
    "3 or 7 days": Plant(early=(3, 7), one_early=True),
}
UNSEEN_DAYS = 35  # after a change, until late results have had a week to show it
RIVALS = ("Eurocode", "starter", "ratio", "last ten", "gain", "line")


def usual_methods(pairs, early, age, target):
    """The forecasts of `RIVALS`, from the mix's earlier pairs of (early, late) means."""
    ratios = [late / first for first, late in pairs]
    eurocode = math.exp(0.25 * (math.sqrt(28 / age) - math.sqrt(28 / target)))
    starter = (target / age) ** 0.32  # the paper's mean ratios: about 1.5 for each step
    firsts, lates = zip(*pairs, strict=True)
    slope, intercept = linear_regression(firsts, lates) if len(set(firsts)) > 1 else (0, lates[0])
    return (
        early * eurocode,
        early * starter,
        early * fmean(ratios),
        early * fmean(ratios[-10:]),
        early + fmean(lates) - fmean(firsts),
        intercept + slope * early,
    )


def scored(register, target):
    """For each batch: its day, whether its interval held, our error, and each rival's."""
    checked = forecast_register(register, target).checked
    history = defaultdict(list)
    for at, one in enumerate(register):
        means = {age: fmean(mpa) for age, mpa in one.strengths.items()}
        actual = means.pop(target)
        age = max(means)
        today = one.cast_day + age
        pairs = [pair for day, pair in history[one.mix, age] if day <= today]
        if len(pairs) >= 3:
            ours = checked[at]
            forecasts = (ours.predicted_mpa, *usual_methods(pairs, means[age], age, target))
            held = ours.lower_mpa <= actual <= ours.upper_mpa
            yield one.cast_day, held, *(abs(value / actual - 1) for value in forecasts)
        for age, mean in means.items():
            history[one.mix, age].append((one.cast_day + target, (mean, actual)))


def periods(name, plant, seeds):
    """The scores of each plant, as one table for each period that is reported."""
    tables = defaultdict(list)
    for seed in seeds:
        register = plant.register(seed)
        rows = np.array(list(scored(register, plant.target)))
        tables[name].append(rows)
        if name == "change of cement":
            since = rows[:, 0] - register[plant.batches // 2].cast_day
            tables["  its first five weeks"].append(rows[(since >= 0) & (since < UNSEEN_DAYS)])
            tables["  after those"].append(rows[since >= UNSEEN_DAYS])
    return tables


def accuracy(seeds):
    print("Simulated plants: mean relative error in percent, and the 90% intervals' coverage")
    print(f"{'':24}" + "".join(f"{name:>9}" for name in ("ours", *RIVALS, "/ best", "held")))
    ratios = []
    for name, plant in PLANTS.items():
        for period, tables in periods(name, plant, seeds).items():
            _, held, ours, *rivals = 100 * np.mean([t.mean(axis=0) for t in tables if len(t)], 0)
            errors = "".join(f"{error:9.2f}" for error in (ours, *rivals))
            print(f"{period:24}{errors}{ours / min(rivals):9.2f}{held:9.1f}")
            if period == name:
                ratios.append([ours / rival for rival in rivals])
    means = "".join(f"{geometric_mean(column):9.2f}" for column in zip(*ratios, strict=True))
    print(f"{'ours / theirs, mean':33}{means}")


def without_breaks(seeds):
    print("\nFrom the mix's level alone, on the day of casting: error and coverage")
    for name in ("steady", "seasons", "change of cement", "several mixes", "few results"):
        scores = []
        for seed in seeds:
            late = [
                replace(one, strengths={28: one.strengths[28]})
                for one in PLANTS[name].register(seed)
            ]
            found = forecast_register(late, 28)
            scores.append((found.mean_error_pct, found.coverage_pct))
        print(f"{name:24}" + "".join(f"{value:9.1f}" for value in np.mean(scores, axis=0)))


def speed():
    print("\nCPU seconds to forecast and check")
    sizes = [(f"{n:,} batches", Plant(n, mixes=4, per_day=(1,))) for n in (750, 1500, 3000)]
    sizes.append(("3,000 with three early ages", Plant(3000, 4, early=(3, 7, 14), per_day=(1,))))
    sizes.append(("50,000 of 5,000 mixes", Plant(50_000, mixes=5000, per_day=(20,))))
    registers = {name: plant.register(0) for name, plant in sizes}
    registers["100,000 that all await"] = [
        Series(one.mix, one.cast_day, {7: one.strengths[7][:1]})
        for one in Plant(100_000, mixes=5000, per_day=(40,)).register(0)
    ]
    registers["100,000, half with no break"] = [
        Series(one.mix, one.cast_day, {7: one.strengths[7][:1]} if at % 2 else {})
        for at, one in enumerate(registers["100,000 that all await"])
    ]
    for name, register in registers.items():
        started = time.process_time()
        forecast_register(register, 28)
        print(f"{name:30}{time.process_time() - started:6.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--plants", type=int, default=60, help="of each kind")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.plants)
    accuracy(seeds)
    without_breaks(seeds)
    speed()
