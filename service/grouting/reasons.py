"""A verdict's cause, in a sentence that an engineer can repeat."""

from functools import lru_cache

import numpy as np

from service.core.arrays import Floats, Mask, Texts
from service.grouting.bounds import Bounds
from service.grouting.criteria import CRITERIA, FIELD_TRIAL, TOO_FINE_BELOW
from service.grouting.next_measurement import Deciding
from service.grouting.parameters import GradingLimits
from service.grouting.verdict import VERDICT_OF_CAUSE, Cause, Decision, Judge
from service.models.card import Card

_TOO_FINE = (
    "The soil is too fine for this cement: its D15 is {ratio} the cement's d85, and the "
    f"published criteria ask for at least {TOO_FINE_BELOW:g} times"
)
_WITH_RATIO = "With a soil D15 {ratio} the cement's d85, "
# The 45 to 69% are from Huang (2009), on 240 field cases, and from doi:10.1007/s10706-017-0368-8,
# on 131 column tests.
_WORDING = {
    Cause.SCREENS_PASS: _WITH_RATIO + "the case passes the published screens, which independent "
    "studies found right in only 45 to 69% of tests",
    Cause.SCREENS_FAIL: _TOO_FINE,
    Cause.SCREENS_UNSURE: _WITH_RATIO + "the case {falls_short} of {screen}",
    Cause.RULES_PASS: _WITH_RATIO + "{model} expects the grout to go in{untested}",
    Cause.RULES_FAIL: _WITH_RATIO + "{model} expects the grout not to go in{untested}",
    Cause.RULES_UNSURE: _WITH_RATIO + "{model} is unsure whether the grout will go in",
    Cause.NO_RULE_FIRES: "No rule of {model} covers this case",
    Cause.UNPROVEN: _WITH_RATIO + "the published screens do not bear out {model}, which has not "
    "yet shown that it does better than guessing",
    Cause.BEYOND_GRADING: "The soil {has} more fines, or a D15 further above its D10, than "
    "{model} can speak for, and a little silt can stop a grout whatever D15 is",
    Cause.BEYOND_RANGE: "The case {lies} outside the range of soils and grouts that {model} can "
    "speak for",
    Cause.TOO_FINE: _TOO_FINE,
    Cause.NOT_CLEAN: "The case passes the published screens, but the soil {has} more than "
    f"{GradingLimits().fines_pct:g}% of fines, which can stop a grout whatever D15 is",
}
_UNTESTED = ", but held-out trials have not shown how often it is right"
_SCREENS = [
    f"{criterion.author}'s screen, which needs {criterion.quantity} to be above "
    + f"{criterion.groutable_above:g} {criterion.unit}".removesuffix(" 1")
    for criterion in CRITERIA.values()
]
_MEASUREMENTS = {
    "grout_d85_um": "the cement's d85",
    "grout_d90_um": "the cement's d90",
    "grout_d95_um": "the cement's d95",
    "soil_d15_mm": "the soil's D15",
    "soil_d10_mm": "the soil's D10",
    "passing_0_6mm_pct": "the share of the soil that passes 0.6 mm",
    "fines_pct": "the soil's fines content",
    "relative_density_pct": "the soil's relative density",
}
_UNBOUNDED_RATIO = 1000  # a range that reaches this is open above, for all that a reader cares


class Reasons:
    def __init__(self, card: Card, judge: Judge) -> None:
        self._envelope = judge.envelope
        trials = card.training_data.rows
        kind = "trial" if card.measured_rows else "simulated trial"
        self._untested = "" if judge.parameters.calibration else _UNTESTED
        self._model = {
            "starter": "the starter model",
            "imported": "the imported model",
            "site_data": f"the model from {trials:,} {kind}{'s' * (trials != 1)}",
        }[card.basis]
        self._sentence = lru_cache(16_384)(self._word)  # wording costs more than deciding

    def of(self, bounds: Bounds, decision: Decision, deciding: Deciding, if_uniform: Mask) -> Texts:
        cause = decision.cause
        screen = np.zeros(len(cause), dtype=np.intp)
        is_certain = np.ones(len(cause), dtype=bool)  # whether the cause holds at best, too
        if (unsure := cause == Cause.SCREENS_UNSURE).any():
            fails_anyway = bounds.falls_short.any(axis=0)
            missed = np.where(fails_anyway, bounds.falls_short, bounds.may_fall_short)
            screen = missed.argmax(axis=0)  # the first
            is_certain[unsure & ~fails_anyway] = False
        if not bounds.are_exact:
            is_dirtier = self._envelope.exceeds_grading(bounds)
            is_certain[(cause == Cause.BEYOND_GRADING) & ~is_dirtier] = False
            is_silty = self._envelope.has_more_fines(bounds.best)
            is_certain[(cause == Cause.NOT_CLEAN) & ~is_silty] = False
            if decision.placement is not None:
                is_certain[(cause == Cause.BEYOND_RANGE) & ~decision.placement.is_outside] = False
        ratios = [_rounded_down(end["d15_d85_ratio"]) for end in bounds]
        facts = cause, *ratios, screen, is_certain, if_uniform, *deciding
        columns = [column.tolist() for column in facts]
        return np.fromiter(map(self._sentence, *columns), dtype=object, count=len(cause))

    def _word(
        self,
        cause: int,
        worst_ratio: float,
        best_ratio: float,
        screen: int,
        is_certain: bool,
        if_uniform: bool,
        would_decide: str | None,
        not_alone: bool,
    ) -> str:
        sentence = _WORDING[cause].format(
            ratio=_times(worst_ratio, best_ratio),
            model=self._model,
            untested=self._untested,
            screen=_SCREENS[screen],
            falls_short="falls short" if is_certain else "may fall short",
            has="has" if is_certain else "may have",
            lies="lies" if is_certain else "may lie",
        )
        if if_uniform:
            return f"{sentence}. That holds only for a clean, uniform soil, and no D10 was given."
        if would_decide is None:
            is_undecided = VERDICT_OF_CAUSE[cause] == FIELD_TRIAL
            return f"{sentence}; only a trial can decide it." if is_undecided else f"{sentence}."
        measurement = _MEASUREMENTS[would_decide]
        if not_alone:
            return f"{sentence}; further measurements could decide it, starting with {measurement}."
        return f"{sentence}; measuring {measurement} could decide it."


def _rounded_down(ratio: Floats) -> Floats:
    """To one decimal, and down, so that a ratio just below 11 is never shown as 11."""
    return np.floor(ratio * 10) / 10


def _times(low: float, high: float) -> str:
    def shown(ratio: float) -> str:
        return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:g}"

    if high == 0:
        return "less than 0.1 times"
    if low == high:
        return f"{shown(low)} times"
    if low == 0:
        return f"at most {shown(high)} times"
    if high >= _UNBOUNDED_RATIO:
        return f"at least {shown(low)} times"
    return f"{shown(low)} to {shown(high)} times"
