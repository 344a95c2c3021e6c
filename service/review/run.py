"""A register, reviewed: the steps in order, and their findings put together."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from service.core.answers import Answers
from service.models.model import Model
from service.review.acceptance import accept
from service.review.answer import columns, findings, notes
from service.review.answer.schema import Findings, Share
from service.review.answer.verdict import Namer, verdict_of
from service.review.control.cusum import FALSE_ALARM_INTERVAL
from service.review.control.run import Control, control
from service.review.forecast.batches import forecast_batches
from service.review.mixes import Mixes
from service.review.register import Register, checked_results
from service.review.terms import Terms
from service.review.verdict import Verdict


class Review(NamedTuple):
    terms: Terms
    verdict: Verdict
    findings: Findings
    answers: Answers  # for each row
    control: Control


@contextmanager
def _without_collections() -> Iterator[None]:
    """A review makes a million small objects and no cycles of garbage, so a search for those only
    takes time: a quarter of it, on a long register.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collections()
def review(model: Model, register: Register, terms: Terms, extrapolate: bool) -> Review:
    """The problems that are found are left in `register.rows.problems`."""
    results = checked_results(register)
    verdict = accept(results, terms.specification, terms.period, terms.as_of, register.open_columns)

    # The model comes in only now, so that it cannot sway the verdict.
    mixes, strength = Mixes(model, register, extrapolate), verdict.properties[0].tests
    answers = columns.predictions(register, mixes)
    charted = control(verdict.batches, mixes)
    ahead = forecast_batches(strength, verdict.batches, mixes)

    namer = Namer(register.place)
    whole, acceptance = verdict_of(verdict, namer)
    by_batch, by_location = findings.standings(verdict, ahead, namer)
    dates = [batch.cast for batch in verdict.batches if batch.cast and batch.in_period]
    has_limits = any(window.is_given for window in strength.windows)
    specimens: Share = {"age_days": strength.limits.usual_age_days, **acceptance[0]["specimens"]}
    found: Findings = {
        "verdict": whole,
        "specification": terms.described(),
        "period": {"first": min(dates), "last": max(dates)} if dates else None,
        "as_of": verdict.as_of,
        "acceptance": [one for one in acceptance if one["outcome"] != "no_spec" or one["groups"]],
        "by_batch": by_batch,
        "by_location": by_location,
        "void": list(findings.void_specimens(verdict, namer)),
        "drift": list(findings.drift(charted, namer)),
        "outliers": list(findings.outliers(charted, namer)),
        "early_warnings": list(
            findings.early_warnings(ahead.awaited, answers.columns["domain"], namer)
        ),
        "forecasts": findings.forecast_check(ahead),
        "spec": specimens if has_limits else None,
        "results_checked": sum(
            bool(one.group) and one.batch.in_period for one in charted.specimens
        ),
        "batches": len(by_batch),
        "false_alarm_interval": FALSE_ALARM_INTERVAL,
        "notes": [
            *notes.on_rows(register),
            *notes.on_batches(verdict, namer),
            *notes.on_results(verdict, namer),
            *notes.on_control(charted, mixes),
            *notes.on_forecasts(ahead),
        ],
    }
    answers.columns |= columns.of_control(len(register.rows), charted)
    answers.columns |= columns.of_findings(len(register.rows), verdict, found)
    return Review(terms, verdict, found, answers, charted)
