"""Cross-validation, the interval's size, and the final fit, for one property.

Trials are validated by holding out whole mixes. Dated production is validated forward in time.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from service.concrete.breaks import condition
from service.core.arrays import Floats, Ints, Mask
from service.core.rows import Points
from training.strength.ensemble import Ensemble, Settings
from training.strength.grouping import FEWEST_MIXES
from training.strength.results import Results, codes, means

# A small programme is short of mixes and quick to fit, so each fold holds out fewer of them.
_FOLDS, _SMALL_FOLDS, _SMALL_ROWS = 5, 8, 200
_PRIOR_UNITS = 10  # the expected variance counts as this many mixes: a few errors are mostly luck
_LARGEST_Z = 5  # one wild result counts as no more, or it alone would set the interval


class Splits(NamedTuple):
    """How a data set is parted. Every property is parted alike, so that one may lend to another."""

    fold_of_row: Ints
    days: Floats  # from each of these until the next, dated batches are forecast

    @classmethod
    def of(
        cls, mix: Ints, cast_day: Floats, properties_tested: Ints, rng: np.random.Generator
    ) -> Self:
        """The mixes with the most tests are dealt first, so that they spread evenly."""
        count = _SMALL_FOLDS if len(mix) <= _SMALL_ROWS else _FOLDS
        order = np.lexsort((rng.random(len(properties_tested)), -properties_tested))
        dated = np.sort(cast_day[np.isfinite(cast_day)])
        days = np.unique(dated[:: len(dated) // _SMALL_FOLDS + 1])
        return cls((np.argsort(order) % count)[mix], days)

    def each(self, results: Results) -> Iterator[tuple[int, Mask, Mask]]:
        """A number, the results to fit, and those to predict. Negative numbers go forward."""
        tested_on = results.cast_day + results.age_days * results.measured.ages
        waiting = np.ones(len(results), dtype=bool)
        for back, day in enumerate(self.days[::-1], start=1):
            known, held = tested_on < day, waiting & (results.cast_day >= day)
            if held.any() and len(np.unique(results.mix[known])) >= FEWEST_MIXES - 1:
                yield -back, known, held
                waiting &= ~held
        fold = self.fold_of_row[results.source]
        for number in np.unique(fold[waiting]).tolist():
            yield number, fold != number, waiting & (fold == number)


class HeldOut(NamedTuple):
    """Predictions, on the property's scale, for results that the fit never saw."""

    rows: Ints  # their places among all the property's results
    actual: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def join(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        rows, *others = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows)
        return cls(rows[order], *(column[order] for column in others))

    @property
    def z(self) -> Floats:
        return (self.actual - self.mean) / self.sd


class Fold:
    def __init__(self, ensemble: Ensemble, results: Results, held: Mask) -> None:
        """`ensemble` was fitted without the `held` rows of `results`."""
        self.ensemble, self.held, self.rows = ensemble, results.take(held), np.flatnonzero(held)
        self.predicted = ensemble.predict(self.held.inputs, self.held.cast_day)

    def from_mix(self, factors: Floats) -> HeldOut:
        return HeldOut(self.rows, self.held.scaled, self.predicted.mean, self.predicted.sd(factors))

    def from_break(self, factors: Floats) -> HeldOut:
        """Each batch's later strengths, given its first on the same kind of specimen."""
        held, series = self.held, self.held.series
        by_age = np.argsort(held.age_days, kind="stable")
        first = by_age[np.unique(series[by_age], return_index=True)[1]][series]  # for each row
        later = np.flatnonzero(held.age_days > held.age_days[first])

        def from_mix(which: Ints, age_days: Floats) -> tuple[Floats, Floats]:
            aged = held.inputs[later[which]]
            aged[:, held.age_column] = age_days
            predicted = self.ensemble.predict(aged, held.cast_day[later[which]])
            return predicted.mean, predicted.sd(factors)

        earlier = first[later]
        breaks = Points(np.arange(len(later)), held.age_days[earlier], held.value[earlier])
        given = condition(from_mix, held.age_days[later], breaks, self.ensemble.ageing(factors))
        return HeldOut(self.rows[later], held.scaled[later], given.log_mpa, given.log_sd)


def variance_factor(parts: Sequence[HeldOut], unit: Ints, prior_units: float) -> float:
    """What the variance must be multiplied by, under a conjugate prior that expects 1.

    The results of one unit (a mix or a batch) err together, and count as one mean square.
    """
    if not any(len(part.rows) for part in parts):
        return 1
    held = HeldOut.join(parts)
    squares = means(held.z.clip(-_LARGEST_Z, _LARGEST_Z) ** 2, codes(unit[held.rows]))
    return float((prior_units + squares.sum()) / (prior_units + len(squares)))


def _factors(folds: Sequence[Fold], results: Results, settings: Settings) -> Floats:
    """What the model's variance and the noise's are multiplied by, given these folds' errors."""
    expected = settings.priors.expected_factors(results.batches)
    parts = [fold.from_mix(expected) for fold in folds]
    factor = variance_factor(parts, results.mix, _PRIOR_UNITS)
    if settings.method == "paper":  # its members only borrow the variance, and may err far more
        return expected * max(factor, variance_factor(parts, results.mix, 1))
    # As far as mixes were cast again, the noise was measured, and owes nothing to new mixes.
    return expected * [factor, 1 + (factor - 1) * _share_cast_once(results)]


def _given_breaks(folds: Sequence[tuple[Fold, Floats]], results: Results) -> tuple[HeldOut, float]:
    """The estimates from a first break, each sized by the other folds', and the factor from all."""
    parts = [fold.from_break(factors) for fold, factors in folds]

    def factor(without: HeldOut | None = None) -> float:
        others = [part for part in parts if part is not without]
        found = variance_factor(others, results.batch, _PRIOR_UNITS)
        # A held-out mix has a wider interval than one that is cast again and again, so as far as
        # mixes were, its errors cannot show that a batch's interval is too wide.
        return max(found, 1 + (found - 1) * _share_cast_once(results))

    sized = [part._replace(sd=part.sd * np.sqrt(factor(part))) for part in parts]
    return HeldOut.join(sized), factor()


def _share_cast_once(results: Results) -> float:
    return min(results.mixes / results.batches, 1)


@dataclass
class Fitted:
    """One property's final model, and how models like it did on results that they never saw."""

    results: Results
    ensemble: Ensemble
    factors: Floats  # on the two variances of a `Prediction`
    after_break: float  # on the variance of an estimate that is given a break
    folds: dict[int, Fold]
    # A prediction for each of `results`, in order, with an interval that the other folds decided.
    from_mix: HeldOut
    from_break: HeldOut | None
    members: dict[str, Floats]  # each one's own estimates for the rows of `from_mix`
    forward: Mask  # the results that were forecast from earlier ones, not from other mixes

    @classmethod
    def of(
        cls,
        results: Results,
        splits: Splits,
        donor: "Fitted | None",
        settings: Settings,
        progress: Callable[[str], None] = lambda message: None,
    ) -> Self:
        """A property borrows by taking its donor's estimate as an input.

        That is recursive co-kriging (Kennedy and O'Hagan 2000; Le Gratiet and Garnier 2014). In
        each fold, the donor's estimate comes from a fit that never saw the held-out mixes either.
        """
        folds, parts = {}, list(splits.each(results))
        forward = np.zeros(len(results), dtype=bool)
        for done, (number, known, held) in enumerate(parts, start=1):
            progress(f"{results.measured.label}: holding out fold {done} of {len(parts)}")
            given = donor.lend(results, number) if donor else results
            folds[number] = Fold(Ensemble(given.take(known), settings, final=False), given, held)
            forward[held] = number < 0
        progress(f"{results.measured.label}: fitting all the mixes")
        given = donor.lend(results) if donor else results
        final = Ensemble(given, settings)
        by_mix = [fold for number, fold in folds.items() if number >= 0]
        by_others = [
            (fold, _factors([other for other in by_mix if other is not fold], results, settings))
            for fold in folds.values()
        ]
        order = np.argsort(np.concatenate([fold.rows for fold in folds.values()]))
        each = np.vstack([fold.predicted.members for fold in folds.values()])[order]
        later, after = _given_breaks(by_others, results) if final.never_falls else (None, 1)
        return cls(
            given,
            final,
            _factors(by_mix, results, settings),
            after,
            folds,
            HeldOut.join([fold.from_mix(factors) for fold, factors in by_others]),
            later,
            dict(zip(final.members, each.T, strict=True)),
            forward,
        )

    def lend(self, borrower: Results, fold: int | None = None) -> Results:
        """The borrower's results, with this property's estimate for each as one more input."""
        ensemble = self.folds[fold].ensemble if fold in self.folds else self.ensemble
        estimate = ensemble.predict(borrower.inputs, borrower.cast_day).mean
        return borrower.with_donor(self.results.measured, estimate)
