"""A review as tables: the user's rows with their findings, and the workbook's other tabs."""

from collections.abc import Iterable, Sequence
from typing import Any

from service.core.arrays import records
from service.reports.answers import Column, Columns, Tabs, beside
from service.reports.review import summary
from service.reports.review.reviewed import ReviewedRun
from service.review.answer.schema import Acceptance, Findings
from service.review.register import Register


def _columns(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> Columns:
    columns: list[list[Any]] = [[] for _ in headings]
    for row in rows:
        for column, cell in zip(columns, row, strict=True):
            column.append(cell)
    return list(zip(headings, columns, strict=True))


def _overview(reviewed: ReviewedRun, title: str, file_name: str) -> Columns:
    findings = reviewed.review.findings
    lines: list[tuple[str, Any]] = [("Verdict", findings["verdict"]["message"])]
    lines += [("Reason", reason) for reason in findings["verdict"]["reasons"]]
    if reviewed.is_simulated:
        lines.append(("Data", "These results are simulated."))
    lines += [*summary.heading(reviewed), ("Early warnings", summary.early_warnings(findings))]
    lines.append(("Forecasts", summary.forecast_check(findings)))
    for found in findings["acceptance"]:
        unit = found["unit"]
        lines += [("", ""), (found["label"], summary.OUTCOMES[found["outcome"]])]
        limits = dict.fromkeys(summary.limits_text(group, unit) for group in found["groups"])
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
    lines += [("", ""), *summary.identities(reviewed, file_name)]
    lines += [("Note", remark) for remark in summary.remarks(reviewed)]
    return _columns(("Item", title), lines)


def _findings(reviewed: ReviewedRun) -> Columns:
    findings = reviewed.review.findings
    lines: list[tuple[str, str, str]] = []
    for found in findings["acceptance"]:
        lines += [
            ("Fails the rule" if f["decisive"] else "Beyond a limit", found["label"], f["message"])
            for f in found["failures"]
        ]
        lines += [("Open", found["label"], f["message"]) for f in found["open_points"]]
    for name, listed in (
        ("Early warning", findings["early_warnings"]),
        ("Drift", findings["drift"]),
        ("Outlier", findings["outliers"]),
    ):
        lines += [(name, "Compressive strength", finding["message"]) for finding in listed]
    points = findings["verdict"]["open_points"]
    lines += [("Open", "", f["message"]) for f in points if f["code"] != "row_in_error"]
    lines += [("Void", "", f["message"]) for f in findings["void"]]
    lines += [("Error", "", error) for error in summary.errors(reviewed.register)]
    return _columns(("Finding", "Property", "Detail"), lines)


def _groups(acceptance: Sequence[Acceptance]) -> Columns:
    own = ("name", "age_days", "min", "max", "set_count", "mean", "sd", "cov_pct")
    counts = [
        (what, side) for what in ("sets", "specimens") for side in ("within", "below", "above")
    ]
    listed: list[Any] = [(found["property"], g) for found in acceptance for g in found["groups"]]
    return _columns(
        ("property", *own, *map("_".join, counts), "basis"),
        (
            (
                name,
                *(group[key] for key in own),
                *(group[what][side] for what, side in counts),
                group["basis"],
            )
            for name, group in listed
        ),
    )


def _sets(reviewed: ReviewedRun) -> Columns:
    own: tuple[str, ...] = ("specimens", "mean", "lowest", "highest", "moving_average", "in_spec")
    own += ("bound", "age_days", "location", "specimen_id", "remarks")

    def line(found: Acceptance, result: Any) -> tuple[Any, ...]:
        name, date = found["groups"][result["group"]]["name"], str(result["cast_date"] or "")
        place = reviewed.register.place(result["index"])
        return found["property"], name, result["reference"], place, date, *map(result.get, own)

    acceptance = reviewed.review.findings["acceptance"]
    lines = (
        line(found, result)
        for found in acceptance
        for result in (*found["set_results"], *found["later_results"])
    )
    return _columns(("property", "group", "reference", "place", "cast_date", *own), lines)


def _batches(findings: Findings) -> Columns:
    own = ("reference", "location", "cast_date", "mix_id", "status", "strength_mpa", "remarks")
    ahead = ("predicted_mpa", "lower_mpa", "upper_mpa", "chance_within")
    listed: list[Any] = findings["by_batch"]
    lines = ((*map(one.get, own), *map((one["forecast"] or {}).get, ahead)) for one in listed)
    return _columns((*own, *ahead), lines)


def tabs(reviewed: ReviewedRun, title: str, file_name: str) -> Tabs:
    """They follow the results, which programs read from a workbook's first tab."""
    return {
        "Summary": _overview(reviewed, title, file_name),
        "Findings": _findings(reviewed),
        "Statistics": _groups(reviewed.review.findings["acceptance"]),
        "Sets": _sets(reviewed),
        "Batches": _batches(reviewed.review.findings),
    }


def _row_errors(register: Register, rows: range) -> list[str | None]:
    return [register.error(row) if row in register.rows.problems else None for row in rows]


def row_records(reviewed: ReviewedRun, part: slice) -> list[dict[str, Any]]:
    """These rows' findings, as JSON gives them."""
    register, answers = reviewed.register, reviewed.review.answers
    rows = range(len(register.rows))[part]
    return records(
        {
            "reference": [name or None for name in register.rows.label("reference")[part]],
            **{name: cells[part].tolist() for name, cells in answers.columns.items()},
            "notes": [answers.notes.get(row, []) for row in rows],
            "error": _row_errors(register, rows),
        }
    )


def row_columns(reviewed: ReviewedRun, typed: bool) -> Columns:
    """The user's rows, with each one's findings beside it."""
    rows, answers = reviewed.register.rows, reviewed.review.answers
    if reviewed.sheet:
        return beside(reviewed.sheet, answers, reviewed.model, typed)
    labels = dict.fromkeys(("reference", "mix_id", "cast_date", *sorted(rows.labels)))
    numbers: dict[str, Column] = dict(zip(rows.layout.names, rows.values, strict=True))
    for name in rows.bounds.keys() & numbers.keys():
        pairs = zip(rows.bounds[name], rows[name].tolist(), strict=True)
        numbers[name] = [
            f"{bound}{value:g}" if bound else None if value != value else value
            for bound, value in pairs
        ]
    return [
        *((name, rows.label(name)) for name in labels),
        *numbers.items(),
        *sorted(rows.levels.items()),
        *answers.columns.items(),
        ("model_id", [reviewed.model.id] * len(rows)),
        ("error", _row_errors(reviewed.register, range(len(rows)))),
    ]
