"""The test results of a table, with their ages, from however many columns hold them."""

from collections.abc import Sequence

import numpy as np

from service.concrete.catalogue import AGE, CAST_DATE, CORRECTION, PROPERTIES, STRENGTH, Property
from service.core.arrays import Floats, Mask, Texts
from service.reading.apply.dates import Dates
from service.reading.apply.numbers import tidied
from service.reading.apply.records import ReadColumn
from service.reading.derive.specimens import Specimens
from service.reading.derive.values import Series, Values
from service.reading.roles import LOAD, RESULT_AGE, TEST_DATE

# A test may be early or late, and the dates then give its real age. An age that they make twice
# or half what is stated is another test altogether, or a slip of the pen. A weekend is no slip.
_CONTRADICTING_FACTOR, _WEEKEND_DAYS = 2, 2

_Group = tuple[float | None, str]  # an age, and a shape where there are several


def gather(values: Values, means_first: bool) -> list[Series]:
    records, specimens = values.records, Specimens(values)
    values.shapes = specimens.shape, specimens.width
    ages = _Ages(values)
    series = []
    for measured in PROPERTIES:
        columns = records.of(measured.name, *[LOAD.name] * (measured is STRENGTH))
        for (nominal, shape), group in _grouped(columns).items():
            age_days, is_dated = ages.of(nominal, measured)
            headings = [column.spec.heading for column in group]
            for number, (found, bounds, column) in enumerate(
                _each_specimen(group, values, specimens, means_first)
            ):
                own = [column.spec.heading, *headings]
                series.append(
                    Series(measured, nominal, shape, number, found, bounds, age_days, is_dated, own)
                )
    return series


class _Ages:
    """The age of each test: by its dates if it has both, or else as stated."""

    def __init__(self, values: Values) -> None:
        records, numbers = values.records, values.numbers
        self._values = values
        self._cast = values.dates(records.of(CAST_DATE.name))
        tested = [column for column in records.of(TEST_DATE.name) if not column.spec.age_days]
        # Where a row asks about another age, only its own age for the result can be contradicted.
        role = RESULT_AGE.name if records.of(RESULT_AGE.name) else AGE.name
        stated = values.one(role) if role == RESULT_AGE.name else numbers.get(role, values.blank())
        self._own, self._is_dated = self._by_dates(stated, tested)
        if tested and not records.of(CAST_DATE.name):
            days = np.nan_to_num(stated).clip(0, AGE.high).round().astype("timedelta64[D]")
            self._cast = np.where(np.isnan(stated), self._cast, values.dates(tested) - days)
        if not np.isnat(self._cast).all():
            values.labels[CAST_DATE.name] = _iso(self._cast)
        if tested and records.of(CAST_DATE.name):
            values.remarks.append("Each age is the time from casting to testing.")
            asked = numbers.get(AGE.name, self._own)
            numbers[AGE.name] = np.where(np.isnan(asked), self._own, asked)
        numbers[RESULT_AGE.name] = self._own

    def of(self, nominal: float | None, measured: Property) -> tuple[Floats, Mask]:
        if nominal is None or not measured.ages:
            return self._own, self._is_dated
        records = self._values.records
        tested = [c for c in records.of(TEST_DATE.name) if c.spec.age_days == nominal]
        return self._by_dates(np.full(len(records), nominal), tested)

    def _by_dates(self, stated: Floats, tested: Sequence[ReadColumn]) -> tuple[Floats, Mask]:
        days = self._values.dates(tested)
        ages = (days - self._cast) / np.timedelta64(1, "D")
        if tested:
            ratio = np.fmax(ages / stated, stated / np.fmax(ages, AGE.low))
            is_another = (ratio >= _CONTRADICTING_FACTOR) & (np.abs(ages - stated) > _WEEKEND_DAYS)
            self._values.refuse(ages < 0, tested[0], "is before the casting", "out_of_order")
            msg = "gives another age than the one that is stated; correct one of them"
            self._values.refuse(is_another, tested[0], msg, "age_contradicted")
            ages[(ages < 0) | ((ages == 0) & (stated < 1))] = np.nan  # dates cannot show hours
        return np.where(np.isnan(ages), stated, ages), ~np.isnat(days)


def _iso(days: Dates) -> Texts:
    different, which = np.unique(days, return_inverse=True)
    return np.where(np.isnat(different), "", different.astype(str)).astype(object)[which]


def _grouped(columns: Sequence[ReadColumn]) -> dict[_Group, list[ReadColumn]]:
    shapes = {column.spec.shape for column in columns}
    is_told_apart = len(shapes - {""}) > 1 or "core" in shapes
    groups: dict[_Group, list[ReadColumn]] = {}
    for column in columns:
        if (spec := column.spec).statistic != "deviation":
            groups.setdefault((spec.age_days, spec.shape * is_told_apart), []).append(column)
    return groups


def _each_specimen(
    group: Sequence[ReadColumn], values: Values, specimens: Specimens, means_first: bool
) -> list[tuple[Floats, Texts, ReadColumn]]:
    """Each specimen's stated result, or its load over its area; failing all those, the mean."""
    single = [column for column in group if not column.spec.statistic]
    single.sort(key=lambda column: column.spec.specimen.zfill(3))
    stated = [column for column in single if column.spec.role != LOAD.name]
    loads = [column for column in single if column.spec.role == LOAD.name]
    found = [(*values.read_with_bounds(column), column) for column in stated]
    has_none = np.all([np.isnan(one) for one, _, _ in found] or [np.ones(len(values), bool)], 0)
    for number, load in enumerate(loads):
        if number == len(found):
            found.append((values.blank(), np.full(len(values), "", dtype=object), load))
        result, bounds, _ = found[number]
        needed = np.isnan(result) if len(loads) == len(stated) else has_none
        _from_load(load, needed, result, bounds, values, specimens)
    for mean in (c for c in group if c.spec.statistic == "mean" and c.spec.role != LOAD.name):
        if not found:
            found.append((values.blank(), np.full(len(values), "", dtype=object), mean))
        means, bounds = values.read_with_bounds(mean)
        is_used = np.all([np.isnan(one) for one, _, _ in found], axis=0)
        if len(found) == 1:
            is_used &= ~_is_mean_of_neighbours(means, found[0][0])
        elif means_first:
            is_used |= ~np.isnan(means)
            for result, _, _ in found:
                result[is_used] = np.nan
        found[0][0][is_used], found[0][1][is_used] = means[is_used], bounds[is_used]
    return found


@np.errstate(all="ignore")  # a size of zero is at fault already
def _from_load(
    load: ReadColumn, needed: Mask, result: Floats, bounds: Texts, values: Values, of: Specimens
) -> None:
    kilonewtons, own_bounds = values.read_with_bounds(load)
    needed = needed & ~np.isnan(kilonewtons)
    if not needed.any():
        return
    if not load.spec.unit:
        values.refuse(needed, load, "is a load with no unit", "unknown_unit")
        return
    is_corrected = ~np.isnan(values.numbers.get(CORRECTION.name, values.blank()))
    areas, is_short_core = of.areas_mm2(load, needed, is_corrected)
    unknown = needed & is_short_core & (own_bounds == ">")
    values.refuse(unknown, load, "is a lower bound on a short core, which shows nothing", "bound")
    result[needed & ~unknown] = tidied(1000 * kilonewtons / areas)[needed & ~unknown]
    bounds[needed] = np.where(is_short_core, "<", own_bounds)[needed]
    remark = "Each strength is the failure load over the loaded area."
    values.remarks += [remark] * (remark not in values.remarks)


def _is_mean_of_neighbours(means: Floats, results: Floats) -> Mask:
    """A set's mean stands on its first row, or on each. It is not that row's own result."""
    has_result, is_repeated = ~np.isnan(results), means[1:] == means[:-1]
    is_shared = np.zeros(len(means), dtype=bool)
    is_shared[:-1] = has_result[1:] & (np.isnan(means[1:]) | is_repeated)
    is_shared[1:] |= has_result[:-1] & is_repeated
    # A sheet that never gives both has a result or a mean for each row.
    return is_shared & bool((has_result & ~np.isnan(means)).any())
