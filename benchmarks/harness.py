"""Servers on one core, wrk on the other, and simulated requests that vary. Linux only."""

import csv
import io
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import xlsxwriter

from service.api.examples import MIX

HERE = Path(__file__).resolve().parent
GROUTWALL = str(Path(sys.executable).with_name("groutwall"))
REFERENCE_DATA = Path(os.environ.get("GROUTWALL_REFERENCE_DATA", HERE.parents[1] / "shared/data"))
GROUT = "set=grout_d85_um=12&set=water_cement_ratio=1&set=pressure_kpa=200"
SIEVES = {0.063: 2, 0.15: 6, 0.3: 12, 0.6: 25, 1.18: 45, 2: 70, 5: 90, 10: 100}
SPECIMENS = ("cylinder", "cube")
SERVER_CORE, CLIENT_CORE = (["taskset", "-c", str(c)] for c in sorted(os.sched_getaffinity(0))[:2])


@dataclass
class Server:
    port: int
    process: subprocess.Popen
    started: float

    def call(self, path, body=None, kind="application/json", method=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=300)
        try:
            method = method or ("POST" if body else "GET")
            connection.request(method, path, body, {"Content-Type": kind})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def first_answer(self, path, body=None):
        """Seconds from the start of the process to its first 200."""
        while self.process.poll() is None and time.perf_counter() - self.started < 60:
            with suppress(OSError):
                if self.call(path, body)[0] == 200:
                    return time.perf_counter() - self.started
            time.sleep(0.003)
        raise RuntimeError(f"{self.process.args} gave no answer")

    def resident_mb(self, figure="VmRSS"):
        """Now, or with `VmHWM` the most so far."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{figure}:")[2].split()[0]) * 1024 / 1e6

    def load(self, path, bodies, seconds, connections=32):
        with NamedTemporaryFile("w") as file:
            file.write("\n".join(bodies))
            file.flush()
            command = [
                *CLIENT_CORE, "wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s",
                "-s", HERE / "bodies.lua", f"http://127.0.0.1:{self.port}{path}", "--", file.name,
            ]  # fmt: skip
            output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        result = json.loads(output.splitlines()[-1])
        if result["failed"]:
            raise RuntimeError(f"{result['failed']} requests to {path} failed")
        return result


@contextmanager
def running(command, **environment):
    """Run `command(port)`, with its log going nowhere."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"ORT_DISABLE_TELEMETRY": "1", "OTEL_SDK_DISABLED": "true"}
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command(port))),
        env=os.environ | quiet | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield Server(port, process, started)
    finally:
        process.terminate()
        process.wait(40)


def groutwall(models):
    Path(models).mkdir(exist_ok=True)  # or every answer would say that it is missing
    return running(
        lambda port: [*SERVER_CORE, GROUTWALL, "serve", "--port", port, "--models", models]
    )


def mixes(count, seed, around=(MIX,), ages=(7, 28, 90)):
    """Simulated batches: blends of the given mixes, each weight off by up to 2%."""
    random = np.random.default_rng(seed)
    names = [name for name in around[0] if any(m[name] for m in around)]
    table = np.array([[m[name] for name in names] for m in around])
    weights = random.dirichlet(np.ones(len(table)), count) @ table
    weights = (weights * random.uniform(0.98, 1.02, weights.shape)).round(1)
    return {
        **dict(zip(names, weights.T.tolist(), strict=True)),
        "age_days": random.choice(ages, count).tolist(),
    }


def programme():
    """The simulated trial programme with its properties, made to depend on two factors too."""
    with (HERE.parent / "examples/trial_programme.csv").open() as file:
        rows = list(csv.DictReader(file))
    mix_ids = sorted({row["mix_id"] for row in rows})
    for number, row in enumerate(rows):
        is_cube, celsius = number % 2, (15, 20, 25)[mix_ids.index(row["mix_id"]) % 3]
        row |= {"specimen": SPECIMENS[is_cube], "curing_temperature_c": celsius}
        factor = (1 if is_cube else 0.85) * (1 + 0.01 * (celsius - 20))
        row["strength_mpa"] = round(float(row["strength_mpa"]) * factor, 2)
    return as_csv({name: [row[name] for row in rows] for name in rows[0]})


def train(models, content):
    """Train and activate a strength model, through the command."""
    with NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        command = [GROUTWALL, "train", "strength", file.name, "--models", models, "--activate"]
        subprocess.run(command, check=True, capture_output=True)


def questions(model, count, seed):
    """Simulated batches like those that a model was trained on, with the factors that it needs."""
    if model.card.basis == "starter":
        return mixes(count, seed)
    trained = list(csv.DictReader(io.StringIO(model.training_rows().decode())))
    masses = [v.name for v in model.card.inputs if v.role == "ingredient" and v.name in trained[0]]
    columns = mixes(count, seed, [{name: float(row[name]) for name in masses} for row in trained])
    for factor in model.card.inputs:
        if factor.role == "factor" and factor.required:
            seen = factor.levels or [float(row[factor.name]) for row in trained]
            columns[factor.name] = np.random.default_rng(seed).choice(seen, count).tolist()
    return columns


def soils(count, seed):
    """Simulated uniform sands and cements, from far too fine to easily grouted."""
    random = np.random.default_rng(seed)
    d15, d85 = random.uniform(0.08, 0.55, count), random.uniform(8, 30, count)
    columns = {
        "soil_d10_mm": (0.85 * d15).round(3),
        "soil_d15_mm": d15.round(3),
        "passing_0_6mm_pct": np.minimum(100, 15 + 110 * np.log10(0.6 / d15)).round(),
        "relative_density_pct": random.uniform(30, 80, count).round(),
        "grout_d85_um": d85.round(1),
        "grout_d90_um": (1.15 * d85).round(1),
        "grout_d95_um": (1.5 * d85).round(1),
        "water_cement_ratio": random.uniform(0.8, 3, count).round(1),
        "pressure_kpa": random.uniform(100, 400, count).round(),
    }
    return {name: values.tolist() for name, values in columns.items()}


def as_rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_json(document):
    return json.dumps(document, separators=(",", ":"))


def as_csv(columns):
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *lines, ""]).encode()


def as_xlsx(columns):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        page = book.add_worksheet()
        for at, (name, cells) in enumerate(columns.items()):
            page.write_column(0, at, [name, *cells])
    return file.getvalue()


def as_ags(count):
    lines = ["GROUP,GRAT", "HEADING,LOCA_ID,SAMP_TOP,GRAT_SIZE,GRAT_PERP", "UNIT,,m,mm,%"]
    for curve in range(count):
        points = list(SIEVES.items())[curve % 4 :]  # a quarter of them stop short
        lines += [f"DATA,BH{curve // 20},{curve % 20},{size},{share}" for size, share in points]
    return "\n".join('"' + line.replace(",", '","') + '"' for line in lines).encode()


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
