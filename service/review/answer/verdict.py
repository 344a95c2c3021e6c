"""The verdict as JSON: each property's figures and findings, and the reasons for the whole."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import fsum, sqrt
from operator import itemgetter
from typing import Any, Literal, cast

from service.concrete.records import Result
from service.review.answer import wording
from service.review.answer.schema import (
    Acceptance,
    AcceptanceVerdict,
    Counts,
    FailureFinding,
    Named,
    OpenFinding,
    Reason,
    ResultFinding,
    SetGroup,
    SetResult,
    SetStatistics,
)
from service.review.grouping import grouped
from service.review.sets import Group, Set, Tests, by_group, in_period
from service.review.verdict import Assessment, Failure, OpenPoint, Verdict

_DIGITS = 6  # of a figure in the answer: more than any test has, and none that is only arithmetic
_NAMED = 10  # in one reason
_UNTESTED = ("not_yet_due", "overdue", "late_test")


def rounded(value: float, digits: int = _DIGITS) -> float:
    return float(f"{value:.{digits}g}")


class Namer:
    """Names results as the user knows them. `place` says where a row stands in the file."""

    def __init__(self, place: Callable[[int], str]) -> None:
        self.place = place

    def named(self, results: Sequence[Result]) -> Named:
        """By the first of them, with the remarks of all."""
        first = results[0]
        return {
            "index": first.row,
            "name": wording.batch_name(first) or first.specimen_id or self.place(first.row),
            "reference": first.batch.reference or None,
            "location": first.batch.location or None,
            "cast_date": first.batch.cast_date or None,
            "remarks": wording.remarks(results),
        }

    def in_full(self, named: Named) -> str:
        """With its row, by which it can be found."""
        place = named["name"] if named["index"] is None else self.place(named["index"])
        return place if named["name"] == place else f"{named['name']} ({place})"

    def finding(self, results: Sequence[Result], detail: str, subject: str = "") -> ResultFinding:
        """About these results, and named by the first of them unless it is about `subject`."""
        unnamed = dict.fromkeys(Named.__annotations__) | {"name": subject, "remarks": ""}
        named = self.named(results) if results else cast(Named, unnamed)
        named["name"] = subject or named["name"]
        core_id = results[0].specimen_id if len(results) == 1 and results[0].is_core else ""
        if core_id not in named["name"]:
            named["name"] += f" / {core_id}"
        said = f' Remarks: "{named["remarks"]}"' if named["remarks"] else ""
        name = self.in_full(named)
        message = f"{name}: {detail}{said}" if name else detail[0].upper() + detail[1:]
        age_days = results[0].age_days if results else None
        return {**named, "age_days": age_days, "detail": detail, "message": message}


def verdict_of(verdict: Verdict, namer: Namer) -> tuple[AcceptanceVerdict, list[Acceptance]]:
    acceptance, details = [], []
    for assessment in verdict.properties:
        found = _acceptance(assessment, namer)
        failed = [failure for failure in found["failures"] if failure["decisive"]]
        reasons = _reasons(failed, "failure", namer) + _reasons(found["open_points"], "open", namer)
        found["reasons"] = [reason["message"] for reason in reasons]
        for reason in reasons:
            reason["property"] = found["property"]
            reason["message"] = f"{found['label']}: {reason['message']}"
        acceptance.append(found)
        details += reasons
    for_all = _open_points(verdict.open_points, namer)
    details += _reasons(for_all, "open", namer)
    whole: AcceptanceVerdict = {
        "outcome": verdict.outcome,
        "message": wording.OUTCOMES[verdict.outcome],
        "reasons": [reason["message"] for reason in details],
        "details": details,
        "open_points": for_all,
    }
    return whole, acceptance


def _reasons(
    findings: Iterable[FailureFinding | OpenFinding], kind: Literal["failure", "open"], namer: Namer
) -> list[Reason]:
    """One for each code."""
    reasons: list[Reason] = []
    for code, found in grouped(findings, itemgetter("code")).items():
        named: dict[str, ResultFinding] = {}
        for finding in filter(itemgetter("name"), found):
            named.setdefault(finding["name"], finding)
        first = list(named.values())[:_NAMED]
        listed = ", ".join(
            namer.in_full(one) + (one["remarks"] and f' "{one["remarks"]}"') for one in first
        )
        listed += f" and {len(named) - _NAMED} more" if len(named) > _NAMED else ""
        summary = wording.summary(code, len(found))
        reasons.append(
            {
                "code": code,
                "kind": kind,
                "property": None,
                "count": len(found),
                "summary": summary,
                "names": [one["name"] for one in first],
                "message": f"{summary}: {listed}." if listed else f"{summary}.",
            }
        )
    return reasons


def counted_sets(assessment: Assessment) -> list[Set]:
    """The period's sets and cores, and its later sets that failed: the others show nothing."""
    tests, failed = assessment.tests, {failure.set for failure in assessment.failures}
    return in_period([*tests.sets, *tests.cores, *filter(failed.__contains__, tests.later)])


def _acceptance(assessment: Assessment, namer: Namer) -> Acceptance:
    tests, counted = assessment.tests, counted_sets(assessment)
    listed = set(counted)
    other_later = [one for one in in_period(tests.later) if one not in listed]
    groups = by_group([*counted, *other_later])
    places = {group: at for at, group in enumerate(groups)}
    described = [_group(group, sets) for group, sets in groups.items()]
    failures = [_failure(failure, tests, namer) for failure in assessment.failures]
    open_points = _open_points(assessment.open_points, namer)
    return {
        "property": tests.measured.name,
        "label": tests.measured.label,
        "unit": tests.measured.unit,
        "outcome": assessment.outcome,
        "reasons": [],
        "rule": wording.of_rule(tests.rule, tests.measured) if tests.is_specified else [],
        **_statistics(counted),
        "groups": described,
        "failures": sorted(failures, key=lambda failure: not failure["decisive"]),
        "open_points": open_points,
        "untested": [point for point in open_points if point["code"] in _UNTESTED],
        "set_results": [_set_result(one, places[one.group], namer) for one in counted],
        "later_results": [_set_result(one, places[one.group], namer) for one in other_later],
    }


def _failure(failure: Failure, tests: Tests, namer: Namer) -> FailureFinding:
    detail, group = wording.of_failure(failure, tests), failure.set.group
    finding = namer.finding(
        failure.results, detail, "" if failure.results else wording.group_name(group)
    )
    if not failure.results:
        finding["index"], finding["age_days"] = failure.set.specimens[0].row, group.age_days
    return {
        **finding,
        "clause": failure.clause,
        "code": failure.clause,
        "decisive": failure.decisive,
        "value": rounded(failure.value),
        "limit": failure.limit,
        "side": failure.side,
    }


def _open_points(points: Iterable[OpenPoint], namer: Namer) -> list[OpenFinding]:
    """Results that are not yet due come last. A point that two clauses raise is given once."""
    found: dict[tuple[Any, ...], OpenFinding] = {}
    for point in sorted(points, key=lambda point: point.code == "not_yet_due"):
        subject = point.subject
        name = wording.group_name(subject) if isinstance(subject, Group) else subject
        finding = namer.finding(point.results, wording.of_open_point(point), name)
        if point.code in _UNTESTED:
            finding["age_days"] = point.required
        key = point.code, finding["index"], subject, finding["detail"]
        found[key] = {**finding, "code": point.code}
    return list(found.values())


def _counts(verdicts: Iterable[str | None]) -> Counts:
    """The share is rounded down, so that it reads 1 only if all are within."""
    count = Counter(verdicts)
    tested, within = count.total() - count[None], count["within"]
    share = within * 1000 // tested / 1000 if tested else None
    return Counts(
        tested=tested, within=within, below=count["below"], above=count["above"], share_within=share
    )


def _statistics(sets: Sequence[Set]) -> SetStatistics:
    """The standard deviation is that of a sample, which divides by n - 1."""
    means, count = [one.mean.value for one in sets], len(sets)
    mean = fsum(means) / count if count else 0
    sd = sqrt(fsum((value - mean) ** 2 for value in means) / (count - 1)) if count > 1 else None
    return {
        "set_count": count,
        "mean": rounded(mean) if count else None,
        "sd": None if sd is None else rounded(sd),
        "cov_pct": rounded(100 * sd / mean, 4) if sd is not None and mean else None,
        "sets": _counts(one.mean.against(one.group.window) for one in sets),
        "specimens": _counts(f.against(one.group.window) for one in sets for f in one.figures),
    }


def _group(group: Group, sets: Sequence[Set]) -> SetGroup:
    return {
        "name": wording.group_name(group),
        "basis": group.basis,
        "age_days": group.age_days,
        "min": group.window.least,
        "max": group.window.most,
        "specimen_min": group.specimen_window.least,
        "specimen_max": group.specimen_window.most,
        "moving_average_min": group.average_window.least,
        "moving_average_max": group.average_window.most,
        **_statistics(sets),
    }


def _set_result(one: Set, group: int, namer: Namer) -> SetResult:
    specimens, (mean, low, high) = one.specimens, one.mean
    bound: Any = None if low == high else "".join(sorted({each.bound for each in specimens}))
    return {
        **namer.named(specimens),
        "group": group,
        "specimen_id": ", ".join([s.specimen_id for s in specimens if s.specimen_id]) or None,
        "age_days": specimens[0].age_days,
        "specimens": len(specimens),
        "mean": rounded(mean),
        "bound": bound,
        "lowest": rounded(min(one.figures).value),
        "highest": rounded(max(one.figures).value),
        "moving_average": rounded(one.average.value) if one.average else None,
        "in_spec": one.mean.against(one.group.window),
    }
