"""Simulated grouting sites, whose true boundaries are unlike the published criteria."""

import numpy as np

from service.core.rows import Rows
from service.grouting.case import INPUTS, LAYOUT
from service.models.card import Source
from service.models.package import package
from training.dataset import Dataset
from training.groutability.train import train
from training.job import Job, Recipe

KINDS = ("straight", "shifted", "linear", "bowl", "paired", "threshold", "contrary")
WRONG_LABELS = 0.03


def site(kind, seed):
    """A function that draws cases: their five inputs, and their outcomes as recorded."""
    random = np.random.default_rng([KINDS.index(kind), seed])
    a, b, c, d = random.uniform(0.5, 1.5, 4)
    typical = random.uniform(45, 70) if kind == "shifted" else random.uniform(14, 36)

    def needed(wc, density, pressure, passing):
        """The logarithm of the D15/d85 that is just enough, over its typical value."""
        w, p = np.log(wc / 1.5), np.log(pressure / 180)
        r, f = (density - 55) / 25, (passing - 50) / 45
        straight = -0.35 * a * w + 0.2 * b * r - 0.3 * c * p + 0.25 * d * f
        return {
            "linear": -0.2 * a * (wc - 1.8)
            + 0.3 * b * r
            - c * (pressure - 220) / 600
            + 0.3 * d * f,
            "contrary": -straight,
            "bowl": straight + 0.7 * a * (w**2 - 0.35) + 0.2 * c * (p**2 - 0.5),
            "paired": straight + 0.5 * b * w * p + 0.4 * d * r * f,
            "threshold": straight + 0.9 * d * np.maximum(f - 0.2, 0) - 0.3 * np.tanh(3 * p),
        }.get(kind, straight)

    def draw(count):
        wc, pressure, ratio = np.exp(
            random.uniform(*np.log([[0.5, 50, typical / 5], [4, 600, typical * 5]]), (count, 3)).T
        )
        density, passing = random.uniform([30, 5], [80, 95], (count, 2)).T
        x = np.array([wc, density, pressure, passing, ratio]).round(2)
        truth = np.log(x[4] / typical) > needed(*x[:4])
        return x, (truth ^ (random.random(count) < WRONG_LABELS)).astype(float)

    return draw


def as_rows(x, **others):
    return Rows.of(LAYOUT, dict(zip(INPUTS, x, strict=True)) | others)


def as_uniform_sands(x):
    """With the D10 that the starter needs: D15/D10 is 1.4, and the cement's d85 is 20 um."""
    return as_rows(x, soil_d10_mm=x[4] * 0.020 / 1.4)


def trained_on(x, outcome, simulated=False, others=None, **recipe):
    """A model that is never stored. It gives no probability if it is told that it is simulated."""
    data = Dataset(
        dict(zip(INPUTS, x, strict=True)) | (others or {}),
        {"groutable": np.where(outcome > 0, "yes", "no").astype(object)},
        np.array([f"row {number + 2}" for number in range(len(outcome))], dtype=object),
    )
    trained = train(Job(data, Recipe(**recipe)))
    source = Source(sha256="0" * 64, rows=trained.rows_used, simulated=simulated)
    return package(trained.with_rows(data), "site_data", source), trained
