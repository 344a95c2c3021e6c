"""The notes on a groutability answer. The reason for its verdict is in `reasons`."""

from itertools import compress

import numpy as np

from service.core.answers import Answers, Note
from service.core.arrays import Mask, Texts
from service.core.rows import Rows
from service.grouting import criteria
from service.grouting.bounds import SOIL_GRADING, UNIFORM_D15_D10, Bounds
from service.grouting.criteria import (
    CRITERIA,
    FIELD_TRIAL,
    GROUTABLE,
    NOT_GROUTABLE,
    TOO_FINE_BELOW,
)
from service.grouting.strata import UNIT_WEIGHT_KN_M3
from service.grouting.verdict import Cause, Decision

TOO_FINE: Note = {
    "code": "too_fine",
    "message": f"D15/d85 is below {TOO_FINE_BELOW:g}, where the published criteria rule grouting "
    "out. The verdict rests on that, since the model has no trials like this case.",
}
BEYOND_TRIALS: Note = {
    "code": "beyond_evidence",
    "message": "The soil is coarser or finer than the model covers. The verdict stands, since "
    "in this model a coarser soil never does worse.",
}
BEYOND_GRADING: Note = {
    "code": "beyond_grading",
    "message": "The soil may have more fines, or a wider D15/D10, than any in which the model's "
    "trials succeeded. Where their gradings are not known, they count as clean, uniform sand.",
}
RANGE_STRAYS: Note = {
    "code": "range_beyond_trials",
    "message": "An input is known only as a range, and part of that range is beyond the trials.",
}
UNUSUAL: Note = {
    "code": "unusual_combination",
    "message": "Each input is within the range of the trials, but no trial combined them like "
    "this. The verdict rests on the model's trend.",
}
NO_RULE: Note = {"code": "no_rule_fires", "message": "No rule of this model covers the case."}
ASSUMED_UNIFORM: Note = {
    "code": "criteria_unchecked",
    "message": "Neither this case nor the model's trials give a D10, so the soil is taken to be "
    f"uniform (D15/D10 up to {UNIFORM_D15_D10:g}). If it may be silty, give soil_d10_mm.",
}
DECIDED_FROM_BOUND: Note = {
    "code": "decided_from_bound",
    "message": "An input is known only as a range, and the verdict holds across that range.",
}
CURVE_STOPS_SHORT: Note = {
    "code": "curve_stops_short",
    "message": "The curve stops short of what would decide the case, or has a wide gap there; "
    "add sieves to the grading test.",
}
D10_BOUNDED: Note = {
    "code": "d10_bounded",
    "message": "The curve stops above 10% passing, so D10 may be any size below its finest sieve.",
}
ABOVE_OVERBURDEN: Note = {
    "code": "above_overburden",
    "message": f"The pressure is above the overburden, taken as {UNIT_WEIGHT_KN_M3:g} kPa for each "
    "metre of depth. The ground may fracture or heave, and the verdict covers permeation alone.",
}
_NOT_PASSED = "These published criteria do not call the case groutable: {}."
_OPPOSED = "The verdict follows the model; these criteria say the opposite: {}."


def on_criteria(
    answers: Answers, rows: Rows, bounds: Bounds, decision: Decision, is_starter: bool
) -> None:
    """Which criteria hold the starter back, or say the opposite of any other model."""
    if not is_starter:
        said = criteria.verdicts(criteria.values(rows))
        against = (decision.verdict == GROUTABLE) & (said == NOT_GROUTABLE)
        against |= (decision.verdict == NOT_GROUTABLE) & (said == GROUTABLE)
        _name_criteria(answers, against, _OPPOSED)
    elif (unsure := decision.cause == Cause.SCREENS_UNSURE).any():
        _name_criteria(answers, bounds.falls_short & unsure, _NOT_PASSED)


def on_ranges(
    answers: Answers, rows: Rows, decision: Decision, is_ranged: Mask, would_decide: Texts
) -> None:
    """What was done about inputs that are only partly known."""
    has_curve, no_d10 = rows.has_points(), np.isnan(rows["soil_d10_mm"])
    answers.attach_where(is_ranged & (decision.verdict != FIELD_TRIAL), DECIDED_FROM_BOUND)
    if has_curve.any():
        wants_more = np.any([would_decide == name for name in SOIL_GRADING], axis=0)
        answers.attach_where(has_curve & wants_more, CURVE_STOPS_SHORT)
        reaches_d15 = ~np.isnan(rows["soil_d15_mm"])
        answers.attach_where(has_curve & no_d10 & reaches_d15, D10_BOUNDED)


def _name_criteria(answers: Answers, named: Mask, wording: str) -> None:
    """`named` has a line for each criterion, which is true for the rows whose note names it."""
    if not named.any():
        return
    # Rows that name the same criteria share a note. Each such group has a number, and 0 is none.
    group = np.packbits(named, axis=0)[0]
    for number in set(group.tolist()) - {0}:
        rows = group == number
        names = "; ".join(
            one.author for one in compress(CRITERIA.values(), named[:, rows.argmax()])
        )
        answers.attach_where(rows, {"code": "criteria_disagree", "message": wording.format(names)})
