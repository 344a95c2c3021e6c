"""How a verdict is reached. `Judge.decide` is the whole of it, in five steps.

Each case is a range, from the worst soil and cement that its inputs allow to the best, and a
verdict is decisive only if it holds across that range. Each step may replace a case's `Cause`,
and the last one left gives both the verdict and the sentence that explains it.
"""

from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.grouting.anfis import RuleBase
from service.grouting.bounds import ASSUMED_BY_SCREENS, Assumed, Bounds
from service.grouting.criteria import FIELD_TRIAL, GROUTABLE, NOT_GROUTABLE, TOO_FINE_BELOW
from service.grouting.domain import Envelope, Placement
from service.grouting.monotonicity import RATIO
from service.grouting.parameters import EVEN_SCORE, VerdictParameters
from service.grouting.scoring import Scorer
from service.models.card import Card


class Cause:
    """Why a case has its verdict, as a code that a column can hold."""

    SCREENS_PASS = 0  # every published criterion says groutable
    SCREENS_FAIL = 1  # D15/d85 is below 11
    SCREENS_UNSURE = 2  # neither of those
    RULES_PASS = 3  # the score is above the model's upper threshold
    RULES_FAIL = 4  # it is below the lower one
    RULES_UNSURE = 5  # neither of those
    NO_RULE_FIRES = 6  # an imported rule base can leave gaps
    UNPROVEN = 7  # the rules go further than the criteria, and have not earned that
    BEYOND_RANGE = 8  # an input may be outside the domain
    BEYOND_GRADING = 9  # the soil may have more fines, or a wider grading, than the trials had
    TOO_FINE = 10  # outside the domain, but D15/d85 is below 11
    NOT_CLEAN = 11  # the starter's screens pass, but the soil may have too many fines for them
    COUNT = 12


VERDICT_OF_CAUSE = np.full(Cause.COUNT, FIELD_TRIAL)
VERDICT_OF_CAUSE[[Cause.SCREENS_PASS, Cause.RULES_PASS]] = GROUTABLE
VERDICT_OF_CAUSE[[Cause.SCREENS_FAIL, Cause.RULES_FAIL, Cause.TOO_FINE]] = NOT_GROUTABLE


class Decision(NamedTuple):
    cause: Ints
    verdict: Ints  # codes into `criteria.VERDICTS`
    proposed: Ints  # the verdict before the domain was considered
    placement: Placement | None


class Judge:
    def __init__(self, card: Card, base: RuleBase) -> None:
        self.parameters = VerdictParameters.model_validate(card.parameters)
        self.scorer = Scorer(base, card.domain)
        self.envelope = Envelope(card.domain, self.parameters, self.scorer.ordered)
        # The starter's rules only restate the criteria, so the criteria themselves decide.
        self.is_starter = card.basis == "starter"
        # A format 1 card says only in a note that its model did no better than guessing.
        has_no_skill = any(note["code"] == "weak_model" for note in card.notes)
        self._is_unproven = self.parameters.held_to_criteria or has_no_skill
        self.assumed = Assumed.by_trials(self.envelope.grading.recorded)
        if self.is_starter or has_no_skill:
            self.assumed = ASSUMED_BY_SCREENS

    def decide(self, bounds: Bounds, extrapolate: bool, score: Floats | None = None) -> Decision:
        """`score` saves work if no rule input is a range.

        With `extrapolate`, steps 3 and 4 stop only a pass: nothing is groutable without evidence.
        """
        low, high = bounds.rule_inputs

        # 1. A verdict is proposed: by the published criteria used together as screens, or by the
        #    rule base. Until a trial contradicts the screens, they back up an unsure rule base.
        if self.is_starter:
            cause = by_screens(bounds)
        else:
            least, greatest = self.scorer.across(low, high) if score is None else (score, score)
            cause = self._by_rules(least, greatest)
            if self.parameters.criteria_stand:
                _let_screens_stand(cause, bounds, least, greatest)

        # 2. A model that is no better than guessing decides only where the screens agree, and its
        #    verdict is then worth what theirs is.
        if self._is_unproven:
            screens, own = by_screens(bounds), VERDICT_OF_CAUSE[cause]
            backed = np.where(own == VERDICT_OF_CAUSE[screens], screens, Cause.UNPROVEN)
            np.copyto(cause, backed, where=own != FIELD_TRIAL)
        proposed = VERDICT_OF_CAUSE.take(cause)
        passes, fails = proposed == GROUTABLE, proposed == NOT_GROUTABLE
        silent = cause == Cause.NO_RULE_FIRES

        # 3. Beyond the ranges of its trials, the model has no verdict.
        placement = self.envelope.place(low, high, passes, fails)
        held_to_domain = passes if extrapolate else ~silent
        if placement is not None:
            cause[placement.may_be_outside & held_to_domain] = Cause.BEYOND_RANGE

        # 4. Evidence on clean soils says nothing for a dirty one, although a failure stands.
        if self.is_starter:
            cause[passes & self.envelope.has_more_fines(bounds.worst)] = Cause.NOT_CLEAN
        else:
            dirtier = self.envelope.may_exceed_grading(bounds)
            cause[dirtier & ~fails & held_to_domain] = Cause.BEYOND_GRADING

        # 5. Where the model has none, the criteria can still rule out a soil that is too fine.
        cause[self._is_too_fine(high[RATIO], placement, fails, silent)] = Cause.TOO_FINE
        return Decision(cause, VERDICT_OF_CAUSE.take(cause), proposed, placement)

    def _by_rules(self, least: Floats, greatest: Floats) -> Ints:
        cause = np.full(len(least), Cause.RULES_UNSURE)
        cause[least > self.parameters.groutable_above] = Cause.RULES_PASS
        cause[greatest < self.parameters.not_groutable_below] = Cause.RULES_FAIL
        cause[np.isnan(least)] = Cause.NO_RULE_FIRES
        return cause

    def _is_too_fine(
        self, ratio: Floats, placement: Placement | None, fails: Mask, silent: Mask
    ) -> Mask:
        """D15/d85 is below 11 at best, and nothing in the trials says that such a soil may pass."""
        # A model has no verdict where no rule fires, or outside its domain. There the criteria
        # speak if its own trend agrees with them, or if the soil is finer than any that it tried.
        no_verdict = silent
        if placement is not None:
            finer_than_trials = ratio < self.envelope.near_low[RATIO]
            no_verdict = silent | (placement.may_be_outside & (fails | finer_than_trials))
        return no_verdict & (ratio < TOO_FINE_BELOW)


def by_screens(bounds: Bounds) -> Ints:
    """Groutable if the worst case passes every criterion; not if the best fails Mitchell's.

    No other criterion rules a soil out alone: where they disagree, only a trial can tell. Any
    one can withhold a pass, even Akbulut and Saglamer's, whose reading is unconfirmed. That one
    has no value, and so withholds nothing, at a density or a share passing 0.6 mm of zero, where
    its formula grows without limit.
    """
    cause = np.full(len(bounds.worst), Cause.SCREENS_PASS)
    cause[bounds.may_fall_short.any(axis=0)] = Cause.SCREENS_UNSURE
    cause[bounds.best["d15_d85_ratio"] < TOO_FINE_BELOW] = Cause.SCREENS_FAIL
    return cause


def _let_screens_stand(cause: Ints, bounds: Bounds, least: Floats, greatest: Floats) -> None:
    """A few trials leave the rules unsure. The screens then decide, if the rules lean their way."""
    unsure = cause == Cause.RULES_UNSURE
    if unsure.any():
        screens = by_screens(bounds)
        agreed = (screens == Cause.SCREENS_PASS) & (least > EVEN_SCORE)
        agreed |= (screens == Cause.SCREENS_FAIL) & (greatest < EVEN_SCORE)
        np.copyto(cause, screens, where=unsure & agreed)
