"""Run lengths of the review's drift alarms, on simulated plants and through the real code.

Trains on the example trial mixes first. An alarm on either side of either chart counts, except
where the plant really is off the model: there `off_model` is true, and only `change` counts.
"""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from service import cli
from service.api.examples import MIX
from service.concrete import mix
from service.review.answer.findings import drift, outliers
from service.review.answer.verdict import Namer
from service.review.batches import WHOLE_REGISTER, in_casting_order
from service.review.control.run import control
from service.review.mixes import Mixes
from service.review.register import Register, checked_results
from service.tasks import open_store

TRIALS = Path(__file__).resolve().parents[1] / "examples/trial_mixes.csv"
HISTORIES = (0, 20, 50, 100)
FOLLOWED = 200  # batches after a shift; one that is never found counts as this many


@dataclass(frozen=True)
class Plant:
    """Deviations of log strength, in units of the model's own unless they are `absolute`."""

    scatter: float = 1.0
    offset: float = 0.0  # the spread of the model's error for a mix, which all its batches share
    absolute: bool = False
    mixes: int = 1
    ages: tuple[int, ...] = (28,)
    cubes: int = 1
    typos: float = 0.0
    memory: float = 0.0  # the correlation of one batch with the one before
    per_day: int = 0  # batches cast each day; with none, the run has no dates
    daily: float = (
        0.0  # the share of the variance between batches that those of a day have in common
    )

    def run(self, model, rng, batches, shift_from=None):
        shape = batches, len(self.ages), self.cubes
        batch, stage, _ = (index.ravel() for index in np.indices(shape))
        kind = batch // 5 % self.mixes
        columns = MIX | {
            "cement_kg_m3": MIX["cement_kg_m3"] - 12.0 * kind,
            "age_days": np.take(self.ages, stage),
        }
        estimate = model.predictor.estimate(mix.rows_of(columns))["strength_mpa"]
        level = rng.normal(size=batches)
        for at in range(1, batches if self.memory else 0):
            level[at] = self.memory * level[at - 1] + np.sqrt(1 - self.memory**2) * level[at]
        dates = None
        if self.per_day:
            day = np.arange(batches) // self.per_day
            shared = rng.normal(size=batches)[day]
            level = np.sqrt(self.daily) * shared + np.sqrt(1 - self.daily) * level
            dates = np.datetime64("2026-01-01") + day[batch]
        score = 0.8 * level[batch] + 0.6 * rng.normal(size=len(batch))
        if shift_from is not None:
            score += rng.choice([-1, 1]) * (batch >= shift_from)
        offsets = rng.normal(0, self.offset, (self.mixes, len(self.ages)))[kind, stage]
        error = (self.scatter * score + offsets) * (1 if self.absolute else estimate.sd)
        typos = np.where(rng.random(len(batch)) < self.typos, rng.choice([0.1, 10], len(batch)), 1)
        mpa = (np.exp(estimate.mean + error) * typos).round(2)
        rows = mix.rows_of(columns | {"strength_mpa": mpa})
        rows.labels["reference"] = batch.astype(str).astype(object)
        if dates is not None:
            rows.labels["cast_date"] = dates.astype(str).astype(object)
        return Register(rows)

    def alarms(self, model, rng, batches, shift_from=None):
        """The batch of each alarm that counts, and the drift and outliers that were found."""
        register = self.run(model, rng, batches, shift_from)
        batches = in_casting_order(checked_results(register), WHOLE_REGISTER)
        charted, namer = control(batches, Mixes(model, register, False)), Namer(register.place)
        findings = {
            "drift": list(drift(charted, namer)),
            "outliers": list(outliers(charted, namer)),
        }
        counted = [d for d in findings["drift"] if d["kind"] == "change" or not self.offset]
        return [int(alarm["reference"]) for alarm in counted], findings


OWN_ERROR = {"scatter": 0.7, "offset": 0.7}
PLANTS = {
    "As the model says": Plant(),
    "The same, with 1% of results out tenfold": Plant(typos=0.01),
    "The same, with three cubes at 7 and 28 days": Plant(ages=(7, 28), cubes=3),
    "Scatter 1.5 times the model's": Plant(scatter=1.5),
    "One mix that the model errs for": Plant(**OWN_ERROR),
    "Three such mixes, in turns of five": Plant(**OWN_ERROR, mixes=3),
    "Starter model, plant scatter 10%": Plant(scatter=0.1, offset=0.5, absolute=True),
    "Four batches a day, independent": Plant(per_day=4),
    "Four batches a day, correlated 0.5 within it": Plant(per_day=4, daily=0.5),
    "Each batch correlated 0.3 with the last": Plant(memory=0.3),
}


def false_alarms(plant, model, rng, runs, batches):
    """Results between false alarms, results to the first, and results between false outliers.

    A result is one batch at one age. A run with no alarm adds its whole length.
    """
    count = outlying = firsts = waited = 0
    for _ in range(runs):
        alarms, findings = plant.alarms(model, rng, batches)
        count, outlying = count + len(alarms), outlying + len(findings["outliers"])
        firsts, waited = firsts + bool(alarms), waited + (alarms[0] + 1 if alarms else batches)
    results = runs * batches * len(plant.ages)
    first = waited * len(plant.ages) / max(firsts, 1)
    return results / max(count, 1), first, results * plant.cubes / max(outlying, 1)


def delays(plant, model, rng, runs, history):
    """Batches from a shift of one plant deviation to its alarm, in runs that were quiet before."""
    found = []
    while len(found) < runs:
        alarms, _ = plant.alarms(model, rng, history + FOLLOWED, history)
        if not alarms or alarms[0] >= history:
            found.append(alarms[0] - history + 1 if alarms else FOLLOWED)
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    with TemporaryDirectory() as folder:
        store = open_store(Path(folder))
        starter = store.active("strength")
        with redirect_stdout(sys.stderr):
            cli.main(["train", "strength", str(TRIALS), "--models", folder, "--activate"])
        site = store.active("strength")
    heads = ["Plant", "Between false alarms", "To the first", "Between outliers"]
    heads += [f"Shift after {history}" for history in HISTORIES]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for seed, (name, plant) in enumerate(PLANTS.items()):
        model, rng = starter if plant.absolute else site, np.random.default_rng(seed)
        cells = [f"{figure:.0f}" for figure in false_alarms(plant, model, rng, runs, 500)]
        for history in HISTORIES:
            if plant.offset and not history:  # such a shift is one with the model's error
                cells.append("-")
                continue
            found = delays(plant, model, rng, runs, history)
            cells.append(f"{found.mean():.1f} ({np.median(found):.0f})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
