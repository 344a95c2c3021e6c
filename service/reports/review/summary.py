"""A review as small tables, which the report and the workbook both show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from service.core.arrays import records
from service.core.prose import joined
from service.quality.review.run import Run
from service.quality.review.schema import Acceptance, Outcome, Outlier, SetGroup
from service.reports.answers import Columns, Tabs, beside
from service.reports.review.reading import ReviewedRun

DEFAULT_TITLE = "Acceptance report"
OUTCOMES: dict[Outcome, str] = {
    "accepted": "Accepted",
    "not_accepted": "Not accepted",
    "undecided": "Undecided",
    "no_spec": "No spec",
}


def _columns(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> Columns:
    columns: list[list[Any]] = [[] for _ in headings]
    for row in rows:
        for column, cell in zip(columns, row, strict=True):
            column.append(cell)
    return list(zip(headings, columns, strict=True))


def period(reviewed: ReviewedRun) -> str:
    dates = reviewed.review.findings["period"]
    return f"{dates['first']} to {dates['last']}" if dates else "no casting dates were given"


def identities(reviewed: ReviewedRun, file_name: str) -> list[tuple[str, str]]:
    """What is needed to repeat the review."""
    model, sheet, run = reviewed.model.provenance, reviewed.sheet, reviewed.run
    source = [("File", file_name or "no name was given"), ("File SHA-256", reviewed.sha256)]
    terms = reviewed.review.terms
    ends = (("from", terms.cast_from), ("to", terms.cast_to))
    asked = " ".join(f"{word} {date}" for word, date in ends if date)
    basis = model["basis"].replace("_", " ")
    return [
        *(source if sheet else [("Results", "sent as JSON")]),
        (
            "Rows",
            f"{run.count(range(len(run.rows)))}, of which {run.count(run.rows.problems)} in error",
        ),
        ("Reviewed", f"the batches cast {asked}" if asked else "all the batches"),
        ("Model", f"{model['id']} ({basis}, {model['measured_rows']} measured rows)"),
        ("Model SHA-256", model["sha256"]),
        ("Software", f"groutwall {model['groutwall_version']}"),
    ]


def remarks(reviewed: ReviewedRun) -> list[str]:
    notes = [*reviewed.review.findings["notes"], *reviewed.model.notes]
    return [
        *(note["message"] for note in notes),
        *(reviewed.sheet.told() if reviewed.sheet else ()),
    ]


def errors(reviewed: ReviewedRun, period_only: bool = True) -> list[str]:
    run, in_period = reviewed.run, reviewed.review.in_period
    rows = (row for row in sorted(run.rows.problems) if in_period[row] or not period_only)
    return list(dict.fromkeys(map(run.error, rows)))


def outliers(reviewed: ReviewedRun) -> list[str]:
    """A sentence for each batch and age, however many of its specimens are outliers."""
    of_set: dict[tuple[int, float | None], list[Outlier]] = defaultdict(list)
    for found in reviewed.review.findings["outliers"]:
        of_set[reviewed.review.batches.batch[found["index"]], found["age_days"]].append(found)
    sentences = []
    for first, *others in of_set.values():
        mpa = [f"{found['strength_mpa']:g}" for found in others]
        also = f" Also {joined(mpa)} MPa in the same batch." if others else ""
        sentences.append(first["message"] + also)
    return sentences


def group_title(found: Acceptance, group: SetGroup) -> str:
    age = "" if group["age_days"] is None else f" at {group['age_days']:g} days"
    return f"{found['label']}{age}" + (group["name"] and f": {group['name']}")


def limits_text(group: SetGroup, unit: str) -> str:
    least, most = group["min"], group["max"]
    if least is None:
        return "none" if most is None else f"at most {most:g} {unit}"
    return f"at least {least:g} {unit}" if most is None else f"{least:g} to {most:g} {unit}"


def _summary(reviewed: ReviewedRun, title: str, file_name: str) -> Columns:
    findings = reviewed.review.findings
    lines: list[tuple[str, Any]] = [("Verdict", findings["verdict"]["message"])]
    lines += [("Reason", reason) for reason in findings["verdict"]["reasons"]]
    if reviewed.is_simulated:
        lines.append(("Data", "These results are simulated."))
    lines += [("Period", period(reviewed)), ("Batches", findings["batches"])]
    for found in findings["acceptance"]:
        unit = found["unit"]
        lines += [("", ""), (found["label"], OUTCOMES[found["outcome"]])]
        limits = dict.fromkeys(limits_text(group, unit) for group in found["groups"])
        lines += [("Limits", text) for text in limits]
        lines += [("Rule", sentence) for sentence in found["rule"]]
        for what in ("sets", "specimens"):
            if (counts := found[what])["tested"]:
                lines.append(
                    (f"{what.capitalize()} within", f"{counts['within']} of {counts['tested']}")
                )
        lines += [
            (f"Mean, {unit}", found["mean"]),
            (f"Standard deviation, {unit}", found["sd"]),
            ("Coefficient of variation, %", found["cov_pct"]),
        ]
    lines += [("", ""), *identities(reviewed, file_name)]
    lines += [("Note", remark) for remark in remarks(reviewed)]
    return _columns(("Item", title), lines)


def _findings(reviewed: ReviewedRun) -> Columns:
    findings = reviewed.review.findings
    lines: list[tuple[str, str, str]] = []
    for found in findings["acceptance"]:
        lines += [
            ("Fails the rule" if f["decisive"] else "Beyond a limit", found["label"], f["message"])
            for f in found["failures"]
        ]
        lines += [("Not tested yet", found["label"], f["message"]) for f in found["untested"]]
    for name, listed in (
        ("Early warning", findings["early_warnings"]),
        ("Drift", findings["drift"]),
        ("Outlier", findings["outliers"]),
    ):
        lines += [(name, "Compressive strength", finding["message"]) for finding in listed]
    lines += [("Error", "", error) for error in errors(reviewed)]
    return _columns(("Finding", "Property", "Detail"), lines)


def _groups(acceptance: Sequence[Acceptance]) -> Columns:
    own = ("name", "age_days", "min", "max", "set_count", "mean", "sd", "cov_pct")
    counts = [
        (what, side) for what in ("sets", "specimens") for side in ("within", "below", "above")
    ]
    listed: list[Any] = [(found["property"], g) for found in acceptance for g in found["groups"]]
    return _columns(
        ("property", *own, *map("_".join, counts)),
        (
            (name, *(group[key] for key in own), *(group[what][side] for what, side in counts))
            for name, group in listed
        ),
    )


def _sets(reviewed: ReviewedRun) -> Columns:
    own = ("specimens", "mean", "lowest", "highest", "moving_average", "in_spec")

    def line(found: Acceptance, result: Any) -> tuple[Any, ...]:
        name, date = found["groups"][result["group"]]["name"], str(result["cast_date"] or "")
        place = reviewed.run.place(result["index"])
        return found["property"], name, result["reference"], place, date, *map(result.get, own)

    acceptance = reviewed.review.findings["acceptance"]
    lines = (line(found, result) for found in acceptance for result in found["set_results"])
    return _columns(("property", "group", "reference", "place", "cast_date", *own), lines)


def tabs(reviewed: ReviewedRun, title: str, file_name: str) -> Tabs:
    """They follow the results, which programs read from a workbook's first tab."""
    return {
        "Summary": _summary(reviewed, title, file_name),
        "Findings": _findings(reviewed),
        "Statistics": _groups(reviewed.review.findings["acceptance"]),
        "Sets": _sets(reviewed),
    }


def _row_errors(run: Run, rows: range) -> list[str | None]:
    return [run.error(row) if row in run.rows.problems else None for row in rows]


def row_records(reviewed: ReviewedRun, part: slice) -> list[dict[str, Any]]:
    """These rows' findings, as JSON gives them."""
    run, answers = reviewed.run, reviewed.review.answers
    rows = range(len(run.rows))[part]
    return records(
        {
            "reference": [reference or None for reference in run.references[part]],
            **{name: cells[part].tolist() for name, cells in answers.columns.items()},
            "notes": [answers.notes.get(row, []) for row in rows],
            "error": _row_errors(run, rows),
        }
    )


def row_columns(reviewed: ReviewedRun, typed: bool) -> Columns:
    """The user's rows, with each one's findings beside it."""
    run, answers = reviewed.run, reviewed.review.answers
    if reviewed.sheet:
        return beside(reviewed.sheet, answers, reviewed.model, typed)
    dates = reviewed.review.batches.cast_date.tolist()
    return [
        ("reference", run.references),
        ("mix_id", run.mix_ids),
        ("cast_date", [str(date or "") for date in dates]),
        *zip(run.rows.layout.names, run.rows.values, strict=True),
        *run.rows.levels.items(),
        *answers.columns.items(),
        ("model_id", [reviewed.model.id] * len(dates)),
        ("error", _row_errors(run, range(len(dates)))),
    ]
