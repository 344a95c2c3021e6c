"""Grids of trapezoids whose grades sum to one, so that some rule fires for every valid input."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from service.core.arrays import Floats
from service.grouting.anfis import RuleBase, grid
from service.grouting.membership import FuzzySet
from service.grouting.monotonicity import LIMITS

_JUST_UNDER = 0.999  # leaves room for rounding in the proof that the output never falls


def trapezoids(line: int, corners: Iterable[float]) -> list[FuzzySet]:
    """Each pair of corners is a ramp from one set to the next. The end sets pass the limits."""
    low, high = LIMITS[line].tolist()
    points = [low - 2, low - 1, *map(float, corners), high + 1, high + 2]
    return [FuzzySet("trapmf", tuple(points[i : i + 4])) for i in range(0, len(points) - 2, 2)]


def blank(corners: Sequence[Iterable[float]]) -> RuleBase:
    sets = [trapezoids(line, points) for line, points in enumerate(corners)]
    rules = grid([len(group) for group in sets])
    return RuleBase(sets, rules, np.zeros((len(rules), len(sets) + 1)))


def _centres(base: RuleBase, line: int) -> Floats:
    """The middle of each set's top; for an end set, its inner corner."""
    tops = np.array([one.core for one in base.sets[line]])
    tops[0, 0], tops[-1, 1] = tops[0, 1], tops[-1, 0]
    return tops.mean(axis=1)


def along(base: RuleBase, line: int, curve: Callable[[Floats], Floats]) -> Floats:
    """Consequents that follow a curve in one input, and are level beyond its sets.

    Each passes through the curve, just under the gentler slope beside it. So where the curve
    only rises, or only falls, the output does too.
    """
    if base.counts[line] == 1:
        return np.zeros_like(base.consequents)
    centres = _centres(base, line)
    values = curve(centres)
    chords = np.diff(values) / np.diff(centres)
    # The minmod limiter: the gentler of two slopes, or none where they differ in sign.
    gentler = [np.median([before, after, 0]) for before, after in pairwise(chords)]
    slopes = _JUST_UNDER * np.array([0, *gentler, 0])
    consequents = np.zeros_like(base.consequents)
    consequents[:, line] = slopes[base.rules[:, line]]
    consequents[:, -1] = (values - slopes * centres)[base.rules[:, line]]
    return consequents


def products(base: RuleBase, pairs: Sequence[tuple[Floats, Floats]]) -> list[Floats]:
    """For each pair of consequents, the tangents to their product at each rule's centre."""
    lines = [_centres(base, line)[chosen] for line, chosen in enumerate(base.rules.T)]
    centres = np.column_stack([*lines, np.ones(len(base.rules))])
    found = []
    for first, second in pairs:
        a, b = (np.einsum("rk,rk->r", each, centres) for each in (first, second))
        found.append(a[:, None] * second + b[:, None] * first)
        found[-1][:, -1] -= a * b
    return found
