"""Each specimen's score, and the group whose level it should share.

A score is log(measured / predicted), in the model's deviations. With no prediction it is plain log
strength, and the mix is compared only with its own other batches.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import exp, log, log2, nan

import numpy as np

from service.concrete.catalogue import BREAK_STRENGTH, STRENGTH
from service.concrete.records import Result
from service.review.batches import CastBatch
from service.review.grouping import grouped
from service.review.mixes import Mixes

SMALLEST_GROUP = 6  # batches: fewer say too little about their own level and scatter
FINEST_SD = 0.02  # of log strength: results that agree better than this were rounded


@dataclass(eq=False, slots=True)
class Specimen:
    result: Result
    batch: CastBatch
    place: int  # in the order of casting, and within a batch by age
    score: float
    log_sd: float  # what one unit of score is, in log strength
    is_predicted: bool
    group: Hashable = None  # None if it has nothing to be compared with
    # From the screening for outliers:
    expected_score: float = 0.0
    is_outlier: bool = False
    spread: float = 1.0  # its group's scatter, where that is clearly above the model's
    # From the charts:
    readings: tuple[float, float] = (nan, nan)  # of the sum against the model, and of the other

    @property
    def test(self) -> tuple[str, int]:
        return _test(self.result.kind, self.result.age_days)

    @property
    def expected_mpa(self) -> float:
        return _mpa(self.result) * exp((self.expected_score - self.score) * self.log_sd)


@lru_cache(maxsize=256)
def _test(kind: str, age_days: float) -> tuple[str, int]:
    """7, 14, 28, 56 and 90 days are different tests; a specimen broken a day late is not."""
    return kind, round(log2(age_days / 7))


def _mpa(result: Result) -> float:
    """A specimen that never set gets the least that a press reads, to have a logarithm."""
    return max(result.value or 0, BREAK_STRENGTH.low)


def is_plain_strength(one: Result) -> bool:
    """Whether it is a figure that says how the plant is running, as no core or bound does."""
    is_wrong_unit = one.is_impossible and one.in_error
    is_left_out = one.value is None or one.void or one.bound or one.is_core or is_wrong_unit
    return one.measured is STRENGTH and not is_left_out


def scored_specimens(batches: Sequence[CastBatch], mixes: Mixes) -> list[Specimen]:
    found = [
        (one, batch)
        for batch in batches
        for one in sorted(filter(is_plain_strength, batch.results), key=lambda r: r.age_days or 0)
    ]
    rows = np.array([one.row for one, _ in found], dtype=np.intp)
    ages = np.array([one.age_days for one, _ in found], dtype=float)
    predictions = zip(*(part.tolist() for part in mixes.log_strength(rows, ages)), strict=True)
    specimens: list[Specimen] = []
    for (one, batch), (log_mpa, log_sd, is_predicted) in zip(found, predictions, strict=True):
        score = (log(_mpa(one)) - log_mpa) / log_sd
        specimens.append(Specimen(one, batch, len(specimens), score, log_sd, is_predicted))
    _put_in_groups(specimens, mixes.recipes())
    return specimens


def _put_in_groups(specimens: Sequence[Specimen], recipes: Sequence[Hashable]) -> None:
    """A group is one test of one mix, which is known by its name or else by its recipe.

    Mixes with few batches are pooled if they have predictions, which take out most of what sets
    them apart, and otherwise cannot be checked.
    """

    def own_group(one: Specimen) -> Hashable:
        return one.test, one.is_predicted, one.batch.name.mix_id or recipes[one.result.row]

    for group, alike in grouped(specimens, own_group).items():
        if len({one.batch for one in alike}) < SMALLEST_GROUP:
            group = alike[0].test if alike[0].is_predicted else None
        for one in alike:
            one.group = group
