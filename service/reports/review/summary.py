"""A review in the short sentences that the report, the workbook and the command share."""

from operator import itemgetter

from service.core.prose import counted, figure, joined
from service.reports.review.reviewed import ReviewedRun
from service.review.answer.schema import Acceptance, Findings, Outlier, SetGroup
from service.review.grouping import grouped
from service.review.register import Register
from service.review.verdict import Outcome

DEFAULT_TITLE = "Acceptance report"
OUTCOMES: dict[Outcome, str] = {
    "accepted": "Accepted",
    "not_accepted": "Not accepted",
    "undecided": "Undecided",
    "no_spec": "No limits",
}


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
    of_set = grouped(findings["outliers"], itemgetter("name", "cast_date", "age_days"))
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
