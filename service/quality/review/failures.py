"""Each clause of a rule applied, and whatever is beyond a limit put into words."""

from collections.abc import Iterator

import numpy as np

from service.concrete.conformity import BELOW
from service.core.arrays import Floats
from service.core.prose import figure
from service.quality.review.acceptance import Assessment, Ends
from service.quality.review.schema import Clause, Failure
from service.quality.review.sets import Sets, against, is_beyond
from service.quality.review.specimens import Specimens


def failures_of(assessment: Assessment) -> list[Failure]:
    """With those that the rule does not allow for first."""
    rule, specimens, sets = assessment.rule, assessment.specimens, assessment.sets
    by_specimen = rule.limits_apply_to == "specimens"
    all_must_pass = rule.required_share_pct is None
    bounds = assessment.specimen_ends(specimens.row)
    found = [
        *_short_shares(assessment),
        *_beyond(assessment, "specimen_bound", specimens, specimens.value, bounds, decisive=True),
        *_beyond(
            assessment, "moving_average", sets, assessment.averages,
            assessment.average_ends(sets.row), decisive=True,
        ),
    ]  # fmt: skip

    # A specimen is reported once: by its floor or ceiling, by its set, or else by the limits.
    reported = is_beyond(against(specimens.value, *bounds))
    if not by_specimen:
        ends = assessment.ends(sets.row)
        found += _beyond(assessment, "set_mean", sets, sets.mean, ends, all_must_pass)
        reported |= np.isin(assessment.set_of, np.flatnonzero(is_beyond(assessment.set_codes)))
    rest, decisive = specimens.take(~reported), by_specimen and all_must_pass
    found += _beyond(assessment, "specimen", rest, rest.value, assessment.ends(rest.row), decisive)
    return sorted(found, key=lambda failure: not failure["decisive"])


def _beyond(
    assessment: Assessment,
    clause: Clause,
    tested: Sets | Specimens,
    values: Floats,
    ends: Ends,
    decisive: bool,
) -> Iterator[Failure]:
    measured, codes = assessment.measured, against(values, *ends)
    what = {
        "set_mean": "the set's mean",
        "moving_average": f"the average of {assessment.rule.moving_average_sets} sets to this one",
    }.get(clause, "one specimen")
    low, high = ("floor", "ceiling") if clause == "specimen_bound" else ("minimum", "maximum")
    for at in np.flatnonzero(is_beyond(codes)).tolist():
        if codes[at] == BELOW:
            side, limit = f"below the {low}", ends[0][at]
        else:
            side, limit = f"above the {high}", ends[1][at]
        age = f" at {tested.age_days[at]:g} days" if measured.ages else ""
        message = (
            f"{what} is {figure(values[at], limit)} {measured.unit}{age}, "
            f"{side} of {limit:g} {measured.unit}."
        )
        finding = assessment.scope.run.finding(tested.row[at], tested.age_days[at], message)
        yield {**finding, "clause": clause, "decisive": decisive}


def _short_shares(assessment: Assessment) -> Iterator[Failure]:
    """A share that is exactly the required one, as 9 of 10 is 90%, passes."""
    required = assessment.rule.required_share_pct or 0
    what = assessment.rule.limits_apply_to or "sets"
    for row, group in zip(assessment.group_rows.tolist(), assessment.groups, strict=True):
        within, tested = group[what]["within"], group[what]["tested"]
        if tested and (share := 100 * within / tested) < required:
            name = f" of {group['name']}" if group["name"] else ""
            yield {
                "index": row,
                "reference": None,
                "age_days": group["age_days"],
                "message": f"{within} of {tested} {what}{name} ({figure(share, required)}%) are "
                f"within the limits, and {required:g}% must be.",
                "clause": "required_share",
                "decisive": True,
            }
