"""A trained site's next trials: those whose results would best settle the design.

Each trial is the mix whose result would narrow the intervals most, summed over the mixes that may
meet the specification. This is the targeted integrated variance of Picheny et al. (2010, Journal of
Mechanical Design 132, 071008). A stored model gives no covariance between two mixes, so that of a
plain Gaussian process on the tested mixes stands in for it.
"""

import numpy as np

from service.core.arrays import Floats, Ints
from service.core.domain import NEAR, OUTSIDE
from service.design.search import ROUGH, Candidates, search
from service.design.space import MixSpace, squared_distances

_LENGTH = 0.7  # of the squared-exponential covariance, in ranges: properties vary smoothly
_NOISE = 0.05  # the variance of one batch's result, as a share of that between mixes
_CELL = 0.1  # in ranges: mixes closer than this are one for the purpose of testing
_TARGETS = 100  # the most promising mixes, among which the trials are chosen
_TARGETS_PER_TRIAL = 4  # where many trials are asked for, there must still be a choice
_LEAST_WEIGHT = 1e-4  # where no mix has a chance, those that miss the limits least count most


def next_trials(space: MixSpace, tried: Candidates, count: int) -> Floats:
    """Up to `count` different mixes, the most useful first.

    They may lie a step beyond the evidence, since that is how it grows. They lie further out only
    where the request itself does, as with a new ingredient, level or age.
    """
    wider = MixSpace.for_trials(space.brief, space.tested)
    adds_ingredient = (wider.high > 0)[~space.tested.any(axis=0)].any()
    worst_level = OUTSIDE if adds_ingredient or not (tried.domain_level <= NEAR).any() else NEAR
    # With no specification, to breed mixes would only crowd them into the cheapest corner.
    is_aimed = bool(space.brief.specification.limits)
    pool = search(wider, ROUGH if is_aimed else ROUGH._replace(rounds=0), worst_level)
    if is_aimed and not adds_ingredient:
        pool = pool.joined(tried)
    pool = pool.take(pool.domain_level <= worst_level)
    tie_break = np.random.default_rng(0).random(len(pool))  # as where nothing is limited
    pool = pool.take(np.lexsort([tie_break, -pool.penalised_chance]))
    targets = pool.take(
        _first_of_each_cell(pool.mixes / wider.span)[: max(_TARGETS, _TARGETS_PER_TRIAL * count)]
    )
    points = targets.mixes / wider.span
    covariance = _covariance_after(space.tested / wider.span, points)
    nearness = np.exp(targets.penalty.min(initial=np.inf) - targets.penalty)  # 1 for the nearest
    # The square favours the best mixes, among which the design will in the end be chosen.
    weights = targets.chance**2 + _LEAST_WEIGHT * nearness**2
    return targets.mixes[_most_informative(points, covariance, weights, count)]


def _first_of_each_cell(points: Floats) -> Ints:
    """Thins the points, which the search has crowded around its favourites."""
    first: dict[bytes, int] = {}
    for at, cell in enumerate(np.floor(points / _CELL)):
        first.setdefault(cell.tobytes(), at)
    return np.array(list(first.values()), dtype=np.intp)


def _covariance_after(tested: Floats, points: Floats) -> Floats:
    """Between the points, given a result for each tested mix."""

    def prior(first: Floats, second: Floats) -> Floats:
        return np.exp(-squared_distances(first, second) / (2 * _LENGTH**2))

    cross = prior(tested, points)
    results = prior(tested, tested) + _NOISE * np.eye(len(tested))
    return prior(points, points) - cross.T @ np.linalg.solve(results, cross)


def _most_informative(points: Floats, covariance: Floats, weights: Floats, count: int) -> Ints:
    """One after another, the point that takes most from the weighted variances of all.

    A point next to one that is chosen is taken only when no other is left.
    """
    chosen: list[int] = []
    is_next_to_one = np.zeros(len(points), dtype=bool)
    for _ in range(min(count, len(weights))):
        reduction = weights @ covariance**2 / (covariance.diagonal() + _NOISE)
        reduction[is_next_to_one] = -1
        reduction[chosen] = -np.inf
        chosen.append(best := int(reduction.argmax()))
        is_next_to_one |= np.abs(points - points[best]).max(axis=1) < _CELL
        with_best = covariance[best]
        covariance = covariance - np.outer(with_best, with_best) / (with_best[best] + _NOISE)
    return np.array(chosen, dtype=np.intp)
