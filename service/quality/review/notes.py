"""What the reader of a review should know about how its figures came about."""

from collections.abc import Iterator

import numpy as np

from service.concrete.catalogue import AGE
from service.concrete.conformity import at_age
from service.core.answers import Note
from service.core.arrays import Ints
from service.core.prose import counted
from service.quality.review.batches import Batches
from service.quality.review.control import Control
from service.quality.review.grouping import group_by
from service.quality.review.run import Run, Usable
from service.quality.review.specimens import RowLimits, Specimens
from service.quality.review.unnamed import LARGEST_SET

_SETTLED = 50  # batches of one mix, from which the change chart seldom misses one deviation


def _note(code: str, message: str) -> Note:
    return {"code": code, "message": message}


def on_rows(run: Run, usable: Usable, batches: Batches, limits: RowLimits) -> Iterator[Note]:
    if errors := run.count(run.rows.problems):
        yield _note(
            "rows_in_error",
            f"{counted(errors, 'row is', 'rows are')} in error. A result that can be read still "
            "counts toward acceptance.",
        )
    if unweighed := run.count(np.flatnonzero(~usable.weighed)):
        yield _note(
            "no_weights",
            f"{counted(unweighed, 'row has', 'rows have')} no weights. Acceptance needs none, but "
            "predictions and early warnings do.",
        )
    if batches.crowded:
        yield _note(
            "reference_not_a_batch",
            f"A reference is on more than {LARGEST_SET} results at one age, so it was not taken "
            "to name a batch.",
        )
    if batches.joined:
        yield _note(
            "sets_inferred",
            "Neighbouring specimens of one casting were taken as one set. If they are from "
            "different batches, give each batch a reference.",
        )
    if batches.reordered:
        yield _note(
            "put_in_date_order", "The batches were put in the order of their casting dates."
        )
    undated = np.isnat(batches.cast_date)
    if undated.any() and not undated.all():
        yield _note(
            "undated_rows",
            "With no casting date, these keep their place in the file and count in every period: "
            f"{run.names(np.flatnonzero(undated))}.",
        )
    ages, assumed = run.rows[AGE.name], limits.assumed_age_days
    if (limits.given & (ages > assumed) & ~at_age(ages, assumed)).any():
        yield _note(
            "spec_age_assumed",
            f"The limits were taken to be for {assumed:g} days, and there are later tests. If "
            "they are for another age, state it.",
        )


def on_zeros(run: Run, untested: Ints, failed: Ints) -> Iterator[Note]:
    if len(untested):
        yield _note(
            "zeros_for_untested",
            'A strength of zero after the batch had set was taken to mean "not tested yet". Leave '
            f"these blank, or give 0.001 if the specimen did crumble: {run.names(untested)}.",
        )
    if len(failed):
        yield _note(
            "zero_strength",
            "A strength of zero was counted as a specimen that failed. Leave it blank if it "
            f'means "not tested yet": {run.names(failed)}.',
        )


def on_control(usable: Usable, strengths: Specimens, found: Control) -> Iterator[Note]:
    outside = np.isnan(found.score) & usable.modelled[strengths.row]
    if outside.any():
        unchecked = int((outside & np.isnan(found.expected_mpa)).sum())
        yield _note(
            "outside_evidence",
            f"{outside.sum()} of {len(outside)} results are outside the model's evidence. "
            f"{outside.sum() - unchecked} of them were compared with other batches of their mix, "
            f"and {unchecked} were not checked for outliers or drift. Add them to the training "
            "file, or extrapolate.",
        )
    if 0 < found.longest < _SETTLED:
        yield _note(
            "short_run",
            f"With fewer than {_SETTLED} batches of one mix, a small change may well be missed.",
        )
    sets = group_by(strengths.batch, strengths.kind, strengths.age_days)
    if len(np.unique(sets)) < len(sets):
        yield _note(
            "replicates",
            "Where a set has several specimens, drift counts them as one result.",
        )
    if any(pair.by_day for pair in found.charts):
        yield _note(
            "charted_by_day",
            "Batches cast on one day vary together, so drift counts each day as one result.",
        )
    if found.scatters_above_model:
        yield _note(
            "scatter_above_model",
            "Results scatter more than the model's interval allows, so its intervals and the "
            "chances here are too sure. Add them to the training file and retrain.",
        )
    if {alarm.kind for alarm in found.alarms} == {"off_model"}:
        yield _note(
            "offset_without_change",
            "The drift is against the model only: the results were not found to differ from the "
            "run's earlier ones. Either the model errs for this mix or the plant differs from the "
            "trials: check the plant, then retrain.",
        )


def on_forecasts(not_forecast: int) -> Iterator[Note]:
    if not_forecast:
        yield _note(
            "no_forecast",
            f"{counted(not_forecast, 'batch that awaits its', 'batches that await their')} result "
            "could not be forecast, for want of sound weights or of evidence in the model.",
        )
