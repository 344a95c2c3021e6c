"""A register, reviewed: the steps in order, and their findings put together."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any, NamedTuple, Self

from service.concrete.catalogue import STRENGTH
from service.concrete.specification import Identity, Specification, SpecificationError
from service.core.answers import Answers
from service.core.errors import Problem
from service.models.model import Model
from service.review import columns, notes, signals
from service.review.acceptance import accept
from service.review.answer import Namer, verdict_of
from service.review.batches import WHOLE_REGISTER, Period
from service.review.control.cusum import FALSE_ALARM_INTERVAL
from service.review.control.run import Control, control
from service.review.mixes import Mixes
from service.review.outlook import outlook
from service.review.register import Register, checked_results
from service.review.schema import Findings, SpecificationUsed


class Terms(NamedTuple):
    """What a review is asked. `identity` is that of a named specification, before any amendment."""

    specification: Specification = Specification()
    period: Period = WHOLE_REGISTER
    as_of: date | None = None
    identity: Identity | None = None
    amended: Sequence[str] = ()

    @classmethod
    def of(
        cls, base: Specification, changes: Mapping[str, Any], period: Period, as_of: date | None
    ) -> Self:
        """`changes` are a call's own options, as `Specification.amended` takes them."""
        if period.first and period.last and period.first > period.last:
            msg = "the period ends before it begins"
            raise SpecificationError(Problem(("cast_to",), msg, "out_of_order"))
        specification = base.amended(changes)
        if not base.name:
            return cls(specification, period, as_of)
        before = set(_clauses(base))
        amended = [clause for clause in _clauses(specification) if clause not in before]
        return cls(specification, period, as_of, base.identity, amended)

    def described(self) -> SpecificationUsed:
        heading = self.specification.heading
        return {
            **(self.identity or self.specification.identity),
            "amended": list(self.amended),
            "heading": heading.model_dump(exclude_none=True) if heading else {},
        }


def _clauses(specification: Specification) -> Iterator[str]:
    """Its age and its rule, as the options that would state them."""
    yield f"spec_age_days={specification.age_days or 0:g}"
    for name, rule in (specification.rules or {}).items():
        for clause, value in rule.model_dump(exclude_none=True).items():
            yield f"{name}.{clause}={value}".removeprefix(f"{STRENGTH.name}.").removesuffix(".0")


class Review(NamedTuple):
    terms: Terms
    findings: Findings
    answers: Answers  # for each row
    control: Control


NO_TERMS = Terms()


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
def review(
    model: Model, register: Register, terms: Terms = NO_TERMS, extrapolate: bool = False
) -> Review:
    """The problems that are found are left in `register.rows.problems`."""
    results = checked_results(register)
    verdict = accept(results, terms.specification, terms.period, terms.as_of, register.open_columns)

    # The model comes in only now, so that it cannot sway the verdict.
    mixes, strength = Mixes(model, register, extrapolate), verdict.properties[0].tests
    answers = columns.predictions(register, mixes)
    charted = control(verdict.batches, mixes)
    ahead = outlook(strength, verdict.batches, mixes)

    namer = Namer(register.place)
    whole, acceptance = verdict_of(verdict, namer)
    by_batch, by_location = signals.wall(verdict, ahead, namer)
    dates = [batch.cast for batch in verdict.batches if batch.cast and batch.in_period]
    has_limits = any(window.is_given for window in strength.windows)
    findings: Findings = {
        "verdict": whole,
        "specification": terms.described(),
        "period": {"first": min(dates), "last": max(dates)} if dates else None,
        "as_of": verdict.as_of,
        "acceptance": [one for one in acceptance if one["outcome"] != "no_spec" or one["groups"]],
        "by_batch": by_batch,
        "by_location": by_location,
        "void": list(signals.void_specimens(verdict, namer)),
        "drift": list(signals.drift(charted, namer)),
        "outliers": list(signals.outliers(charted, namer)),
        "early_warnings": list(
            signals.early_warnings(ahead.prospects, answers.columns["domain"], namer)
        ),
        "forecasts": {
            "awaiting": ahead.awaiting,
            "forecast": len(ahead.prospects),
            "checked": ahead.checks,
            "mean_error_pct": ahead.mean_error_pct and round(ahead.mean_error_pct, 1),
            "coverage_pct": ahead.coverage_pct and round(ahead.coverage_pct, 1),
        },
        "spec": None,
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
    if has_limits:
        findings["spec"] = {
            "age_days": strength.limits.usual_age_days,
            **acceptance[0]["specimens"],
        }
    answers.columns |= columns.of_control(len(register.rows), charted)
    answers.columns |= columns.of_findings(len(register.rows), verdict, findings)
    return Review(terms, findings, answers, charted)
