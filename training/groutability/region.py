"""The applicability domain that a set of trials supports, as a model's card records it."""

from collections.abc import Sequence

import numpy as np

from service.core.arrays import Floats
from service.core.domain import Range
from service.grouting.case import INPUTS
from service.grouting.criteria import TOO_FINE_BELOW
from service.grouting.domain import OFFSETS, logs
from service.grouting.monotonicity import DENSITY, LIMITS, RATIO
from service.grouting.parameters import Cloud, GradingLimits
from training.groutability.cases import Trials, recorded

# Assumed: what a programme of trials usually spans, as a line of two ends for each input.
USUAL_SPANS = np.array([[0.5, 4], [30, 80], [50, 600], [5, 95], [5, 125]])

# The margin that counts as near, in logarithms: a share of the trials' range, and at least.
_NEAR_SHARE, _LEAST_NEAR = 0.15, 0.1
# N trials spread evenly over a span leave about 1/(N + 1) of it beyond each end. The margin is
# never less than this many such gaps, so that a few trials speak for more than their own points.
_GAPS = 2
_DENSITY_CLASS_PCT = 30  # medium dense, for one, runs from 35 to 65%
_CLOUD_SLACK = 1.2  # how much further out than any trial a case must lie to be unusual
# What two tests of one soil may differ by: a point of fines, and a tenth of D15/D10.
_FINES_SLACK_PCT, _WIDTH_SLACK = 1.0, 1.1


def ranges(trials: Trials) -> list[Range]:
    low, high = trials.bounds.rule_inputs
    ends = np.column_stack([low.min(axis=1), high.max(axis=1)]).clip(LIMITS[:, :1], LIMITS[:, 1:])
    gap = np.diff(logs(USUAL_SPANS)) / (len(trials.outcome) + 1)
    margin = np.max([_NEAR_SHARE * np.diff(logs(ends)), _GAPS * gap], axis=0).clip(_LEAST_NEAR)
    near = (np.exp(logs(ends) + margin * [-1, 1]) - OFFSETS).clip(LIMITS[:, :1], LIMITS[:, 1:])
    # Below the criteria's limit, only a trial can bring a soil into the domain.
    finest_tried = ends[RATIO, 0] * np.exp(-_LEAST_NEAR)
    near[RATIO, 0] = max(near[RATIO, 0], min(finest_tried, TOO_FINE_BELOW))
    near = np.column_stack([np.minimum(near[:, 0], ends[:, 0]), np.maximum(near[:, 1], ends[:, 1])])
    return [
        Range(name=name, near_low=near_low, low=low, high=high, near_high=near_high)
        for name, (low, high), (near_low, near_high) in zip(
            INPUTS, ends.tolist(), near.tolist(), strict=True
        )
    ]


def with_any_density(domain: Sequence[Range]) -> list[Range]:
    """Trials that span a whole class of density count as near to every density.

    Density has a small effect and fixed ends. An investigation seldom measures it, so without
    this no soil could be called groutable from a borehole log, however coarse it was.
    """
    widened, span = list(domain), domain[DENSITY]
    if span.high - span.low >= _DENSITY_CLASS_PCT:
        widened[DENSITY] = span.model_copy(update={"near_low": 0.0, "near_high": 100.0})
    return widened


def cloud(x: Floats) -> Cloud:
    """The ellipsoid of constant Mahalanobis distance that holds every trial, with some room."""
    centre = logs(x).mean(axis=1)
    # The added variance gives a width to inputs that the trials never varied.
    scatter = np.cov(logs(x), ddof=0) + np.eye(len(x)) * (_LEAST_NEAR / 2) ** 2
    whitening = np.linalg.inv(np.linalg.cholesky(scatter))
    furthest = np.linalg.norm(whitening @ (logs(x) - centre[:, None]), axis=0).max(initial=1)
    return Cloud(centre=centre.tolist(), axes=(whitening / (_CLOUD_SLACK * furthest)).tolist())


def grading_limits(trials: Trials) -> GradingLimits:
    """From the trials that succeeded: a failure in a dirty soil vouches for nothing.

    A uniform soil is always within the limits, since the published criteria speak for it.
    """
    passed, unknown = trials.outcome > 0, GradingLimits()
    fines = trials.rows["fines_pct"][passed]
    # At their least, where D10 is only a range.
    widths = (trials.rows["soil_d15_mm"] / trials.bounds.best["soil_d10_mm"])[passed]
    most_fines = np.where(np.isnan(fines), unknown.fines_pct, fines + _FINES_SLACK_PCT)
    return GradingLimits(
        fines_pct=round(most_fines.max(), 2) if passed.any() else unknown.fines_pct,
        d15_d10_ratio=round(np.nanmax(widths * _WIDTH_SLACK, initial=unknown.d15_d10_ratio), 3),
        recorded=recorded(trials.rows),
    )
