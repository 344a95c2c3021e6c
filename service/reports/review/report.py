"""The acceptance report: one HTML file with no script and no link, made to be printed.

It holds no time of day, so the same file, model and terms always give the same bytes.
"""

from collections import defaultdict
from functools import cache
from typing import TYPE_CHECKING

from service.core.prose import figure
from service.quality.review.schema import SetResult
from service.reports.review import charts, summary
from service.reports.review.reading import ReviewedRun

if TYPE_CHECKING:
    from jinja2 import Template

# Beyond these a report is no longer one to print. It says what it leaves to the workbook.
_MOST_LINES, _MOST_SETS, _MOST_CHARTS = 100, 400, 8
_WHOLE_NUMBERS_FROM = 99.5  # where three significant digits leave no decimals


@cache
def _template() -> "Template":
    import jinja2  # only a report needs it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = _figure
    return environment.get_template("report.html")


def _figure(value: float | None, *limits: float | None) -> str:
    """With the digits that show on which side of the nearest limit it lies."""
    if value is None:
        return ""
    given = [limit for limit in limits if limit is not None]
    text = figure(value, *sorted(given, key=lambda limit: abs(limit - value))[:1])
    # Zeros at the end keep a column of strengths in line: 2.40 above 2.37.
    return max(text, f"{value:#.3g}", key=len) if value < _WHOLE_NUMBERS_FROM else text


def html(reviewed: ReviewedRun, title: str, file_name: str) -> bytes:
    drawn, left_out = _charts(reviewed)
    return (
        _template()
        .render(
            title=title,
            findings=reviewed.review.findings,
            period=summary.period(reviewed),
            is_simulated=reviewed.is_simulated,
            identities=summary.identities(reviewed, file_name),
            remarks=summary.remarks(reviewed),
            errors=summary.errors(reviewed),
            outliers=summary.outliers(reviewed),
            name=reviewed.run.name,
            charts=drawn,
            charts_left_out=left_out,
            frame=charts,
            words=summary,
            most_lines=_MOST_LINES,
            most_sets=_MOST_SETS,
        )
        .encode()
    )


def _charts(reviewed: ReviewedRun) -> tuple[list[charts.Chart], int]:
    """Those with the most points, and how many others there are."""
    review, run = reviewed.review, reviewed.run

    def label(row: int) -> str:
        return str(review.batches.cast_date[row].item() or run.references[row] or run.place(row))

    drawn, wanted = [], len(review.traces)
    for found in review.findings["acceptance"]:
        by_group: dict[int, list[SetResult]] = defaultdict(list)
        for result in found["set_results"]:
            by_group[result["group"]].append(result)
        long_enough = [results for results in by_group.values() if len(results) > 1]
        wanted += len(long_enough)
        for results in sorted(long_enough, key=len, reverse=True)[:_MOST_CHARTS]:
            group = found["groups"][results[0]["group"]]
            title = f"{summary.group_title(found, group)} ({found['unit']})"
            drawn.append(charts.set_chart(title, group, results, label))
    traces = sorted(review.traces, key=lambda trace: len(trace.rows), reverse=True)
    drawn += [charts.cusum_chart(trace, label) for trace in traces[:_MOST_CHARTS]]
    return drawn, wanted - len(drawn)
