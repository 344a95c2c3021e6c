"""`groutwall review`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from service.commands.options import add_answer, add_table, reading
from service.commands.results import deliver_table, is_page, is_workbook
from service.commands.shared import choose_model, tell_reading
from service.commands.spec import add_spec, add_terms, chosen_spec, terms
from service.commands.terminal import deliver, refuse_overwrite, say
from service.core.errors import InputError
from service.core.prose import counted, figure
from service.reading.sheet import read_file
from service.reports.review import report, summary, tables
from service.reports.review.reviewed import ReviewedRun, named_or_set, review_file
from service.review.answer.schema import Acceptance, Counts, ResultFinding
from service.review.batches import Period
from service.review.terms import Terms

_SHOWN = 20  # lines of a list: about a screenful


def add_arguments(parser: ArgumentParser) -> None:
    add_table(parser, "CSV or XLSX of results, with casting dates or in the order of casting")
    add_spec(parser)
    add_terms(parser)
    for end, which in (("from", "first"), ("to", "last")):
        parser.add_argument(
            f"--{end}",
            dest=f"cast_{end}",
            type=_date,
            metavar="YYYY-MM-DD",
            help=f"the period's {which} casting date",
        )
    parser.add_argument(
        "--as-of",
        type=_date,
        metavar="YYYY-MM-DD",
        help="the day of the review (default: that of the latest test)",
    )
    add_answer(parser)
    parser.add_argument(
        "--report",
        type=Path,
        metavar="OUT",
        help="also write the report, as .html or .xlsx; -o OUT.html writes it alone",
    )
    parser.add_argument("--title", default=summary.DEFAULT_TITLE, help="the report's title")


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError("write the date as YYYY-MM-DD") from None


def run(arguments: Namespace) -> int:
    """The exit status says whether every row could be read. It is not the verdict."""
    outputs = _outputs(arguments)
    specification = named_or_set(chosen_spec(arguments), arguments.set)
    period = Period(arguments.cast_from, arguments.cast_to)
    asked = Terms.of(specification, terms(arguments), period, arguments.as_of)
    data = read_file(arguments.file)
    model = choose_model(arguments, "strength")
    reviewed = review_file(model, data, reading(arguments), asked, arguments.extrapolate)
    for output in outputs:
        _write(reviewed, output, arguments.title, arguments.file.name)
    _tell(reviewed)
    return 1 if reviewed.register.rows.problems else 0


def _outputs(arguments: Namespace) -> list[Path | None]:
    outputs = [arguments.output]
    if path := arguments.report:
        if not (is_page(path) or is_workbook(path)):
            raise InputError("name the report .html or .xlsx; for a PDF, print the .html")
        outputs.append(path)
    for output in outputs:
        refuse_overwrite(output, arguments.file)
    return outputs


def _write(reviewed: ReviewedRun, output: Path | None, title: str, file_name: str) -> None:
    if is_page(output):
        return deliver(report.html(reviewed, title, file_name), output)
    workbook = is_workbook(output)
    tabs = tables.tabs(reviewed, title, file_name) if workbook else {}
    return deliver_table(tables.row_columns(reviewed, workbook), output, reviewed.sheet, after=tabs)


def _tell(reviewed: ReviewedRun) -> None:
    findings, register = reviewed.review.findings, reviewed.register
    if reviewed.sheet:
        tell_reading(reviewed.sheet)
    rows, errors = (
        counted(register.count(range(len(register.rows))), "row"),
        summary.errors(register),
    )
    rows += f" ({register.count(register.rows.problems)} in error)" if errors else ""
    cast = f" cast from {summary.period(reviewed)}" if findings["period"] else ""
    as_of = f", as of {findings['as_of']}" if findings["as_of"] else ""
    say(f"{rows}, {counted(findings['batches'], 'batch', 'batches')}{cast}{as_of}.")
    say(findings["verdict"]["message"])
    for reason in findings["verdict"]["reasons"]:
        say(f"  {reason}")
    for found in findings["acceptance"]:
        _tell_acceptance(found)
    _list("Void", _said(findings["void"]))
    if findings["results_checked"]:
        drift = f"Drift (about 1 false alarm in {findings['false_alarm_interval']} results)"
        _list(drift, _said(findings["drift"]), otherwise="none found")
        _list("Outliers", _said(summary.outliers(findings)), otherwise="none found")
    else:
        say("Drift and outliers: not checked.")
    if findings["spec"]:
        say(f"Early warnings: {summary.early_warnings(findings)}.")
        _lines(_said(findings["early_warnings"]))
    if findings["forecasts"]["checked"] or findings["forecasts"]["forecast"]:
        say(summary.forecast_check(findings))
    _list("Errors", errors)
    for remark in (*summary.replacements(reviewed), *(n["message"] for n in findings["notes"])):
        say(remark)


def _tell_acceptance(found: Acceptance) -> None:
    unit = found["unit"]
    say(f"{found['label']}: {summary.OUTCOMES[found['outcome']].lower()}")
    if found["specimens"]["tested"]:
        ages = sorted({age for group in found["groups"] if (age := group["age_days"])})
        at = f" at {', '.join(f'{age:g}' for age in ages)} days" if ages else ""
        if at and any(
            found["groups"][one["group"]]["basis"] != "set" for one in found["set_results"]
        ):
            at += " or later"
        each, sets = found["specimens"], found["sets"]
        say(f"  Specimens within the limits{at}: {_within(each)}.")
        say(f"  Sets whose mean is within them: {_within(sets)}.")
    for group in found["groups"][:_SHOWN]:
        mean, sd, cov = group["mean"], group["sd"], group["cov_pct"]
        if mean is not None and sd is not None and cov is not None:
            what = {"set": "sets", "core": "cores", "later": "later sets"}[group["basis"]]
            name = group["name"] and f" ({group['name']})"
            say(
                f"  {group['set_count']} {what}{name}: mean "
                f"{figure(mean)} {unit}, standard deviation {figure(sd)}, coefficient of "
                f"variation {cov:.1f}%."
            )
    for title, listed in (
        ("Failing the rule", [one for one in found["failures"] if one["decisive"]]),
        ("Beyond a limit, but not decisive", [f for f in found["failures"] if not f["decisive"]]),
        ("Open", found["open_points"]),
    ):
        _list(title, _said(listed), indent="  ")


def _within(counts: Counts) -> str:
    return "{within} of {tested} ({below} below, {above} above)".format_map(counts)


def _said(findings: Sequence[ResultFinding]) -> list[str]:
    return [finding["message"] for finding in findings]


def _list(title: str, lines: Sequence[str], indent: str = "", otherwise: str = "") -> None:
    if lines or otherwise:
        say(f"{indent}{title}: {len(lines) or otherwise}")
        _lines(lines, indent)


def _lines(lines: Sequence[str], indent: str = "") -> None:
    """The latest of a long list. A property's, which is indented, has the gravest first."""
    if len(lines) > _SHOWN:
        which = "first" if indent else "last"
        say(f"{indent}  The {which} {_SHOWN}; a workbook (-o OUT.xlsx) has them all.")
    for line in lines[:_SHOWN] if indent else lines[-_SHOWN:]:
        say(f"{indent}  {line}")
