"""A file's groutability answers as one printable page. The figures are `investigation`'s."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from math import isnan
from typing import Any

import numpy as np

from service.core.arrays import Floats
from service.core.labels import DATA_ORIGIN
from service.core.prose import figure
from service.core.rows import Rows
from service.grouting import bounds
from service.grouting.case import GROUT_SIZES, LAYOUT
from service.grouting.cements import OWN_RESULTS, Cement, column_of
from service.models.model import Model
from service.reading.sheet import Sheet
from service.reading.sources.grid import text_of
from service.reports import printing
from service.reports.ground import charts, logs
from service.reports.predict import Predicted

DEFAULT_TITLE = "Groutability of the ground"
# Beyond these a report is no longer one to print. It says what it leaves to the table of answers.
_MOST_LINES, _MOST_SAMPLES = 100, 1000
_LONGEST_LABEL = 120  # characters
_AGS_NAME = ("sample_type", "sample_ref")  # as in "B 12"
_CONDITIONS = ("water_cement_ratio", "pressure_kpa", "temperature_c", "relative_density_pct",
               "spt_n", "spt_energy_ratio_pct", *GROUT_SIZES)  # fmt: skip


def html(predicted: Predicted, model: Model, data: bytes, title: str, file_name: str) -> bytes:
    sheet, answers, found = predicted.sheet, predicted.answers, predicted.investigation()
    rows, names = sheet.rows, [counts["cement"] for counts in found["verdicts"]]
    d15 = _d15_texts(rows)

    def result(row: int, cement: str | None) -> dict[str, Any]:
        own = {name: answers.columns[column_of(name, cement)][row] for name in OWN_RESULTS}
        return own | {"probability": None if isnan(own["probability"]) else own["probability"]}

    drawn = [stratum for stratum in found["strata"] if stratum["envelope"]]
    envelopes = charts.envelope_charts([one["envelope"] for one in drawn if one["envelope"]])
    undecided = [
        sample
        for hole in found["boreholes"]
        for sample in hole["samples"]
        if answers.columns["verdict"][sample["row"]] == "field_trial"
    ]
    origins = [found["project"] or "", *set(rows.label(DATA_ORIGIN.name))]
    return printing.render(
        "ground/report.html",
        title=title,
        found=found,
        names=names,
        count=len(rows),
        is_simulated=any("simulated" in origin.lower() for origin in origins),
        model_notes=[note["message"] for note in model.notes],
        envelopes=list(zip(drawn, envelopes, strict=True)),
        logs=logs.logs(found["boreholes"], _MOST_SAMPLES),
        undecided=undecided,
        result=result,
        labels=_labeller(sheet),
        d15=d15,
        columns=answers.columns,
        errors=[sheet.error(row) for row in sorted(rows.problems)[:_MOST_LINES]],
        error_count=len(rows.problems),
        inputs=_inputs(rows, predicted.cements),
        remarks=sheet.told(),
        identities=_identities(predicted, model, data, file_name),
        most_lines=_MOST_LINES,
        most_samples=_MOST_SAMPLES,
    )


def _labeller(sheet: Sheet) -> Callable[[int], str]:
    """What the file calls a row, or else where that stands in it, and the row's other labels."""
    shown = dict(zip(sheet.table.header, sheet.table.columns, strict=True))
    names = [sheet.rows.label("reference").tolist()]
    names += [shown[name] for name in _AGS_NAME if name in shown]
    remarks = sheet.rows.label("remarks")

    def labels(row: int) -> str:
        name = " ".join(text_of(cells[row]) for cells in names).strip() or sheet.place(row)
        carried = (f"{title}: {cells[row]}" for title, cells in sheet.carried.items() if cells[row])
        return "; ".join(filter(None, [name, remarks[row], *carried]))[:_LONGEST_LABEL]

    return labels


def _d15_texts(rows: Rows) -> list[str]:
    """Where a curve stops short or has a wide gap, the sizes that it allows."""
    with np.errstate(all="ignore"):  # a row that overflows is in error, and is not shown
        low, high = (end["soil_d15_mm"].tolist() for end in bounds.from_curves(rows))

    def text(finest: float, coarsest: float) -> str:
        if isnan(finest):
            return ""
        if finest == 0:
            return f"under {figure(coarsest)}"
        if coarsest >= bounds.COARSEST_SOIL_MM:
            return f"over {figure(finest)}"
        return _span(finest, coarsest)

    return list(map(text, low, high))


def _inputs(rows: Rows, cements: Sequence[Cement]) -> list[tuple[str, str]]:
    """Each candidate cement, then each condition across the samples that were answered."""
    lines = [(f"Cement {cement.name}", _sizes(cement.sizes_um)) for cement in cements]
    sound = rows.sound()
    for name in _CONDITIONS:
        given = rows[name][sound & ~np.isnan(rows[name])]
        if len(given):
            some = (
                f", for {len(given)} of {sound.sum()} samples" if len(given) < sound.sum() else ""
            )
            lines.append(
                (LAYOUT.variables[name].description, _span(given.min(), given.max()) + some)
            )
    return lines


def _sizes(sizes_um: Floats) -> str:
    named = zip(("d85", "d90", "d95"), sizes_um.tolist(), strict=True)
    return ", ".join(f"{name} {size:g} \N{MICRO SIGN}m" for name, size in named if not isnan(size))


def _span(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(map(figure, (low, high))))


def _identities(
    predicted: Predicted, model: Model, data: bytes, file_name: str
) -> list[tuple[str, str]]:
    """What is needed to repeat the report."""
    sheet, used = predicted.sheet, model.provenance
    basis = used["basis"].replace("_", " ")
    lines = [
        ("File", file_name or "no name was given"),
        ("File SHA-256", sha256(data).hexdigest()),
        ("Layout SHA-256", sheet.layout_sha256),
        ("Set for every sample", "; ".join(sheet.options.settings)),
        ("Columns that this replaced", ", ".join(sheet.replaced)),
        ("Columns carried as labels", ", ".join(sheet.carried)),
        ("Options", "; ".join(predicted.settings)),
        ("Model", f"{used['id']} ({basis}, {used['measured_rows']} measured rows)"),
        ("Model SHA-256", used["sha256"]),
        ("Software", f"groutwall {used['groutwall_version']}"),
    ]
    return [(what, text) for what, text in lines if text]
