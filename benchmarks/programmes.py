"""The measured laboratory programmes, in groups by study, and training on a table in this process.

The data are read from GROUTWALL_REFERENCE_DATA (default ../shared/data), and are not shipped. None
of them is plastic concrete. A table is a list of rows, each a dict under the product's own names.
"""

import csv
import json
import os
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from service.concrete import mix
from service.concrete.catalogue import PROPERTY
from service.core.rows import Points
from service.models.card import Source
from service.models.package import package
from training.dataset import Dataset
from training.job import Job, Recipe
from training.strength.train import train

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("GROUTWALL_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
SOIL, CONCRETE = "cemented_soil_zhang2022", "concrete_yeh1998"
LABELS = ("mix_id", "reference", "cast_date")


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def studies():
    """Each study's name, group, table, properties and folds.

    Group A has the six of `programmes`. The others are dealt in turn to B, D, C and E, by number,
    with those that have further properties first.
    """
    for folder in "programmes", "more_programmes":
        about = json.loads((DATA / folder / "programmes.json").read_text())
        for at, name in enumerate(sorted(about, key=lambda n: len(about[n]["properties"]) == 1)):
            group = "A" if folder == "programmes" else "BDCE"[at % 4]
            table = read(DATA / folder / f"{name}.csv")
            yield name, group, table, about[name]["properties"], about[name]["folds"]


def columns(table):
    """Numbers wherever every cell is one, and otherwise texts."""
    found = {}
    for name in table[0]:
        texts = np.array([str(row[name]) for row in table], dtype=object)
        try:
            found[name] = (
                texts if name in LABELS else np.where(texts == "", "nan", texts).astype(float)
            )
        except ValueError:
            found[name] = texts
    return found


def dataset(table):
    given = {name: c for name, c in columns(table).items() if any(c == c)}  # not wholly blank
    texts = {name: cells for name, cells in given.items() if cells.dtype == object}
    numbers = {name: cells for name, cells in given.items() if name not in texts}
    return Dataset(numbers, texts, np.array([f"row {n + 2}" for n in range(len(table))], object))


def trained(table, method="default", **priors):
    """The model as it would be served, after the whole of training but its report."""
    with threadpool_limits(1):
        export = train(Job(dataset(table), Recipe(method)), **priors).export
    return package(export, "site_data", Source(sha256="0" * 64, rows=len(table), simulated=False))


def answered(model, table):
    """Each row with the model's answer, extrapolated if need be, and given any `break_mpa`."""
    if not table:
        return []
    given = columns(table)
    unasked = (*PROPERTY, *LABELS, "data_origin", "break_mpa")
    rows = mix.rows_of({name: cells for name, cells in given.items() if name not in unasked})
    if "break_mpa" in given:
        rows.points = Points(np.arange(len(table)), np.full(len(table), 7.0), given["break_mpa"])
    answers = model.predictor.answer(rows, extrapolate=True).columns
    return [row | {name: c[at] for name, c in answers.items()} for at, row in enumerate(table)]


def parted(table, mixes):
    """The rows of these mixes, and the others."""
    return [[row for row in table if (row["mix_id"] in mixes) == side] for side in (True, False)]
