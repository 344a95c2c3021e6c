"""Each batch and location, the forecasts and the control charts' findings, as JSON."""

from collections.abc import Iterator, Mapping
from math import expm1

from service.concrete.records import Result
from service.core.arrays import Texts
from service.core.prose import figure
from service.review import status
from service.review.answer import wording
from service.review.answer.schema import (
    BatchForecast,
    BatchStanding,
    Drift,
    EarlyWarning,
    ForecastBand,
    ForecastCheck,
    LocationStanding,
    Outlier,
    VoidSpecimen,
)
from service.review.answer.verdict import Namer, rounded
from service.review.batches import CastBatch, day_of
from service.review.control.run import Control
from service.review.forecast import Forecast
from service.review.forecast.batches import AwaitedSet, BatchForecasts
from service.review.sets import Figure
from service.review.verdict import Verdict

WARNING_CHANCE = 0.2  # of failing on one side; a look at a batch costs little beside a failed panel
_FORECAST_DIGITS = 4  # as a prediction has


def _stated(chance: float) -> float:
    """To the nearest percent, and never certain."""
    return min(max(round(chance, 2), 0.01), 0.99)


def _band(forecast: Forecast) -> ForecastBand:
    predicted, lower, upper = (rounded(mpa, _FORECAST_DIGITS) for mpa in forecast)
    return {"predicted_mpa": predicted, "lower_mpa": lower, "upper_mpa": upper}


def _forecast(awaited_set: AwaitedSet) -> BatchForecast:
    chance = _stated(awaited_set.chance_within) if awaited_set.window.is_given else None
    return {**_band(awaited_set.forecast), "chance_within": chance}


def standings(
    verdict: Verdict, forecasts: BatchForecasts, namer: Namer
) -> tuple[list[BatchStanding], list[LocationStanding]]:
    """Each batch of the period in the order of casting, and each location in that of its first."""
    strength, of_batches = verdict.properties[0].tests, status.of_batches(verdict)
    means = {one.batch: one.mean for one in reversed(strength.sets)}
    by_batch: list[BatchStanding] = []
    for batch, standing in of_batches.items():
        (least, most), age_days = strength.limits.of_batch(batch)
        awaited_set, checked = forecasts.awaited.get(batch), forecasts.checked.get(batch)
        mean = means.get(batch)
        by_batch.append(
            {
                **namer.named(batch.results),
                "mix_id": batch.name.mix_id or None,
                "status": standing.status,
                "codes": standing.codes,
                "decisive": standing.decisive,
                "due_date": batch.cast and day_of(batch.cast.toordinal() + (age_days or 0)),
                "min_mpa": least,
                "max_mpa": most,
                "strength_mpa": rounded(mean.value) if mean and mean.low == mean.high else None,
                "forecast": _forecast(awaited_set) if awaited_set else None,
                "warning": bool(awaited_set and awaited_set.risk[0] >= WARNING_CHANCE),
                "checked_forecast": _band(checked) if checked else None,
            }
        )
    by_location: list[LocationStanding] = [
        {
            "location": location,
            "status": worst,
            "decisive": any(by_batch[at]["decisive"] for at in places),
            "batches": places,
        }
        for location, (worst, places) in status.of_locations(verdict, of_batches).items()
    ]
    return by_batch, by_location


def forecast_check(forecasts: BatchForecasts) -> ForecastCheck:
    return {
        "awaiting": forecasts.awaiting,
        "forecast": len(forecasts.awaited),
        "checked": forecasts.checks,
        "mean_error_pct": forecasts.mean_error_pct and round(forecasts.mean_error_pct, 1),
        "coverage_pct": forecasts.coverage_pct and round(forecasts.coverage_pct, 1),
    }


def void_specimens(verdict: Verdict, namer: Namer) -> Iterator[VoidSpecimen]:
    for one in (one for batch in verdict.batches if batch.in_period for one in batch.results):
        if one.void:
            value = "a specimen" if one.value is None else wording.value_text(one)
            age = f" at {one.age_days:g} days" if one.age_days else ""
            number = f" (specimen {one.specimen_id})" if one.specimen_id else ""
            finding = namer.finding([one], f"{value}{age}{number} is void, and was not judged.")
            yield {**finding, "property": one.measured.name}


def early_warnings(
    awaited: Mapping[CastBatch, AwaitedSet], domains: Texts, namer: Namer
) -> Iterator[EarlyWarning]:
    for awaited_set in awaited.values():
        (forecast, latest, age_days, window), (risk, side) = awaited_set, awaited_set.risk
        if risk >= WARNING_CHANCE:
            chance = _stated(risk)
            predicted, lower, upper = map(figure, forecast)
            detail = (
                f"heading for {predicted} MPa at {age_days:g} days ({lower} to {upper}); the "
                f"chance of falling {side} the limits is about {chance:.0%}."
            )
            yield {
                **namer.finding([latest], detail),
                **_band(forecast),
                "age_days": age_days,
                "side": side,
                "chance": chance,
                "conformity": Figure(*forecast).against(window),
                "domain": domains[latest.row],
            }


def test_name(specimen: Result) -> str:
    return f"{specimen.age_days:g}-day results" + (specimen.kind and f" ({specimen.kind})")


def drift(control: Control, namer: Namer) -> Iterator[Drift]:
    for kind, direction, since, at, log_shift in control.alarms:
        if at.batch.in_period:
            percent = round(100 * expm1(log_shift))
            than = "the run's earlier ones" if kind == "change" else "the model predicts"
            detail = (
                f"{test_name(at.result)} since {namer.named([since.result])['name']} are about "
                f"{abs(percent)}% {direction} than {than}."
            )
            yield {
                **namer.finding([at.result], detail),
                "kind": kind,
                "direction": direction,
                "since_index": since.result.row,
                "shift_pct": percent,
            }


def outliers(control: Control, namer: Namer) -> Iterator[Outlier]:
    for specimen in control.specimens:
        if specimen.is_outlier and specimen.batch.in_period:
            one, expected = specimen.result, rounded(specimen.expected_mpa, 3)
            value = wording.value_text(one)
            detail = f"{value} at {one.age_days:g} days, where about {expected:g} was expected."
            finding = namer.finding([one], detail)
            yield {**finding, "strength_mpa": one.value or 0.0, "expected_mpa": expected}
