"""What each part of the concrete model is worth: the error without it, over the error with it.

    python benchmarks/term_worth.py

The priors are fitted without the programme that is scored, but not again without the part, so the
other terms make up for it less well than they could. Each figure is a geometric mean of series.
"""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from programmes import CONCRETE, SOIL, answered, parted, studies, trained
from strength_accuracy import Score, header, line, listed_splits, priors_without, simulated_splits

from service.concrete.catalogue import PROPERTY, STRENGTH
from training.strength import ensemble, observations
from training.strength.covariance import SHARED, TERMS
from training.strength.priors import shipped
from training.strength.process import Process

NIL = 1e-4  # an amplitude or a deviation that has no effect
PATCHES = {
    "Student's t noise": patch.object(Process, "discount_erratic_batches", lambda self: None),
    "power (a logarithm instead)": patch.object(observations, "_POWER_LIMITS", (0, 0)),
    "ann and svr": patch.dict(ensemble.WEIGHTS["default"], ann=0, svr=0, gp=1),
}


def without(part, priors):
    if part == "relevances":
        return priors.model_copy(update={"relevance_sd": NIL})
    if part not in SHARED:
        return priors
    gone = np.array(SHARED) == part
    covariance = np.outer(~gone, ~gone) * priors.covariance + np.diag(gone * NIL**2)
    means = priors.means | {part: [np.log(NIL) if part in TERMS else 0, 0, 0, 0]}
    return priors.model_copy(update={"means": means, "covariance": covariance.tolist()})


def trials():
    """The column of the table (for strength), the splits, the properties and the priors."""
    for _, group, table, properties, folds in studies():
        splits = [parted(table, mixes)[::-1] for mixes in folds]
        yield "Programmes", splits, properties, priors_without(group)
    for title, name in ("Cemented soil", SOIL), ("Concrete", CONCRETE):
        splits = listed_splits(name, "twelve_training_mixes")
        yield title, splits, [STRENGTH.name], priors_without(name)
    yield "Simulated", simulated_splits(12, range(100, 112)), [STRENGTH.name], shipped()


def log_errors(part=None):
    found = {}
    for title, splits, properties, priors in trials():
        answers = []
        with PATCHES.get(part, nullcontext()):
            for seen, held in splits:
                answers += answered(trained(seen, priors=without(part, priors)), held)
        for measured in map(PROPERTY.get, properties):
            column = title if measured is STRENGTH else "Their other properties"
            found.setdefault(column, []).append(np.log(Score(answers, measured).error))
    return {column: np.mean(errors) for column, errors in found.items()}


if __name__ == "__main__":
    whole = log_errors()
    header("Without", *whole)
    for part in (*TERMS, "relevances", "unevenness", *PATCHES):
        line(part, *(f"{np.exp(e - whole[column]):.3f}" for column, e in log_errors(part).items()))
