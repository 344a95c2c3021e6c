"""Simulated sites whose plastic concrete has a strength, a slump, a modulus and a permeability.

Nothing here was measured. The laws are made up, and are unlike the trainer's priors on purpose:

- Strength follows Abrams' exponential law in the water that the clay leaves free, and ages along a
  hyperbola.
- Slump is zero until the water exceeds what the solids demand, and then levels off.
- Modulus levels off as strength rises, and grows with the volume of aggregate.
- Permeability spans decades. It rises with capillary porosity and falls with the clay in the water,
  so clay lowers it while lowering strength too.

A batch has more or less water than was weighed, which moves all four together. Each property then
has a batch error and a test error of its own.
"""

import numpy as np

SPEC = {
    "strength_mpa": (1.5, 4.0),
    "slump_mm": (160, 220),
    "modulus_mpa": (300, 1500),
    "permeability_m_s": (None, 1e-8),
}
WATER_SD = 4.0  # kg/m3
# The batch's and the test's deviation: in mm for slump, and of the logarithm for the others.
ERRORS = {
    "strength_mpa": (0.06, 0.05),
    "slump_mm": (6.0, 8.0),
    "modulus_mpa": (0.06, 0.08),
    "permeability_m_s": (0.2, 0.25),
}
# Each site's levels are drawn for this mix at 28 days.
REFERENCE = {
    "cement_kg_m3": 160, "water_kg_m3": 350, "bentonite_kg_m3": 50, "sand_kg_m3": 800,
    "gravel_kg_m3": 735,
}  # fmt: skip


def with_aggregate(cement, water, bentonite, sand_share=0.52):
    """The mix in which sand and gravel fill the rest of a cubic metre."""
    aggregate = 2.65 * (1000 - cement / 3.15 - water - bentonite / 2.5)
    amounts = cement, water, bentonite, aggregate * sand_share, aggregate * (1 - sand_share)
    return dict(zip(REFERENCE, amounts, strict=True))


def random_programme(mixes, seed):
    """A trial sheet for `WallSite.fill`: mixes at random, each at 7 and 28 days."""
    pastes = np.random.default_rng(seed).uniform([100, 290, 25], [220, 420, 60], (mixes, 3))
    return [
        {"mix_id": at, **with_aggregate(*paste), "age_days": age}
        for at, paste in enumerate(pastes)
        for age in (7, 28)
    ]


class WallSite:
    """A mix maps each name in `REFERENCE` to kg/m3: a number, or an array for many mixes."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.levels = {
            "strength_mpa": rng.lognormal(np.log(2.6), 0.3),
            "modulus_mpa": rng.lognormal(np.log(1050), 0.2),
            "permeability_m_s": rng.lognormal(np.log(6e-9), 0.7),
        }
        self.decay, self.clay_harm, self.half_days = rng.uniform([0.7, 0.2, 5], [1.1, 1.5, 12])
        self.spare_water, self.clay_demand, self.slump_scale = rng.uniform(
            [65, 0.8, 65], [125, 1.8, 95]
        )
        self.half_modulus_mpa, self.opening, self.sealing = rng.uniform([2, 12, 2], [6, 22, 5])

    def _shapes(self, mix, age_days):
        """Strength, modulus and permeability, each up to the site's level."""
        cement, water, clay, sand, gravel = (mix[name] for name in REFERENCE)
        maturity = age_days / (age_days + self.half_days * (1 + 2 * clay / (cement + clay)))
        paste = np.exp(
            -self.decay * (water - 0.4 * clay) / cement - self.clay_harm * clay / (cement + clay)
        )
        porosity = (water - 0.6 * cement * maturity) / 1000
        return {
            "strength_mpa": (paste + 0.01) * maturity * np.exp(0.3 * gravel / (sand + gravel)),
            "modulus_mpa": (sand + gravel) ** 1.5,
            "permeability_m_s": np.exp(
                self.opening * porosity - self.sealing * np.tanh(4 * clay / water)
            ),
        }

    def truth(self, mix, age_days=28):
        """What the mix gives with no error of any kind."""
        shapes, usual = self._shapes(mix, age_days), self._shapes(REFERENCE, 28)
        true = {name: level * shapes[name] / usual[name] for name, level in self.levels.items()}
        for mpa, power in (true["strength_mpa"], 1), (self.levels["strength_mpa"], -1):
            true["modulus_mpa"] *= (mpa / (mpa + self.half_modulus_mpa)) ** power
        more = {name: mix[name] - kg for name, kg in REFERENCE.items()}
        demand = (
            self.clay_demand * more["bentonite_kg_m3"]
            + 0.15 * more["cement_kg_m3"]
            + 0.04 * more["sand_kg_m3"]
        )
        spare = np.maximum(self.spare_water + more["water_kg_m3"] - demand, 0)
        return true | {"slump_mm": 270 * (1 - np.exp(-spare / self.slump_scale))}

    def batch(self, mix, ages_days, rng, size=None):
        """The results of one batch, or of `size` batches, at each age."""
        batched = mix | {"water_kg_m3": mix["water_kg_m3"] + rng.normal(0, WATER_SD, size)}
        shared = {name: rng.normal(0, sd, size) for name, (sd, _) in ERRORS.items()}
        for age_days in ages_days:
            results = {}
            for name, true in self.truth(batched, age_days).items():
                error = shared[name] + rng.normal(0, ERRORS[name][1], size)
                is_slump = name == "slump_mm"
                results[name] = np.clip(true + error, 0, 300) if is_slump else true * np.exp(error)
            yield results

    def fill(self, rows):
        """A trial sheet's rows with their results: strength at each age, the rest at the last."""
        batches = {}
        for row in rows:
            batches.setdefault(row["mix_id"], []).append(row)
        filled = []
        for tests in batches.values():
            mix = {name: float(tests[0][name]) for name in REFERENCE}
            ages = [float(row["age_days"]) for row in tests]
            for row, age, results in zip(tests, ages, self.batch(mix, ages, self.rng), strict=True):
                cells = {
                    name: f"{value:.3g}" if name == "strength_mpa" or age == max(ages) else ""
                    for name, value in results.items()
                }
                filled.append(row | cells | {"data_origin": "simulated"})
        return filled

    def chance(self, mix, spec=SPEC):
        """That a new batch passes one test of each property, to about 0.003."""
        (results,) = self.batch(mix, [28], np.random.default_rng(0), 20_000)
        return float(meets(results, spec).mean())


class TiedWallSite(WallSite):
    """The same, except that permeability is a power of strength, and the clay still lowers it."""

    def __init__(self, seed):
        super().__init__(seed)
        self.power = self.rng.uniform(-2.5, -0.75)

    def _shapes(self, mix, age_days):
        shapes = super()._shapes(mix, age_days)
        sealed = np.exp(-self.sealing * np.tanh(4 * mix["bentonite_kg_m3"] / mix["water_kg_m3"]))
        return shapes | {"permeability_m_s": shapes["strength_mpa"] ** self.power * sealed}


def meets(values, spec=SPEC):
    passed = [
        (values[name] >= (least or 0)) & (values[name] <= (most or np.inf))
        for name, (least, most) in spec.items()
    ]
    return np.all(passed, axis=0)
