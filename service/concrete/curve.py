"""Strength against age for one mix, and the age at which it reaches a target."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from service.concrete.catalogue import AGE, BREAK_STRENGTH, USUAL_SPEC_AGE
from service.concrete.request import StrengthRequest, collect
from service.concrete.results import (
    PropertyResult,
    StrengthFields,
    property_results,
    strength_fields,
)
from service.concrete.row_limits import impose
from service.concrete.specification import Specification
from service.core.answers import Answers, Note
from service.core.arrays import Floats
from service.core.domain import DOMAINS, Domain
from service.core.errors import FieldError
from service.core.schema import Within
from service.models.model import Model, Provenance

MAX_AGES = 60

_USUAL_AGES = (7, 28, 90)  # always on a curve, even where the model cannot answer for them
# The ages of a curve, as far as the model answers for them. A target is sought up to ten years.
_GRID = np.array([1.0, 2, 3, 5, 7, 10, 14, 21, 28, 35, 42, 56, 70, 90, 120, 150, 180, 270, 365])
_SEARCHED = np.r_[_GRID, 730, 1825, 3650]
_STEPS = 12  # ages tried at once between two that straddle the target
_REACHES: dict[Literal["age_days", "earliest_age_days", "latest_age_days"], str] = {
    "age_days": "predicted_mpa",
    "earliest_age_days": "upper_mpa",
    "latest_age_days": "lower_mpa",
}
_Age = Annotated[float, Within(AGE)]


class CurveRequest(StrengthRequest):
    """A mix and what is known about the batch. `age_days` is added to the curve's ages."""

    # A prediction needs an age and a curve does not, so the field is widened on purpose.
    age_days: _Age | None = None  # type: ignore[assignment]
    ages_days: Annotated[list[_Age], Field(min_length=1, max_length=MAX_AGES)] | None = None
    target_mpa: Annotated[float, Within(BREAK_STRENGTH)] | None = None


class Point(StrengthFields):
    age_days: float
    properties: dict[str, PropertyResult]


class TargetAge(TypedDict):
    """The first whole day on which the target is reached; null if not within the evidence.

    `age_days` is for the estimate, `earliest_age_days` for the band's upper end and
    `latest_age_days` for its lower end.
    """

    target_mpa: float
    age_days: float | None
    earliest_age_days: float | None
    latest_age_days: float | None


class Curve(TypedDict):
    """`domain` and `notes` are those at `age_days`, or else at the best supported age."""

    points: list[Point]
    confidence: float
    target: TargetAge | None
    domain: Domain
    notes: list[Note]
    reference: str | None
    model: Provenance


def curve(
    model: Model,
    request: CurveRequest,
    extrapolate: bool = False,
    specification: Specification | None = None,
) -> Curve:
    one = collect([request])
    if specification:
        impose(specification, one)
    one["age_days"][:] = USUAL_SPEC_AGE if request.age_days is None else request.age_days
    model.predictor.check(one)
    if one.problems:
        raise FieldError(*one.problems[0])

    def at(ages: Floats) -> Answers:
        rows = one.take(np.zeros(len(ages), dtype=np.intp))
        rows["age_days"][:] = ages
        return model.predict(rows, extrapolate)

    youngest, oldest = _answered_ages(model)
    usual = [*_GRID[(youngest <= _GRID) & (oldest >= _GRID)], *_USUAL_AGES, *one.points.x]
    asked = [] if request.age_days is None else [request.age_days]
    ages = np.unique([*(request.ages_days or usual), *asked]).astype(float)
    answers = at(ages)
    points: list[Point] = [
        {"age_days": age, **estimate, "properties": properties}
        for age, estimate, properties in zip(
            ages.tolist(),
            strength_fields(answers),
            property_results(model.card, answers),
            strict=True,
        )
    ]
    levels = [DOMAINS.tolist().index(point["domain"]) for point in points]
    main_age = min(
        range(len(ages)),
        key=lambda i: (ages[i] not in asked, levels[i], len(answers.notes.get(i, ()))),
    )
    notes = list(answers.notes.get(main_age, ()))
    if max(levels) > levels[main_age]:
        message = "The model has less evidence at some of these ages: see each point's domain."
        notes.append({"code": "ages_beyond_evidence", "message": message})
    target = None
    if request.target_mpa is not None:
        edges = np.ceil(youngest), np.floor(oldest)
        target = _target(at, np.union1d(_SEARCHED, edges), request.target_mpa, notes)
    return {
        "points": points,
        "confidence": answers.columns["confidence"][0].item(),
        "target": target,
        "domain": points[main_age]["domain"],
        "notes": notes + model.notes,
        "reference": request.reference,
        "model": model.provenance,
    }


def _answered_ages(model: Model) -> tuple[float, float]:
    """The ages beyond which every answer is outside."""
    spans = [(r.near_low, r.near_high) for r in model.card.domain if r.name == "age_days"]
    youngest, oldest = np.clip(spans[0] if spans else _GRID[[0, -1]], 1, AGE.high)
    return youngest, oldest


def _target(
    at: Callable[[Floats], Answers], ages: Floats, mpa: float, notes: list[Note]
) -> TargetAge:
    """Finds the first of `ages` that reaches the target, then narrows the gap to one day."""
    columns = at(ages).columns
    answered = ~np.isnan(columns["predicted_mpa"])
    ages = ages[answered]
    target = TargetAge(target_mpa=mpa, age_days=None, earliest_age_days=None, latest_age_days=None)
    for name, column in _REACHES.items():
        reached = columns[column][answered] >= mpa
        if reached.any():
            first = int(reached.argmax())
            before, day = ages[max(first - 1, 0)], ages[first]
            while day - before > 1:
                days = np.unique(np.linspace(before, day, _STEPS).round())
                first = int((at(days).columns[column] >= mpa).argmax())
                before, day = days[max(first - 1, 0)], days[first]
            target[name] = float(day)
    if not len(ages):
        return target
    if target["earliest_age_days"] == ages[0]:
        message = (
            f"The target may be reached before day {ages[0]:g}, the youngest age that the model "
            "answers for."
        )
        notes.append({"code": "target_reached_early", "message": message})
    if target["latest_age_days"] is None:
        what = "The estimate" if target["age_days"] is None else "The band's lower end"
        message = (
            f"{what} does not reach the target by day {ages[-1]:g}, the oldest age that the "
            "model answers for."
        )
        notes.append({"code": "target_not_reached", "message": message})
    return target
