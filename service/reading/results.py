"""The test results of a table, gathered from however many columns hold them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import PROPERTIES, STRENGTH, Property
from service.core.arrays import Floats, Mask
from service.reading import specimens
from service.reading.draft import Column, Draft, tidied
from service.reading.register import LOAD
from service.reading.words import factor_of

# "UCS 28" is a strength at 28 days, where "UCS 2" beside "UCS 1" is a second specimen.
_USUAL_AGES = (1, 2, 3, 4, 5, 7, 10, 14, 21, 28, 42, 56, 60, 90, 91, 112, 120, 180, 270, 360, 365)
_ROUNDING = 0.02  # a mean that is stated to two or three digits, against the exact one


class Series(NamedTuple):
    """One specimen's result for each row of the table, or NaN."""

    measured: Property
    age_days: float | None  # None where the row gives the age, or the test is on the fresh mix
    shape: str
    number: int  # among the specimens of this age and shape
    values: Floats
    column: Column


def gather(draft: Draft) -> list[Series]:
    series = []
    for measured in PROPERTIES:
        columns = draft.of(measured.name)
        _share_unit(columns)
        loads = draft.of(LOAD.name) if measured is STRENGTH else []
        for alike in (columns, loads) if measured.ages else ():
            _read_bare_ages(alike)
        columns = [column for column in (*columns, *loads) if not column.meaning.doubt]
        for (age, shape), group in _grouped(columns).items():
            for number, (values, column) in enumerate(_specimens(group, draft)):
                series.append(Series(measured, age, shape, number, values, column))
    return series


def _share_unit(columns: Sequence[Column]) -> None:
    """ "Strength (Mean)" is in the unit of the "Strength 1 (MPa)" beside it."""
    units = {column.meaning.unit for column in columns} - {""}
    for column in columns if len(units) == 1 else ():
        column.meaning = column.meaning._replace(unit=min(units))


def _read_bare_ages(columns: Sequence[Column]) -> None:
    numbered = {
        column: numbers[0]
        for column in columns
        if column.meaning.age_days is None
        and (numbers := [int(word[:9]) for word in column.meaning.part if word.isdecimal()])
    }
    if (
        max(numbered.values(), default=0) <= len(columns)
        and len(set(numbered.values())) >= max(numbered.values(), default=0) - 1
    ):
        return
    for column, number in numbered.items():
        field = column.meaning.field
        if number in _USUAL_AGES:
            column.meaning = column.meaning._replace(age_days=float(number))
        elif not column.meaning.shape:  # as in "150 mm cube strength"
            doubt = "has a number that could be an age; if so, say it"
            column.question(doubt, f"{field} at {number} days")


def _grouped(columns: Sequence[Column]) -> dict[tuple[float | None, str], list[Column]]:
    """By age, and by shape where there are several."""
    several = len({column.meaning.shape for column in columns} - {""}) > 1
    ages = {column.meaning.age_days for column in columns if not column.meaning.statistic}
    groups: dict[tuple[float | None, str], list[Column]] = {}
    for column in columns:
        meaning = column.meaning
        # A bare "Mean" after the specimens of each age only repeats them.
        if not (meaning.statistic and ages and meaning.age_days is None and None not in ages):
            groups.setdefault((meaning.age_days, meaning.shape * several), []).append(column)
    return groups


def _specimens(group: Sequence[Column], draft: Draft) -> list[tuple[Floats, Column]]:
    """Each row's stated results; for a row with none, its loads; failing those, its mean."""
    plain = [column for column in group if not column.meaning.statistic]
    plain.sort(key=lambda column: [word.zfill(3) for word in column.meaning.part])
    stated = _without_repeats([c for c in plain if c.meaning.field != LOAD.name], draft)
    loads = [column for column in plain if column.meaning.field == LOAD.name]
    means = [c for c in group if c.meaning.statistic == "mean" and c.meaning.field != LOAD.name][:1]
    sources = [stated, loads, means]
    # A table of means and deviations reports the mean. Acceptance needs each specimen.
    is_row_a_specimen = max(len(stated), len(loads)) == 1
    has_deviation = any(column.meaning.statistic == "deviation" for column in group)
    if draft.purpose == "train" and has_deviation and not is_row_a_specimen:
        sources = [means, stated, loads]
    found: list[tuple[Floats, Column]] = []
    needed = np.ones(len(draft), dtype=bool)
    for columns in sources:
        if not needed.any():
            break
        read = [(values, c) for c in columns if (values := _values(c, draft, needed)) is not None]
        if columns is means and is_row_a_specimen and read and found:
            needed &= ~_is_mean_of_neighbours(read[0][0], found[0][0])
        for number, (values, column) in enumerate(read):
            if number == len(found):
                found.append((np.full(len(draft), np.nan), column))
            np.copyto(found[number][0], values, where=needed)
        for values, _ in read:
            needed &= np.isnan(values)
    return found


def _is_mean_of_neighbours(means: Floats, results: Floats) -> Mask:
    """A set's mean stands on its first row, or on each. It is not that row's own result."""
    has_result, is_repeated = ~np.isnan(results), means[1:] == means[:-1]
    is_shared = np.zeros(len(means), dtype=bool)
    is_shared[:-1] = has_result[1:] & (np.isnan(means[1:]) | is_repeated)
    is_shared[1:] |= has_result[:-1] & is_repeated
    # A sheet that never gives both has a result or a mean for each row.
    return is_shared & bool((has_result & ~np.isnan(means)).any())


def _without_repeats(columns: Sequence[Column], draft: Draft) -> list[Column]:
    """A result in a second unit, or an unnamed mean of the others, is no further specimen."""
    units: dict[tuple[str, ...], float | None] = {}
    kept = []
    for column in columns:
        factor = factor_of(column.meaning.field, column.meaning.unit)
        if units.setdefault(column.meaning.part, factor) == factor or column.meaning.chosen:
            kept.append(column)
    numbered = [column for column in kept if column.meaning.part]
    if len(numbered) > 1 and len(kept) == len(numbered) + 1:
        (other,) = (column for column in kept if column not in numbered)
        each = np.ma.masked_invalid([draft.numbers_of(column, needed=False) for column in numbered])
        mean, values = each.mean(axis=0).filled(np.nan), draft.numbers_of(other, needed=False)
        known = ~np.isnan(values)
        if np.allclose(values[known], mean[known], rtol=_ROUNDING):
            other.used = False
            return numbered
    return kept


@np.errstate(all="ignore")  # a size of zero is out of range already
def _values(column: Column, draft: Draft, needed: Mask) -> Floats | None:
    values = draft.numbers_of(column, needed)
    if column.meaning.field != LOAD.name:
        return values
    loaded = needed & ~np.isnan(values)
    areas = specimens.areas_mm2(draft, loaded) if loaded.any() else values
    if areas is None and not column.meaning.unit:  # a bare "Load" may be the number of a truck
        column.used = False
        return None
    if areas is None:
        column.question(
            "is a failure load, but no column gives the specimens' size; add one, or set side_mm "
            "for cubes or diameter_mm for cylinders"
        )
    elif not column.meaning.unit and loaded.any():
        column.question("is a failure load with no unit", "load (kN)", "load (N)", "load (kgf)")
    else:
        msg = "needs the specimen's side or diameter"
        draft.refuse(loaded & np.isnan(areas), STRENGTH.name, column.heading, msg, "missing")
        remark = "Each strength is the failure load over the loaded area."
        draft.remarks += [remark] * (remark not in draft.remarks and bool(loaded.any()))
        return tidied(1000 * values / areas)
    return None
