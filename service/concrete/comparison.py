"""The errors of concrete models on results that they were not fitted to.

A model's error on one of its own results is that of its held-out prediction. Its error on any
other result is that of the answer that it would serve.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from service.concrete import catalogue, mix
from service.concrete.catalogue import AGE, PROPERTY, STRENGTH, Property
from service.concrete.regressor import from_scale, to_scale
from service.core.arrays import Floats, Ints, Mask
from service.models.card import Target
from service.models.model import Model
from service.models.stored_tables import Records

_MOST_RESULTS = 2000  # an even sample of this many gives a mean error to about 2% of itself
_LARGEST_ERROR_PCT = 100  # one slipped decimal point must not decide a comparison
# Batches of one mix differ by up to a tenth in any ingredient, as a moisture correction does. The
# added mass keeps a small dose from counting for much.
_SAME_MIX_SHARE, _SAME_MIX_KG = 0.1, 10.0


def targets(model: Model) -> dict[str, Target]:
    return {STRENGTH.name: model.card, **model.card.properties}


def error_unit(measured: Property) -> str:
    """Errors are relative, unless the property's scale is linear."""
    return "%" if measured.scale == "log" else measured.unit


def stated_error(measured: Property, model: Model) -> float:
    """The mean held-out error that the model's card gives; NaN if it gives none."""
    held_out = targets(model)[measured.name].metrics.get("held_out", {})
    key = "mean_relative_error_pct" if measured.scale == "log" else "mean_absolute_error"
    return np.nan if held_out.get(key) is None else held_out[key]


class Results(NamedTuple):
    """A model's stored results of one property."""

    measured: Property
    records: Records
    held_out_errors: Floats  # NaN for a result that was set aside, or never held out

    @classmethod
    def of(cls, measured: Property, model: Model) -> "Results":
        """A model that kept no held-out predictions is given its card's mean error on each."""
        actual = model.records.number(measured.name)
        rows = np.flatnonzero(actual > 0 if measured.scale == "log" else ~np.isnan(actual))
        if model.held_out.size:
            errors = _errors(measured, actual[rows], model.held_out.number(measured.name)[rows])
        else:
            errors = np.full(len(rows), stated_error(measured, model))
        return cls(measured, model.records.take(rows), errors)

    def sample(self) -> "Results":
        return self.take(np.random.default_rng(0).permutation(self.records.size)[:_MOST_RESULTS])

    def take(self, rows: Ints) -> "Results":
        return Results(self.measured, self.records.take(rows), self.held_out_errors[rows])

    def errors_of(self, model: Model, extrapolate: bool) -> tuple[Floats, Mask]:
        """Another model's error on each result, and whether it was trained on that result.

        Unless `extrapolate`, the error is NaN where that model would give no answer.
        """
        if not self.records.size:
            return np.empty(0), np.empty(0, dtype=bool)
        answers = model.predictor.answer(mix.rows_of(inputs_of(self.records)), extrapolate)
        errors = self._errors(answers.columns[self.measured.column("predicted")])
        own = Results.of(self.measured, model)
        row = self.records.find_in(own.records, self.measured.name, PROPERTY)
        seen = row >= 0
        errors[seen] = own.held_out_errors[row[seen]]
        return errors, seen

    def against_ignoring_the_mix(self, mixes: int) -> tuple[float, float]:
        """The mean held-out error, and that of one parabola in log age for all the mixes.

        Each mix counts alike, or months of production of one mix would hide the trials.
        """
        scored = self.take(np.flatnonzero(~np.isnan(self.held_out_errors)))
        records = scored.records
        rounded = np.round(recipes(records) / (2 * _SAME_MIX_SHARE))
        _, group, sizes = np.unique(rounded, axis=0, return_inverse=True, return_counts=True)
        weight = 1 / sizes[group.ravel()]
        actual = to_scale(self.measured, records.number(self.measured.name))
        terms = np.vander(np.log(records.number(AGE.name)), 3 if self.measured.ages else 1)
        root = np.sqrt(weight)
        curve = terms @ np.linalg.lstsq(terms * root[:, None], actual * root, rcond=None)[0]
        # Leaving one of n equal groups out of a mean makes its residual n / (n - 1) times as large.
        held_out = actual - (actual - curve) * mixes / max(mixes - 1, 1)
        errors = scored.held_out_errors, scored._errors(from_scale(self.measured, held_out))
        own, baseline = np.average(errors, axis=1, weights=weight).tolist()
        return own, baseline

    def _errors(self, predicted: Floats) -> Floats:
        return _errors(self.measured, self.records.number(self.measured.name), predicted)


def _errors(measured: Property, actual: Floats, predicted: Floats) -> Floats:
    if measured.scale == "linear":
        return np.abs(predicted - actual)
    return np.minimum(100 * np.abs(predicted / actual - 1), _LARGEST_ERROR_PCT)


def inputs_of(records: Records) -> Mapping[str, Any]:
    """The columns that a question is asked with."""
    return {
        name: cells
        for name, cells in records.columns.items()
        if name == AGE.name or catalogue.variable(name).role in ("ingredient", "factor")
    }


def recipes(records: Records, *others: Records) -> Floats:
    """A line for each row: the logarithm of each mass that any of these tables has."""
    names = {name for table in (records, *others) for name in table.numbers}
    masses = [name for name in sorted(names) if catalogue.variable(name).role == "ingredient"]
    kg = np.array([records.number(name, 0) for name in masses]).reshape(len(masses), records.size)
    return np.log(np.nan_to_num(kg.T) + _SAME_MIX_KG)


def is_of_a_mix_in(records: Records, other: Records) -> Mask:
    """Whether each row is of a mix that the other table has, to within weighing."""
    step = _SAME_MIX_SHARE / 5  # rounding to this leaves few lines of a long production record
    known = step * np.unique(np.round(recipes(other, records) / step), axis=0)
    asked, which = np.unique(recipes(records, other), axis=0, return_inverse=True)
    found = [(np.abs(known - recipe) <= _SAME_MIX_SHARE).all(axis=1).any() for recipe in asked]
    return np.array(found, dtype=bool)[which.ravel()]
