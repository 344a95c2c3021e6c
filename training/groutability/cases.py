"""A site's injection trials, as training reads them from a sheet and keeps them in rows.csv."""

from typing import NamedTuple, Self

import numpy as np

from service.core.arrays import Floats
from service.core.rows import Rows
from service.grouting import bounds, case
from service.grouting.bounds import DENSITY, FINE_END, Assumed, Bounds
from service.grouting.catalogue import OUTCOME
from service.grouting.monotonicity import RATIO
from training.dataset import Dataset
from training.submission import Submission

_WENT_IN = ("1", "1.0", "1,0", "yes", "y", "true", "groutable", "pass", "passed", "success")
_STOPPED = ("0", "0.0", "0,0", "no", "n", "false", "fail", "failed", "failure")
_NEGATED = ("not_groutable", "not groutable", "non-groutable", "ungroutable")
_OUTCOMES = dict.fromkeys(_WENT_IN, "yes") | dict.fromkeys((*_STOPPED, *_NEGATED), "no")


def dataset(sheet: Submission) -> Dataset:
    """A curve becomes the columns that `case.check` reads from it: D10, D15, passing and fines."""
    rows = sheet.rows
    case.check(rows)
    outcome = np.array([_OUTCOMES.get(text.lower(), "") for text in rows.label(OUTCOME.name)])
    rows.refuse(outcome == "", OUTCOME.name, "must be 1 or 0, yes or no, true or false", "enum")
    unread = np.isnan(rows["soil_d15_mm"]) | np.isnan(rows["passing_0_6mm_pct"])
    short = rows.has_points() & unread & rows.sound()
    rows.refuse(short, "sieve_curve", "stops short of D15 or of 0.6 mm", "too_short")
    sheet.refuse_bad_rows()
    data = Dataset.of(sheet, rows, np.arange(len(rows)))
    data.texts[OUTCOME.name] = outcome.astype(object)
    return data


def recorded(rows: Rows) -> list[str]:
    """Which of D10 and the fines were measured, in any of the trials."""
    return [name for name in FINE_END if not np.isnan(rows[name]).all()]


def _borrow_densities(known: Bounds) -> None:
    """A trial of unknown density takes the median of the others', where some have one.

    Left at 0 to 100%, a single blank would make every density count as tested.
    """
    loosest, densest = known.best[DENSITY], known.worst[DENSITY]
    unknown = (loosest == 0) & (densest == 100)
    if unknown.any() and not unknown.all():
        loosest[unknown] = densest[unknown] = np.median((loosest + densest)[~unknown] / 2)


class Trials(NamedTuple):
    rows: Rows
    bounds: Bounds
    x: Floats  # a line for each of the rule base's inputs; a range counts at its middle
    outcome: Floats  # 1 where the grout went in, and 0 where it did not

    @classmethod
    def of(cls, data: Dataset) -> Self:
        rows = Rows.of(case.LAYOUT, data.numbers)
        known = bounds.of(rows, Assumed.by_trials(recorded(rows)))
        _borrow_densities(known)
        low, high = known.rule_inputs
        middle = (low + high) / 2
        middle[RATIO] = np.sqrt(low[RATIO] * high[RATIO])
        outcome = (data.texts[OUTCOME.name] == "yes").astype(float)
        return cls(rows, known, np.where(low == high, low, middle), outcome)
