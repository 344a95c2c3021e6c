"""For an undecided case with inputs that are only ranges: which measurement would decide it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from service.core.arrays import Ints, Mask, Texts
from service.core.rows import Rows
from service.grouting.bounds import DENSITY, SOIL_GRADING, Bounds
from service.grouting.case import GROUT_SIZES, LAYOUT
from service.grouting.criteria import FIELD_TRIAL
from service.grouting.monotonicity import DENSITY as DENSITY_LINE
from service.grouting.verdict import Cause, Decision, Judge

# What each test would give, with the easiest test first: the cement's maker has its grading, a
# sample can be sieved again, and relative density is hard to measure.
_TESTS = (GROUT_SIZES, SOIL_GRADING, (DENSITY,))
_EVERYTHING = tuple(name for test in _TESTS for name in test)


class Deciding(NamedTuple):
    field: Texts  # the name of what to measure; None where only a trial can decide
    not_alone: Mask  # whether other measurements are needed as well


def would_decide(judge: Judge, bounds: Bounds, decision: Decision, extrapolate: bool) -> Deciding:
    """Each test is imagined to come out at its worst, and then at its best.

    The one named is that which gives a decisive verdict in more of those two outcomes. If no test
    does so alone, but all of them together do, the easiest is named.
    """
    count = len(decision.verdict)
    deciding = Deciding(np.full(count, None), np.zeros(count, dtype=bool))
    if bounds.are_exact:
        return deciding
    rows = np.flatnonzero(_worth_asking(judge, bounds, decision))
    if len(rows):
        rows = rows[_outcomes_decided(judge, bounds.take(rows), _EVERYTHING, extrapolate) > 0]
    if not len(rows):
        return deciding
    cases = bounds.take(rows)
    field, most = _first_range(cases, _EVERYTHING), np.zeros(len(rows), dtype=np.intp)
    tests = [test for test in _TESTS if any(cases.is_range(name).any() for name in test)]
    if len(tests) == 1:  # it is all that there is to measure, and so decides alone
        deciding.field[rows] = field
        return deciding
    for test in tests:
        decided = _outcomes_decided(judge, cases, test, extrapolate)
        field = np.where(decided > most, _first_range(cases, test), field)
        most = np.maximum(decided, most)
    deciding.field[rows], deciding.not_alone[rows] = field, most == 0
    return deciding


def _worth_asking(judge: Judge, bounds: Bounds, decision: Decision) -> Mask:
    """The undecided cases, less those that rest on five rule inputs that are all known."""
    rules_alone = (decision.cause == Cause.RULES_UNSURE) & (not judge.parameters.criteria_stand)
    return (decision.verdict == FIELD_TRIAL) & (~rules_alone | bounds.rule_input_is_range())


def _first_range(bounds: Bounds, names: Sequence[str]) -> Texts:
    """For each case, the first of these that is not known exactly."""
    first = np.full(len(bounds.worst), None)
    for name in reversed(names):
        first[bounds.is_range(name)] = name
    return first


def _outcomes_decided(
    judge: Judge, bounds: Bounds, names: Sequence[str], extrapolate: bool
) -> Ints:
    """In how many of the two outcomes the verdict is decisive, once these are measured."""
    decided = np.zeros(len(bounds.worst), dtype=np.intp)
    # The ends of an unknown density are seldom real, so those of the trials stand in for them.
    tried = judge.envelope.low[DENSITY_LINE], judge.envelope.high[DENSITY_LINE]
    for end in bounds:
        found = Rows(LAYOUT, end.values.copy())
        likely = end[DENSITY].clip(*tried)
        found[DENSITY][:] = likely.clip(bounds.best[DENSITY], bounds.worst[DENSITY])
        verdict = judge.decide(bounds.if_measured(names, found), extrapolate).verdict
        decided[verdict != FIELD_TRIAL] += 1
    return decided
