"""One made-up programme, written in each layout, gives the rows of its tidy sheet."""

import csv
import datetime
import io
import math
import random
from itertools import pairwise

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.service.reading.test_sheet import read

MASSES = ("cement", "water", "bentonite", "sand", "gravel")
FIELDS = (*(f"{name}_kg_m3" for name in MASSES), "age_days", "strength_mpa")


def programme(seed):
    rng = random.Random(seed)
    ages = sorted(rng.sample([3, 7, 14, 28, 56, 90], rng.randint(2, 3)))
    specimens = rng.randint(1, 3)
    return [
        {
            "id": f"M{number}",
            "kg": dict(zip(MASSES, (rng.randint(*r) for r in RANGES), strict=True)),
            "cast": datetime.date(2026, 1, 13) + datetime.timedelta(17 * number),
            "mpa": {age: [rng.randint(50, 400) / 100 for _ in range(specimens)] for age in ages},
        }
        for number in range(rng.randint(2, 6))
    ]


RANGES = ((120, 220), (340, 420), (15, 25), (700, 850), (600, 750))


def weights(mix):
    return {f"{name.capitalize()} (kg/m3)": kg for name, kg in mix["kg"].items()}


def tidy(mixes, amounts=weights, result=lambda mix, age, mpa: {"Age": age, "UCS (MPa)": mpa}):
    return [
        {"Mix No": mix["id"], **amounts(mix), **result(mix, age, mpa)}
        for mix in mixes
        for age, results in mix["mpa"].items()
        for mpa in results
    ]


def wide(mixes, heading, scale=1, mean=None):
    rows = []
    for mix in mixes:
        rows.append({"Mix No": mix["id"], **weights(mix)})
        for age, results in mix["mpa"].items():
            rows[-1] |= {heading.format(age, n): scale * mpa for n, mpa in enumerate(results, 1)}
            rows[-1] |= {mean.format(age): round(float(np.mean(results)), 2)} if mean else {}
    return rows


def grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def in_tiers(mixes):
    header, *rows = grid(wide(mixes, "{} days|{}"))
    names = header[:6]
    ages, numbers = zip(*(heading.split("|") for heading in header[6:]), strict=True)
    spanning = [age if number == "1" else "" for age, number in zip(ages, numbers, strict=True)]
    tiers = [[*names, "Compressive strength (MPa)", *[""] * (len(ages) - 1)], [""] * 6 + spanning]
    return [*tiers, *([[""] * 6 + list(numbers)] if "2" in numbers else []), *rows]


def under_a_group(mixes):
    header, *rows = grid(wide(mixes, "{} d ({})"))
    upper = ["", "Mix (kg/m3)", *[""] * 4, "UCS (MPa)", *[""] * (len(header) - 7)]
    return [upper, ["Mix No", *MASSES, *header[6:]], *rows]


def dated(form):
    def result(mix, age, mpa):
        days = mix["cast"], mix["cast"] + datetime.timedelta(age)
        cast, tested = (day.strftime(form) if form else day for day in days)
        return {"Date cast": cast, "Date tested": tested, "UCS (MPa)": mpa}

    return lambda mixes: grid(tidy(mixes, result=result))


def cubes(mix, age, mpa):
    return {"Age": age, "Cube size (mm)": 150, "Max load (kN)": mpa * 22.5}


def cylinders(mix, age, mpa):
    return {"Age": age, "Dia. (cm)": 10, "Failure load (N)": mpa * math.pi * 50**2}


def by_the_load(mix):
    m3 = 4 + int(mix["id"][1]) / 2
    return {"Batch volume (m3)": m3, **{f"{n} (kg)": kg * m3 for n, kg in mix["kg"].items()}}


def in_parts(mix):
    cement, water, bentonite, sand, gravel = mix["kg"].values()
    return {
        "OPC": cement, "Bentonite": bentonite,
        "Added water (L/m3)": water - 90, "Water in slurry (kg/m3)": 90,
        "Natural sand (kg/m3)": 300, "Crushed sand (kg/m3)": sand - 300,
        "Gravel 4/8 (kg/m3)": 250, "Aggregate 8-16 mm (kg/m3)": gravel - 250,
    }  # fmt: skip


def with_slurry(in_litres):
    def amounts(mix):
        cement, water, bentonite, sand, gravel = mix["kg"].values()
        slurry_water = bentonite * 92 / 8
        litres = slurry_water + bentonite / 2.5
        slurry = {"Bentonite slurry (kg/m3)": bentonite / 0.08, "Slurry concentration (%)": 8}
        if in_litres:
            slurry = {"Slurry (L/m3)": litres, "Concentration (g/L)": 1000 * bentonite / litres}
        return {
            "Cement": cement,
            "Water": water - slurry_water,
            **slurry,
            "Sand": sand,
            "Gravel": gravel,
        }

    return lambda mixes: grid(tidy(mixes, amounts))


def typed_once(mark):
    """The mix on its first row alone, and each age on the first row of its set."""

    def write(mixes):
        header, *rows = grid(tidy(mixes))
        shortened = [rows[0]]
        for above, row in pairwise(rows):
            same = 7 if row[:7] == above[:7] else 6 if row[:6] == above[:6] else 0
            shortened.append([mark] * same + row[same:])
        return [header, *shortened]

    return write


def in_proportions(mix):
    cement, water, bentonite, sand, gravel = mix["kg"].values()
    shares = {"w/c": water / cement, "Bentonite (% of cement)": 100 * bentonite / cement}
    return {"Cement": cement, **shares, "Sand": sand, "Gravel": gravel}


LAYOUTS = {
    "blanks for as above": typed_once(""),
    "ditto marks": typed_once('"'),
    "in proportions": lambda mixes: grid(tidy(mixes, in_proportions)),
    "tidy": lambda mixes: grid(tidy(mixes)),
    "wide": lambda mixes: grid(wide(mixes, "{}-day UCS {} (MPa)")),
    "wide in kPa": lambda mixes: grid(wide(mixes, "fc_{}d_{}_kpa", 1000)),
    "wide with means": lambda mixes: grid(wide(mixes, "Day {} cube {} (MPa)", mean="{}d mean")),
    "wide in tiers": in_tiers,
    "wide under a group": under_a_group,
    "real dates": dated(None),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "named months": dated("%a %d %b %Y 08:30"),
    "cube loads": lambda mixes: grid(tidy(mixes, result=cubes)),
    "cylinder loads": lambda mixes: grid(tidy(mixes, result=cylinders)),
    "by the load": lambda mixes: grid(tidy(mixes, by_the_load)),
    "in parts": lambda mixes: grid(tidy(mixes, in_parts)),
    "slurry by mass": with_slurry(in_litres=False),
    "slurry in litres": with_slurry(in_litres=True),
    "a tab of mixes": lambda mixes: {
        "Mixes": grid([{"Mix": mix["id"].lower(), **weights(mix)} for mix in mixes[::-1]]),
        "Tests": grid(tidy(mixes, lambda mix: {})),
    },
    "a tab for each month": lambda mixes: {
        "Jan": grid(tidy(mixes[:1])),
        "Feb": [["UCS register"], *(row[::-1] for row in grid(tidy(mixes[1:])))],
    },
}


def as_csv(rows, separator=","):
    mark = "," if separator == ";" else "."
    cells = (
        [f"{c:.8f}".replace(".", mark) if type(c) is float else c for c in row] for row in rows
    )
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(cells)
    return text.getvalue()


def as_workbook(tabs):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in tabs.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append([None if cell == "" else cell for cell in row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def assert_gives(sheet, mixes):
    expected = [list(row.values()) for row in tidy(mixes)]
    assert not sheet.rows.problems
    assert sheet.rows.labels["mix_id"].tolist() == [row[0] for row in expected]
    actual = np.array([sheet.rows[name] for name in FIELDS]).T
    assert actual == pytest.approx(np.array([row[1:] for row in expected]), rel=1e-7)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=10, derandomize=True, deadline=None)
@given(
    st.integers(0, 2**32), st.sampled_from([",", ";", "xlsx"]), st.sampled_from(["train", "review"])
)
def test_each_layout_gives_the_tidy_rows(layout, seed, form, purpose):
    mixes = programme(seed)
    written = LAYOUTS[layout](mixes)
    if isinstance(written, list) and form != "xlsx":
        content = as_csv(written, form)
    else:
        content = as_workbook(written if isinstance(written, dict) else {"Register": written})
    assert_gives(read(content, purpose), mixes)


def test_weights_come_from_the_models_rows(site_model):
    mixes = programme(1)
    model = site_model(rows=as_csv([["mix_id", *FIELDS], *grid(tidy(mixes))[1:]]))
    assert_gives(read(as_csv(grid(tidy(mixes, lambda mix: {}))), "review", model=model), mixes)
