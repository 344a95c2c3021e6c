"""Injection trials: how an outcome is written, and what a trial needs to be learnt from."""

import numpy as np

from service.core.arrays import Texts
from service.core.rows import Rows
from service.grouting import case
from service.grouting.catalogue import OUTCOME

_WENT_IN = ("1", "1.0", "1,0", "yes", "y", "true", "groutable", "pass", "passed", "success")
_STOPPED = ("0", "0.0", "0,0", "no", "n", "false", "fail", "failed", "failure")
_NEGATED = ("not_groutable", "not groutable", "non-groutable", "ungroutable")
_OUTCOMES = dict.fromkeys(_WENT_IN, "yes") | dict.fromkeys((*_STOPPED, *_NEGATED), "no")
_NEITHER = (
    "must be yes or no, 1 or 0, or true or false; for a partial take, say whether it would do "
    "for the works, or leave the trial out"
)


def outcome_of(word: str) -> str:
    """Either "yes" or "no", or empty text for a word that is neither."""
    return _OUTCOMES.get(word.lower(), "")


def outcomes(rows: Rows) -> Texts:
    return np.array([*map(outcome_of, rows.label(OUTCOME.name))], dtype=object)


def check_trials(rows: Rows) -> None:
    """`case.check`, and that each row has an outcome, and a curve that can be read if any."""
    case.check(rows)
    rows.refuse(outcomes(rows) == "", OUTCOME.name, _NEITHER, "enum")
    unread = np.isnan(rows["soil_d15_mm"]) | np.isnan(rows["passing_0_6mm_pct"])
    short = rows.has_points() & unread & rows.sound()
    rows.refuse(short, "sieve_curve", "stops short of D15 or of 0.6 mm", "too_short")
