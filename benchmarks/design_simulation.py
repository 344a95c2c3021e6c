"""Whether a designed mix truly meets a wall's whole specification, on simulated sites.

Each site of `wall_sites` is taken through two programmes of sixteen mixes: the twelve trials that
`design` plans and the four that it asks for next, and sixteen that vary one amount at a time. The
first mix that is then proposed is judged by the site's true laws.
"""

import argparse
import csv
import io
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from wall_sites import SPEC, WallSite, meets, with_aggregate

from service.design import DesignRequest, design, design_sheet
from service.reports.answers import to_csv
from service.tasks import open_store
from training.run import train_file

LIMITS = {name: dict(zip(("min", "max"), ends, strict=True)) for name, ends in SPEC.items()}
WINDOW = LIMITS.pop("strength_mpa")
ASKED = {
    "spec": {"min_mpa": WINDOW["min"], "max_mpa": WINDOW["max"], "limits": LIMITS},
    "prices_per_kg": {
        "cement_kg_m3": 0.12, "bentonite_kg_m3": 0.3, "sand_kg_m3": 0.015, "gravel_kg_m3": 0.015,
    },
}  # fmt: skip
# Cement, water, bentonite and the sand's share of the aggregate: the usual ranges of a programme.
LOW, HIGH = np.array([[80, 280, 30, 0.47], [250, 420, 80, 0.59]])
RECIPES = np.random.default_rng(0).uniform(LOW, HIGH, (20_000, 4))


def trial_sheet(model, count):
    request = DesignRequest(**ASKED, trials=count)
    sheet = to_csv(design_sheet(model, request, design(model, request)))
    return list(csv.DictReader(io.StringIO(sheet.decode())))


def train(store, rows, add=False):
    sheet = to_csv([(name, [row[name] for row in rows]) for name in rows[0]])
    return train_file(store, "strength", sheet, add=add, activate=True).model


def planned(site, store):
    model = train(store, site.fill(trial_sheet(store.active("strength"), 12)))
    return train(store, site.fill(trial_sheet(model, 4)), add=True)


def one_at_a_time(site, store):
    """A central mix, and five other amounts each of cement, water and bentonite."""
    centre = (LOW + HIGH) / 2
    recipes = [centre]
    for varied in range(3):
        for amount in np.linspace(LOW[varied], HIGH[varied], 6)[[0, 1, 2, 4, 5]]:
            recipes.append(np.where(np.arange(4) == varied, amount, centre))
    rows = [
        {"mix_id": f"T{number}", "age_days": age}
        | {name: round(kg) for name, kg in with_aggregate(*recipe).items()}
        for number, recipe in enumerate(recipes)
        for age in (7, 28)
    ]
    return train(store, site.fill(rows))


PROGRAMMES = {"Twelve planned and four more": planned, "Sixteen, one at a time": one_at_a_time}


def feasible(site):
    """Those of `RECIPES` that truly meet every limit."""
    return RECIPES[meets(site.truth(with_aggregate(*RECIPES.T)))]


def room(site):
    """The share of the mixes in the usual ranges that truly meet every limit."""
    return len(feasible(site)) / len(RECIPES)


def best_chance(site):
    """About the best true chance within the usual ranges, from a sample of the feasible mixes."""
    return max(site.chance(with_aggregate(*recipe)) for recipe in feasible(site)[:200])


def outcome(seed, programme):
    """Whether the first mix meets the limits, its stated and true chance, and the CPU seconds."""
    site = WallSite(seed)
    with TemporaryDirectory() as folder:
        model = programme(site, open_store(Path(folder)))
    started = process_time()
    mixes = design(model, DesignRequest(**ASKED))["mixes"]
    seconds = process_time() - started
    if not mixes:
        return False, np.nan, np.nan, seconds
    best = mixes[0]
    return meets(site.truth(best["mix"])), best["chance"], site.chance(best["mix"]), seconds


def summary(outcomes):
    met, stated, true, seconds = np.array(outcomes, dtype=float).T
    offered = ~np.isnan(stated)
    stated, true = stated[offered], true[offered]
    chances = (stated.mean(), true.mean(), np.abs(stated - true).mean()) if offered.any() else ()
    return [
        f"{offered.sum()} of {len(met)}",
        f"{met.sum():.0f} of {len(met)}",
        *([f"{figure:.2f}" for figure in chances] or "---"),
        f"{seconds.max():.2f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=36)
    parser.add_argument("--first-seed", type=int, default=2000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.sites)
    possible = [seed for seed in seeds if room(WallSite(seed)) > 0]
    print(
        f"Simulated sites: {len(seeds)}, of which {len(possible)} have a mix that meets it all.\n"
    )
    print(
        "| Programme | A mix is proposed | It meets all four | Stated chance, mean | True chance, "
        "mean | Gap for one site, mean | Longest design, s |\n|---|---|---|---|---|---|---|"
    )
    missed = {}
    for name, programme in PROGRAMMES.items():
        outcomes = {seed: outcome(seed, programme) for seed in possible}
        missed[name] = {seed: stated for seed, (met, stated, *_) in outcomes.items() if not met}
        print(f"| {name} | {' | '.join(summary(list(outcomes.values())))} |", flush=True)
    for name, sites in missed.items():
        print(f"\n{name}: {len(sites)} missed.")
        for seed, stated in sites.items():
            site = WallSite(seed)
            given = "No mix was proposed" if np.isnan(stated) else f"The mix stated {stated:.2f}"
            print(
                f"Site {seed}: {room(site):.2%} of mixes meet the limits, and the best has a true "
                f"chance of {best_chance(site):.2f}. {given}."
            )


if __name__ == "__main__":
    main()
