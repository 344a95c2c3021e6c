"""Groutability on SIMULATED sites, through the real training, packaging and answering code.

Each site's trials and its new cases alike have 3% wrong labels, so 97% is the most that any
method can score. Run `python -m benchmarks.groutability_accuracy`.
"""

import argparse
import time
from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.groutability_sites import KINDS, as_rows, as_uniform_sands, site, trained_on
from service.grouting.case import INPUTS
from service.models.judgement import judge
from service.models.store import STARTERS
from service.tasks import open_store

NEW_CASES = 2000
LEAST_FOR_LOGISTIC = 4  # trials of each outcome, one for each of its folds


class Measured(NamedTuple):
    """Shares of a site's new cases, and the seconds that its training took."""

    accuracy: float  # of the likelier outcome
    logistic: float  # the same for a cross-validated logistic regression on log inputs
    decisive: float
    right: float  # decisive and right
    with_chance: float  # decisive, with a probability
    claimed: float  # the probability of being right that those claimed, summed
    outside: float
    starter_decisive: float
    starter_right: float
    held_back: float  # 1 if the model would not have replaced the starter
    seconds: float


@cache
def starter():
    return open_store(STARTERS).active("groutability")


def decisive_and_right(served, truth):
    decisive = served["verdict"] != "field_trial"
    return decisive, decisive & ((served["verdict"] == "groutable") == truth)


def logistic_accuracy(x, outcome, new, truth):
    if min(outcome.sum(), (1 - outcome).sum()) < LEAST_FOR_LOGISTIC:
        return np.nan
    logistic = LogisticRegressionCV(
        cv=LEAST_FOR_LOGISTIC, scoring="neg_log_loss", l1_ratios=(0,), use_legacy_attributes=False
    )
    peer = make_pipeline(StandardScaler(), logistic).fit(np.log(x).T, outcome)
    return np.mean(peer.predict(np.log(new).T) == truth)


def measure(draw, cases, method):
    (x, outcome), (new, truth) = draw(cases), draw(NEW_CASES)
    start = time.process_time()
    model, _ = trained_on(x, outcome, method=method)
    seconds = time.process_time() - start
    served = model.predictor.answer(as_rows(new), False).columns
    score = model.predictor.evaluate(dict(zip(INPUTS, new, strict=True)))["score"]
    limits = model.card.parameters
    even = (limits["not_groutable_below"] + limits["groutable_above"]) / 2
    decisive, right = decisive_and_right(served, truth)
    claimed = np.maximum(served["probability"], 1 - served["probability"])[decisive]
    screened = starter().predictor.answer(as_uniform_sands(new), False).columns
    by_starter = decisive_and_right(screened, truth)
    return Measured(
        np.mean((score > even) == truth),
        logistic_accuracy(x, outcome, new, truth),
        decisive.mean(),
        right.mean(),
        np.isfinite(claimed).sum() / NEW_CASES,
        np.nansum(claimed) / NEW_CASES,
        np.mean(served["domain"] == "outside"),
        *np.mean(by_starter, axis=1),
        bool(judge(model, starter()).objections),
        seconds,
    )


@np.errstate(invalid="ignore")  # a share of no cases is shown as nan
def table_row(results):
    mean = Measured(*np.mean(results, axis=0))
    shares = {
        "Accuracy": mean.accuracy,
        "Logistic": mean.logistic,
        "Decisive": mean.decisive,
        "Right, of those": mean.right / mean.decisive,
        "Chance claimed": mean.claimed / mean.with_chance,
        "Outside": mean.outside,
        "Starter decisive": mean.starter_decisive,
        "Starter right, of those": mean.starter_right / mean.starter_decisive,
        "Held back": mean.held_back,
        "Worst site's accuracy": min(result.accuracy for result in results),
    }
    cells = {name: f"{share:.1%}" for name, share in shares.items()}
    return cells | {"Seconds": f"{mean.seconds:.1f}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=8, help="of each kind")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--cases", type=int, default=83)
    parser.add_argument("--method", choices=("default", "paper"), default="default")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.sites)
    results = {
        kind: [measure(site(kind, seed), arguments.cases, arguments.method) for seed in seeds]
        for kind in KINDS
    }
    results["all"] = [result for kind in KINDS for result in results[kind]]
    table = {kind: table_row(found) for kind, found in results.items()}
    print(f"| Boundary | {' | '.join(table['all'])} |")
    print("|---" * (len(table["all"]) + 1) + "|")
    for kind, cells in table.items():
        print(f"| {kind} | {' | '.join(cells.values())} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
