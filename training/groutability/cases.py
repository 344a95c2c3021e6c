"""A site's injection trials, as training reads them from a sheet and keeps them in rows.csv."""

from typing import NamedTuple, Self

import numpy as np

from service.core.arrays import Floats
from service.core.rows import Rows
from service.grouting import bounds, case
from service.grouting.bounds import DENSITY, FINE_END, Assumed, Bounds
from service.grouting.catalogue import OUTCOME
from service.grouting.monotonicity import RATIO
from service.grouting.trials import check_trials, outcomes
from training.dataset import Dataset
from training.submission import Submission


def dataset(sheet: Submission) -> Dataset:
    """A curve becomes the columns that `case.check` reads from it: D10, D15, passing and fines."""
    rows = sheet.rows
    check_trials(rows)
    sheet.refuse_bad_rows()
    data = Dataset.of(sheet, rows, np.arange(len(rows)))
    data.texts[OUTCOME.name] = outcomes(rows)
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
