"""From each property's assessment to an outcome, with its reasons.

Results are `accepted` only if nothing has failed and nothing is left open.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from service.core.prose import counted
from service.quality.review import open_points
from service.quality.review.acceptance import Assessment
from service.quality.review.failures import failures_of
from service.quality.review.schema import (
    Acceptance,
    AcceptanceVerdict,
    Failure,
    Outcome,
    ResultFinding,
)

_FAILED = {  # by clause: one failure, and several
    "set_mean": ("set has a mean beyond the limits", "sets have a mean beyond the limits"),
    "specimen": ("specimen is beyond the limits", "specimens are beyond the limits"),
    "specimen_bound": (
        "specimen is beyond the floor or ceiling",
        "specimens are beyond the floor or ceiling",
    ),
    "moving_average": (
        "moving average is beyond its limits",
        "moving averages are beyond their limits",
    ),
}
_MESSAGES: dict[Outcome, str] = {
    "accepted": "Accepted: the results meet the spec.",
    "not_accepted": "Not accepted: the results do not meet the spec.",
    "undecided": "Undecided: nothing has failed the rule, but the results cannot be accepted yet.",
    "no_spec": "No spec: give spec_min_mpa or spec_max_mpa, or limits on another property.",
}


def conclude(
    assessment: Assessment, untested: list[ResultFinding], open_for_all: Sequence[str]
) -> Acceptance:
    """`open_for_all` has the open points of the whole run."""
    measured, failures = assessment.measured, failures_of(assessment)
    outcome: Outcome = "no_spec"
    reasons: list[str] = []
    if specified := assessment.bound.any():
        failed = list(_failed(failures))
        still_open = list(open_points.of_property(assessment, untested))
        if failed:
            outcome = "not_accepted"
        else:
            outcome = "undecided" if still_open or open_for_all else "accepted"
        reasons = [*failed, *still_open]
    return {
        "property": measured.name,
        "label": measured.label,
        "unit": measured.unit,
        "outcome": outcome,
        "reasons": reasons,
        "rule": assessment.rule.sentences(measured) if specified else [],
        **assessment.totals(),
        "groups": assessment.groups,
        "failures": failures,
        "untested": untested,
        "set_results": assessment.set_results(),
    }


def _failed(failures: list[Failure]) -> Iterator[str]:
    decisive = [failure for failure in failures if failure["decisive"]]
    for clause, count in Counter(failure["clause"] for failure in decisive).items():
        if clause in _FAILED:
            yield f"{counted(count, *_FAILED[clause])}."
        else:
            others = f" {counted(count - 1, 'other group falls', 'other groups fall')} short too."
            first = next(failure for failure in decisive if failure["clause"] == clause)
            yield first["message"] + (others if count > 1 else "")


def verdict(properties: Sequence[Acceptance], open_for_all: Sequence[str]) -> AcceptanceVerdict:
    """The worst of the properties' outcomes."""
    outcomes = {found["outcome"] for found in properties}
    worst_first: tuple[Outcome, ...] = ("not_accepted", "undecided", "accepted")
    outcome: Outcome = next((worst for worst in worst_first if worst in outcomes), "no_spec")
    reasons = [f"{found['label']}: {reason}" for found in properties for reason in found["reasons"]]
    return {"outcome": outcome, "message": _MESSAGES[outcome], "reasons": [*reasons, *open_for_all]}
