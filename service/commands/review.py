"""`groutwall review`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from service.commands.options import add_answer, add_list, add_table, reading
from service.commands.results import deliver_table, is_workbook
from service.commands.shared import choose_model, tell_reading
from service.commands.terminal import deliver, refuse_overwrite, say
from service.core.errors import InputError
from service.core.prose import counted, figure
from service.quality.review.rule import ReviewRule, terms_of
from service.quality.review.schema import Acceptance, Counts, ResultFinding
from service.reading.sheet import read_file
from service.reports.review import report, summary
from service.reports.review.reading import ReviewedRun, review_file

_SHOWN = 20  # lines of a list: about a screenful


def add_arguments(parser: ArgumentParser) -> None:
    add_table(parser, "CSV or XLSX of results, with casting dates or in the order of casting")
    parser.add_argument(
        "--spec-age-days",
        type=float,
        metavar="DAYS",
        help="the age that the spec is for (default: 28, unless the run skips it for a later one)",
    )
    add_list(
        parser,
        "--rule",
        "[PROPERTY.]CLAUSE=VALUE",
        "the acceptance rule, for strength unless a property is named: "
        f"{', '.join(ReviewRule.model_fields)}",
    )
    for end, which in (("from", "first"), ("to", "last")):
        parser.add_argument(
            f"--{end}",
            dest=f"cast_{end}",
            type=_date,
            metavar="YYYY-MM-DD",
            help=f"the period's {which} casting date",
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
    terms = terms_of(
        arguments.rule,
        spec_age_days=arguments.spec_age_days,
        cast_from=arguments.cast_from,
        cast_to=arguments.cast_to,
    )
    data = read_file(arguments.file)
    model = choose_model(arguments, "strength")
    reviewed = review_file(model, data, reading(arguments), terms, arguments.extrapolate)
    for output in outputs:
        _write(reviewed, output, arguments.title, arguments.file.name)
    _tell(reviewed)
    return 1 if reviewed.run.rows.problems else 0


def _is_page(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() in (".html", ".htm")


def _outputs(arguments: Namespace) -> list[Path | None]:
    outputs = [arguments.output]
    if path := arguments.report:
        if not (_is_page(path) or is_workbook(path)):
            raise InputError("name the report .html or .xlsx; for a PDF, print the .html")
        outputs.append(path)
    for output in outputs:
        refuse_overwrite(output, arguments.file)
    return outputs


def _write(reviewed: ReviewedRun, output: Path | None, title: str, file_name: str) -> None:
    if _is_page(output):
        return deliver(report.html(reviewed, title, file_name), output)
    workbook = is_workbook(output)
    tabs = summary.tabs(reviewed, title, file_name) if workbook else {}
    return deliver_table(
        summary.row_columns(reviewed, workbook), output, reviewed.sheet, after=tabs
    )


def _tell(reviewed: ReviewedRun) -> None:
    findings, errors = reviewed.review.findings, summary.errors(reviewed, period_only=False)
    if reviewed.sheet:
        tell_reading(reviewed.sheet)
    rows = counted(reviewed.run.count(range(len(reviewed.run.rows))), "row")
    if errors:
        uncounted = reviewed.review.uncounted
        left_out = "not" if uncounted == len(errors) else f"{uncounted} of them not"
        rows += f" ({len(errors)} in error, and {left_out} counted)"
    cast = f" cast from {summary.period(reviewed)}" if findings["period"] else ""
    say(f"{rows}, {counted(findings['batches'], 'batch', 'batches')}{cast}.")
    say(findings["verdict"]["message"])
    for reason in findings["verdict"]["reasons"]:
        say(f"  {reason}")
    for found in findings["acceptance"]:
        _tell_acceptance(found)
    if findings["results_checked"]:
        interval = findings["false_alarm_interval"]
        _list(f"Drift (a false alarm at most once in {interval} results)", _said(findings["drift"]))
        _list("Outliers", summary.outliers(reviewed))
    else:
        say("Drift and outliers: not checked.")
    if findings["spec"]:
        partly = any(note["code"] == "no_forecast" for note in findings["notes"])
        title = "Early warnings" + " (not every batch could be forecast)" * partly
        _list(title, _said(findings["early_warnings"]))
    if errors:
        _list("Errors", errors)
    for note in findings["notes"]:
        say(note["message"])


def _tell_acceptance(found: Acceptance) -> None:
    unit = found["unit"]
    say(f"{found['label']}: {summary.OUTCOMES[found['outcome']].lower()}")
    if found["specimens"]["tested"]:
        ages = sorted({age for group in found["groups"] if (age := group["age_days"])})
        at = f" at {', '.join(f'{age:g}' for age in ages)} days" if ages else ""
        each, sets = found["specimens"], found["sets"]
        say(
            f"  Within the spec{at}: {each['within']} of {each['tested']} {_sides(each)}, "
            "by specimen."
        )
        say(
            f"  Beyond it by their mean: {sets['below'] + sets['above']} of {sets['tested']} sets "
            f"{_sides(sets)}."
        )
    for group in found["groups"][:_SHOWN]:
        mean, sd, cov = group["mean"], group["sd"], group["cov_pct"]
        if mean is not None and sd is not None and cov is not None:
            say(
                f"  {group['set_count']} sets{group['name'] and ' of '}{group['name']}: mean "
                f"{figure(mean)} {unit}, standard deviation {figure(sd)}, coefficient of "
                f"variation {cov:.1f}%."
            )
    for title, listed in (("Beyond a limit", found["failures"]), ("Untested", found["untested"])):
        if listed:
            _list(title, _said(listed), indent="  ", latest=False)


def _sides(counts: Counts) -> str:
    return f"({counts['below']} below, {counts['above']} above)"


def _said(findings: Sequence[ResultFinding]) -> list[str]:
    return [finding["message"] for finding in findings]


def _list(title: str, lines: Sequence[str], indent: str = "", latest: bool = True) -> None:
    """Of a long list, the latest lines matter most, unless it has the gravest first."""
    say(f"{indent}{title}: {len(lines) or 'none found'}")
    if len(lines) > _SHOWN:
        which = "last" if latest else "first"
        say(f"{indent}  The {which} {_SHOWN}; a workbook (-o OUT.xlsx) has them all.")
    for line in lines[-_SHOWN:] if latest else lines[:_SHOWN]:
        say(f"{indent}  {line}")
