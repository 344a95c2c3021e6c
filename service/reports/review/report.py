"""The acceptance report, as one printable page."""

import re
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from service.concrete.catalogue import SPECIMEN_ID, STRENGTH
from service.models.task import Task
from service.reading import roles
from service.reports import printing
from service.reports.chart import Chart
from service.reports.review import charts, summary
from service.reports.review.reviewed import ReviewedRun
from service.review.answer.schema import Findings, Named
from service.review.control.cusum import TUNING
from service.review.control.specimens import SMALLEST_GROUP
from service.review.grouping import grouped

# Beyond these a report is no longer one to print. It says what it leaves to the workbook.
_MOST_LINES, _MOST_SETS, _MOST_CHARTS = 100, 400, 8
_FEWEST_POINTS, _MOST_FORECASTS = 3, 100  # in one chart
_LONGEST_IN_FOOTER = 80  # characters; two such parts fill the two lines that the margin holds
# The notes that bear on what the report says. The others advise whoever runs the software.
_NOTES_FOR_A_CLIENT = (
    "lines_judged_alone", "reference_not_a_batch", "undated_rows",
    "spec_age_assumed", "limit_unlike_results", "short_run", "charted_by_day",
)  # fmt: skip
_OF_A_SET = ("set_mean", "moving_average", "later_result", "late_test", "wide_range", "short_set")
# In the reader's remarks: a heading of the user's own, in quotes, or else a field's name.
_QUOTED_OR_FIELD = re.compile(r'"[^"]*"|\b[a-z][a-z0-9]*(?:_[a-z0-9]+)+\b')
_STATUSES = {
    "failed": "beyond limit",
    "open": "open",
    "overdue": "overdue",
    "pending": "awaited",
    "unsampled": "no set yet",
    "passed": "passed",
}


def html(reviewed: ReviewedRun, title: str, file_name: str) -> bytes:
    findings = reviewed.review.findings
    # The starter rests on no test, so to differ from it says nothing of the plant.
    kinds: list[str] = ["change"] if reviewed.model.card.basis == "starter" else list(TUNING)
    failures = _of_each_property(findings, "failures")
    notes = [note["message"] for note in findings["notes"] if note["code"] in _NOTES_FOR_A_CLIENT]
    told = reviewed.sheet.remarks if reviewed.sheet else []  # such as the rows that were left out
    notes += [_in_plain_words(sentence, reviewed.model.task) for sentence in told]
    drawn, left_out = _control_charts(reviewed, kinds)
    return printing.render(
        "review/report.html",
        title=title,
        findings=findings,
        heading=summary.heading(reviewed),
        footer=_footer(title, findings["specification"]["heading"]),
        is_simulated=reviewed.is_simulated,
        replacements=summary.replacements(reviewed),
        decisive=[failure for failure in failures if failure["decisive"]],
        allowed=[failure for failure in failures if not failure["decisive"]],
        open_points=_open_points(reviewed),
        drift=[found for found in findings["drift"] if found["kind"] in kinds],
        labels={found["property"]: found["label"] for found in findings["acceptance"]},
        ahead=sorted(
            (b for b in findings["by_batch"] if b["forecast"]), key=lambda b: not b["warning"]
        ),
        forecast_charts=_forecast_charts(findings),
        charts=drawn,
        charts_left_out=left_out,
        notes=notes,
        identities=summary.identities(reviewed, file_name),
        carried=_Labels(reviewed).of,
        # Where each row is a numbered specimen, its labels say nothing of the batch's slump.
        has_specimen_ids=SPECIMEN_ID.name in reviewed.register.rows.labels,
        statuses=_STATUSES,
        words=summary,
        most_lines=_MOST_LINES,
        most_sets=_MOST_SETS,
    )


def _footer(title: str, heading: Mapping[str, str]) -> str:
    """So that a loose page can be traced to its report."""
    number = heading.get("report_number")
    parts = (heading.get("project") or title, number and f"Report {number}")
    return " · ".join(
        part if len(part) <= _LONGEST_IN_FOOTER else f"{part[:_LONGEST_IN_FOOTER]}…"
        for part in parts
        if part
    )


def _in_plain_words(remark: str, task: Task) -> str:
    """With each field called by its label, as "specimen size" for `specimen_size_mm`."""
    fields = roles.of_task(task)
    return _QUOTED_OR_FIELD.sub(
        lambda found: fields[found[0]].label.lower() if found[0] in fields else found[0], remark
    )


def _of_each_property(findings: Findings, part: str) -> list[dict[str, Any]]:
    acceptance: list[Any] = findings["acceptance"]
    return [one | {"label": found["label"]} for found in acceptance for one in found[part]]


def _open_points(reviewed: ReviewedRun) -> list[dict[str, Any]]:
    """Less the strengths that are not yet due, where the table of forecasts lists them."""
    findings = reviewed.review.findings
    forecast = {(one["name"], one["cast_date"]) for one in findings["by_batch"] if one["forecast"]}
    points = [
        point
        for point in _of_each_property(findings, "open_points")
        if (point["code"], point["label"]) != ("not_yet_due", STRENGTH.label)
        or (point["name"], point["cast_date"]) not in forecast
    ]
    for point in findings["verdict"]["open_points"]:
        row = point["index"] if point["code"] == "row_in_error" else None
        points.append(
            {**point, "detail": point["detail"] if row is None else reviewed.register.error(row)}
        )
    return sorted(points, key=lambda point: point["code"] == "not_yet_due")


class _Labels:
    """What the file's own columns of labels say of a result, such as a core's depth."""

    def __init__(self, reviewed: ReviewedRun) -> None:
        self._columns = reviewed.sheet.carried if reviewed.sheet else {}
        self._set_of_row = {
            specimen.row: one
            for assessment in (reviewed.review.verdict.properties if self._columns else ())
            for one in (*assessment.tests.sets, *assessment.tests.later)
            for specimen in one.specimens
            if len(one.specimens) > 1
        }

    def of(self, named: Named) -> str:
        """A set is named by its first row, but has the labels of all its specimens."""
        row = named["index"]
        if row is None or named.get("code") == "required_share":  # a share is of no one row
            return ""
        is_of_set = "specimens" in named or named.get("code") in _OF_A_SET
        whole = self._set_of_row.get(row) if is_of_set else None
        rows = [specimen.row for specimen in whole.specimens] if whole else [row]
        said = {
            heading: ", ".join(dict.fromkeys(texts[at] for at in rows if texts[at]))
            for heading, texts in self._columns.items()
        }
        return "; ".join(f"{heading}: {text}" for heading, text in said.items() if text)


def _forecast_charts(findings: Findings) -> list[Chart]:
    """The latest batches of each mix."""
    forecast = (one for one in findings["by_batch"] if one["forecast"] or one["checked_forecast"])
    of_mix = grouped(forecast, itemgetter("mix_id"))
    longest = sorted(of_mix.items(), key=lambda mix: -len(mix[1]))[:_MOST_CHARTS]
    return [
        charts.forecast_chart(
            f"Forecasts and results{f': {name}' if name else ''} (MPa)", batches[-_MOST_FORECASTS:]
        )
        for name, batches in longest
        if len(batches) >= _FEWEST_POINTS
    ]


def _control_charts(reviewed: ReviewedRun, kinds: list[str]) -> tuple[list[Chart], int]:
    """Those with the most points, and how many others there are."""
    control = reviewed.review.control
    shown = (
        pair._replace(points=[one for one in pair.points if one.batch.in_period])
        for pair in control.charts
    )
    pairs = [pair for pair in shown if len(pair.points) >= SMALLEST_GROUP]
    drawn, wanted = [], len(pairs)
    for found in reviewed.review.findings["acceptance"]:
        by_group = grouped(found["set_results"], itemgetter("group"))
        long_enough = [results for results in by_group.values() if len(results) >= _FEWEST_POINTS]
        wanted += len(long_enough)
        for results in sorted(long_enough, key=len, reverse=True)[:_MOST_CHARTS]:
            group = found["groups"][results[0]["group"]]
            title = f"{summary.group_title(found, group)} ({found['unit']})"
            drawn.append(charts.set_chart(title, group, results))
    pairs.sort(key=lambda pair: -len(pair.points))
    drawn += [charts.cusum_chart(pair, control.alarms, kinds) for pair in pairs[:_MOST_CHARTS]]
    return drawn, wanted - len(drawn)
