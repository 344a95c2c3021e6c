"""Dated production: the periods between which a plant's level may move.

The model stands for the plant in its latest period. An earlier batch differs from that by the sum
of the steps between the periods since, which is a random walk backwards in time (the local level
model; Durbin and Koopman 2012). Each step has a size of its own, so one large step can follow a
change of cement while the rest stay small. Undated rows come before all the dated ones.
"""

from typing import NamedTuple, Self

import numpy as np

from service.core.arrays import Floats, Ints
from training.strength.results import Results

# Periods are counted in batches, back from the latest. They lengthen into the past, where the date
# of a change matters less.
_PERIODS, _LATEST_BATCHES = 24, 3
# A step's standard deviation is log-normal: under 1% as a rule, with room for a far larger one.
# This is assumed, since the priors' programmes have no dates, and was tried on simulated plants.
STEP, STEP_LOG_SD = 0.007, 1.3


class Periods(NamedTuple):
    starts: Floats  # the first day of each period but the earliest

    @classmethod
    def of(cls, results: Results) -> Self:
        days = results.cast_day[np.unique(results.batch, return_index=True)[1]]
        dated = np.sort(days[np.isfinite(days)])
        if not len(dated):
            return cls(dated)
        back = np.geomspace(min(_LATEST_BATCHES, len(dated)), len(dated), _PERIODS).round()
        starts = np.unique(dated[-back.astype(int)])
        return cls(starts[starts > days.min()])

    def steps(self, cast_day: Floats) -> Floats:
        """A column for each step, which is 1 for the rows that were cast before it."""
        return (cast_day[:, None] < self.starts).astype(float)

    def number(self, cast_day: Floats) -> Ints:
        return np.searchsorted(self.starts, cast_day, side="right")
