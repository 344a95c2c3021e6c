"""All the members fitted to one property's results, and what they say together."""

from typing import Literal, NamedTuple

import numpy as np

from service.concrete.breaks import Ageing
from service.concrete.catalogue import STRENGTH
from service.core.arrays import Floats
from training.strength.ageing import KNOTS, REFERENCE_DAYS, knot_weights
from training.strength.covariance import Hyperparameters
from training.strength.likelihood import likeliest
from training.strength.members import Member, Remainder
from training.strength.observations import Frame, Observations
from training.strength.paper import Paper
from training.strength.priors import Priors
from training.strength.process import Process
from training.strength.results import Results

Method = Literal["default", "paper"]

# The process is the best member on nearly every programme, and a site's few mixes could rank the
# members only by chance. So the weights are fixed.
WEIGHTS = {"default": {"ann": 0.05, "svr": 0.2, "gp": 0.75}, "paper": {"ann": 0.5, "svr": 0.5}}
# The cost of the process goes as the cube of its cells, so beyond these it takes a sample: to
# search for its hyperparameters, to refine them for the final model, and for its one fit.
_SEARCHED_CELLS, _REFINED_CELLS, MOST_FITTED_CELLS = 300, 900, 2000
_WEAKER_THAN_TESTED = 0.5  # in log strength: how far below the tests the variance keeps growing
# As a share of the weakest result. The paper's members can fall below zero amid the data.
_FLOOR = {"default": 0.01, "paper": 0.5}
_USUAL_Z, _GROWTH_COUPLING = 1.0, 0.15  # see the fields of `Ageing`


class Settings(NamedTuple):
    method: Method
    priors: Priors
    rng: np.random.Generator


class Prediction(NamedTuple):
    """On the property's scale, and before calibration."""

    mean: Floats
    variances: Floats  # two lines: the model's own, and the noise of a batch and a test
    members: Floats  # a column for each

    def sd(self, factors: Floats) -> Floats:
        """Of one new test. `factors` has one for each of the two variances."""
        return np.sqrt(factors @ self.variances)


def _fit_process(results: Results, frame: Frame, rng: np.random.Generator, final: bool) -> Process:
    cells = results.cells

    def sample(most: int) -> Observations:
        chosen = cells.sample_rows(most, rng, frame.periods.number(cells.cast_day))
        return Observations(results.take(np.isin(results.cell, chosen)), frame)

    observed = sample(MOST_FITTED_CELLS) if len(cells) > _SEARCHED_CELLS else None
    searched = sample(_SEARCHED_CELLS) if observed else Observations(results, frame)
    vector = likeliest(searched)
    if observed and final:
        vector = likeliest(sample(_REFINED_CELLS), vector)
    process = Process(observed or searched, Hyperparameters.of(vector, frame))
    if results.measured is STRENGTH:  # for the other properties, it did more harm than good
        process.discount_erratic_batches()
    return process


class Ensemble:
    def __init__(self, results: Results, settings: Settings, final: bool = True) -> None:
        method, priors, rng = settings
        frame = Frame.of(results, priors)
        process = _fit_process(results, frame, rng, final)
        self.measured, self.age_column = results.measured, results.age_column
        self.never_falls = self.measured is STRENGTH
        self.features, self.transform, self.units = frame.features, frame.transform, process.units
        self.periods, self._drift = frame.periods, process.drift
        self.floor = float(results.scaled.min() + np.log(_FLOOR[method]))  # on the property's scale
        if method == "paper":  # it fits the value itself, and keeps the process for its variance
            self.transform = frame.transform._replace(power=float(self.measured.scale == "log"))
            paper = Paper(results, self.transform, self.features, rng)
            self.members = {"ann": paper.network(), "svr": paper.svr()}
        else:
            left, gp = Remainder(process), Member(process.surface, {})
            self.members = {"ann": left.network(rng), "svr": left.svr(), "gp": gp}
            gp.settings["centres"] = len(self.units.centres)
        self.weights = np.array([WEIGHTS[method][name] for name in self.members])

        # Growth is counted both ways from the anchor: 28 days, if the tests reach that age.
        tested = np.clip(REFERENCE_DAYS, results.age_days.min(), results.age_days.max())
        self.anchor = int(np.abs(np.log(KNOTS / tested)).argmin())
        # The model's variance is exact at the anchor, and each other knot adds its average to it.
        self.prior_variance, self.explained = process.variance_at(self.anchor)
        of_model, of_batch = process.covariance_in_age(rng), process.in_age["batch"]
        added = (of_model.diagonal() - of_model[self.anchor, self.anchor]).clip(min=0)
        self._scatter = process.found.scatter
        self.variances_by_knot = np.array([added, of_batch.diagonal() + self._scatter**2])
        self._walks = np.array([_walk_from(self.anchor, part) for part in (of_model, of_batch)])
        # Each variance goes as exp(exponent * the estimate above the typical). The delta method
        # carries both back through the power transform, and the noise has its unevenness too.
        self.exponents = -2 * (frame.transform.power + np.array([0, process.found.unevenness]))
        self.exponents *= self.never_falls
        above = results.scaled - self.transform.centre
        self.limits = float(above.min() - _WEAKER_THAN_TESTED), float(above.max())

    def predict(self, inputs: Floats, cast_day: Floats | None = None) -> Prediction:
        """For the plant as it is now, or as it was on the days given."""
        features = self.features(inputs)
        terms, ages = self.features.trend_terms(features), knot_weights(inputs[:, self.age_column])
        if not self.measured.ages:
            ages[:] = np.arange(len(KNOTS)) == self.anchor
        each = np.stack([member.surface(features, terms) for member in self.members.values()], -1)
        if cast_day is not None and "gp" in self.members:
            each += (self.periods.steps(cast_day) @ self._drift)[:, None, None]
        blend = each @ self.weights
        if self.never_falls:  # keep the value at the anchor, and only the rises on either side
            risen = np.diff(blend, prepend=blend[:, :1]).clip(min=0).cumsum(axis=1)
            blend = blend[:, [self.anchor]] + risen - risen[:, [self.anchor]]
        mean = self.transform.inverse((blend * ages).sum(axis=1), self.floor)
        members = self.transform.inverse(np.einsum("nkm,nk->nm", each, ages), self.floor)

        explained = np.hstack([terms, self.units(features)]) @ self.explained.T
        variances = self.variances_by_knot @ ages.T
        variances[0] += (terms**2 @ self.prior_variance - (explained**2).sum(axis=1)).clip(min=0)
        sizes = np.exp(np.outer(self.exponents, (mean - self.transform.centre).clip(*self.limits)))
        return Prediction(mean, self.transform.spread**2 * variances * sizes, members)

    def ageing(self, factors: Floats, after_break: float = 1) -> Ageing:
        """For strength: how one batch varies with age, which is what a break is followed by."""
        return Ageing(
            scatter=self._scatter * np.sqrt(factors[1]),
            ages_days=KNOTS.tolist(),
            walk_variance=(factors @ self._walks).tolist(),
            typical_mpa=np.exp(self.transform.centre),
            exponent=self.exponents[1] / 2,
            coupling=_GROWTH_COUPLING,
            age_exponent=self.exponents[1] / 2,
            usual_z=_USUAL_Z,
            calibration=after_break,
        )


def _walk_from(anchor: int, covariance: Floats) -> Floats:
    """The variance of the change from the anchor to each knot, made to grow away from it."""
    variance = covariance.diagonal() - 2 * covariance[anchor] + covariance[anchor, anchor]
    variance[anchor] = 0  # exactly
    before = np.maximum.accumulate(variance[anchor::-1])[:0:-1]
    return np.r_[-before, np.maximum.accumulate(variance[anchor:])]
