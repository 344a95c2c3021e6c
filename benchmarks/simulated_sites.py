"""Simulated plastic concrete sites. Nothing here was measured.

The truth is unlike the trainer's prior on purpose: Abrams' exponential law with a floor, clay that
both binds water and weakens the paste, and hyperbolic ageing that clay slows down.
"""

import csv
from pathlib import Path

import numpy as np

from service.concrete import catalogue, mix

INGREDIENTS = tuple(
    f"{name}_kg_m3"
    for name in ("cement", "water", "sand", "gravel", "silty_clay", "bentonite", "sepiolite")
)
INPUTS = (*INGREDIENTS, "age_days")
M3_PER_KG = mix.m3_per_kg(map(catalogue.variable, INGREDIENTS))
AGES = (7.0, 28.0, 90.0)
BATCH_SD, TEST_SD = 0.08, 0.06  # of log strength


class Site:
    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.level, self.decay = rng.uniform(12, 30), rng.uniform(0.6, 1.1)
        self.harm = rng.uniform([0.2, 0.8], [1.2, 2.2])  # bentonite, sepiolite
        self.half_days, self.silt, self.gravel = rng.uniform([5, 0.1, 0], [12, 0.5, 0.6])

    def mixes(self, count):
        """The design of Ghanizadeh et al., each mix scaled to fill one cubic metre."""
        rng = self.rng
        family = rng.permutation(np.arange(count) % 8)
        factor = np.array([280, 180, 200, 280])[family % 4]
        share = rng.uniform(0.1, 0.6, count)
        sepiolite = family >= 4
        aggregate = np.array([1550, 1550, 1550, 1750])[family % 4]
        coarse = rng.uniform(0.25, 0.5, count)
        columns = {
            "cement_kg_m3": factor * (1 - share),
            "water_kg_m3": 240 + factor * share * (1 + 0.4 * sepiolite) + rng.normal(0, 20, count),
            "sand_kg_m3": aggregate * (1 - coarse),
            "gravel_kg_m3": aggregate * coarse,
            "silty_clay_kg_m3": np.array([0, 205, 225, 0])[family % 4],
            "bentonite_kg_m3": factor * share * ~sepiolite,
            "sepiolite_kg_m3": factor * share * sepiolite,
        }
        masses = np.column_stack([columns[name] for name in INGREDIENTS])
        return (masses / (masses @ M3_PER_KG)[:, None]).round(1)

    def truth(self, rows):
        cement, water, sand, gravel, silt, bentonite, sepiolite, age = rows.T
        ratio = (water - 0.4 * (bentonite + sepiolite)) / cement
        clay = np.column_stack([bentonite, sepiolite]) / (cement + bentonite + sepiolite)[:, None]
        paste = np.exp(-self.decay * ratio - clay @ self.harm) + 0.01
        filler = np.exp(self.gravel * gravel / (sand + gravel) - self.silt * silt / 225)
        half = self.half_days * (1 + 2 * clay.sum(axis=1))
        return self.level * paste * filler * age / (age + half) * (age / 28) ** 0.08

    def cast(self, masses, ages=AGES):
        """Rows and strengths for one batch of each line of `masses`, tested at every age."""
        rows = np.column_stack([masses.repeat(len(ages), axis=0), np.tile(ages, len(masses))])
        batch = self.rng.normal(0, BATCH_SD, len(masses)).repeat(len(ages))
        return rows, self.truth(rows) * np.exp(batch + self.rng.normal(0, TEST_SD, len(rows)))

    def production(self, nominal, batches):
        """Batches of the nominal mixes in turn, each weighed with an error of about 1.5%."""
        masses = nominal[np.arange(batches) % len(nominal)]
        return (masses * self.rng.normal(1, 0.015, masses.shape)).round(1)


def as_table(rows, mpa):
    """Rows from `Site.cast` at the usual ages, with each batch's number as its mix's id."""
    return [
        {"mix_id": at // len(AGES), **dict(zip(INPUTS, row, strict=True)), "strength_mpa": result}
        for at, (row, result) in enumerate(zip(rows.tolist(), mpa.tolist(), strict=True))
    ]


def write(path: Path, rows, **columns):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*INPUTS, *columns])
        writer.writerows(zip(*rows.T.tolist(), *map(list, columns.values()), strict=True))
