"""A groutability model's answers: the verdict, and everything that is shown beside it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.core.answers import Answers, Note
from service.core.arrays import Floats, Ints, Mask, significant
from service.core.domain import DOMAINS, INSIDE, NEAR, OUTSIDE, Ranges
from service.core.rows import Rows
from service.grouting import (
    bounds,
    case,
    criteria_results,
    next_measurement,
    notes,
    rulebook,
    strata,
)
from service.grouting.anfis import Inference
from service.grouting.bounds import Bounds
from service.grouting.criteria import GROUTABLE, NOT_GROUTABLE, VERDICTS
from service.grouting.grading import Curves
from service.grouting.reasons import Reasons
from service.grouting.scoring import as_score
from service.grouting.verdict import Cause, Decision, Judge
from service.models.card import Card

RULE_RESULTS = ("rule_1", "rule_2", "rule_3")  # the strongest rules
GRADING_RESULTS = ("soil_d10_mm", "soil_d15_mm", "soil_d60_mm", "passing_0_6mm_pct")
RANGE_RESULTS = ("relative_density_pct", "grout_d85_um")  # each as lower_NAME and upper_NAME

# By cause: the verdict does not rest on the score, so the score's chance would mislead.
_HAS_NO_CHANCE = np.isin(
    range(Cause.COUNT),
    [
        Cause.SCREENS_PASS,
        Cause.SCREENS_FAIL,
        Cause.UNPROVEN,
        Cause.BEYOND_GRADING,
        Cause.TOO_FINE,
    ],
)


class GroutabilityPredictor:
    def __init__(self, card: Card, files: Mapping[str, bytes]) -> None:
        base, sentences = rulebook.read(files[rulebook.RULES_FILE])
        self.judge = Judge(card, base)
        self._reasons = Reasons(card, self.judge)
        self._ranges = Ranges(case.INPUTS, [card.domain])
        # By whether the case has ranges, then by rule, then by whether that holds fully.
        self._rule_words = np.array(
            [
                [[start + words + rulebook.IN_PART, start + words] for words in sentences]
                for start in ("", rulebook.AT_WORST)
            ],
            dtype=object,
        )
        # A chance that was learnt from simulated trials says nothing about a real soil.
        self._calibration = self.judge.parameters.calibration if card.measured_rows else None

    def evaluate(self, inputs: Mapping[str, Floats], target: str = "") -> dict[str, Floats]:
        """The rule base's output, held to 0 to 1. NaN where no rule fires."""
        x = np.array([inputs[name] for name in case.INPUTS], dtype=float)
        return {"score": self.judge.scorer.engine.output(x).clip(0, 1)}

    def check(self, rows: Rows) -> None:
        case.check(rows)

    def answer(self, rows: Rows, extrapolate: bool, flat: bool = False) -> Answers:
        """`flat` is for a table, which has room for the strongest rule alone."""
        known = bounds.of(rows, self.judge.assumed)
        x = known.worst_rule_inputs
        is_ranged = known.rule_input_is_range()  # such a case has no one score
        inference = self.judge.scorer.engine.infer(x, 1 if flat else len(RULE_RESULTS))
        score = as_score(inference.output)
        decision = self.judge.decide(known, extrapolate, None if is_ranged.any() else score)
        deciding = next_measurement.would_decide(self.judge, known, decision, extrapolate)

        answers = Answers({})
        level = self._level(known, decision, known.rule_inputs[0], answers)
        notes.on_criteria(answers, rows, known, decision, self.judge.is_starter)
        answers.attach_where(strata.is_above_overburden(rows), notes.ABOVE_OVERBURDEN)
        withheld = _is_extrapolated(decision, level, is_ranged) & (not extrapolate)
        score[withheld | is_ranged] = np.nan
        if_uniform = self._rests_on_uniform_soil(rows, decision)
        answers.columns = {
            "verdict": VERDICTS.take(decision.verdict),
            "reason": self._reasons.of(known, decision, deciding, if_uniform),
            "would_decide": deciding.field,
            "score": score,
            "probability": self._probability(score, decision.cause),
            "domain": DOMAINS.take(level),
            **self._strongest_rules(inference, is_ranged, withheld),
        }
        if not known.are_exact:
            answers.attach_where(if_uniform, notes.ASSUMED_UNIFORM)
            notes.on_ranges(answers, rows, decision, is_ranged, deciding.field)
            answers.columns |= _curve_readings(rows) | _estimated_ranges(known)
        return answers

    def screens(self, rows: Rows) -> list[dict[str, criteria_results.Screen]]:
        """The published criteria across the ranges that this model uses, for sound rows."""
        self.check(rows)
        return criteria_results.screens(bounds.of(rows, self.judge.assumed))

    def _rests_on_uniform_soil(self, rows: Rows, decision: Decision) -> Mask:
        """A pass with no D10, from a model whose trials had none either."""
        if not self.judge.assumed.uniform:
            return np.zeros(len(rows), dtype=bool)
        no_d10 = np.isnan(rows["soil_d10_mm"]) & ~rows.has_points()
        return no_d10 & (decision.verdict == GROUTABLE)

    def _level(self, known: Bounds, decision: Decision, x: Floats, answers: Answers) -> Ints:
        """Inside, near or outside the domain, with a note on whatever strays."""
        cause, placement, envelope = decision.cause, decision.placement, self.judge.envelope
        level = np.full(len(cause), INSIDE)

        def at_least_near(rows: Mask, note: Note) -> None:
            if rows.any():
                answers.attach_where(rows, note)
                level[rows & (level == INSIDE)] = NEAR

        if placement is not None:
            x = placement.nearest
            (level,) = self._ranges.place(x, answers)
            at_least_near(placement.may_stray & (level == INSIDE), notes.RANGE_STRAYS)
            at_least_near(placement.excused & ~placement.may_be_outside, notes.BEYOND_TRIALS)
        if not self.judge.is_starter:
            may_be_dirtier = envelope.may_exceed_grading(known)
            at_least_near(may_be_dirtier, notes.BEYOND_GRADING)
            # A model that does not record its trials' gradings cannot be sure that this is outside.
            if self.judge.parameters.grading and may_be_dirtier.any():
                is_dirtier = envelope.exceeds_grading(known)
                level[is_dirtier & (decision.proposed != NOT_GROUTABLE)] = OUTSIDE
            at_least_near(envelope.is_unusual(x) & (level == INSIDE), notes.UNUSUAL)
        silent, too_fine = cause == Cause.NO_RULE_FIRES, cause == Cause.TOO_FINE
        if (silent | too_fine).any():
            answers.attach_where(silent, notes.NO_RULE)
            answers.attach_where(too_fine, notes.TOO_FINE)
            level[silent], level[too_fine] = OUTSIDE, NEAR
        return level

    def _probability(self, score: Floats, cause: Ints) -> Floats:
        if self._calibration is None:
            return np.full(len(score), np.nan)
        chance = self._calibration.probability(score).round(3)
        chance[_HAS_NO_CHANCE.take(cause)] = np.nan
        return chance

    def _strongest_rules(
        self, inference: Inference, is_ranged: Mask, withheld: Mask
    ) -> dict[str, NDArray[Any]]:
        weights = inference.weights.round(4)
        words = self._rule_words[1 * is_ranged, inference.rules, 1 * inference.agrees]
        idle = withheld | ~(weights > 0)
        weights[idle], words[idle] = np.nan, None
        columns: dict[str, NDArray[Any]] = {}
        for rank, name in enumerate(RULE_RESULTS[: len(words)]):
            columns[name], columns[f"{name}_weight"] = words[rank], weights[rank]
        return columns


def _is_extrapolated(decision: Decision, level: Ints, is_ranged: Mask) -> Mask:
    """Outside the domain; or ruled out there by the criteria, when the score says otherwise."""
    overruled = (decision.cause == Cause.TOO_FINE) & (decision.proposed != NOT_GROUTABLE)
    outside = level == OUTSIDE
    if decision.placement is not None:  # the rules of a range are those of its worst end
        outside |= is_ranged & (decision.placement.may_be_outside | decision.placement.excused)
    return outside | overruled


def _curve_readings(rows: Rows) -> dict[str, Floats]:
    if not len(rows.points.row):
        return {}
    curves = Curves(rows.points, len(rows))
    sizes = [significant(curves.size_at(percent).value) for percent in (10, 15, 60)]
    return dict(zip(GRADING_RESULTS, [*sizes, curves.passing_at(0.6).value.round(2)], strict=True))


def _estimated_ranges(known: Bounds) -> dict[str, Floats]:
    """The range that was used for a density or a d85 that was not given."""
    columns = {}
    for name in RANGE_RESULTS:
        if (is_range := known.is_range(name)).any():
            columns[f"lower_{name}"] = np.where(is_range, known.best[name].round(1), np.nan)
            columns[f"upper_{name}"] = np.where(is_range, known.worst[name].round(1), np.nan)
    return columns
