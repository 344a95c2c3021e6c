"""Accuracy on unseen mixes, and the cost of training.

    python benchmarks/strength_accuracy.py [TABLE ...]

Each model goes through the whole of training, and answers from its exported graphs. Rows that it
calls outside its domain are scored like any other, and their share is given. A measured
programme is scored with priors that were fitted without it, unless --shipped-priors is given.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from fit_priors import fit
from programmes import CONCRETE, DATA, ROOT, SOIL, answered, parted, read, studies, trained
from simulated_sites import Site, as_table
from wall_sites import WallSite, random_programme

from service.concrete.catalogue import PROPERTY, STRENGTH
from service.concrete.estimates import BAND
from training.strength.priors import shipped

SPLITS = {
    "Cemented soil, five folds": (SOIL, "held_out_mixes"),
    "Cemented soil, twelve mixes": (SOIL, "twelve_training_mixes"),
    "Concrete, five folds": (CONCRETE, "held_out_mixes"),
    "Concrete, twelve mixes": (CONCRETE, "twelve_training_mixes"),
}
BREAK_TITLES = ("Later ages, from the mix", "Given 7 days", "Covered")


class Score:
    def __init__(self, answers, measured=STRENGTH):
        rows = [row for row in answers if row[measured.name] != ""]
        names = (measured.name, *map(measured.column, BAND))
        actual, predicted, lower, upper = np.array([[r[n] for r in rows] for n in names], float)
        gap, linear = np.abs(predicted - actual), measured.scale == "linear"
        self.count = len(rows)
        self.error = gap.mean() if linear else 100 * (gap / actual).mean()
        self.in_words = f"{self.error:.3g} {measured.unit}" if linear else f"{self.error:.2f}%"
        self.with_rmse = f"{self.in_words} / {np.sqrt(np.mean(gap**2)):.3g}"
        self.covered = np.mean((lower <= actual) & (actual <= upper))
        self.outside = np.mean([row["domain"] == "outside" for row in rows])


def line(*cells):
    print("|", " | ".join(f"{c:.1%}" if isinstance(c, float) else str(c) for c in cells), "|")
    sys.stdout.flush()


def header(*titles):
    print()
    line(*titles)
    line(*["---"] * len(titles))


@cache
def priors_without(name):
    """`name` is that of a group of studies, or of one data set."""
    return shipped() if "--shipped-priors" in sys.argv else fit(without=[name])


def listed_splits(name, kind):
    table = read(DATA / "strength" / f"{name}.csv")
    listed = json.loads((DATA / "strength" / "splits.json").read_text())[name][kind]
    return [parted(table, mixes)[:: -1 if kind == "held_out_mixes" else 1] for mixes in listed]


def trial(splits, **options):
    """The held-out rows answered; then those of 28 days or more, without and with a 7-day break."""
    every, alone, given = [], [], []
    for training, held in splits:
        model = trained(training, **options)
        week = {row["mix_id"]: row["strength_mpa"] for row in held if float(row["age_days"]) == 7}
        later = [r for r in held if float(r["age_days"]) >= 28 and week.get(r["mix_id"])]
        every += answered(model, held)
        alone += answered(model, later)
        given += answered(model, [row | {"break_mpa": week[row["mix_id"]]} for row in later])
    return every, alone, given


def score_line(title, splits, **options):
    every, alone, given = map(Score, trial(splits, **options))
    line(
        title, every.with_rmse, every.covered, every.outside,
        alone.with_rmse, given.with_rmse, given.covered,
    )  # fmt: skip


def programmes(groups="ABCDE"):
    """Each group of studies, with priors that are fitted to the other groups alone."""
    learners, found = json.loads((DATA / "learner_errors.json").read_text()), {}
    header("Programme", "Group", "Property", "Error", "Covered", "Outside", *BREAK_TITLES)
    for group in groups:
        for name, _, table, properties, folds in (s for s in studies() if s[1] == group):
            splits = (parted(table, mixes)[::-1] for mixes in folds)
            every, *later = trial(splits, priors=priors_without(group))
            for measured in map(PROPERTY.get, properties):
                score, cells = Score(every, measured), ["", "", ""]
                kind = "Strength" if measured is STRENGTH else "Other properties"
                entry = group, score, learners[f"{name}/{measured.name}"]
                found.setdefault(kind, []).append(entry)
                if measured.name == "flow_mm":
                    found.setdefault("Flow alone", []).append(entry)
                if measured is STRENGTH and later[0]:
                    alone, given = map(Score, later)
                    cells = alone.in_words, given.in_words, given.covered
                    against = {"the mix alone": alone.error}
                    found.setdefault("Given 7 days", []).append((group, given, against))
                line(
                    name, group, measured.name, score.in_words, score.covered, score.outside, *cells
                )
    header("Groups", "What", "Series", "Error over that of", "Ratio", "Better in", "Covered")
    for chosen in (*groups, "BCDE", "ABCDE"):
        for kind, entries in found.items():
            if some := [entry[1:] for entry in entries if entry[0] in chosen]:
                summary_line(chosen, kind, *zip(*some, strict=True))


def summary_line(groups, kind, scores, rivals):
    """The geometric mean of the error over that of the one rival that is best across these."""
    errors = np.array([score.error for score in scores])
    ratios = {name: errors / [each[name] for each in rivals] for name in rivals[0]}
    best = max(ratios, key=lambda name: np.log(ratios[name]).mean())
    covered = np.average([s.covered for s in scores], weights=[s.count for s in scores])
    mean = np.exp(np.log(ratios[best]).mean())
    line(groups, kind, len(scores), best, f"{mean:.3f}", np.sum(ratios[best] < 1), covered)


def measured(**options):
    header("Error / RMSE, MPa", "From the mix", "Covered", "Outside", *BREAK_TITLES)
    for title, (name, kind) in SPLITS.items():
        score_line(title, listed_splits(name, kind), priors=priors_without(name), **options)


def paper():
    measured(method="paper")


def one_at_a_time():
    """Each of the soil's 25 mixes in turn is the centre of one row and one column of its grid."""
    table = read(DATA / "strength" / f"{SOIL}.csv")
    ids = sorted({row["mix_id"] for row in table})  # such as C12W70: cement, then water
    crosses = ([i for i in ids if i[:3] == centre[:3] or i[3:] == centre[3:]] for centre in ids)
    answers = trial((parted(table, mixes) for mixes in crosses), priors=priors_without(SOIL))[0]
    header("Untested combinations", "Share of the results", "Error", "Covered")
    for title, domains in ("Answered", ("inside", "near")), ("Inside", ("inside",)):
        score = Score([row for row in answers if row["domain"] in domains])
        line(title, score.count / len(answers), score.in_words, score.covered)


def simulated_splits(count, seeds, unseen=60):
    for site in map(Site, seeds):
        cast = site.cast(np.vstack([site.mixes(count), site.mixes(unseen)]))
        yield parted(as_table(*cast), range(count))


def simulated(seeds=range(100, 104)):
    header("Simulated mixes", "From the mix", "Covered", "Outside", *BREAK_TITLES)
    for count in (3, 6, 12, 24, 48):
        score_line(count, simulated_splits(count, seeds))


def new_sites():
    """Simulated sites that played no part in choosing anything."""
    simulated(range(5000, 5012))


def walls(seeds=range(6000, 6012), mixes=12, unseen=60):
    """Simulated sites with further properties, of whose twelve mixes five have a permeability."""
    answers = []
    for seed in seeds:
        table = WallSite(seed).fill(random_programme(mixes + unseen, seed))
        seen, held = parted(table, range(mixes))
        seen = [row | {"permeability_m_s": ""} if row["mix_id"] >= 5 else row for row in seen]
        answers += answered(trained(seen), held)
    header("Simulated property", "Error", "Covered")
    for name in "strength_mpa", "slump_mm", "modulus_mpa", "permeability_m_s":
        score = Score(answers, PROPERTY[name])
        line(PROPERTY[name].label, score.in_words, score.covered)


def cost():
    """Through the command, with its report."""
    header("Simulated rows", "Of CPU, s", "Peak MB")
    site = Site(0)

    def with_factors(count):
        table = as_table(*site.cast(site.mixes(134)))
        levels = site.rng.integers(40, size=(134, count))
        return [r | {f"f{n}": f"L{x}" for n, x in enumerate(levels[r["mix_id"]])} for r in table]

    for title, table in (
        ("The example programme", read(ROOT / "examples" / "trial_programme.csv")),
        ("400", with_factors(0)),
        ("400, with three factors of 40 levels", with_factors(3)),
        ("400, with sixty such factors", with_factors(60)),
        ("1,000", as_table(*site.cast(site.mixes(334)))),
        ("10,000", as_table(*site.cast(site.mixes(3334)))),
        (
            "10,000, five mixes in production",
            as_table(*site.cast(site.production(site.mixes(5), 3334))),
        ),
    ):
        usage = train_by_command(table)
        line(title, f"{usage.ru_utime + usage.ru_stime:.1f}", usage.ru_maxrss // 1024)


def train_by_command(table):
    factors = [f"--factor={name}" for name in table[0] if name[1:].isdigit()]
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "training.csv")).open("w", newline="") as file:
            writer = csv.DictWriter(file, list(table[0] | {"data_origin": ""}))
            writer.writeheader()
            writer.writerows(row | {"data_origin": "simulated"} for row in table)
        command = ["-m", "service", "train", "strength", path, "--models", folder, "--activate"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        child = subprocess.Popen([sys.executable, *command, *factors], **quiet)
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"training failed on {len(table)} rows")
    return usage


if __name__ == "__main__":
    every = (programmes, measured, paper, one_at_a_time, simulated, new_sites, walls, cost)
    tables = {table.__name__: table for table in every}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=["measured"], metavar="|".join(tables))
    parser.add_argument("--shipped-priors", action="store_true")
    for chosen in parser.parse_args().tables:
        tables[chosen]()
