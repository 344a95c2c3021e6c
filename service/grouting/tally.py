"""A record of verdicts against what the trials showed."""

from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints
from service.grouting.criteria import GROUTABLE, NOT_GROUTABLE
from service.grouting.parameters import VerdictParameters

DECISIVE = 0.9  # the chance that a decisive verdict must have of being right


def verdict_by_chance(probability: Floats) -> Ints:
    thresholds = VerdictParameters(not_groutable_below=1 - DECISIVE, groutable_above=DECISIVE)
    return thresholds.verdict(probability)


class Tally(NamedTuple):
    cases: int
    decided: int
    right: int

    @classmethod
    def of(cls, verdict: Ints, outcome: Floats) -> "Tally":
        decided = (verdict == GROUTABLE) | (verdict == NOT_GROUTABLE)
        right = verdict == np.where(outcome > 0, GROUTABLE, NOT_GROUTABLE)
        return cls(len(outcome), int(decided.sum()), int(right.sum()))

    @property
    def wrong(self) -> int:
        return self.decided - self.right

    def __str__(self) -> str:
        if not self.decided:
            return "decided no case"
        return (
            f"decided {self.decided / self.cases:.0%} of cases and was right in {self.right} "
            f"of those {self.decided} ({self.right / self.decided:.0%})"
        )
