"""Mixes as rows: their volume and binder, and the checks that they can be real."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from service.concrete import catalogue
from service.concrete.catalogue import AGE, BREAK_AGE, BREAK_STRENGTH, IN_MPA, PER_M3, STRENGTH
from service.core.arrays import Floats, Ints
from service.core.errors import Problem
from service.core.rows import NO_POINTS, Layout, Points, Rows
from service.core.variable import Variable

# Batched records fill 0.94 to 1.03 m3. Trial mixes that are watered to a slump, as in Ghanizadeh
# et al., are stated per nominal cubic metre and can come to about 1.2.
VOLUME_LIMITS = (0.8, 1.25)
# For an ingredient that the catalogue does not know: that of most minerals, and the extremes
# (lightweight aggregate and steel), between which no mix is refused for its volume.
NOMINAL_GRAVITY, _LIGHTEST, _HEAVIEST = 2.6, 0.5, 8.0
_TOO_LITTLE = (
    "a missing ingredient. A lightweight aggregate needs a name of its own, such as "
    "pumice_kg_m3, since sand and gravel are taken to be of normal weight"
)

# Plain concrete's strength falls as (water/binder)^-1.3 (fitted to Yeh 1998). The factor puts the
# ceiling at 200 MPa for a ratio of 0.5, about five times what such concrete reaches.
_CEILING_FACTOR, _CEILING_POWER = 81, 1.3
_TOO_STRONG = f"is more than this water/binder ratio can reach; {IN_MPA}"


def rows_of(columns: Mapping[str, Any], size: int | None = None) -> Rows:
    """Rows from named columns or scalars. A column of text is a categorical factor."""
    texts = {name for name, column in columns.items() if np.asarray(column).dtype.kind in "OU"}
    size = max(map(np.size, columns.values())) if size is None else size
    rows = Rows.of(catalogue.layout(columns.keys() - texts), columns, size)
    rows.levels = {name: np.full(size, columns[name], dtype=object) for name in sorted(texts)}
    return rows


def at_ages(rows: Rows, which: Ints, age_days: Floats | float, breaks: Points = NO_POINTS) -> Rows:
    """These rows' mixes and limits at other ages, with no results but these breaks."""
    kept = [
        name
        for name, declared in rows.layout.variables.items()
        if declared.role in ("ingredient", "factor", "limit")
    ]
    columns = {name: rows[name][which] for name in kept} | {AGE.name: age_days}
    aged = Rows.of(catalogue.layout(kept), columns, len(which))
    aged.points, aged.levels = breaks, {name: texts[which] for name, texts in rows.levels.items()}
    return aged


def m3_per_kg(variables: Iterable[Variable], unknown_gravity: float = NOMINAL_GRAVITY) -> Floats:
    """The absolute volume of one kg of each variable; zero for one that is no ingredient."""
    return np.array(
        [
            (variable.role == "ingredient") / 1000 / (variable.specific_gravity or unknown_gravity)
            for variable in variables
        ]
    )


def is_binder(variables: Iterable[Variable]) -> Floats:
    """1 for each variable that counts in the water/binder ratio, and 0 for the rest."""
    return np.array([float(variable.group == "binder") for variable in variables])


def masses(rows: Rows) -> Floats:
    """A line for each of `rows.layout.ingredients`."""
    return rows.values.take(_ingredient_table(rows.layout)[0], axis=0)


@lru_cache(maxsize=256)
def _ingredient_table(layout: Layout) -> tuple[Ints, Floats]:
    """The lines of a layout's ingredients, and the least and the most volume of a kg of each."""
    lines = np.array([layout.index[ingredient.name] for ingredient in layout.ingredients])
    return lines, np.array([m3_per_kg(layout.ingredients, g) for g in (_HEAVIEST, _LIGHTEST)])


def ceiling_mpa(rows: Rows) -> Floats:
    """A strength far above any concrete of this water/binder ratio, so likelier a wrong unit.

    An ingredient that the catalogue does not know may be a binder, so it counts as one.
    """
    may_bind = np.array([v.group in ("binder", "") for v in rows.layout.ingredients], dtype=float)
    binder_per_water = may_bind @ masses(rows) / rows["water_kg_m3"]
    return np.minimum(STRENGTH.high, _CEILING_FACTOR * binder_per_water**_CEILING_POWER)


def missing(given: Collection[str]) -> list[str]:
    """The columns that a table with these still needs."""
    pair = [BREAK_AGE.name, BREAK_STRENGTH.name]
    needed = [*catalogue.REQUIRED, *(pair if any(name in given for name in pair) else ())]
    return [name for name in needed if name not in given]


@np.errstate(all="ignore")  # a row that overflows is already out of range
def check(rows: Rows) -> None:
    """Record every problem in `rows.problems`, and turn a table's break columns into points."""
    if not rows.are_complete_and_in_range():
        for name in catalogue.REQUIRED:
            rows.require(name)
        rows.check_ranges()
    _check_volume(rows)
    check_limits(rows)
    if len(rows.points.row):
        _check_breaks(rows)
    if BREAK_STRENGTH.name in rows:
        _gather_breaks(rows)
    if STRENGTH.name in rows:
        too_strong = (rows[STRENGTH.name] > ceiling_mpa(rows)) & rows.sound()
        rows.refuse(too_strong, STRENGTH.name, _TOO_STRONG, "wrong_unit")


def check_limits(rows: Rows) -> None:
    for least, most in _limit_pairs(rows.layout):
        msg = f"{least.removeprefix('spec_')} must be below {most.removeprefix('spec_')}"
        rows.refuse(rows[least] >= rows[most], "spec", msg, "out_of_order")


@lru_cache(maxsize=256)
def _limit_pairs(layout: Layout) -> list[tuple[str, str]]:
    pairs = ((p.column("spec_min"), p.column("spec_max")) for p in catalogue.PROPERTIES)
    return [pair for pair in pairs if all(name in layout.index for name in pair)]


def _check_volume(rows: Rows) -> None:
    low, high = VOLUME_LIMITS
    volumes = _ingredient_table(rows.layout)[1].dot(masses(rows))
    least, most = volumes[0], volumes[1]
    for row in ((most < low) | (least > high)).nonzero()[0].tolist():
        if row not in rows.problems:
            short = most[row] < low
            cause = _TOO_LITTLE if short else "an ingredient given twice"
            msg = (
                f"the ingredients fill {(most if short else least)[row]:.2f} m3, not about one "
                f"cubic metre ({low} to {high}); {PER_M3}, and look for {cause}"
            )
            rows.report([row], Problem((), msg, "mix_volume"))


def _check_breaks(rows: Rows) -> None:
    row, age, mpa = rows.points
    too_strong = (mpa > ceiling_mpa(rows)[row]) & rows.sound()[row]
    for where, name, msg, kind in (
        (AGE.excludes(age), "age_days", AGE.advice, "out_of_range"),
        (BREAK_STRENGTH.excludes(mpa), "strength_mpa", BREAK_STRENGTH.advice, "out_of_range"),
        (too_strong, "strength_mpa", _TOO_STRONG, "wrong_unit"),
    ):
        rows.refuse_points(where, "breaks", name, msg, kind)


def _gather_breaks(rows: Rows) -> None:
    """Move each row's break from its two columns to the points, so that it is there only once."""
    age, mpa = rows.get(BREAK_AGE.name), rows[BREAK_STRENGTH.name]
    given = ~np.isnan(mpa)
    too_strong = (mpa > ceiling_mpa(rows)) & rows.sound()
    rows.refuse(too_strong, BREAK_STRENGTH.name, _TOO_STRONG, "wrong_unit")
    rows.require(BREAK_AGE.name, given)
    added = np.flatnonzero(given), age[given], mpa[given]
    row, x, y = map(np.concatenate, zip(rows.points, added, strict=True))
    order = np.argsort(row, kind="stable")
    rows.points = Points(row[order], x[order], y[order])  # type: ignore[arg-type]
    mpa[:] = np.nan
