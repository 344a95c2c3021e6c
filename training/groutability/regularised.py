"""The default method: a rule base that starts at the published criteria and moves with each trial.

The rules give the log odds of success. Their consequents are a weighted sum of a few patterns:
one for each input's trend, and bends and pairings among the first four inputs. D15/d85 has its
rising trend alone, so the output cannot fall with it, while the ratio that a soil needs may
depend on the other inputs in any smooth way.

The weights are a Bayesian logistic regression, whose Gaussian prior puts even odds in the middle
of Mitchell's band. Learning is hybrid, as in Jang (1993): reweighted least squares for the
consequents, then a gradient step for the premises. Cross-validation sets how much bend is
allowed, and when to stop.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from service.core.arrays import Floats
from service.core.domain import Range
from service.grouting.anfis import RuleBase
from service.grouting.criteria import CRITERIA
from service.grouting.domain import OFFSETS, logs
from service.grouting.monotonicity import RATIO, output_limits
from service.grouting.parameters import EVEN_SCORE
from training.groutability import partition
from training.groutability.layers import gradients, outputs, responses, strengths
from training.groutability.region import USUAL_SPANS
from training.groutability.validation import folds, log_loss, log_loss_slopes

BENDS = (0.0, 0.4, 0.8, 1.6)  # prior deviations of a bend, in log odds
EPOCHS = 4

# Each input is measured in the standard deviation of an even spread over its usual span.
_UNITS = np.diff(logs(USUAL_SPANS)).ravel() / np.sqrt(12)
_MITCHELL = CRITERIA["mitchell"]
_EVEN_RATIO = np.sqrt(_MITCHELL.not_groutable_below * _MITCHELL.groutable_above)
# Priors in log odds for one unit of each input. The directions are those of Akbulut and Saglamer.
# The slope in D15/d85 puts the ends of Mitchell's band at chances of about 0.1 and 0.9.
_TREND_MEAN = np.array([0.4, -0.4, 0.4, -0.4, 5.0])
_TREND_SD = np.array([1.2, 1.2, 1.2, 1.2, 2.5])
# The criteria are often wrong: at one deviation, a site needs twice or half their D15/d85.
_LEVEL_SD = 3.7
_PAIR_SCALE = 0.35  # there are more pairs than bends, so each is allowed about a third as much
# A few trials cannot show that a boundary is sharp, while many can. So the prior's trends and level
# grow by this factor between these numbers of trials. It was chosen on simulated sites.
_SHARPEST, _SHARPENS_BETWEEN = 1.4, (20, 80)

# Half a set's top, as a share of the distance between sets. Wider tops make the trends stepwise.
_PLATEAU = 0.15
_LONGEST_MOVE = 0.4  # of a corner, as a share of the room beside it; under half keeps the order
_WORTHWHILE = 0.5  # the log loss that another epoch must save
_MOST_STEPS, _CONVERGED = 50, 1e-4  # of Fisher scoring; the second is a fall in log loss
_MANY_CASES = 500  # from here on, fewer folds choose as well
_PROBES = 2000  # points in the domain at which the posterior variance is found


class Frame(NamedTuple):
    """What the inputs alone settle, before any outcome is seen."""

    corners: list[Floats]  # for each input, the ends of each ramp from one set to the next
    centre: Floats  # the logarithms of the case at which the prior gives even odds
    ends: Floats  # the logarithms of the domain's two ends, a line for each input

    @classmethod
    def of(cls, x: Floats, domain: Sequence[Range]) -> Self:
        """Sets are evenly spaced in logarithms, and level beyond the domain."""
        spans = np.array([[span.near_low, span.near_high] for span in domain])
        ends = logs(spans)
        # However few the trials, the sets on D15/d85 must reach both sides of the criteria.
        spans[RATIO] = np.sort([*spans[RATIO], *USUAL_SPANS[RATIO]])[[0, -1]]
        corners = []
        for line, (low, high) in enumerate(logs(spans)):
            count = min(len(np.unique(x[line])), 3)
            if line == RATIO:  # about one set for each factor of e
                count = int(np.clip(np.ceil(high - low) + 1, 3, 6))
            places = (np.arange(count)[:, None] + [-_PLATEAU, _PLATEAU]).ravel()[1:-1]
            points = np.interp(places, [_PLATEAU, count - 1 - _PLATEAU], [low, high])
            corners.append(np.exp(points) - OFFSETS[line])
        centre = logs(x).mean(axis=1)
        centre[RATIO] = np.log(_EVEN_RATIO)
        return cls(corners, centre, ends)


def _patterns(base: RuleBase, centre: Floats) -> Floats:
    """Consequents for a level, for each trend, and then for each bend and pairing."""

    def power(line: int, exponent: int) -> Floats:
        def curve(values: Floats) -> Floats:
            return ((np.log(values + OFFSETS[line]) - centre[line]) / _UNITS[line]) ** exponent

        return partition.along(base, line, curve)

    level = np.zeros_like(base.consequents)
    level[:, -1] = 1
    trends = [power(line, 1) for line in range(len(centre))]
    # The second Hermite polynomial, which has mean 0 and variance 1.
    bends = [
        (power(line, 2) - level) / np.sqrt(2) for line in range(RATIO) if base.counts[line] > 2
    ]
    pairs = partition.products(base, list(combinations(trends[:RATIO], 2)))
    return np.array([level, *trends, *bends, *(_PAIR_SCALE * pair for pair in pairs)])


def _prior(design: Floats, bend: float) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of each pattern's weight."""
    trials, patterns = design.shape
    bends = patterns - 1 - len(_TREND_SD)
    sharpness = np.interp(trials, _SHARPENS_BETWEEN, (1, _SHARPEST))
    mean = np.concatenate([[0], sharpness * _TREND_MEAN, np.zeros(bends)])
    return mean, np.concatenate([[sharpness * _LEVEL_SD], _TREND_SD, np.full(bends, bend)])


def _weights(design: Floats, outcome: Floats, bend: float) -> Floats:
    """The likeliest weight of each pattern. That of D15/d85 is never negative."""
    mean, sd = _prior(design, bend)
    weights = _fisher_scoring(design, outcome, mean, sd)
    ratio_trend = 1 + RATIO  # the level comes first
    if weights[ratio_trend] < 0:
        mean[ratio_trend] = sd[ratio_trend] = 0
        weights = _fisher_scoring(design, outcome, mean, sd)
    return weights


def _fisher_scoring(design: Floats, outcome: Floats, mean: Floats, sd: Floats) -> Floats:
    """The posterior's mode. The unknowns are the weights' z-scores under the prior."""
    scaled, prior_odds = design * sd, design @ mean
    # A confident start would write off the trials that it gets wrong as flukes, and stay there.
    # So the search begins with the prior's trends at three tenths of their size.
    z = -0.7 * np.divide(mean, sd, out=np.zeros_like(sd), where=sd > 0)

    def loss(at: Floats) -> float:
        return log_loss(prior_odds + scaled @ at, outcome) + float(at @ at) / 2

    least = loss(z)
    for _ in range(_MOST_STEPS):
        slope, curvature = log_loss_slopes(prior_odds + scaled @ z, outcome)
        hessian = (scaled.T * curvature) @ scaled + np.eye(len(sd))
        step = np.linalg.solve(hessian, scaled.T @ slope + z)
        while (reached := loss(z - step)) > least + 1e-9:
            step /= 2
        z -= step
        if least - reached < _CONVERGED:
            break
        least = reached
    return mean + sd * z


def _fits(frame: Frame, x: Floats, outcome: Floats) -> tuple[RuleBase, Floats, Floats]:
    """The premises, their patterns, and the patterns' weights under each of BENDS."""
    base = partition.blank(frame.corners)
    patterns = _patterns(base, frame.centre)
    design = responses(base, x, patterns)
    return base, patterns, np.array([_weights(design, outcome, bend) for bend in BENDS])


def _epochs(frame: Frame, x: Floats, outcome: Floats, shares: Floats) -> Iterator[RuleBase]:
    """Hybrid learning of the blend that takes these shares of the fits under each of BENDS."""
    while True:
        base, patterns, weights = _fits(frame, x, outcome)
        base = base._replace(consequents=np.tensordot(shares @ weights, patterns, 1))
        yield base
        loss_slope, _ = log_loss_slopes(outputs(base, x), outcome)
        slopes = gradients(base, x, strengths(base, x), loss_slope)
        frame = frame._replace(corners=_stepped(frame.corners, slopes))


def _stepped(corners: Sequence[Floats], slopes: Sequence[Floats]) -> list[Floats]:
    """Move the inner corners, each shared by two sets, by less than would disorder them."""
    moves = []
    for points, slope in zip(corners, slopes, strict=True):
        room = np.zeros(len(points))
        room[1:-1] = np.minimum(np.diff(points)[:-1], np.diff(points)[1:])
        # A ramp is the falling side of one trapezoid and the rising side of the next.
        moves.append((room, room * (slope[:-1, 2:] + slope[1:, :2]).ravel()))
    longest = max(np.abs(move).max(initial=1e-12) for _, move in moves)
    return [
        points - _LONGEST_MOVE * room * move / longest
        for points, (room, move) in zip(corners, moves, strict=True)
    ]


class RegularisedFit(NamedTuple):
    odds: RuleBase
    losses: Floats  # the held-out log loss, summed, under each of BENDS
    shares: Floats
    epochs: int

    @property
    def bend(self) -> float:
        return float(self.shares @ BENDS)


def fit(frame: Frame, x: Floats, outcome: Floats, seed: int) -> RegularisedFit:
    """Tens of cases cannot single out one amount of bend, so each counts by its likelihood."""
    splits = [
        (x[:, ~held], outcome[~held], x[:, held], outcome[held])
        for held in folds(x, outcome, 10 if len(outcome) < _MANY_CASES else 3, seed)
    ]
    losses = np.zeros(len(BENDS))
    for x_train, outcome_train, x_held, outcome_held in splits:
        base, patterns, weights = _fits(frame, x_train, outcome_train)
        losses += [
            log_loss(odds, outcome_held) for odds in weights @ responses(base, x_held, patterns).T
        ]
    shares = softmax(-losses / 2)  # tempered, since the folds share their cases
    by_epoch = _WORTHWHILE * np.arange(EPOCHS)
    for x_train, outcome_train, x_held, outcome_held in splits:
        bases = islice(_epochs(frame, x_train, outcome_train, shares), EPOCHS)
        by_epoch += [log_loss(outputs(base, x_held), outcome_held) for base in bases]
    steps = int(by_epoch.argmin())
    base = next(islice(_epochs(frame, x, outcome, shares), steps, None))
    return RegularisedFit(base, losses, shares, steps + 1)


def moderation(fitted: RegularisedFit, frame: Frame, x: Floats, outcome: Floats) -> float:
    """The factor by which log odds shrink once the weights' own uncertainty is allowed for.

    It is 1 / sqrt(1 + pi v / 8) (MacKay 1992, Neural Computation 4(5), 720-736). The variance v
    is from Laplace's approximation. One factor must serve every case, so it is averaged over the
    cases near the boundary, with those in the middle of the domain taken to be the commonest.
    """
    base = fitted.odds
    patterns = _patterns(base, frame.centre)
    design = responses(base, x, patterns)
    _, sd = _prior(design, fitted.bend)
    design = design * sd
    _, curvature = log_loss_slopes(outputs(base, x), outcome)
    covariance = np.linalg.inv((design.T * curvature) @ design + np.eye(len(sd)))
    low, high = frame.ends.T
    spread = np.random.default_rng(0).triangular(low, (low + high) / 2, high, (_PROBES, len(x))).T
    probes = np.exp(spread) - OFFSETS
    design = responses(base, probes, patterns) * sd
    variance = ((design @ covariance) * design).sum(axis=1)
    odds = outputs(base, probes)
    nearness = expit(odds) * expit(-odds)
    return float(np.average(1 / np.sqrt(1 + np.pi / 8 * variance), weights=nearness))


def as_score(odds: RuleBase) -> tuple[RuleBase, float]:
    """The rule base squeezed into 0 to 1 with even odds at 0.5, and the log odds in a unit."""
    width = 2.002 * max(*map(abs, output_limits(odds)), 1.0)  # the 0.002 is room for rounding
    consequents = odds.consequents / width
    consequents[:, -1] += EVEN_SCORE
    return odds._replace(consequents=consequents), float(width)
