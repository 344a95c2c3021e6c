"""What keeps results from being accepted even though none of them has failed the rule.

Each function gives sentences for the verdict. Acceptance needs evidence, so wherever the review had
to assume something in the results' favour, the assumption is an open point.
"""

from collections.abc import Iterator

import numpy as np

from service.concrete.catalogue import STRENGTH
from service.concrete.estimate import USUAL_SPEC_AGE
from service.core.arrays import Ints, Mask
from service.core.prose import counted, joined
from service.quality.review.acceptance import Assessment
from service.quality.review.grouping import firsts, lower_medians, members
from service.quality.review.run import Run, is_in_the_data
from service.quality.review.schema import ResultFinding
from service.quality.review.sets import is_beyond

# A slipped decimal point is a factor of ten, and no plant's strength scatters by a factor of four.
_SLIP_FACTOR = 4
# A result in kPa under a heading in MPa is 1,000 times too high, and no mix is made to be 100 times
# as strong as its minimum.
_WRONG_UNIT_FACTOR = 100
_MIXES_NAMED = 10


def of_run(run: Run, in_period: Mask, placeholders: Ints) -> Iterator[str]:
    """These leave every property open. `placeholders` are the period's zeros for "not tested"."""
    if len(errors := np.flatnonzero(run.at_fault(is_in_the_data) & in_period)):
        yield f"{counted(run.count(errors), 'row is', 'rows are')} in error: {run.names(errors)}."
    if len(placeholders):
        yield f'A strength of zero seems to mean "not tested yet": {run.names(placeholders)}.'


def of_property(assessment: Assessment, untested: list[ResultFinding]) -> Iterator[str]:
    yield from _missing_results(assessment, untested)
    yield from _missing_terms(assessment)
    yield from _excused_by_a_mean(assessment)
    yield from _implausible(assessment)


def _missing_results(assessment: Assessment, untested: list[ResultFinding]) -> Iterator[str]:
    sets, bound, batches = assessment.sets, assessment.bound, assessment.scope.batches
    judged = sets.row[bound[sets.row]]
    if untested:
        owing = counted(len(untested), "batch lacks", "batches lack")
        yield f"{owing} a result at the spec's age."
    elif not len(judged):
        yield "There are limits, but no result to hold to them."
    else:  # not every batch is tested for everything, but one mix says nothing of another
        cast = np.flatnonzero(bound & assessment.scope.in_period)
        lacking = cast[~np.isin(batches.named_mix[cast], batches.named_mix[judged])]
        names = [batches.mix_id[row] for row in lacking[firsts(batches.named_mix[lacking])]]
        if names := list(filter(None, names)):
            more = ["others"] if names[_MIXES_NAMED:] else []
            yield f"There is no result for mix {joined([*names[:_MIXES_NAMED], *more])}."
    if count := assessment.rule.moving_average_sets:
        averaged = sets.group[~np.isnan(assessment.averages)]
        if short := len(np.setdiff1d(sets.group[bound[sets.row]], averaged)):
            groups = counted(short, "group has", "groups have")
            yield f"{groups} too few sets for a moving average of {count}."


def _missing_terms(assessment: Assessment) -> Iterator[str]:
    run, rows, limits = assessment.scope.run, assessment.sets.row, assessment.limits
    if len(unbound := rows[~assessment.bound[rows]]):
        yield f"{counted(len(unbound), 'set has', 'sets have')} no limits: {run.names(unbound)}."
    if limits.assumed_age_days > USUAL_SPEC_AGE:  # a later test passes a minimum more easily
        yield (
            f"Nothing was tested at {USUAL_SPEC_AGE:g} days, so the results at "
            f"{limits.assumed_age_days:g} days were used. State the age that the limits are for."
        )


def _excused_by_a_mean(assessment: Assessment) -> Iterator[str]:
    """A set's mean excuses a specimen only if a rule allows it and the file shows the set."""
    run, rule, specimens = assessment.scope.run, assessment.rule, assessment.specimens
    in_failed_set = np.isin(assessment.set_of, np.flatnonzero(is_beyond(assessment.set_codes)))
    excused = is_beyond(assessment.specimen_codes) & ~in_failed_set
    if not excused.any() or rule.limits_apply_to == "specimens":
        return
    if not rule.is_stated:
        yield (
            f"{counted(int(excused.sum()), 'specimen is', 'specimens are')} beyond the limits in a "
            "set whose mean is not, and no rule says whether that is allowed. State a floor, or "
            "what the limits apply to."
        )
        return
    inferred = assessment.scope.batches.is_inferred[specimens.row]
    in_question = np.isin(assessment.set_of, assessment.set_of[excused & inferred])
    rows = specimens.row[in_question]
    first_rows = [
        rows[of_set[0]]
        for of_set in members(assessment.set_of[in_question])
        if np.ptp(rows[of_set]) > 0  # the breaks of one row are surely of one batch
    ]
    if first_rows:
        yield (
            "A specimen is beyond the limits in a set whose mean is not, and the results do not "
            "show that the set is from one batch. Give each batch a reference of its own: "
            f"{run.names(np.array(first_rows))}."
        )


def _implausible(assessment: Assessment) -> Iterator[str]:
    """Results that are likelier to be slips than measurements, and that could sway the verdict."""
    measured, run = assessment.measured, assessment.scope.run
    row, value = assessment.specimens.row, assessment.specimens.value
    if measured.spread > STRENGTH.spread:  # it truly scatters by more than a slip would move it
        return
    usual = lower_medians(value, assessment.specimen_group)[assessment.specimen_group]
    least = assessment.limits.least[row]
    too_high = (value > _SLIP_FACTOR * usual) & (usual > 0)
    too_high |= (value > _WRONG_UNIT_FACTOR * least) & (least > 0)
    if measured is STRENGTH:
        too_high |= assessment.scope.too_strong[row]
    if too_high.any():
        yield f"Too high to believe, so check the figure and its unit: {run.names(row[too_high])}."
    if (value == 0).any():
        yield (
            "A strength of zero is never accepted. Leave it blank if there was no test, or give "
            f"0.001 to have the rule judge a specimen that crumbled: {run.names(row[value == 0])}."
        )
