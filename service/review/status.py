"""One status for each batch and each location, by measurements alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from service.review.acceptance import why_lacking
from service.review.batches import CastBatch
from service.review.verdict import Failure, OpenPoint, Verdict

Status = Literal["failed", "open", "overdue", "pending", "unsampled", "passed"]

_WORST_FIRST: list[Status] = ["failed", "open", "overdue", "pending", "unsampled", "passed"]
_OF_OPEN_POINT: dict[str, Status] = {"overdue": "overdue", "not_yet_due": "pending"}
_DOUBTS_OF_ALL = {"open_column", "age_not_stated"}  # while one stands, no batch has passed


@dataclass(slots=True)
class Standing:
    status: Status
    codes: list[str] = field(default_factory=list)  # of its failures and open points
    decisive: bool = False  # some failure of it is one that the rule does not allow for

    def add(self, status: Status, code: str) -> None:
        self.status = worst((self.status, status))
        if code not in self.codes:
            self.codes.append(code)


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WORST_FIRST.index)


def of_batches(verdict: Verdict) -> dict[CastBatch, Standing]:
    """For the batches of the period. None passes that was not judged."""
    judged = _judged(verdict)
    otherwise: Status = "open" if verdict.outcome == "no_spec" else "unsampled"
    standings = {
        batch: Standing("passed" if batch in judged else otherwise)
        for batch in verdict.batches
        if batch.in_period
    }
    points = list(verdict.open_points)
    for tests, failures, open_points, _ in verdict.properties:
        points += open_points
        for failure in failures:
            _add_failure(standings[failure.set.batch], failure, tests.rule.limits_apply_to)
        for lacking in tests.lacking if verdict.outcome == "no_spec" else ():
            if lacking.batch in standings:  # with no limits, a result may still be awaited
                code = why_lacking(tests, lacking, verdict.as_of).code
                standings[lacking.batch] = Standing(_OF_OPEN_POINT.get(code, "open"), [code])
    for point in points:
        if point.batch in standings:
            standings[point.batch].add(_OF_OPEN_POINT.get(point.code, "open"), point.code)
    for code in sorted({point.code for point in points} & _DOUBTS_OF_ALL):
        for standing in standings.values():
            if standing.status == "passed":
                standing.add("open", code)
    _follow_castings(standings, judged)
    return standings


def _judged(verdict: Verdict) -> set[CastBatch]:
    """A slump passes a batch only where the hardened mix has no limits."""
    specified = [one.tests for one in verdict.properties if one.tests.is_specified]
    hardened = [tests for tests in specified if tests.measured.ages]
    sets = (one for tests in hardened or specified for one in (*tests.sets, *tests.cores))
    return {one.batch for one in sets if one.group.can_fail}


def _add_failure(standing: Standing, failure: Failure, limits_apply_to: str | None) -> None:
    """A batch does not fail by its neighbours' results, or by a specimen that its mean excuses."""
    if failure.clause != "required_share":
        is_excused = failure.clause == "specimen" and limits_apply_to != "specimens"
        is_own = not is_excused and failure.clause != "moving_average"
        standing.add("failed" if is_own else "passed", failure.clause)
        standing.decisive |= failure.decisive


def _follow_castings(standings: Mapping[CastBatch, Standing], judged: set[CastBatch]) -> None:
    """An unnamed line of another age has the worst status of its mix's judged lines of that day."""
    unnamed = {b: one for b, one in standings.items() if b.cast and not b.name.is_named}
    of_casting = defaultdict(set)
    for batch in judged & unnamed.keys():
        of_casting[batch.name].add(unnamed[batch].status)
    for batch, standing in unnamed.items():
        has_specimens = any(one.measured.ages for one in batch.results)
        if standing.status == "unsampled" and has_specimens and batch.name in of_casting:
            standing.status = worst(of_casting[batch.name])


def of_locations(
    verdict: Verdict, standings: Mapping[CastBatch, Standing]
) -> dict[str, tuple[Status, list[int]]]:
    """Each location's worst status, and the places of its batches among `standings`."""
    points: list[OpenPoint] = [point for one in verdict.properties for point in one.open_points]
    short = {point.subject for point in points if point.code == "location_unsampled"}
    places, statuses = defaultdict(list), defaultdict(set)
    for at, (batch, standing) in enumerate(standings.items()):
        if location := batch.name.location:
            places[location].append(at)
            statuses[location].add(standing.status)
    found = {}
    for location, own in statuses.items():
        # A truck with only a slump takes nothing from a location that has its sets.
        own = own | {"unsampled"} if location in short else own - {"unsampled"} or own
        found[location] = worst(own), places[location]
    return found
