"""Strength at any age, given results already measured on the same batch (its breaks).

In log strength, a batch differs from the model's curve by a level, taken at the age that the model
knows best, and by a random walk in log age from there. Each test adds its own scatter. All three
are normal, so the estimate is the Gaussian conditional (simple kriging; Rasmussen and Williams
2006, Eq. 2.19). It is then made never to fall with age.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, PositiveFloat

from service.core.arrays import Floats, Ints
from service.core.rows import Points

# (rows, ages) -> the mean and the standard deviation of log strength, from the mix alone
FromMix = Callable[[Ints, Floats], tuple[Floats, Floats]]

_REACH = 3.0  # in log strength: how far from the typical the deviations keep changing
_TIE_BREAK = 1e-3  # of log age, added to the model's curve so that it rises even where it is flat


class Ageing(BaseModel):
    """How log strength varies within one batch. A card's `parameters` hold it."""

    scatter: PositiveFloat  # the standard deviation of one test about its batch's own curve
    ages_days: list[PositiveFloat]
    # The walk's variance at those ages: zero where it starts, and given a minus sign before that.
    walk_variance: list[float]
    typical_mpa: PositiveFloat = 1  # the deviations are for this strength...
    exponent: float = 0  # ...and go as strength to this power
    # A model that is unsure of a batch's level is unsure of its growth too: each unit of log age
    # adds this share of the level's variance to the walk.
    coupling: float = 0
    # Within a batch, the deviation at each age goes as the model's strength there to this power.
    age_exponent: float = 0
    # A break within this many deviations of the model is put down to chance. The rest of its offset
    # is taken to be the batch's own.
    usual_z: float = 0
    calibration: PositiveFloat = 1  # a factor on the variance, from errors on held-out batches

    @property
    def start_days(self) -> float:
        return self.ages_days[self.walk_variance.index(0)]


class Conditioned(NamedTuple):
    """A value for each row that has breaks."""

    rows: Ints
    log_mpa: Floats
    log_sd: Floats
    offset: Floats  # the log ratio, measured over predicted, of the break furthest from the model
    offset_z: Floats  # the size of that offset, in the model's deviations
    misfit: Floats  # the log ratio of the break furthest from the batch's own curve
    misfit_z: Floats  # that misfit, in test scatters


class _Curve(NamedTuple):
    """The model's view of some batches: a line for each, and a column for each age of interest.

    The columns are the ages of the breaks, then the walk's start, then the age asked for.
    """

    log_age: Floats
    mean: Floats
    sd: Floats


_START, _ASKED = -2, -1


def condition(from_mix: FromMix, age_days: Floats, breaks: Points, ageing: Ageing) -> Conditioned:
    """The estimate at `age_days`. Rows with equally many breaks are worked out together."""
    rows, first, count = np.unique(breaks.row, return_index=True, return_counts=True)
    result = np.empty((len(Conditioned._fields) - 1, len(rows)))
    for size in np.unique(count).tolist():
        group = np.flatnonzero(count == size)
        points = first[group, None] + np.arange(size)
        start = np.full(len(group), ageing.start_days)
        ages = np.column_stack([breaks.x[points], start, age_days[rows[group]]])
        mean, sd = from_mix(np.repeat(rows[group], ages.shape[1]), ages.ravel())
        curve = _Curve(np.log(ages), mean.reshape(ages.shape), sd.reshape(ages.shape))
        result[:, group] = _condition(curve, np.log(breaks.y[points]), ageing)
    return Conditioned(rows, *result)


def _condition(curve: _Curve, measured: Floats, ageing: Ageing) -> tuple[Floats, ...]:
    """The fields of `Conditioned` after `rows`. `measured` has a column for each break."""
    count = measured.shape[1]
    residual = measured - curve.mean[:, :count]
    covariance, asked_variance, scatter_variance = _batch_covariance(curve, measured, ageing)
    among_breaks = covariance[:, :count] + scatter_variance[:, None, None] * np.eye(count)
    weights = np.linalg.solve(among_breaks, covariance.transpose(0, 2, 1))  # break by age
    estimate = curve.mean + np.einsum("nba,nb->na", weights, residual)
    explained = np.einsum("nb,nb->n", weights[:, :, _ASKED], covariance[:, _ASKED])
    variance = ageing.calibration * (asked_variance - explained + scatter_variance)

    # The batch's own curve is fixed at the breaks and at the start, taken in order of age.
    knots = np.arange(len(measured))[:, None], curve.log_age[:, :_ASKED].argsort(1, kind="stable")
    estimate[knots] = _never_falling(estimate[knots])
    log_mpa = _between_knots(estimate[knots], knots, curve)
    # Breaks that such a curve cannot pass through show more scatter than was assumed.
    gaps = np.abs(measured - estimate[:, :count])
    variance += np.maximum((gaps**2).mean(axis=1) - scatter_variance, 0)

    z = np.abs(residual / curve.sd[:, :count])
    furthest = np.arange(len(z)), z.argmax(axis=1)
    misfit = gaps.max(axis=1)
    misfit_z = misfit / np.sqrt(scatter_variance)
    return log_mpa, np.sqrt(variance), residual[furthest], z[furthest], misfit, misfit_z


def _batch_covariance(curve: _Curve, measured: Floats, ageing: Ageing) -> tuple[Floats, ...]:
    """The covariance of each age with each break, the variance at the age asked, and a test's."""
    count = measured.shape[1]
    relative = (measured.mean(axis=1) - np.log(ageing.typical_mpa)).clip(-_REACH, _REACH)
    size = np.exp(2 * ageing.exponent * relative)
    scatter_variance = size * ageing.scatter**2
    # The level has what the scatter leaves of the model's variance, and at least half a test's.
    level = np.maximum(curve.sd[:, _START] ** 2 - scatter_variance, scatter_variance / 2)
    # A heuristic on the safe side: the batch's own squared offset is added, so that one which is
    # far from the model is followed and not averaged away.
    offset = (measured - curve.mean[:, :count]).mean(axis=1)
    level += np.maximum(offset**2 - (ageing.usual_z * curve.sd[:, :count].mean(axis=1)) ** 2, 0)
    walk = size[:, None] * np.interp(curve.log_age, np.log(ageing.ages_days), ageing.walk_variance)
    walk += ageing.coupling * level[:, None] * (curve.log_age - curve.log_age[:, [_START]])
    # Two ages on one side of the start share the shorter one's walk; on opposite sides, nothing.
    # With signed variances s and t, that is the covariance of two-sided Brownian motion.
    here, there = walk[:, :, None], walk[:, None, :count]
    shared = (np.abs(here) + np.abs(there) - np.abs(here - there)) / 2
    loading = np.exp(ageing.age_exponent * (curve.mean - curve.mean[:, [_START]]))
    covariance = (level[:, None, None] + shared) * loading[:, :, None] * loading[:, None, :count]
    return covariance, (level + np.abs(walk[:, _ASKED])) * loading[:, _ASKED] ** 2, scatter_variance


def _never_falling(values: Floats) -> Floats:
    """Isotonic regression of each line in the maximum norm: midway between its two envelopes."""
    from_above = np.maximum.accumulate(values, axis=1)
    from_below = np.minimum.accumulate(values[:, ::-1], axis=1)[:, ::-1]
    return (from_above + from_below) / 2


def _between_knots(values: Floats, knots: tuple[Ints, Ints], curve: _Curve) -> Floats:
    """The value at the age asked, by following the model's growth between the knots and beyond."""
    row, last = np.arange(len(values)), values.shape[1] - 1
    passed = (curve.log_age[knots] <= curve.log_age[:, [_ASKED]]).sum(axis=1)
    left, right = (row, (passed - 1).clip(min=0)), (row, passed.clip(max=last))
    growth = curve.mean + _TIE_BREAK * curve.log_age
    span = np.maximum(growth[knots][right] - growth[knots][left], np.finfo(float).eps)
    share = ((growth[:, _ASKED] - growth[knots][left]) / span).clip(0, 1)
    interpolated = share * (values[right] - values[left])
    extrapolated = curve.mean[:, _ASKED] - curve.mean[knots][left]
    return values[left] + np.where((passed > 0) & (passed <= last), interpolated, extrapolated)
