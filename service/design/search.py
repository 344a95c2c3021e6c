"""The search for the mixes that are likeliest to meet the specification, and then cheapest.

It is an evolution strategy: each round breeds new mixes from the best so far, with steps that
shrink. A site's evidence may be a thin sheet among all possible mixes, which random steps would
leave at once. So most of a step is the difference between two good mixes, as in differential
evolution (Storn and Price 1997, Journal of Global Optimization 11, 341-359).
"""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.core.domain import INSIDE
from service.design.brief import Brief
from service.design.probability import stated
from service.design.space import MixSpace

EVEN_CHANCE = 0.5  # a mix that is likelier to fail than to pass is never proposed

_LEADERS = 10  # distinct mixes to breed from, so that the runners-up are refined too
_FEWEST_GOOD = 40  # mixes to take differences between, even while few are inside the domain
_FIRST_STEP, _LAST_STEP = 0.15, 0.02  # as a share of an ingredient's range
_DIFFERENCE_WEIGHT = 3  # two good mixes differ by about a third of a range
_MUTATION_RATE = 0.3  # the share of ingredients that also take a step of their own
# A stated chance must still hold when it is worked out again from the rounded interval.
_ROUNDING_ALLOWANCE = 0.002


class Effort(NamedTuple):
    first: int  # mixes in the first generation
    rounds: int
    offspring: int  # mixes bred in each round


# On the example plant, twice the thorough effort lowers the best cost by less than 0.2%.
THOROUGH, ROUGH = Effort(1500, 12, 500), Effort(800, 3, 300)


@dataclass(frozen=True)
class Candidates:
    """Mixes and what the model says of them. Each field has a line for each mix."""

    mixes: Floats
    domain_level: Ints  # the worst among the specification's properties
    mean: Floats  # a column for each of those properties, on its scale
    sd: Floats
    margins: Floats  # a column for each limit: see `Requirements.margins`
    chance: Floats
    penalty: Floats  # see `Requirements.penalty`
    cost: Floats
    distance: Floats  # from the nearest tested mix, for a mix that is not inside

    def __len__(self) -> int:
        return len(self.mixes)

    @property
    def inside(self) -> Mask:
        return self.domain_level == INSIDE

    @property
    def penalised_chance(self) -> Floats:
        """It still tells mixes apart where none has any chance."""
        return self.chance - self.penalty

    def take(self, which: Ints | Mask) -> "Candidates":
        return Candidates(*(getattr(self, field.name)[which] for field in fields(self)))

    def joined(self, other: "Candidates") -> "Candidates":
        pairs = ([getattr(self, f.name), getattr(other, f.name)] for f in fields(self))
        return Candidates(*map(np.concatenate, pairs))

    def best_first(self, worst_level: int = INSIDE) -> "Candidates":
        """In the domain, or else nearest to it; then by stated chance, cost and exact chance."""
        excess = (self.domain_level - worst_level).clip(min=0)
        merit = np.where(self.chance >= EVEN_CHANCE, stated(self.chance), self.penalised_chance)
        keys = [excess, self.distance * (excess > 0), -merit, self.cost, -self.chance]
        return self.take(np.lexsort(keys[::-1]))  # it sorts by the last key first

    def proposable(self) -> "Candidates":
        return self.take(self.inside & (self.chance >= EVEN_CHANCE))

    def pareto_front(self) -> "Candidates":
        """Of mixes that are best first, each that is cheaper than all those before it."""
        fit = self.proposable()
        cheapest_before = np.minimum.accumulate(np.r_[np.inf, fit.cost])[:-1]
        return fit.take(fit.cost < cheapest_before)


def rate(brief: Brief, mixes: Floats, space: MixSpace | None = None) -> Candidates:
    estimates = brief.predictor.estimate(brief.rows(mixes))
    specification = brief.specification
    judged = [estimates[measured.name] for measured in specification.properties]
    domain_level = np.max([estimate.domain_level for estimate in judged], axis=0)
    mean = np.column_stack([estimate.mean for estimate in judged])
    sd = np.column_stack([estimate.sd for estimate in judged])
    margins = specification.margins(mean, sd)
    chance = (specification.joint_chance(margins) - _ROUNDING_ALLOWANCE).clip(min=0)
    distance = np.zeros(len(mixes))
    if space:
        distance[domain_level != INSIDE] = space.distance(mixes[domain_level != INSIDE])
    penalty, cost = specification.penalty(mean), mixes @ brief.prices
    return Candidates(mixes, domain_level, mean, sd, margins, chance, penalty, cost, distance)


def search(space: MixSpace, effort: Effort, worst_level: int = INSIDE) -> Candidates:
    """Every mix that was tried, best first. The seed is fixed, so an answer can be repeated."""
    rng = np.random.default_rng(0)
    tried = rate(space.brief, space.first_generation(rng, effort.first), space).best_first(
        worst_level
    )
    for step in np.geomspace(_FIRST_STEP, _LAST_STEP, effort.rounds) if len(tried) else ():
        offspring = _breed(space, tried, effort.offspring, step, rng)
        tried = tried.joined(rate(space.brief, offspring, space)).best_first(worst_level)
    return tried


def _breed(
    space: MixSpace, tried: Candidates, count: int, step: float, rng: "np.random.Generator"
) -> Floats:
    # The front is bred from as well, so that the cheaper and riskier mixes improve with the best.
    leaders = tried.mixes[space.distinct(tried.mixes, _LEADERS)]
    leaders = np.vstack([leaders, tried.pareto_front().mixes[1:]])
    # Selection by rank: squaring a uniform draw gives the best quarter half of the offspring.
    parents = leaders[(rng.random(count) ** 2 * len(leaders)).astype(np.intp)]
    good = tried.mixes[: max(int(tried.inside.sum()), _FEWEST_GOOD)]
    difference = rng.choice(good, count) - rng.choice(good, count)
    along = _DIFFERENCE_WEIGHT * rng.normal(size=(count, 1)) * difference
    mutated = rng.random(parents.shape) < _MUTATION_RATE
    across = mutated * rng.normal(size=parents.shape) * (space.high - space.low)
    return space.repair(parents + step * (along + across), parents > 0)
