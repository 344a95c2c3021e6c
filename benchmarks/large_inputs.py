"""Simulated requests far past the stated limits, and the largest that are within them."""

import io
import zipfile

import harness
from harness import as_csv, as_json, as_rows

from service.api.examples import GROUTABILITY, STRENGTH
from service.core import limits

SINGLE, BATCH = "/compressive-strength", "/compressive-strength/batch"
REVIEW, SOILS = f"{SINGLE}/review", "/groutability/batch"


def oversized():
    with zipfile.ZipFile(book := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as z:
        z.writestr("xl/workbook.xml", bytes(10 * limits.MAX_UNPACKED_BYTES))
    rows, chunk = 10 * limits.MAX_ROWS, b" " * limits.MIB
    point = {"size_mm": 1, "passing_pct": 50}
    yield "single body", SINGLE, b" " * 10 * limits.MAX_REQUEST_BYTES
    yield "batch body", BATCH, b" " * 10 * limits.MAX_FILE_BYTES
    yield "chunked body", BATCH, (chunk for _ in range(10 * limits.MAX_FILE_BYTES // limits.MIB))
    yield "unpacked XLSX", BATCH, book.getvalue()
    yield "CSV rows", BATCH, b"cement,water,age\n" + b"160,330,28\n" * rows
    yield "CSV columns", BATCH, b"cement,water,age" + b",x" * 10 * limits.MAX_COLUMNS + b"\n1,2,3"
    yield "JSON rows", BATCH, as_json({"rows": [{"age_days": 7}] * rows})
    yield "JSON columns", BATCH, as_json({"columns": {"age_days": [28.5] * rows}})
    yield "review rows", f"{SINGLE}/review", as_json({"results": [{"age_days": 7}] * rows})
    yield (
        "breaks",
        SINGLE,
        as_json(STRENGTH | {"breaks": STRENGTH["breaks"] * 10 * limits.MAX_BREAKS}),
    )
    curve = {"sieve_curve": [point] * 10 * limits.MAX_SIEVE_POINTS}
    yield "sieve points", "/groutability", as_json(GROUTABILITY | curve)


def largest(model):
    """Each request's name, its path, and a function that makes its body."""
    count = limits.MAX_ROWS
    mixes, soils = harness.questions(model, count, 1), harness.soils(count, 2)
    own = {f"own{n}_kg_m3": [1.5] * count for n in range(limits.MAX_CELLS // count - 10)}
    run = mixes | {"age_days": [28] * count, "strength_mpa": [2 + n % 9 / 10 for n in range(count)]}
    run = {name: column[: limits.MAX_REVIEW_ROWS] for name, column in run.items()}
    nested = {name: [STRENGTH[name]] * count for name in ("breaks", "reference")}
    wrong = {name: ["x"] * count for name in (*mixes, *own)}

    def rows(columns, key="rows"):
        return lambda: as_json({key: as_rows(columns)})

    yield "JSON rows with breaks", BATCH, rows(mixes | nested)
    yield (
        "JSON rows of unknown fields",
        BATCH,
        rows(dict.fromkeys("abcdefghijkl", mixes["age_days"])),
    )
    yield "JSON columns, a note a cell", BATCH, lambda: as_json({"columns": mixes | {"other": own}})
    yield "CSV, a note a cell", BATCH, lambda: as_csv(mixes | own)
    yield "CSV, every cell wrong", BATCH, lambda: as_csv(wrong)
    yield "CSV to XLSX", f"{BATCH}?format=xlsx", lambda: as_csv(mixes)
    yield "CSV to JSON", f"{BATCH}?format=json", lambda: as_csv(mixes)
    yield "XLSX", BATCH, lambda: harness.as_xlsx(mixes)
    yield "Soils, AGS4", f"{SOILS}?{harness.GROUT}", lambda: harness.as_ags(count // 8)
    yield "Soils, JSON rows", SOILS, rows(soils)
    yield "Soils, CSV", SOILS, lambda: as_csv(soils)
    yield "Review, JSON", REVIEW, rows(run, "results")
    yield "Review, CSV", REVIEW, lambda: as_csv(run)
    yield "Review, CSV to XLSX", f"{REVIEW}?format=xlsx", lambda: as_csv(run)


def long_texts(length):
    """Sheets with one long run of text, on which a regular expression might backtrack."""
    sheets = {
        BATCH: harness.mixes(3, 1),
        REVIEW: {"Panel": "ABC", "Date": ["2026-03-02"] * 3, "28 day strength (MPa)": [2, 3, 4]},
        f"{SOILS}?{harness.GROUT}": {"Sieve (mm)": [0.063, 0.6, 2], "Passing (%)": [2, 25, 70]},
    }
    for path, columns in sheets.items():
        for piece in (" ", "1", "a", "(", "1.", "1 ", "a ", "-", "1/", "d1", "%"):
            text = f"sample 1{piece * (length // len(piece))}x"
            yield path, f"{text}\n".encode() + as_csv(columns)
            yield path, as_csv(columns | {text: [1, 2, 3]})
            yield path, as_csv({name: [text, *cells[1:]] for name, cells in columns.items()})
