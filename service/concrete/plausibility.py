"""Measurements that sit badly with the model or with each other, and so worsen a row's domain."""

import numpy as np

from service.concrete.breaks import Conditioned
from service.concrete.conformity import Tests
from service.concrete.estimates import Estimate
from service.concrete.regressor import from_scale
from service.core.answers import Answers
from service.core.arrays import Floats, Ints, Mask
from service.core.domain import NEAR, OUTSIDE, Range
from service.core.rows import Points

_OUTLYING_Z = 3.0  # chance alone goes this far in about one test of 400
# A slipped decimal point is a factor of ten, and kg/cm2 taken for MPa is too. The starter may
# itself be out by three, so a factor of four is worth a warning and six is more likely a mistake.
_UNLIKELY, _UNBELIEVABLE = np.log([4, 6])
_IRRECONCILABLE = np.log(2.5)  # a break over the curve through all of its batch's breaks
LIMIT_FACTOR = 50  # a limit in psi is 145 times that in MPa, and one in kPa 1,000 times


@np.errstate(divide="ignore", invalid="ignore")  # a result of zero is infinitely far
def look_like_slips(estimate: Estimate, tests: Tests) -> Mask:
    """The results that are as far from their mix's estimate as a slipped digit or unit puts one.

    The starter errs on the strong side for plastic concrete, so a low result is given more room.
    """
    measured = estimate.measured
    expected = from_scale(measured, estimate.from_mix[tests.row])
    room = max(measured.spread, 1) if measured.scale == "log" else 1
    too_high, too_low = np.log(tests.low / expected), np.log(expected / tests.high)
    return (too_high > _UNLIKELY * room) | (too_low > _UNBELIEVABLE * room)


def is_believable(estimate: Estimate, results: Floats) -> Mask:
    """Whether results, on the property's scale, could be of these mixes; True for a blank."""
    gap, measured = np.abs(results - estimate.mean), estimate.measured
    # Outside its domain, the model's deviation means little, and only a gross slip is suspected.
    odd = (gap > _OUTLYING_Z * estimate.sd) & (estimate.domain_level != OUTSIDE)
    if measured.scale == "log":
        odd |= gap > _UNBELIEVABLE * max(measured.spread, 1)
    return ~odd


def place_breaks(
    given: Conditioned, breaks: Points, tested_ages: Range, domain_level: Ints, answers: Answers
) -> Mask:
    """Worsen the level where breaks sit badly, note why, and give the rows that may hold a slip."""

    def worsen(row: int, to: int, code: str, message: str) -> None:
        domain_level[row] = max(domain_level[row], to)
        answers.note(row, code, message)

    unlike = (given.offset_z > _OUTLYING_Z) | (np.abs(given.offset) > _UNLIKELY)
    for row, offset in zip(given.rows[unlike].tolist(), given.offset[unlike], strict=True):
        worsen(
            row,
            OUTSIDE if abs(offset) > _UNBELIEVABLE else NEAR,
            "break_unlike_model",
            f"A break is {np.exp(offset):.2g} times what the model expects of this mix; "
            "check its unit, its age and the batch record.",
        )
    apart = given.misfit_z > _OUTLYING_Z
    for row, misfit in zip(given.rows[apart].tolist(), given.misfit[apart], strict=True):
        worsen(
            row,
            OUTSIDE if misfit > _IRRECONCILABLE else NEAR,
            "breaks_disagree",
            f"One break is off the curve through them all by a factor of {np.exp(misfit):.2g}; "
            "check them for a typing error or a spoilt cube.",
        )
    low, high = tested_ages.low, tested_ages.high
    for row in dict.fromkeys(breaks.row[(breaks.x < low) | (breaks.x > high)].tolist()):
        worsen(
            row,
            NEAR,
            "break_age_beyond_evidence",
            f"A break's age is beyond those that the model knows ({low:g} to {high:g} days), so "
            "what it tells of other ages is assumed.",
        )
    suspect = np.zeros(len(domain_level), dtype=bool)
    suspect[given.rows] = unlike | apart
    return suspect
