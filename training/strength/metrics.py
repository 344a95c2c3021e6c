"""Errors of prediction: the four of Ghanizadeh et al. (Eqs. 7 to 10), and the usual ones."""

from typing import Any

import numpy as np

from service.concrete.catalogue import Property
from service.concrete.regressor import Z, from_scale
from service.core.arrays import Floats
from training.strength.validation import Fitted, HeldOut

Metrics = dict[str, float | None]


def accuracy(measured: Property, actual: Floats, predicted: Floats) -> Metrics:
    """In the property's unit. The paper's R2 is a squared correlation, and its MAD a mean."""
    error = predicted - actual
    varies = np.ptp(actual) > 0 and np.ptp(predicted) > 0
    relative = 100 * float(np.mean(np.abs(error) / actual)) if actual.all() else None
    return {
        "mean_relative_error_pct": relative,
        "mean_absolute_error": float(np.mean(np.abs(error))),
        measured.column("rmse"): float(np.sqrt(np.mean(error**2))),
        measured.column("mad"): float(np.mean(np.abs(error))),
        "mape_pct": mape(actual, predicted) if actual.any() else None,
        "r2": float(1 - np.mean(error**2) / actual.var()) if varies else None,
        "squared_correlation": float(np.corrcoef(actual, predicted)[0, 1] ** 2) if varies else None,
    }


def mape(actual: Floats, predicted: Floats) -> float:
    """As the paper defines it: total error over total measured."""
    return 100 * float(np.abs(predicted - actual).sum() / (actual.sum() or 1))


def covered(measured: Property, held: HeldOut, z: Floats | float = Z) -> np.ndarray:
    """Whether each result lies in its interval as served, which stops at the property's limits."""
    actual = from_scale(measured, held.actual)
    lower, upper = (from_scale(measured, held.mean + side * z * held.sd) for side in (-1, 1))
    return (lower <= actual) & (actual <= upper)


def scores(measured: Property, held: HeldOut) -> Metrics:
    """Accuracy, how often the interval held, and how far it typically reached either way."""
    half_width = float(Z * np.median(held.sd))
    reach = {"interval_half_width": half_width}
    if measured.scale == "log":
        reach = {"interval_factor": float(np.exp(half_width))}
    found = accuracy(measured, from_scale(measured, held.actual), from_scale(measured, held.mean))
    coverage = 100 * float(covered(measured, held).mean())
    return found | {"rows": len(held.rows), "coverage_pct": coverage, **reach}


def for_card(fitted: Fitted) -> dict[str, Any]:
    results, later = fitted.results, fitted.from_break
    measured = results.measured
    figures = {
        "mixes": results.mixes,
        "batches": results.batches,
        "folds": len(fitted.folds),
        "held_out": scores(measured, fitted.from_mix),
        "held_out_given_first_break": scores(measured, later)
        if later and len(later.rows)
        else None,
        "members": {
            name: accuracy(measured, results.value, from_scale(measured, estimates))
            for name, estimates in fitted.members.items()
        },
    }
    if fitted.forward.any():
        forward = HeldOut._make(column[fitted.forward] for column in fitted.from_mix)
        figures["held_out_forward"] = scores(measured, forward)
    if np.isfinite(latest := results.cast_day.max()):
        figures["evidence_ends"] = str(np.datetime64(int(latest), "D"))
    return figures
