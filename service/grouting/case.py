"""A soil and a grout: their fields, and the checks that they can be real."""

from collections.abc import Collection
from itertools import combinations
from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import InitErrorDetails, PydanticCustomError

from service.core.arrays import Floats, stripped
from service.core.limits import MAX_SIEVE_POINTS
from service.core.rows import Layout, Points, Rows
from service.core.schema import Columns, Text, schema_of
from service.grouting import grading
from service.grouting.catalogue import PASSING, REQUESTED, SIEVE_SIZE, SIZE_RATIO

# The rule base's inputs, in the order of Tekin and Akbas.
INPUTS = (
    "water_cement_ratio",
    "relative_density_pct",
    "pressure_kpa",
    "passing_0_6mm_pct",
    "d15_d85_ratio",
)
GRADING = ("soil_d10_mm", "soil_d15_mm", "passing_0_6mm_pct")
# Fines are what passes 0.075 mm, or 0.063 mm in Europe. A curve from either series reaches this.
FINES_SIEVE_MM = 0.075
PERCENT_FINER = {"soil_d10_mm": 10, "soil_d15_mm": 15}  # of the soil, than each of these sizes
GROUT_SIZES = ("grout_d85_um", "grout_d90_um", "grout_d95_um")
PLACE_LABELS = ("location", "stratum")  # with the depth, they say where a sample is from

_BLANK_READING = {
    "size_mm": "give this sieve's size, or leave the sieve out",
    "passing_pct": "give the percentage that passes this sieve, or leave the sieve out",
}


def _in_plain_words(curve: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Reword the errors of a curve that is blank, or too short."""
    try:
        return validate(curve)
    except ValidationError as error:
        reworded: list[InitErrorDetails] = []
        for found in error.errors():
            kind, loc, msg = found["type"], found["loc"], found["msg"]
            if kind == "too_short":
                msg = grading.TOO_FEW_SIEVES
            elif loc and (kind == "missing" or found["input"] is None):
                msg = _BLANK_READING.get(str(loc[-1]), msg)
            reworded.append({"type": PydanticCustomError(kind, msg), "loc": loc, "input": None})
        raise ValidationError.from_exception_data(error.title, reworded) from None


class SievePoint(schema_of("Sieve", (SIEVE_SIZE, PASSING))):  # type: ignore[misc]
    """One reading of a grading curve."""


class Case(schema_of("Numbers", REQUESTED)):  # type: ignore[misc]
    """A soil, a grout and how it is injected. `sieve_curve` replaces the three grading fields."""

    sieve_curve: (
        Annotated[
            list[SievePoint],
            Field(min_length=2, max_length=MAX_SIEVE_POINTS),
            WrapValidator(_in_plain_words),
        ]
        | None
    ) = None
    reference: Text | None = None
    location: Text | None = Field(None, description="The borehole")
    stratum: Text | None = None


LAYOUT = Layout((*REQUESTED, SIZE_RATIO))

# The first of each pair cannot be larger than the second.
_IN_ORDER = (GRADING[:2], ("fines_pct", "passing_0_6mm_pct"), *combinations(GROUT_SIZES, 2))
_SMALLER, _LARGER = np.array([[LAYOUT.index[name] for name in pair] for pair in _IN_ORDER]).T


def missing(given: Collection[str]) -> list[str]:
    """The columns that a table with these still needs."""
    needed = ["water_cement_ratio", "pressure_kpa", "passing_0_6mm_pct"]
    if SIZE_RATIO.name not in given:
        any_grout_size = any(name in given for name in GROUT_SIZES)
        needed = ["soil_d15_mm", *([] if any_grout_size else ["grout_d85_um"]), *needed]
    return [name for name in needed if name not in given]


def size_ratio(soil_mm: Floats, grout_um: Floats) -> Floats:
    """Rounded far below any measurement, so a ratio that is 25 in decimal is exactly 25."""
    return (1000 * soil_mm / grout_um).round(9)


def from_columns(columns: Columns, size: int) -> Rows:
    rows = Rows.of_lists(LAYOUT, columns, size)
    if "sieve_curve" in columns:
        readings = [
            (row, point.size_mm, point.passing_pct)
            for row, curve in enumerate(columns["sieve_curve"])
            for point in curve or ()
        ]
        rows.points = Points.of(readings)
    rows.labels = {n: stripped(columns[n]) for n in PLACE_LABELS if any(columns.get(n, ()))}
    return rows


@np.errstate(all="ignore")  # a row that overflows is already out of range
def check_given(rows: Rows) -> None:
    """Check whatever is given, then fill in what follows from it: curves' sizes and D15/d85."""
    rows.check_ranges()
    density = rows["relative_density_pct"]
    rows.refuse(
        (density > 0) & (density <= 1),
        "relative_density_pct",
        "looks like a fraction; give a percentage, such as 40 for 0.4",
        "wrong_unit",
    )
    _check_order(rows)
    _check_passing(rows)
    _check_fines(rows)
    if len(rows.points.row):
        _read_curves(rows)
    stated = rows["d15_d85_ratio"]
    ratio = size_ratio(rows["soil_d15_mm"], rows["grout_d85_um"])
    rows.refuse(
        np.abs(stated - ratio) > 0.05 * ratio + 0.5,  # tables round it
        "d15_d85_ratio",
        "disagrees with soil_d15_mm over grout_d85_um; correct it or leave it out",
        "contradiction",
    )
    np.copyto(stated, ratio, where=~np.isnan(ratio))


def check(rows: Rows) -> None:
    """`check_given`, and that there is enough to put bounds on the rule base's inputs."""
    # A file's reader has named these curves' faults by their lines, and the rest would only follow.
    rows.unread |= {row for row, found in rows.problems.items() if found[0].loc == ("sieve_curve",)}
    no_ratio = np.isnan(rows["d15_d85_ratio"])
    no_curve = ~rows.has_points()
    for name, needed, what in (
        ("soil_d15_mm", no_curve & no_ratio, "the soil's D15"),
        ("passing_0_6mm_pct", no_curve, "the percentage of the soil that passes 0.6 mm"),
    ):
        msg = f"give {what}, or a sieve curve"
        rows.refuse(needed & np.isnan(rows[name]), name, msg, "missing")
    no_coarser_size = np.isnan(rows["grout_d90_um"]) & np.isnan(rows["grout_d95_um"])
    no_size = np.isnan(rows["grout_d85_um"]) & no_coarser_size & (no_ratio | ~no_curve)
    rows.refuse(no_size, "grout_d85_um", "give the cement's d85, d90 or d95", "missing")
    rows.require("water_cement_ratio")
    rows.require("pressure_kpa")
    check_given(rows)


def _check_order(rows: Rows) -> None:
    wrong = rows.values[_SMALLER] > rows.values[_LARGER]
    if wrong.any():
        for where, (smaller, larger) in zip(wrong, _IN_ORDER, strict=True):
            label = LAYOUT.variables[larger].label
            msg = f"cannot be larger than {label[0].lower()}{label[1:]}"
            rows.refuse(where, smaller, msg, "out_of_order")


def _check_passing(rows: Rows) -> None:
    passing = rows["passing_0_6mm_pct"]
    for name, percent in reversed(PERCENT_FINER.items()):
        size, advice = rows[name], f"give the percentage passing 0.6 mm, and D{percent} in mm"
        for wrong, side, bound in (
            ((size < 0.6) & (passing < percent), "below", "at least"),
            ((size > 0.6) & (passing > percent), "above", "at most"),
        ):
            if wrong.any():
                msg = f"D{percent} is {side} 0.6 mm, so {bound} {percent}% passes; {advice}"
                rows.refuse(wrong, "passing_0_6mm_pct", msg, "contradiction")


def _check_fines(rows: Rows) -> None:
    """A size that is coarser than the fines leaves room for only so much of them."""
    fines = rows["fines_pct"]
    if np.isnan(fines).all():
        return
    for name, percent in PERCENT_FINER.items():
        wrong = (rows[name] > FINES_SIEVE_MM) & (fines > percent + grading.TOLERATED_DIP_PCT)
        msg = f"D{percent} is above {FINES_SIEVE_MM} mm, so at most {percent}% is fines; check both"
        rows.refuse(wrong & rows.sound(), "fines_pct", msg, "contradiction")


def _read_curves(rows: Rows) -> None:
    _, size, passing = rows.points
    for name, quantity, values in (
        ("size_mm", SIEVE_SIZE, size),
        ("passing_pct", PASSING, passing),
    ):
        wrong = quantity.excludes(values)
        rows.refuse_points(wrong, "sieve_curve", name, quantity.advice, "out_of_range")
    curves = grading.Curves(rows.points, len(rows))
    _refuse_faults(rows, curves)
    read = curves.size_at(10).value, curves.size_at(15).value, curves.passing_at(0.6).value
    for name, values in zip(GRADING, read, strict=True):
        both = curves.given & ~np.isnan(rows[name])
        rows.refuse(both, name, "give either this or sieve_curve, not both", "contradiction")
        np.copyto(rows[name], values, where=curves.given)
    fines = curves.passing_at(FINES_SIEVE_MM)
    too_many = rows["fines_pct"] > np.fmin(fines.value, fines.high) + grading.TOLERATED_DIP_PCT
    msg = f"is more than sieve_curve lets through {FINES_SIEVE_MM} mm; correct it or leave it out"
    rows.refuse(too_many, "fines_pct", msg, "contradiction")
    np.copyto(rows["fines_pct"], fines.value, where=~np.isnan(fines.value))


def _refuse_faults(rows: Rows, curves: grading.Curves) -> None:
    """Where single readings put a curve out of order, the problem is placed at them."""
    misread = curves.in_micrometres()
    msg = "this size is out of line, and looks like micrometres; give mm, as in 0.063"
    rows.refuse_points(misread, "sieve_curve", SIEVE_SIZE.name, msg, "wrong_unit")
    explained = np.isin(np.arange(len(rows)), rows.points.row[misread])
    for wrong, msg, kind in curves.faults():
        wrong = wrong & ~explained
        if kind == "out_of_order" and wrong.any():
            suspect = np.zeros(len(rows.points.row), dtype=bool)
            suspect[curves.suspects()] = True
            suspect &= wrong[rows.points.row]
            rows.refuse_points(suspect, "sieve_curve", PASSING.name, msg, kind)
            wrong = wrong & ~np.isin(np.arange(len(rows)), rows.points.row[suspect])
        rows.refuse(wrong, "sieve_curve", msg, kind)
