"""A review as small tables, which the report and the workbook both show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from service.core.arrays import records
from service.core.prose import counted, figure, joined
from service.reports.answers import Column, Columns, Tabs, beside
from service.reports.review.reading import ReviewedRun
from service.review.register import Register
from service.review.schema import Acceptance, Findings, Outlier, SetGroup
from service.review.verdict import Outcome

DEFAULT_TITLE = "Acceptance report"
OUTCOMES: dict[Outcome, str] = {
    "accepted": "Accepted",
    "not_accepted": "Not accepted",
    "undecided": "Undecided",
    "no_spec": "No limits",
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


def heading(reviewed: ReviewedRun) -> list[tuple[str, str]]:
    """Whose report it is, of what, and against what."""
    findings = reviewed.review.findings
    used = findings["specification"]
    lines = [(name.replace("_", " ").capitalize(), text) for name, text in used["heading"].items()]
    lines += [("Cast", period(reviewed)), ("Batches", str(findings["batches"]))]
    if findings["as_of"]:
        lines.append(("Results as of", str(findings["as_of"])))
    if used["name"]:
        amended = ", with changes for this report" if used["amended"] else ""
        lines.append(("Specification", used["name"] + amended))
    return lines


def identities(reviewed: ReviewedRun, file_name: str) -> list[tuple[str, str]]:
    """What is needed to repeat the review."""
    model, sheet, register = reviewed.model.provenance, reviewed.sheet, reviewed.register
    used, rows = reviewed.review.findings["specification"], register.rows
    in_error = register.count(rows.problems)
    ends = zip(("from", "to"), reviewed.review.terms.period, strict=True)
    asked = " ".join(f"{word} {date}" for word, date in ends if date)
    lines = [
        ("Results", (file_name or "a file with no name") if sheet else "sent as JSON"),
        ("File SHA-256", reviewed.sha256),
        ("Layout SHA-256", sheet.layout_sha256 if sheet else ""),
        ("Rows", f"{register.count(range(len(rows)))}, of which {in_error} in error"),
        ("Reviewed", f"the batches cast {asked}" if asked else "all the batches"),
        ("Specification SHA-256", used["sha256"] if used["name"] else ""),
        (
            "Changed for this report",
            "; ".join(used["amended"]).replace("_", " ").replace("=", " = "),
        ),
        ("Model", f"{model['id']}, which takes no part in acceptance"),
        ("Model SHA-256", model["sha256"]),
        ("Software", f"groutwall {model['groutwall_version']}"),
    ]
    return [(what, text) for what, text in lines if text]


def replacements(reviewed: ReviewedRun) -> list[str]:
    return [
        f'The column "{heading}" of the file was not used: one value was set for every row instead.'
        for heading in (reviewed.sheet.replaced if reviewed.sheet else ())
    ]


def remarks(reviewed: ReviewedRun) -> list[str]:
    notes = [*reviewed.review.findings["notes"], *reviewed.model.notes]
    return [
        *replacements(reviewed),
        *(note["message"] for note in notes),
        *(reviewed.sheet.told() if reviewed.sheet else ()),
    ]


def errors(register: Register) -> list[str]:
    return list(dict.fromkeys(map(register.error, sorted(register.rows.problems))))


def outliers(findings: Findings) -> list[Outlier]:
    """One for each batch and age, however many of its specimens are outliers."""
    of_set: dict[tuple[Any, ...], list[Outlier]] = defaultdict(list)
    for found in findings["outliers"]:
        of_set[found["name"], found["cast_date"], found["age_days"]].append(found)
    merged: list[Outlier] = []
    for first, *others in of_set.values():
        mpa = [figure(found["strength_mpa"]) for found in others]
        also = f" Also {joined(mpa)} MPa in the same batch." if others else ""
        merged.append(
            {**first, "detail": first["detail"] + also, "message": first["message"] + also}
        )
    return merged


def forecast_check(findings: Findings) -> str:
    check = findings["forecasts"]
    if not check["checked"]:
        return "The register has no result yet to check forecasts against."
    return (
        f"Made from what was known on the day, {counted(check['checked'], 'earlier forecast')} "
        f"would have erred by {check['mean_error_pct']:.1f}% on average, and "
        f"{check['coverage_pct']:.0f}% of the results lay within their 90% intervals."
    )


def early_warnings(findings: Findings) -> str:
    """It says that none was found only of the batches that could be forecast."""
    check, count = findings["forecasts"], len(findings["early_warnings"])
    if not check["awaiting"]:
        return "no batch awaits its strength"
    forecast = counted(check["forecast"], "batch that was", "batches that were")
    found = f"{count or 'none found'} among the {forecast} forecast"
    missed = counted(check["awaiting"] - check["forecast"], "batch", "batches")
    parts = [found] if check["forecast"] else []
    return "; ".join(
        parts + [f"{missed} could not be forecast"] * (check["awaiting"] > check["forecast"])
    )


def group_title(found: Acceptance, group: SetGroup) -> str:
    age = "" if group["age_days"] is None else f" at {group['age_days']:g} days"
    age = {"set": age, "core": "", "later": " at later ages"}[group["basis"]]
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
    lines += [*heading(reviewed), ("Early warnings", early_warnings(findings))]
    lines.append(("Forecasts", forecast_check(findings)))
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
    lines += [("Error", "", error) for error in errors(reviewed.register)]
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
        "Summary": _summary(reviewed, title, file_name),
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
