"""The published criteria as an answer: each one's value, verdict and reason."""

from math import isfinite
from typing import Literal

import numpy as np
from typing_extensions import TypedDict

from service.core.arrays import Floats, Ints, records
from service.core.rows import Rows
from service.grouting import bounds, criteria
from service.grouting.criteria import (
    CHEMICAL_GROUT_LIMIT_CM_S,
    CRITERIA,
    FIELD_TRIAL,
    GROUTABLE,
    NOT_APPLICABLE,
    NOT_GROUTABLE,
    VERDICTS,
    Criterion,
)


class CriterionResult(TypedDict):
    value: float | None
    verdict: Literal["groutable", "field_trial", "not_groutable", "not_applicable"]
    reason: str


class Screen(TypedDict):
    """A criterion across the ranges of a case. `upper` is null where the value has no limit."""

    lower: float | None
    upper: float | None
    verdict: Literal["groutable", "field_trial", "not_groutable", "not_applicable"]
    reason: str


_ONLY_A_TRIAL = "; only a trial can tell"


def _band_reasons(criterion: Criterion) -> dict[int, str]:
    low, high = criterion.not_groutable_below, criterion.groutable_above
    quantity = criterion.quantity[0].upper() + criterion.quantity[1:]
    if criterion.function is criteria.de_beer:
        return {
            NOT_GROUTABLE: f"{quantity} is from {CHEMICAL_GROUT_LIMIT_CM_S:g} to {low:g} cm/s, "
            "which calls for a chemical grout.",
            FIELD_TRIAL: f"{quantity} is from {low:g} to {high:g} cm/s, which calls for a finer "
            "(microfine) cement.",
            GROUTABLE: f"{quantity} is above {high:g} cm/s, which admits an ordinary cement grout.",
        }
    middle = f"exactly {low:g}" if low == high else f"from {low:g} to {high:g}"
    return {
        NOT_GROUTABLE: f"{quantity} is below {low:g}.",
        FIELD_TRIAL: f"{quantity} is {middle}{_ONLY_A_TRIAL}.",
        GROUTABLE: f"{quantity} is above {high:g}.",
    }


_REASONS = {name: _band_reasons(criterion) for name, criterion in CRITERIA.items()}
_TOO_TIGHT = (
    f"The permeability estimated from D10 is below {CHEMICAL_GROUT_LIMIT_CM_S:g} cm/s, too low "
    "even for a chemical grout."
)
_FROM_BOUND = {
    NOT_GROUTABLE: "The curve stops short, but even at its upper bound the soil is too fine.",
    GROUTABLE: "The curve stops short, but even at its lower bound the soil is coarse enough.",
}
_VERDICTS = VERDICTS.tolist()


def findings(rows: Rows) -> list[dict[str, CriterionResult]]:
    """For each row that has passed `case.check_given`, every criterion by name."""
    values = criteria.values(rows)
    verdicts = criteria.verdicts(values)
    results = {
        name: _results(name, rows, value, verdict)
        for name, value, verdict in zip(CRITERIA, values, verdicts, strict=True)
    }
    for name, value, band, verdict in zip(
        CRITERIA, values, criteria.bands(values), verdicts, strict=True
    ):
        # Only Burwell's verdict can be worse than the band of its own value.
        for row in np.flatnonzero((verdict != band) & (verdict != NOT_APPLICABLE)).tolist():
            mitchell = results["mitchell"][row]["reason"]
            results[name][row]["reason"] = f"Mitchell's criterion must pass as well. {mitchell}"
        if name == "de_beer":
            for row in np.flatnonzero(value < CHEMICAL_GROUT_LIMIT_CM_S).tolist():
                results[name][row]["reason"] = _TOO_TIGHT
    if len(rows.points.row):
        _decide_from_bounds(rows, verdicts, results)
    return records(results)


def screens(known: bounds.Bounds) -> list[dict[str, Screen]]:
    """For each case, every criterion from its worst to its best, as the verdict used them."""
    is_open = (known.best["soil_d15_mm"] >= bounds.COARSEST_SOIL_MM).tolist()
    worst, best = (findings(Rows(end.layout, end.values)) for end in known)
    return [
        {name: _screen(at_worst[name], at_best[name], open_above) for name in CRITERIA}
        for at_worst, at_best, open_above in zip(worst, best, is_open, strict=True)
    ]


def _screen(worst: CriterionResult, best: CriterionResult, is_open: bool) -> Screen:
    lower, upper = (
        value if value is not None and isfinite(value) else None
        for value in (worst["value"], None if is_open else best["value"])
    )
    verdict, reason = worst["verdict"], worst["reason"]
    # Only Eq. 5 can have a value at worst and none at best, where it grows without limit.
    at_best = "groutable" if best["verdict"] == "not_applicable" else best["verdict"]
    if verdict not in (at_best, "not_applicable"):
        verdict = "field_trial"
        band = reason.replace(_ONLY_A_TRIAL, "")  # since a measurement could tell too
        reason = f"It depends on what was not measured. In the worst case: {band}"
    return {"lower": lower, "upper": upper, "verdict": verdict, "reason": reason}


def _results(name: str, rows: Rows, values: Floats, verdicts: Ints) -> list[CriterionResult]:
    reasons = _REASONS[name]
    results: list[CriterionResult] = [
        {"value": value, "verdict": _VERDICTS[code], "reason": reasons.get(code, "")}
        for value, code in zip(values.tolist(), verdicts.tolist(), strict=True)
    ]
    if NOT_APPLICABLE in verdicts:
        _explain_gaps(name, rows, np.flatnonzero(verdicts == NOT_APPLICABLE).tolist(), results)
    return results


def _explain_gaps(
    name: str, rows: Rows, unjudged: list[int], results: list[CriterionResult]
) -> None:
    needed = CRITERIA[name].inputs + (CRITERIA["mitchell"].inputs if name == "burwell" else ())
    needed = tuple(field for field in needed if field != "temperature_c")
    gaps = np.isnan([rows[field] for field in needed]).T.tolist()
    has_curve = rows.has_points().tolist()
    for row in unjudged:
        if absent := [field for field, gap in zip(needed, gaps[row], strict=True) if gap]:
            short = has_curve[row] and any(field in bounds.SOIL_GRADING for field in absent)
            reason = f"Needs {', '.join(absent)}" + ("; the curve stops short." if short else ".")
        else:
            reason = "Divides by zero: passing_0_6mm_pct and relative_density_pct must be above 0."
        results[row]["reason"] = reason


def _decide_from_bounds(
    rows: Rows, verdicts: Ints, results: dict[str, list[CriterionResult]]
) -> None:
    """Where a curve stops short, a criterion still has a verdict if it holds at both bounds."""
    at_worst, at_best = (criteria.judge(end) for end in bounds.from_curves(rows))
    for name, verdict in zip(CRITERIA, verdicts, strict=True):
        settled = (verdict == NOT_APPLICABLE) & (at_worst[name] == at_best[name])
        for code, reason in _FROM_BOUND.items():
            for row in np.flatnonzero(settled & (at_best[name] == code)).tolist():
                results[name][row].update({"verdict": _VERDICTS[code], "reason": reason})
