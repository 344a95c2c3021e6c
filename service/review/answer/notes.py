"""What the reader of a review should know about how its figures came about."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from service.concrete.catalogue import STRENGTH
from service.concrete.plausibility import LIMIT_FACTOR
from service.concrete.records import Result
from service.core.answers import Note
from service.core.prose import counted
from service.review.acceptance import LARGEST_SET
from service.review.answer.verdict import Namer
from service.review.control.run import Control
from service.review.forecast.batches import BatchForecasts
from service.review.mixes import Mixes
from service.review.register import Register
from service.review.sets import by_group
from service.review.verdict import Verdict

_SETTLED = 50  # batches of one mix, from which the change chart seldom misses one deviation
_NAMED = 10  # in one note


def _note(code: str, message: str) -> Note:
    return {"code": code, "message": message}


def _names(results: Sequence[Result], namer: Namer) -> str:
    names = dict.fromkeys(namer.in_full(namer.named([one])) for one in results[:_NAMED])
    return ", ".join(names) + (f" and {len(results) - _NAMED} more" if results[_NAMED:] else "")


def on_rows(register: Register) -> Iterator[Note]:
    if errors := register.count(register.rows.problems):
        yield _note(
            "rows_in_error",
            f"{counted(errors, 'row is', 'rows are')} in error. A result that can be read still "
            "counts toward acceptance.",
        )
    if unweighed := register.count(np.flatnonzero(~register.weighed).tolist()):
        yield _note(
            "no_weights",
            f"{counted(unweighed, 'row has', 'rows have')} no weights. Acceptance and forecasts "
            "need none, but the model's predictions do.",
        )


def on_batches(verdict: Verdict, namer: Namer) -> Iterator[Note]:
    batches = verdict.batches
    if any(len(one.specimens) > LARGEST_SET for one in verdict.properties[0].tests.sets):
        yield _note(
            "reference_not_a_batch",
            f"Some name is on more than {LARGEST_SET} results at one age. They were taken as one "
            "set; if they are from several batches, give each its own reference.",
        )
    if unnamed := sum(not batch.name.is_named for batch in batches):
        yield _note(
            "lines_judged_alone",
            f"{counted(unnamed, 'line has', 'lines have')} neither a reference nor a location, so "
            "each was judged alone.",
        )
    if any(a.cast and b.cast and a.results[0].row > b.results[0].row for a, b in pairwise(batches)):
        yield _note(
            "put_in_date_order",
            "The batches were put in the order of their casting dates, and within a day by name.",
        )
    undated = [batch.results[0] for batch in batches if not batch.cast]
    if 0 < len(undated) < len(batches):
        yield _note(
            "undated_rows",
            "With no casting date, these keep their place in the file and count in every period: "
            f"{_names(undated, namer)}.",
        )


def on_results(verdict: Verdict, namer: Namer) -> Iterator[Note]:
    strength = verdict.properties[0]
    limits = strength.tests.limits
    if limits.is_age_assumed and strength.tests.is_specified and strength.tests.later:
        yield _note(
            "spec_age_assumed",
            f"The limits were taken to be for {limits.usual_age_days:g} days, since no age is "
            "specified, and there are later tests.",
        )
    shown = (one for batch in verdict.batches if batch.in_period for one in batch.results)
    if zeros := [
        one for one in shown if one.value == 0 and one.measured is STRENGTH and not one.void
    ]:
        yield _note(
            "zero_strength",
            "A strength of zero was taken as a specimen that never set. Leave it blank if it "
            f'means "not tested yet": {_names(zeros, namer)}.',
        )
    for tests in (one.tests for one in verdict.properties if one.tests.measured.spread <= 1):
        if any(
            max(end or 0 for end in group.window)
            > LIMIT_FACTOR * median(s.mean.value for s in sets)
            > 0
            for group, sets in by_group([*tests.sets, *tests.cores]).items()
        ):
            yield _note(
                "limit_unlike_results",
                f"A limit on {tests.measured.label.lower()} is over {LIMIT_FACTOR} times the usual "
                f"result; check that it is in {tests.measured.unit}.",
            )


def on_control(found: Control, mixes: Mixes) -> Iterator[Note]:
    specimens = found.specimens
    if outside := [s for s in specimens if not s.is_predicted and mixes.modelled[s.result.row]]:
        compared = sum(one.group is not None for one in outside)
        yield _note(
            "outside_evidence",
            f"{len(outside)} of {len(specimens)} results are outside the model's evidence. "
            f"{compared} of them were compared with other batches of their mix, and "
            f"{len(outside) - compared} were not checked for outliers or drift. Add them to the "
            "training file, or extrapolate.",
        )
    if 0 < found.longest < _SETTLED:
        yield _note(
            "short_run",
            f"With fewer than {_SETTLED} batches of one mix, a small change may well be missed.",
        )
    if found.has_replicates:
        yield _note(
            "replicates", "Where a set has several specimens, drift counts them as one result."
        )
    if any(pair.by_day for pair in found.charts):
        yield _note(
            "charted_by_day",
            "Batches cast on one day vary together, so drift counts each day as one result.",
        )
    if any(one.is_predicted and one.spread > 1 for one in specimens):
        yield _note(
            "scatter_above_model",
            "Results scatter more than the model's interval allows, so its intervals are too "
            "sure. Add them to the training file and retrain.",
        )
    if {alarm.kind for alarm in found.alarms} == {"off_model"}:
        yield _note(
            "offset_without_change",
            "The drift is against the model only: the results were not found to differ from the "
            "run's earlier ones. Either the model errs for this mix or the plant differs from the "
            "trials: check the plant, then retrain.",
        )


def on_forecasts(forecasts: BatchForecasts) -> Iterator[Note]:
    if missed := forecasts.awaiting - len(forecasts.awaited):
        yield _note(
            "no_forecast",
            f"{counted(missed, 'batch that awaits its', 'batches that await their')} result could "
            "not be forecast, so no early warning can be given for "
            f"{'it' if missed == 1 else 'them'}.",
        )
