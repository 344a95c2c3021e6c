"""Random records come back from any layout, and damage never makes the reader quieter."""

import csv
import datetime
import io
import json
import random
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.concrete.records import results_in
from service.core.errors import InputError
from tests.service.reading.test_layouts import as_workbook
from tests.service.reading.test_sheet import read

# Each unit's size in MPa, from its definition.
UNITS = {"MPa": 1, "kPa": 0.001, "bar": 0.1, "kg/cm2": 0.0980665, "psi": 0.006894757293}
DATE_FORMS = {"%Y-%m-%d": "", "%d %b %Y": "", "%d/%m/%Y": "dd/mm/yyyy", "%m/%d/%y": "mm/dd/yyyy"}
NAMES = {"reference": "Batch", "location": "Panel", "cast_date": "Date cast", "age_days": "Age"}


@dataclass
class Written:
    """A register as a laboratory might keep it, with the layout that says so."""

    results: list[tuple]
    header: list[str]
    rows: list[list]
    layout: dict
    title: list[list[str]]
    margin: int

    def file(self):
        layout = self.layout
        table = [self.header, *self.rows]
        if layout["records"] == "across":
            width = max(map(len, table))
            table = [*zip(*(row + [""] * (width - len(row)) for row in table), strict=True)]
        table = [*self.title, *([""] * self.margin + list(row) for row in table)]
        if not layout["separator"]:
            return as_workbook({"Register": table})
        cells = ([self._typed(cell) for cell in row] for row in table)
        csv.writer(text := io.StringIO(), delimiter=layout["separator"]).writerows(cells)
        return text.getvalue().encode(layout["encoding"])

    def _typed(self, cell):
        is_number = isinstance(cell, float)
        return f"{cell:.5f}".replace(".", self.layout["decimal_mark"]) if is_number else cell


def write(seed, declared):
    """With `declared` the headings are usual ones; otherwise only the layout explains them."""
    rng = random.Random(seed)
    ages = sorted(rng.sample([3, 7, 14, 28, 56, 90], rng.randint(1, 3)))
    specimens, is_wide, is_filled_down = rng.randint(1, 3), rng.random() < 0.5, rng.random() < 0.3
    unit, date_form = rng.choice(list(UNITS)), rng.choice(list(DATE_FORMS))
    columns = [{"role": role, "heading": heading} for role, heading in NAMES.items()]
    columns[2]["date_format"] = DATE_FORMS[date_form]
    for column in columns[:3] if is_filled_down else ():
        column["fill_down"] = "always"
    strength = {"role": "strength_mpa", "unit": unit}
    if is_wide:
        columns[3:] = [
            strength
            | {"age_days": age, "specimen": str(n), "heading": f"{age}-day UCS {n} ({unit})"}
            for age in ages
            for n in range(1, specimens + 1)
        ]
    else:
        columns.append(strength | {"heading": f"UCS ({unit})"})
    results, rows = [], []
    for number in range(rng.randint(2, 6)):
        cast = datetime.date(2026, 1, 1) + datetime.timedelta(rng.randint(0, 300))
        names = [f"Bé{number}", f"P-{number // 2}", cast.strftime(date_form)]
        tests = [(age, rng.randint(50, 400) / 100) for age in ages for _ in range(specimens)]
        results += [(*names[:2], cast.isoformat(), *test) for test in tests]
        if is_wide:
            rows.append([*names, *(mpa / UNITS[unit] for _, mpa in tests)])
        for at, (age, mpa) in enumerate(() if is_wide else tests):
            rows.append([*([""] * 3 if at and is_filled_down else names), age, mpa / UNITS[unit]])
    for at, column in enumerate(() if declared else columns):
        column["heading"] = f"{''.join(rng.sample('qxzjkv', 4))} {'ABCDEFGHIJKLM'[at]}q"
    order = rng.sample(range(len(columns)), len(columns)) if not declared else range(len(columns))
    rows = [[row[at] for at in order] for row in rows]
    if rng.random() < 0.3:
        rows.insert(rng.randint(1, len(rows)), [""] * len(columns))
    if has_average := rng.random() < 0.3:
        rows.append(["Average", *[""] * (len(columns) - 2), 2.0])
    separator = rng.choice(["", ",", ";", "\t"])
    layout = {
        "task": "strength",
        "separator": separator,
        "encoding": rng.choice(["utf-8", "utf-16", "cp1252"]) if separator else "",
        "decimal_mark": rng.choice(".,") if separator else ".",
        "records": rng.choice(["down", "down", "across"]),
        "columns": columns,
        "leave_out": [{"text": "Average"}] * has_average,
    }
    title = [["Example dam"], ["Register of tests"], []][: rng.randint(0, 3)]
    header = [columns[at]["heading"] for at in order]
    return Written(results, header, rows, layout, title, rng.randint(0, 2))


def results_of(sheet):
    return sorted(
        (
            *(one.batch.reference, one.batch.location, str(one.batch.cast_date)),
            *(one.age_days, round(one.value, 3)),
        )
        for one in results_in(sheet.rows)
        if one.value is not None
    )


def is_loud(sheet):
    sheet.rows.check_ranges()
    return bool(sheet.rows.problems or sheet.questions)


seeds = st.integers(0, 2**32)


@settings(max_examples=300)
@given(seeds, st.booleans())
def test_records_come_back_from_any_layout(seed, declared):
    written = write(seed, declared)
    sheet = read(written.file(), "review", layout=json.dumps(written.layout))
    assert (results_of(sheet), is_loud(sheet)) == (sorted(written.results), False)


@settings(max_examples=300)
@given(seeds)
def test_declared_headings_need_no_layout_but_for_the_order_of_dates(seed):
    written = write(seed, declared=True)
    order = [
        f"date_format={form}" for form in [written.layout["columns"][2]["date_format"]] if form
    ]
    sheet = read(written.file(), "review", read=order)
    assert (results_of(sheet), is_loud(sheet)) == (sorted(written.results), False)


def _damage_cell(written, rng):
    """Any text is a name, so names are spared."""
    row = rng.choice([row for row in written.rows if any(row) and row[0] != "Average"])
    at = rng.randrange(2, len(row))
    texts = ["#N/A", "#REF!", "crumbled", "see the note below", f"{row[at]}*", f"{row[at]} stone"]
    row[at] = rng.choice([*texts, "2.1/2.2", "1e999", "?", "O.9"])


def _damage_row(written, rng):
    at = rng.choice([n for n, row in enumerate(written.rows) if any(row) and row[0] != "Average"])
    row = written.rows[at]
    written.rows[at : at + 1] = rng.choice(
        [
            [[*row[:2], "", *row[2:]]],
            [[""] * len(row), row],
            [written.header, row],
            [["Checked by the site laboratory"], row],
            [[""] * len(row), [*row[:-1], "did not set"]],
        ]
    )


def _damage_heading(written, rng):
    at = rng.randrange(len(written.header))
    heading = written.header[at]
    written.header[at] = rng.choice(
        ["", "Xq", f"{heading} xq", heading.upper(), heading.partition(" (")[0] + " (zork)"]
    )


@pytest.mark.parametrize("damage", [_damage_cell, _damage_row, _damage_heading])
@settings(max_examples=300)
@given(seeds, st.booleans())
def test_damage_gives_the_same_records_an_error_or_a_question(damage, seed, has_layout):
    written = write(seed, declared=True)
    damage(written, random.Random(seed))
    try:
        sheet = read(written.file(), "review", layout=json.dumps(written.layout) * has_layout)
    except InputError:
        return
    assert is_loud(sheet) or results_of(sheet) == sorted(written.results)
