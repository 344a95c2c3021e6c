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
_OF_SEVERAL_BATCHES = ("required_share", "moving_average")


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
    """For the batches of the period. One that has specimens and no limits for them is open."""
    judged: set[CastBatch] = set()
    points = list(verdict.open_points)
    needs_specimens = any(
        p.tests.measured.ages and p.tests.is_specified for p in verdict.properties
    )
    for tests, _, open_points, _ in verdict.properties:
        points += open_points
        if tests.measured.ages or not needs_specimens:
            judged |= {one.batch for one in (*tests.sets, *tests.cores) if one.group.can_fail}
        if verdict.outcome == "no_spec":
            points += (why_lacking(tests, one, verdict.as_of) for one in tests.lacking)
    sampled = {b for b in verdict.batches if any(one.measured.ages for one in b.results)}
    standings = {
        batch: Standing("passed" if batch in judged or batch in sampled else "unsampled")
        for batch in verdict.batches
        if batch.in_period
    }
    for assessment in verdict.properties:
        for failure in assessment.failures:
            _add_failure(
                standings[failure.set.batch], failure, assessment.tests.rule.limits_apply_to
            )
    for point in points:
        if point.batch in standings:
            standings[point.batch].add(_OF_OPEN_POINT.get(point.code, "open"), point.code)
    _open_what_was_not_judged(verdict, standings, judged)
    return standings


def _add_failure(standing: Standing, failure: Failure, limits_apply_to: str | None) -> None:
    """A batch does not fail by its neighbours' results, or by a specimen that its mean excuses."""
    if failure.clause == "required_share":
        return
    is_excused = failure.clause == "specimen" and limits_apply_to != "specimens"
    is_own = not is_excused and failure.clause not in _OF_SEVERAL_BATCHES
    standing.add("failed" if is_own else "passed", failure.clause)
    standing.decisive |= failure.decisive


def _open_what_was_not_judged(
    verdict: Verdict, standings: Mapping[CastBatch, Standing], judged: set[CastBatch]
) -> None:
    """Nothing passes unjudged, or under a doubt about how the whole register was read."""
    everywhere = [point for one in verdict.properties for point in one.open_points]
    doubts = {p.code for p in (*verdict.open_points, *everywhere)} & {
        "open_column",
        "age_not_stated",
    }
    made = {batch.name for batch in judged}  # an unnamed line may be one of a tested casting
    for batch, standing in standings.items():
        if standing.status == "passed":
            for code in sorted(doubts):
                standing.add("open", code)
            if batch not in judged and not (batch.cast and batch.name in made):
                standing.add("open", "no_limits")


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
