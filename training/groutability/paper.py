"""The paper's recipe: a grid of rules on the plain inputs, hybrid learning, and no regularisation.

Cross-validation stands in for its trial and error over types and counts, and for its early stop.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import prod
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats
from service.core.errors import InputError
from service.grouting.anfis import RuleBase
from service.grouting.case import INPUTS
from service.grouting.fis import MAX_SETS
from service.grouting.monotonicity import LIMITS
from training.groutability import hybrid
from training.groutability.layers import outputs
from training.groutability.validation import folds

TYPES = {
    "triangular": "trimf",
    "trapezoidal": "trapmf",
    "bell": "gbellmf",
    "gaussian": "gaussmf",
    "sigmoid": "psigmf",
}
COUNTS = ((2, 2, 2, 2, 2), (2, 2, 2, 2, 3), (2, 3, 3, 3, 3), (3, 3, 3, 3, 3))
MAX_RULES = 1024
SEARCH_CASES = 1000  # a larger file is searched on a sample

# Without a prior, fewer cases than this give a rule base that is only noise.
MIN_CASES, MIN_OF_EACH_OUTCOME = 15, 4

_EPOCHS, _PATIENCE = 100, 10  # the most epochs, and how many may pass with no gain


def _learn(x: Floats, outcome: Floats, shape: str, counts: Sequence[int]) -> Iterator[RuleBase]:
    """A bell's exponent stays at 2, since Octave refuses a .fis in which it is not whole."""
    return hybrid.learn(x, outcome, shape, counts, LIMITS, learn_exponents=False)


class Attempt(NamedTuple):
    """One line of the paper's Table 3."""

    shape: str
    counts: tuple[int, ...]
    epochs: int
    training_rmse: float
    held_out_rmse: float

    def fit(self, x: Floats, outcome: Floats) -> RuleBase:
        bases = _learn(x, outcome, self.shape, self.counts)
        return next(islice(bases, self.epochs - 1, None))


def check_enough(x: Floats, outcome: Floats) -> None:
    wins, losses, cases = (
        np.unique(part, axis=1).shape[1] for part in (x[:, outcome > 0], x[:, outcome == 0], x)
    )
    if cases < MIN_CASES or min(wins, losses) < MIN_OF_EACH_OUTCOME:
        raise InputError(
            f"too few cases for --method paper: it needs at least {MIN_CASES} different ones, with "
            f"{MIN_OF_EACH_OUTCOME} of each outcome, and the file has {cases} ({wins} groutable, "
            f"{losses} not). The default method learns from any number"
        )


def candidates(
    membership: str | None, counts: tuple[int, ...] | None
) -> list[tuple[str, tuple[int, ...]]]:
    shapes = list(TYPES.values())
    if membership is not None:
        if TYPES.get(membership, membership) not in shapes:
            raise InputError(f"--membership must be one of {', '.join([*TYPES, *shapes])}")
        shapes = [TYPES.get(membership, membership)]
    if counts is not None and not (
        len(counts) == len(INPUTS)
        and all(1 <= count <= MAX_SETS for count in counts)
        and prod(counts) <= MAX_RULES
    ):
        raise InputError(
            f"--counts needs a number from 1 to {MAX_SETS} for each of {', '.join(INPUTS)}, "
            f"with a product of at most {MAX_RULES}"
        )
    return [(shape, each) for shape in shapes for each in ([counts] if counts else COUNTS)]


def search(
    x: Floats,
    outcome: Floats,
    choices: Sequence[tuple[str, tuple[int, ...]]],
    seed: int,
    progress: Callable[[str], None],
) -> list[Attempt]:
    """Every choice on the same folds, best first."""
    sample = np.sort(np.random.default_rng(seed).permutation(len(outcome))[:SEARCH_CASES])
    attempts = []
    for number, (shape, counts) in enumerate(choices, 1):
        progress(f"Trying {shape} {','.join(map(str, counts))} ({number} of {len(choices)})")
        attempts.append(_attempt(x[:, sample], outcome[sample], shape, counts, seed))
    return sorted(attempts, key=lambda attempt: attempt.held_out_rmse)


def _attempt(x: Floats, outcome: Floats, shape: str, counts: tuple[int, ...], seed: int) -> Attempt:
    """The folds learn in step, and stop once their held-out error has ceased to fall."""
    held = np.array(list(folds(x, outcome, 5, seed)))
    learners = [_learn(x[:, ~h], outcome[~h], shape, counts) for h in held]
    best = Attempt(shape, counts, 0, np.inf, np.inf)
    for epoch, bases in enumerate(islice(zip(*learners, strict=True), _EPOCHS), 1):
        squares = np.square([outputs(base, x).clip(0, 1) - outcome for base in bases])
        errors = (float(np.sqrt(squares[part].mean())) for part in (~held, held))
        attempt = Attempt(shape, counts, epoch, *errors)
        if attempt.held_out_rmse < best.held_out_rmse - 1e-4:
            best = attempt
        elif epoch - best.epochs >= _PATIENCE:
            break
    return best
