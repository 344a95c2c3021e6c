"""Early warnings: the batches whose breaks so far point beyond the spec."""

from typing import NamedTuple

import numpy as np

from service.concrete import mix
from service.concrete.catalogue import BREAK_STRENGTH, STRENGTH
from service.concrete.estimate import normal_cdf, predictor_of, stated, strength_fields
from service.concrete.regressor import Estimate, to_scale
from service.core.arrays import Floats, Ints
from service.core.domain import OUTSIDE
from service.core.limits import MAX_BREAKS
from service.core.rows import Points, Rows
from service.models.model import Model
from service.quality.review.batches import Batches
from service.quality.review.grouping import group_by
from service.quality.review.run import Run, Usable
from service.quality.review.schema import EarlyWarning, Side
from service.quality.review.specimens import RowLimits, Specimens

WARNING_CHANCE = 0.2  # of failing on one side; a look at a batch costs little beside a failed panel
_LEAST, _MOST = STRENGTH.column("spec_min"), STRENGTH.column("spec_max")


class Forecasts(NamedTuple):
    warnings: list[EarlyWarning]
    not_forecast: int  # batches that await a result, and of which the model can say nothing


def forecast(
    model: Model,
    run: Run,
    usable: Usable,
    batches: Batches,
    strengths: Specimens,
    limits: RowLimits,
    owing: Ints,
    extrapolate: bool,
) -> Forecasts:
    """`owing` has a row, with its spec, for each batch that has no result at the spec's age."""
    spec_row = np.full(batches.batch.max() + 1, -1)
    spec_row[batches.batch[owing]] = owing
    spec_rows = spec_row[strengths.batch]
    early = (spec_rows >= 0) & (strengths.age_days < limits.age_days[spec_rows])
    waiting = np.unique(strengths.batch[early])
    breaks = strengths.take(np.isin(strengths.batch, waiting) & usable.modelled[strengths.row])
    breaks = breaks.take(breaks.value <= mix.ceiling_mpa(usable.mixes.take(breaks.row)))
    if not len(breaks.row):
        return Forecasts([], len(waiting))
    which, points = _latest_breaks(breaks)
    spec = spec_row[batches.batch[which]]
    asked = mix.at_ages(usable.mixes, which, limits.age_days[spec], points)
    asked[_LEAST][:], asked[_MOST][:] = limits.least[spec], limits.most[spec]

    # A break so bad that the model declines the batch is the one that most needs a warning.
    estimate = predictor_of(model).estimate(asked)[STRENGTH.name]
    chances = _chances_of_failing(estimate, asked[_LEAST], asked[_MOST])
    known = which[(estimate.domain_level != OUTSIDE) | extrapolate]
    risky = np.flatnonzero(chances.max(axis=0) >= WARNING_CHANCE)
    warnings = _warnings(
        model, run, which[risky], asked.take(risky), chances[:, risky], extrapolate
    )
    return Forecasts(warnings, len(np.setdiff1d(waiting, batches.batch[known])))


def _chances_of_failing(estimate: Estimate, least: Floats, most: Floats) -> Floats:
    """A line each for one test falling below `least` and above `most`. A missing limit is NaN."""
    below = normal_cdf((to_scale(STRENGTH, least) - estimate.mean) / estimate.sd)
    above = normal_cdf((estimate.mean - to_scale(STRENGTH, most)) / estimate.sd)
    return np.nan_to_num(np.array([below, above]))


def _latest_breaks(breaks: Specimens) -> tuple[Ints, Points]:
    """The last tested row of each batch and kind of specimen, with their strengths as breaks."""
    owner = group_by(breaks.batch, breaks.kind)
    end = np.bincount(owner).cumsum()
    recent = end[owner] - np.arange(len(owner)) <= MAX_BREAKS
    mpa = np.maximum(breaks.value[recent], BREAK_STRENGTH.low)
    return breaks.row[end - 1], Points(owner[recent], breaks.age_days[recent], mpa)


def _warnings(
    model: Model, run: Run, rows: Ints, asked: Rows, chances: Floats, extrapolate: bool
) -> list[EarlyWarning]:
    if not len(rows):
        return []
    warnings: list[EarlyWarning] = []
    found = strength_fields(model.predict(asked, extrapolate))
    for row, age, estimate, (below, above) in zip(
        rows.tolist(), asked["age_days"].tolist(), found, chances.T, strict=True
    ):
        side: Side = "above" if above > below else "below"
        if estimate["predicted_mpa"] is None:
            chance = None
            message = f"early results point {side} the spec, but the model has no evidence."
        else:
            chance = float(stated(max(below, above)))
            message = (
                f"heading for {estimate['predicted_mpa']:.3g} MPa at {age:g} days "
                f"({estimate['lower_mpa']:.3g} to {estimate['upper_mpa']:.3g}); the chance of "
                f"falling {side} the spec is about {chance:.0%}."
            )
        warnings.append(
            {**run.finding(row, age, message), **estimate, "side": side, "chance": chance}
        )
    return warnings
