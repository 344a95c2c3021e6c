"""Held-out folds, the calibration of scores on them, and what they show."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import binom

from service.core.arrays import Floats, Mask
from service.grouting.criteria import GROUTABLE, NOT_GROUTABLE
from service.grouting.parameters import EVEN_SCORE, ScoreCalibration, VerdictParameters
from service.grouting.tally import DECISIVE, Tally, verdict_by_chance

FLUKES = 0.03  # the share of trials assumed to fail, or succeed, for reasons that no input shows

_LEAST_SKILL = 0.1  # a Brier skill below this is within the luck of a few tens of trials
# The chance that guessing would do as well. The usual 5% could seldom be reached with ten trials.
_MOST_LUCK = 0.2
# With fewer trials, or fewer misses, a good model often has no room to show its skill.
_ENOUGH_TRIALS, _ENOUGH_MISSES = 20, 3
_SLOPE_SD = 0.5  # of the calibration slope's logarithm: it is within a factor of e, 19 times in 20


def folds(x: Floats, outcome: Floats, count: int, seed: int) -> Iterator[Mask]:
    """Each fold's held-out cases. Outcomes are dealt evenly; repeats of a case stay together."""
    _, group = np.unique(x, axis=1, return_inverse=True)
    group = group.ravel()
    rate = np.bincount(group, outcome) / np.bincount(group)
    order = np.lexsort((np.random.default_rng(seed).random(len(rate)), rate))
    fold = (np.argsort(order) % count)[group]
    return (fold == i for i in np.unique(fold))


def chance(odds: Floats) -> Floats:
    """The chance of success at these log odds, flukes included."""
    return FLUKES + (1 - 2 * FLUKES) * expit(odds)


def log_loss(odds: Floats, outcome: Floats) -> float:
    """The log loss, summed."""
    return -np.log(chance(odds * (2 * outcome - 1))).sum()


def log_loss_slopes(odds: Floats, outcome: Floats) -> tuple[Floats, Floats]:
    """The log loss's derivative in each case's log odds, and its expected second derivative."""
    p, clean = chance(odds), expit(odds)
    slope = (1 - 2 * FLUKES) * clean * (1 - clean)
    gain = slope / (p * (1 - p))
    return (p - outcome) * gain, slope * gain


def calibrate(
    margin: Floats, outcome: Floats, likely_slope: float, centred: bool
) -> tuple[float, float]:
    """The slope and intercept that turn held-out margins into log odds.

    This is Platt scaling (Platt 1999, in Advances in Large Margin Classifiers). A log-normal
    prior round `likely_slope` keeps a few cases from giving certainty however cleanly they part.
    """

    def loss(line: Floats) -> tuple[float, Floats]:
        deviations, intercept = line
        scaled = likely_slope * np.exp(_SLOPE_SD * deviations) * margin
        gradient, _ = log_loss_slopes(scaled + intercept, outcome)
        value = deviations**2 / 2 + log_loss(scaled + intercept, outcome)
        return value, np.array([deviations + _SLOPE_SD * gradient @ scaled, gradient.sum()])

    # The first limit is in prior deviations of the slope; both only keep the search finite.
    limits = [(-20, 6), (0, 0) if centred else (-10, 10)]
    deviations, intercept = minimize(loss, [0, 0], jac=True, bounds=limits, method="L-BFGS-B").x
    return float(likely_slope * np.exp(_SLOPE_SD * deviations)), float(intercept)


def parameters(slope: float, intercept: float) -> VerdictParameters:
    """For a score whose log odds are `slope * (score - 0.5) + intercept`."""
    needed = float(logit((DECISIVE - FLUKES) / (1 - 2 * FLUKES)))
    return VerdictParameters(
        not_groutable_below=EVEN_SCORE - (needed + intercept) / slope,
        groutable_above=EVEN_SCORE + (needed - intercept) / slope,
        calibration=ScoreCalibration(
            slope=slope, intercept=intercept - slope * EVEN_SCORE, floor=FLUKES
        ),
    )


class Agreement(NamedTuple):
    """Between outcomes (0 or 1) and predictions, by Eqs. 15 and 16 of Tekin and Akbas."""

    rmse: float
    r2: float | None  # the square of the correlation; None where either never varies

    @classmethod
    def of(cls, predicted: Floats, outcome: Floats) -> "Agreement":
        rmse = round(float(np.sqrt(np.mean(np.square(predicted - outcome)))), 4)
        if not (np.ptp(predicted) and np.ptp(outcome)):
            return cls(rmse, None)
        # A prediction that runs against the outcomes explains none of them.
        correlation = max(float(np.corrcoef(predicted, outcome)[0, 1]), 0)
        return cls(rmse, round(correlation**2, 4))


class HeldOutTrials(NamedTuple):
    """Each trial's chance of success, from a model that never saw it, and what happened."""

    chance: Floats
    outcome: Floats

    @property
    def verdicts(self) -> Tally:
        """By the chance alone. A served verdict must also pass the later steps of `Judge`."""
        return Tally.of(verdict_by_chance(self.chance), self.outcome)

    @property
    def likelier(self) -> Tally:
        """The record of always naming the likelier outcome."""
        return Tally.of(np.where(self.chance > 0.5, GROUTABLE, NOT_GROUTABLE), self.outcome)

    @property
    def commoner(self) -> int:
        """How many trials had the commoner outcome."""
        return int(max(self.outcome.sum(), (1 - self.outcome).sum()))

    @property
    def brier_skill(self) -> float:
        """The share of a guess's squared error that the model removes.

        The guess gives each trial the others' rate of success, by Laplace's rule of succession.
        """
        guess = (self.outcome.sum() - self.outcome + 1) / (len(self.outcome) + 1)
        errors = np.square([self.chance - self.outcome, guess - self.outcome]).sum(axis=1)
        return float(1 - errors[0] / errors[1])

    @property
    def beats_guessing(self) -> bool:
        """Both in its chances, and by a binomial test of its accuracy against the commoner outcome.

        Trials that all had one outcome leave nothing to guess. They count once there are so many
        that their run alone makes that outcome decisively likely.
        """
        count = len(self.outcome)
        if self.commoner == count:
            return self.surest >= DECISIVE
        luck = binom.sf(self.likelier.right - 1, count, self.commoner / count)
        return bool(luck < _MOST_LUCK) and self.brier_skill >= _LEAST_SKILL

    @property
    def surest(self) -> float:
        """The chance of being right that a faultless record would show, by Laplace's rule."""
        return (len(self.outcome) + 1) / (len(self.outcome) + 2)

    @property
    def can_calibrate(self) -> bool:
        """Whether these trials can bear out a decisive chance. It takes at least eight."""
        return self.beats_guessing and self.surest >= DECISIVE

    @property
    def shows_no_skill(self) -> bool:
        """It does not beat guessing, and had enough trials to do so."""
        had_enough = len(self.outcome) >= _ENOUGH_TRIALS and self.likelier.wrong >= _ENOUGH_MISSES
        return had_enough and not self.beats_guessing
