"""Simulated concrete plants for the forecast's benchmark. Nothing here is a measurement.

They are built from causes, and not from the forecast's model: Abrams' law on each batch's
water/cement ratio, a hyperbolic or a power law of maturity, the site's temperature on the first
days, deliveries of cement, the laboratory's day, and skewed test scatter. Each seed draws its own
material, rate of work, size of set and quality of control.
"""

from dataclasses import dataclass

import numpy as np

from service.review.forecast import Series

FIRST_DAY = 739_000


@dataclass(frozen=True)
class Plant:
    batches: int = 200
    mixes: int = 1
    seasons: bool = False
    change: bool = False  # of cement, after half of the batches
    spoilt: float = 0.0  # the share of specimens
    scatter: float = 1.0  # a multiplier of the scatter of batching and of testing
    early: tuple[int, ...] = (7,)
    one_early: bool = False  # each batch is broken at only one of the early ages
    target: int = 28
    per_day: tuple[float, ...] = (0.5, 1, 2)

    def register(self, seed: int) -> list[Series]:
        rng = np.random.default_rng(seed)
        count, plastic = self.batches, rng.random() < 0.5
        day = np.sort(rng.integers(0, count / rng.choice(self.per_day), count))
        day += 2 * (day // 5)  # weekends
        ages = np.array([*self.early, self.target])
        popularity = rng.dirichlet(np.full(self.mixes, 2.0))
        mix = rng.choice(self.mixes, count, p=popularity)
        grade = rng.normal(0, 0.3, self.mixes)[mix]
        water = self.scatter * rng.uniform(0.03, 0.11) * rng.standard_t(8, count)  # in log MPa
        delivery = day // rng.integers(5, 20)
        cement = rng.normal(0, rng.uniform(0, 0.03), (2, delivery.max() + 1))[:, delivery]
        level = np.log(2.5 if plastic else 40) + grade + water + cement[0]

        # How slowly each batch matures, as a log ratio. Leaner and wetter batches are slower.
        slow = rng.normal(0, 0.12, self.mixes)[mix] - rng.uniform(0, 0.8) * (grade + water)
        slow += 2 * cement[1] + rng.normal(0, rng.uniform(0.02, 0.12), count)
        lost_days = np.zeros(count)  # of maturity, in the cold before the specimens are collected
        if self.seasons:
            cold = np.sin(2 * np.pi * (day / 365 + rng.random()))
            slow += rng.uniform(0.1, 0.4) * cold
            level += rng.uniform(-0.06, 0.08) * cold
            lost_days = 0.6 * cold + rng.normal(0, 0.3, day.max() + 1)[day]
        if self.change:  # weaker, slower, both, or weaker only late
            after = np.arange(count) >= count // 2
            weaker, slower = [(-0.29, 0), (0, 0.5), (-0.2, 0.4), (-0.2, -0.6)][seed % 4]
            level, slow = level + weaker * after, slow + slower * after

        maturity = np.maximum(ages - lost_days[:, None], 0.5)
        if plastic:
            power = rng.uniform(0.2, 0.42) * np.exp(0.7 * slow)[:, None]
            growth = (maturity / 28) ** power
        else:
            half_days = rng.uniform(1.5, 6) * np.exp(1.2 * slow)[:, None]
            growth = maturity / (half_days + maturity) * (half_days + 28) / 28
        press = rng.normal(0, rng.uniform(0, 0.03), day.max() + ages.max() + 1)
        press = self.scatter * press[day[:, None] + ages]
        true = np.exp(level[:, None] + press) * growth
        shape = (count, len(ages), rng.choice([1, 2, 2, 3, 3]))
        # A Gumbel variate with its long tail below, scaled to a deviation of 1.
        scatter = rng.uniform(0.02, 0.08) * (np.log(rng.weibull(2.0, shape)) + 0.289) / 0.641
        spoilt = np.where(rng.random(shape) < self.spoilt, rng.uniform(0.3, 0.75, shape), 1)
        mpa = (
            (true[:, :, None] * np.exp(self.scatter * scatter) * spoilt)
            .round(2 if plastic else 1)
            .tolist()
        )
        chosen = rng.choice(self.early, count)
        return [
            Series(
                int(mix[at]),
                FIRST_DAY + int(day[at]),
                {
                    age: one
                    for age, one in zip(ages.tolist(), mpa[at], strict=True)
                    if not self.one_early or age in (chosen[at], self.target)
                },
            )
            for at in range(count)
        ]
