"""Every route and command on small and large simulated inputs, to find the slowest corner."""

import argparse
import json
import re
import subprocess
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import harness
import numpy as np
from harness import GROUT, as_ags, as_csv, as_json, as_rows, as_xlsx

from service.core.limits import MAX_REVIEW_ROWS
from service.tasks import open_store

SIZES = (10, 10_000, 100_000)
WINDOW = {"min_mpa": 1, "max_mpa": 5}


def best_of(work):
    times = []
    while len(times) < 5 and sum(times) < 1:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return f"{min(times):.2g}" if min(times) < 10 else f"{min(times):.0f}"


class Bench:
    """Makes the work to time. Its input is made only when it is chosen."""

    def __init__(self, server, scratch):
        self.server, self.scratch = server, scratch

    def http(self, path, body=None, kind="application/octet-stream", method=None):
        def work():
            status, answer = self.server.call(path, body, kind, method)
            assert status == 200, answer[:300]

        return work

    def json(self, path, document, method=None):
        return self.http(path, as_json(document), "application/json", method)

    def command(self, line, data=b""):
        (self.scratch / "input").write_bytes(data)
        models = ["--models", self.scratch / "models"]
        full = [*harness.SERVER_CORE, harness.GROUTWALL, *line.split(), *models]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return lambda: subprocess.run(full, check=True, cwd=self.scratch, **quiet)

    def training(self, task, data):
        def work():
            job = json.loads(self.server.call(f"/models/train/{task}", data, "text/csv")[1])
            while job["status"] == "running":
                time.sleep(0.05)
                job = json.loads(self.server.call(job["url"])[1])
            assert job["status"] == "done", job

        return work


def register(count):
    """Sets of two cubes at 7 and 28 days, twenty batches a day; the last tenth await 28 days."""
    rows = range(count)
    scatter = np.random.default_rng(0).lognormal(0, 0.08, count)
    ages = [(7, 7, 28, 28)[row % 4] for row in rows]
    mpa = (scatter * [2.1 if age == 7 else 3.2 for age in ages]).round(2)
    return {
        "reference": [f"batch {row // 4}" for row in rows],
        "location": [f"panel {row // 20}" for row in rows],
        "cast_date": [date(2020, 1, 1) + timedelta(row // 80) for row in rows],
        "age_days": ages,
        "strength_mpa": [mpa[r] if ages[r] == 7 or r < 0.9 * count else "" for r in rows],
    }


def table_cases(bench, model, count):
    """By name, a function that prepares each case for `count` rows."""
    mixes, soils = harness.questions(model, count, 11), harness.soils(count, 12)
    results = [round(3 + (7 * row % 10) / 10, 1) for row in range(count)]
    broken = mixes | {"break_age_days": [7] * count, "break_strength_mpa": results}
    tested = mixes | {"age_days": [28] * count, "strength_mpa": results}
    sheet, run = as_csv(mixes), as_csv(tested | {"spec_min_mpa": [3] * count})
    batch, review = "/compressive-strength/batch", "/compressive-strength/review"
    grout, cubes = "/groutability/batch", as_csv(register(count))
    limited = f"{batch}?spec={quote(as_json(WINDOW))}"
    cases = {
        "Strength batch, columns": lambda: bench.json(batch, {"columns": mixes}),
        "Strength batch, columns with a break": lambda: bench.json(batch, {"columns": broken}),
        "Strength batch, columns with a spec": lambda: bench.json(limited, {"columns": mixes}),
        "Strength batch, rows": lambda: bench.json(batch, {"rows": as_rows(mixes)}),
        "Strength batch, CSV": lambda: bench.http(batch, sheet),
        "Strength batch, XLSX in": lambda: bench.http(batch, as_xlsx(mixes)),
        "Strength batch, XLSX out": lambda: bench.http(f"{batch}?format=xlsx", sheet),
        "Inspect a table": lambda: bench.http("/tables/strength/inspect", sheet),
        "Groutability batch, columns": lambda: bench.json(grout, {"columns": soils}),
        "Groutability batch, rows": lambda: bench.json(grout, {"rows": as_rows(soils)}),
        "Groutability batch, AGS4": lambda: bench.http(f"{grout}?{GROUT}", as_ags(count)),
        "Ground report, AGS4": lambda: bench.http(f"{grout}?{GROUT}&format=html", as_ags(count)),
        "Review, JSON": lambda: bench.json(review, {"results": as_rows(tested), "spec": WINDOW}),
        "Review, with forecasts": lambda: bench.http(f"{review}?set=spec_min_mpa=2", cubes),
        "Review, CSV": lambda: bench.http(review, run),
        "Review, as a report": lambda: bench.http(f"{review}?format=html", run),
        "Review, as a workbook": lambda: bench.http(f"{review}?format=xlsx", run),
        "`predict strength`": lambda: bench.command("predict strength input", sheet),
        "`predict groutability`": lambda: bench.command(
            "predict groutability input", as_csv(soils)
        ),
        "`layout`": lambda: bench.command("layout input", sheet),
        "`review`": lambda: bench.command("review input", run),
    }
    if count > 10_000:  # its lines would pass the limit
        cases = {name: case for name, case in cases.items() if "AGS4" not in name}
    if count > MAX_REVIEW_ROWS:
        cases = {name: case for name, case in cases.items() if "review" not in name.lower()}
    return cases


def small_cases(bench, model):
    (mix,) = as_rows(harness.questions(model, 1, 13))
    factors = {v.name: mix[v.name] for v in model.card.inputs if v.role == "factor" and v.required}
    window = {"spec": WINDOW, "age_days": 28}
    design = window | factors
    trials = (harness.HERE.parent / "examples/injection_trials.csv").read_bytes()
    (soil,) = as_rows(harness.soils(1, 13))
    sheet = as_csv({name: [value] for name, value in mix.items()})
    inspected = json.loads(bench.server.call("/tables/strength/inspect", sheet, "text/csv")[1])
    settings = "".join(f" --set {name}={value}" for name, value in factors.items())
    return {
        "One mix": lambda: bench.json("/compressive-strength", mix),
        "One soil": lambda: bench.json("/groutability", soil),
        "Formulas": lambda: bench.json("/empirical-formulas", soil),
        "Save a specification": lambda: bench.json("/specs/wall", WINDOW, "PUT"),
        "One mix, by that specification": lambda: bench.json(
            "/compressive-strength?spec=wall", mix
        ),
        "List specifications": lambda: bench.http("/specs"),
        "Save a layout": lambda: bench.json("/layouts/new", inspected["layout"], "PUT"),
        "List layouts": lambda: bench.http("/layouts"),
        "Curve": lambda: bench.json("/compressive-strength/curve", mix),
        "Design": lambda: bench.json("/compressive-strength/design", design),
        "List models": lambda: bench.http("/models"),
        "List variables": lambda: bench.http("/variables"),
        "Blank sheet": lambda: bench.http("/templates/trials?format=xlsx"),
        "Activate": lambda: bench.json(f"/models/{model.id}/activate", {}),
        "`template`": lambda: bench.command("template trials"),
        "`design`": lambda: bench.command(f"design --min-mpa 1 --max-mpa 5{settings}"),
        "`spec list`": lambda: bench.command("spec list"),
        "`models list`": lambda: bench.command("models list"),
        "`--help`": lambda: bench.command("--help"),
        "Training job, strength": lambda: bench.training("strength", harness.programme()),
        "Training job, groutability": lambda: bench.training("groutability", trials),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the cases' names")
    parser.add_argument("--rows", type=int, nargs="+", default=SIZES)
    parser.add_argument("--site", action="store_true", help="train a strength model first")
    arguments = parser.parse_args()
    seconds = {}
    with TemporaryDirectory() as folder:
        models = Path(folder, "models")
        if arguments.site:
            harness.train(models, harness.programme())
        model = open_store(models).active("strength")
        with harness.groutwall(models) as server:
            server.first_answer("/health/ready")
            bench = Bench(server, Path(folder))
            for count in arguments.rows:
                small = small_cases(bench, model) if count == arguments.rows[0] else {}
                for name, prepare in (table_cases(bench, model, count) | small).items():
                    if re.search(arguments.only, name, re.IGNORECASE):
                        seconds.setdefault(name, {})[count] = best_of(prepare())
    harness.print_table(
        ["Seconds", *(f"{count:,} rows" for count in arguments.rows)],
        [[name, *(by.get(count, "") for count in arguments.rows)] for name, by in seconds.items()],
    )


if __name__ == "__main__":
    main()
