"""A dynamic linear model of growth, learnt by a bank of Kalman filters.

    growth = regressors . coefficients + reach * (plant + season + spell + mix) + noise

`plant` jumps when the materials change. `season` and `spell` are Ornstein-Uhlenbeck processes in
the casting date, and each mix's own effect is a random walk (West and Harrison 1997). How large
those are is not known, so there is a filter for each of several guesses, and they are weighted by
how well they have lately predicted (dynamic model averaging; Raftery, Karny and Ettler 2010,
Technometrics 52, 52-66). Each filter estimates the noise as it goes.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints
from service.review.forecast.levels import GROSS, Cusum

# The guesses, as deviations of log(f28 / f7). Each runs from next to nothing to a great deal.
_SEASON_SD = (0.005, 0.025, 0.07)
_SPELL_SD = (0.003, 0.03)
_MIX_SD = (0.015, 0.05, 0.13)  # between mixes; each also wanders by half of that in a year
_SEASON_DAYS = 120.0  # how long weather and a cement works' habits last
_SPELL_DAYS = 3.0  # what a day's batches share (a delivery, a technician) is gone within the week
# The first guess for a plant of middling roughness, which counts as two results.
_NOISE_SD = 0.05
_NOISE_MEMORY = 60  # results: enough to fix a deviation to 10%
# Of each filter's record, with each result. It is the default of R's package dma.
_FORGETTING = 0.99
# When early strength shifts, growth may shift by this share of it, for the plant or the one mix.
# A cement that is only slower has a share of 1, and one that is weaker throughout has 0.
_PLANT_SHIFT, _MIX_SHIFT = 0.4, 0.2
_MAX_GAP_DAYS = 1000.0  # past this, a longer stop makes no difference
# The filters hold this many mixes jointly, which bounds the cost of a step. The mix that has
# rested longest is set aside with its mean and variance, and comes back with them.
_SLOTS = 10

_PLANT, _SEASON, _SPELL, _COEFFICIENTS = range(4)  # places in the state; the mixes come last


class Cases(NamedTuple):
    """Batches to learn from or to forecast. Each array has a line for each."""

    regressors: Floats
    reach: Floats  # the span of log age, as a multiple of that from 7 to 28 days
    mix: Ints
    mix_reach: Floats  # multiplies the mix's effect: less than `reach` where a site model is sure
    cast_day: Floats
    shifts: Floats  # see `Reading.shifts`
    roughness: Floats  # multiplies the noise's variance
    variance: Floats  # beyond the noise of an ordinary batch

    def take(self, rows: Ints) -> "Cases":
        return Cases._make(column[rows] for column in self)


class _Belief(NamedTuple):
    """The bank's weighted average at one moment. Stacked, each field has a line for each moment."""

    mean: Floats
    covariance: Floats
    guesses: Floats  # the variances of season, spell and mix
    noise: Floats  # its variance, widened for being only an estimate
    cast_day: Floats
    shifts: Floats


class _Bank:
    """The filters. The first axis of each array runs over them."""

    def __init__(self, prior_sd: Floats, slots: int) -> None:
        self.guesses = np.array(list(product(_SEASON_SD, _SPELL_SD, _MIX_SD))) ** 2
        self.first_slot = _COEFFICIENTS + len(prior_sd)
        filters, size = len(self.guesses), self.first_slot + slots
        self.size = size
        self.mean = np.zeros((filters, size))
        self.covariance = np.zeros((filters, size, size))
        self.variance = np.einsum("kii->ki", self.covariance)  # a view of the diagonals
        self.variance[:, [_SEASON, _SPELL]] = self.guesses[:, :2]
        self.variance[:, _COEFFICIENTS : self.first_slot] = prior_sd**2
        self.noise = np.full(filters, _NOISE_SD**2)
        self.noise_count = np.full(filters, 2.0)
        self.record = np.zeros(filters)  # the discounted log likelihood
        self.weight = np.full(filters, 1 / filters)
        self.cast_day, self.shifts = math.nan, 0.0
        self.held: dict[int, int] = {}  # mix -> its place in the state, the latest used last
        self.resting: dict[int, tuple[Floats, Floats]] = {}
        self._cusum = Cusum()
        self._steps: dict[float, tuple[Floats, Floats, Floats]] = {}

    def hold(self, mix: int) -> int:
        """Bring a mix into the state, and return its place."""
        place = self.held.pop(mix, None)
        if place is None:
            place = self.first_slot + len(self.held)
            if len(self.held) == _SLOTS:
                oldest = next(iter(self.held))
                place = self.held.pop(oldest)
                self.resting[oldest] = self.mean[:, place].copy(), self.variance[:, place].copy()
            self.covariance[:, place, :] = self.covariance[:, :, place] = 0
            effect = self.resting.pop(mix, (0.0, self.guesses[:, 2]))
            self.mean[:, place], self.variance[:, place] = effect
        self.held[mix] = place
        return place

    def advance(self, cast_day: float, shifts: float, place: int) -> None:
        """The time update, to a batch that was cast later."""
        days = min(cast_day - self.cast_day, _MAX_GAP_DAYS)
        if days > 0:
            if days not in self._steps:
                kept, added = _evolution(np.array(days), self.guesses, self.first_slot, self.size)
                self._steps[days] = kept, np.outer(kept, kept), added
            kept, kept_jointly, added = self._steps[days]
            self.mean *= kept
            self.covariance *= kept_jointly
            self.variance += added
        if shifts > self.shifts:
            self.variance[:, _PLANT] += _PLANT_SHIFT**2 * (shifts - self.shifts)
            self.variance[:, place] += _MIX_SHIFT**2 * (shifts - self.shifts)
        self.cast_day, self.shifts = cast_day, max(shifts, self.shifts)

    def learn(self, row: Floats, growth: float, roughness: float, extra_variance: float) -> None:
        """The measurement update. A gross error counts as if its variance had been that large."""
        error = growth - self.mean @ row
        spread = self.covariance @ row
        noise = self.noise * roughness
        variance = spread @ row + noise + extra_variance
        if shift := self._cusum.shift(self.weight @ error, math.sqrt(self.weight @ variance)):
            self.variance[:, _PLANT] += (shift / row[_PLANT]) ** 2  # the model has lost the plant
            spread = self.covariance @ row
            variance += shift**2
        z2 = error * error / variance
        gain = spread / (variance * np.maximum(z2 / GROSS**2, 1))[:, None]
        self.mean += gain * error[:, None]
        self.covariance -= gain[:, :, None] * spread[:, None, :]

        share = noise / variance  # an error tells of the noise only so far as it is noise
        self.noise_count = np.minimum(self.noise_count + share, _NOISE_MEMORY)
        self.noise *= 1 + share * (np.minimum(z2, GROSS**2) - 1) / self.noise_count
        np.maximum(self.noise, 0.01**2, out=self.noise)  # results are rounded to about 1%
        # The log density of Student's t with 6 degrees of freedom and this variance.
        self.record = _FORGETTING * self.record - 0.5 * np.log(variance * (4 + z2) ** 7)
        weight = np.exp(self.record - self.record.max())
        self.weight = weight / weight.sum()

    def belief(self) -> tuple[Floats | float, ...]:
        """The fields of `_Belief`: the mean and covariance of the mixture of the filters."""
        mean = self.weight @ self.mean
        apart = self.mean - mean
        within = self.weight @ self.covariance.reshape(len(self.weight), -1)
        covariance = within.reshape(len(mean), -1) + (apart.T * self.weight) @ apart
        noise = self.weight @ (self.noise * (1 + 2 / self.noise_count))  # as Student's t widens
        return mean, covariance, self.weight @ self.guesses, noise, self.cast_day, self.shifts

    def effect(self, mix: int) -> tuple[float, float, float]:
        """A mix's place in the state; or else -1, with the mean and variance of its effect."""
        if mix in self.held:
            return self.held[mix], 0.0, 0.0
        if mix in self.resting:
            mean, variance = self.resting[mix]
            return -1, self.weight @ mean, self.weight @ variance
        return -1, 0.0, self.weight @ self.guesses[:, 2]


def _evolution(days: Floats, guesses: Floats, first_slot: int, size: int) -> tuple[Floats, Floats]:
    """Over that many days, the share of each state that is kept and the variance that is added.

    `guesses` has a line for each filter or each case, and `days` is one number or one for each.
    """
    kept = np.ones((*days.shape, size))
    kept[..., _SEASON] = np.exp(-days / _SEASON_DAYS)
    kept[..., _SPELL] = np.exp(-days / _SPELL_DAYS)
    added = np.zeros((len(guesses), size))
    added[:, [_SEASON, _SPELL]] = guesses[:, :2] * (1 - kept[..., [_SEASON, _SPELL]] ** 2)
    added[:, first_slot:] = (guesses[:, 2] * 0.5**2 * days / 365)[:, None]
    return kept, added


def _rows(cases: Cases, slots: int) -> Floats:
    """Each case's multiplier of each state, with the mixes' places still empty."""
    reach = np.repeat(cases.reach[:, None], _COEFFICIENTS, axis=1)
    return np.hstack([reach, cases.regressors, np.zeros((len(reach), slots))])


def learn_and_forecast(
    prior_sd: Floats, past: Cases, growth: Floats, asked: Cases, after: Ints
) -> tuple[Floats, Floats]:
    """The mean and variance of each asked case's growth, from the first `after` of the past ones.

    `past` is in casting order. The coefficients start at zero, with deviations of `prior_sd`.
    """
    slots = min(len(np.unique(past.mix)), _SLOTS)
    bank = _Bank(prior_sd, slots)
    stops, moment = np.unique(after, return_inverse=True)
    groups = np.split(np.argsort(moment), np.bincount(moment).cumsum()[:-1])
    columns = (
        past.mix,
        past.cast_day,
        past.shifts,
        past.mix_reach,
        growth,
        past.roughness,
        past.variance,
    )
    lessons = list(zip(_rows(past, slots), *(column.tolist() for column in columns), strict=True))
    beliefs, done = [], 0
    effects: list[tuple[float, float, float]] = []
    for stop, group in zip(stops.tolist(), groups, strict=True):
        for row, mix, cast_day, shifts, reach, *measured in lessons[done:stop]:
            place = bank.hold(mix)
            row[place] = reach
            bank.advance(cast_day, shifts, place)
            bank.learn(row, *measured)
        done = stop
        beliefs.append(bank.belief())
        effects += map(bank.effect, asked.mix[group].tolist())

    stacked = _Belief._make(map(np.array, zip(*beliefs, strict=True)))
    order, result = np.concatenate(groups), np.empty((2, len(after)))
    for start in range(0, len(order), 2000):  # in parts, since each case copies a covariance
        part = order[start : start + 2000]
        belief = _Belief._make(column[moment[part]] for column in stacked)
        effect = np.array(effects[start : start + 2000])
        result[:, part] = _predict(belief, effect, asked.take(part), slots)
    return result[0], result[1]


def _predict(belief: _Belief, effect: Floats, cases: Cases, slots: int) -> tuple[Floats, Floats]:
    """Carry each belief to its case's casting date, and read off the growth and its variance."""
    rows = _rows(cases, slots)
    place, own_mean, own_variance = effect.T
    held = np.flatnonzero(place >= 0)
    rows[held, place[held].astype(int)] = cases.mix_reach[held]
    days = np.nan_to_num(np.abs(cases.cast_day - belief.cast_day)).clip(max=_MAX_GAP_DAYS)
    kept, added = _evolution(days, belief.guesses, rows.shape[1] - slots, rows.shape[1])
    carried = rows * kept
    mean = (carried * belief.mean).sum(axis=1) + cases.mix_reach * own_mean
    state = np.einsum("ni,nij,nj->n", carried, belief.covariance, carried)
    state += (rows**2 * added).sum(axis=1)
    # Shifts of the early results that no late result has yet confirmed. Before the first late
    # result there is nothing for them to outdate.
    shifts = np.abs(cases.shifts - belief.shifts).clip(max=0.5**2) * ~np.isnan(belief.cast_day)
    unconfirmed = (_PLANT_SHIFT**2 + _MIX_SHIFT**2) * shifts
    beyond = cases.mix_reach**2 * own_variance + cases.reach**2 * unconfirmed
    return mean, state + beyond + belief.noise * cases.roughness + cases.variance
