"""Every ingredient in kg/m3: from a load's weights, parts, proportions, a slurry or a clay type."""

import numpy as np

from service.concrete.catalogue import CATALOGUE
from service.core.arrays import Floats
from service.core.errors import InputError
from service.reading import roles
from service.reading.apply import fill
from service.reading.apply.numbers import tidied
from service.reading.apply.records import ReadColumn
from service.reading.apply.units import BASES, BINDER, BINDER_AND_CLAY, CEMENT, PER_LOAD, WATER
from service.reading.derive.values import Values
from service.reading.layout import Fixed
from service.reading.roles import CLAY, CLAY_TYPE, SLURRY, SLURRY_DOSE, SLURRY_SHARE, VOLUME
from service.reading.words import listed

_CEMENT, _BENTONITE = "cement_kg_m3", "bentonite_kg_m3"
CLAYS = {
    _BENTONITE: ("bentonite", "b", "0"),  # 0 and 1 as Ghanizadeh et al. code them
    "sepiolite_kg_m3": ("sepiolite", "s", "1"),
}
GROUPS_IN = {CEMENT: (), BINDER: ("binder",), BINDER_AND_CLAY: ("binder", "clay")}
_CLAY_GRAVITY = CATALOGUE[_BENTONITE].specific_gravity or 0
# A concentration is stated to one or two digits, so the clay worked out from it is no closer.
_SAME_CLAY = 0.1
_NONE_OR_SAME = (
    'is blank, which in this sheet could mean "as above" or none of it; write the amount, or 0'
)


@np.errstate(all="ignore")  # a row that overflows, or has no volume, is at fault already
def convert(values: Values) -> None:
    records = values.records
    columns = [c for c in records.columns if records.kind_of(c.spec) == "ingredient"]
    shares = [column for column in columns if values.conversion(column).per in BASES]
    volume = _volume(values, columns)
    parts: dict[str, dict[str, Floats]] = {}
    for column in (column for column in columns if column not in shares):
        amount = values.read(column)
        values.refuse(amount < 0, column, "is below zero", "out_of_range")
        if values.conversion(column).per == PER_LOAD:
            amount = tidied(amount / volume)
        parts.setdefault(column.spec.role, {})[column.spec.heading] = amount
    for role, amounts in parts.items():
        values.numbers[role] = _sum(list(amounts.values()))
        if len(amounts) > 1:
            values.remarks.append(f"{role} is the sum of {listed(list(amounts))}.")
    _refuse_unclear_blanks(values, [c for c in columns if not isinstance(c.spec, Fixed)])
    _place_clay(values)
    if SLURRY.name in values.numbers:
        _add_slurry(values)
    # A clay comes first, since it may count in the basis of the others.
    for column in sorted(shares, key=lambda c: records.variable(c.spec.role).group != "clay"):
        groups = GROUPS_IN[values.conversion(column).per]
        basis = [
            np.nan_to_num(kg)
            for name, kg in values.numbers.items()
            if name == _CEMENT or records.variable(name).group in groups
        ]
        values.numbers[column.spec.role] = tidied(values.read(column) * sum(basis))


def _sum(amounts: list[Floats]) -> Floats:
    if len(amounts) == 1:
        return amounts[0]
    return np.where(np.isnan(amounts).all(axis=0), np.nan, tidied(np.nansum(amounts, axis=0)))


def _volume(values: Values, columns: list[ReadColumn]) -> Floats:
    by_the_load = [column for column in columns if values.conversion(column).per == PER_LOAD]
    if not by_the_load:
        return values.blank()
    if not values.records.of(VOLUME.name):
        raise InputError(f"the layout has weights for each load, but no {VOLUME.name}")
    volume, column = values.one(VOLUME.name), values.records.of(VOLUME.name)[0]
    is_weighed = np.any([one.cells.filled for one in by_the_load], axis=0)
    values.refuse(is_weighed & ~(volume > 0), column, "must not be blank", "missing")
    values.remarks.append(f'The weights of each load were divided by "{column.spec.heading}".')
    return np.where(volume > 0, volume, np.nan)


def _refuse_unclear_blanks(values: Values, weights: list[ReadColumn]) -> None:
    """A blank beside other weights is zero, unless it could mean "as above".

    It could under an amount, in a sheet that writes its mixes once or within one batch.
    """
    records = values.records
    optional = [c for c in weights if not records.variable(c.spec.role).required]
    if all(column.cells.filled.all() for column in optional):
        return
    is_first = records.is_first
    names = [column.cells for column in records.of(*roles.NAMES)]
    may_repeat = np.full(len(records), bool(names))
    for cells in names:
        may_repeat &= ~fill.changes(cells, is_first)
    may_repeat |= records.continued is not None
    may_repeat &= ~is_first & np.any([column.cells.filled for column in weights], axis=0)
    for column in optional:
        is_under_amount = np.roll(values.parse(column).values > 0, 1)
        where = may_repeat & is_under_amount & ~column.cells.filled
        values.refuse(where, column, _NONE_OR_SAME, "blank_unclear")


def _place_clay(values: Values) -> None:
    """A clay amount with a clay type becomes bentonite or sepiolite."""
    if not (kinds := values.records.of(CLAY_TYPE.name)):
        return
    texts = np.array([text.lower() for text in values.text(CLAY_TYPE.name)])
    rows = {name: np.isin(texts, spellings) for name, spellings in CLAYS.items()}
    if (amount := values.numbers.pop(CLAY.name, None)) is not None:
        for name, where in rows.items():
            values.numbers[name] = np.where(where, amount, values.numbers.get(name, 0))
        unplaced = (np.nan_to_num(amount) != 0) & ~np.any(list(rows.values()), axis=0)
        values.refuse(unplaced, kinds[0], "must be bentonite (or 0) or sepiolite (or 1)", "enum")
    present = {name: values.numbers.get(name, values.blank()) > 0 for name in CLAYS}
    for name, where in rows.items():
        other = where & np.any(list(present.values()), axis=0) & ~present[name]
        msg = f"says that the clay is {name}, but the amount stands under the other clay"
        values.refuse(other, kinds[0], msg, "contradiction")


def _add_slurry(values: Values) -> None:
    """Slurry is bentonite and water. Its density follows from their absolute volumes."""
    records, numbers = values.records, values.numbers
    slurry, amount = records.of(SLURRY.name)[0], np.nan_to_num(numbers.pop(SLURRY.name))
    is_water_counted = any(column.spec.statistic == "total" for column in records.of(WATER))
    if is_water_counted and _BENTONITE in numbers:
        values.remarks.append(f'"{slurry.spec.heading}" is in the water and the bentonite already.')
        return
    dose = values.one(SLURRY_DOSE.name)
    by_dose = dose / (dose + 1000 - dose / _CLAY_GRAVITY)  # over the mass of a litre, in g
    share = np.where(np.isnan(dose), values.one(SLURRY_SHARE.name) / 100, by_dose)
    values.refuse((amount > 0) & ~(share > 0), slurry, "needs its concentration", "missing")
    if values.conversion(slurry).litres:
        amount = np.nan_to_num(amount / (share / _CLAY_GRAVITY + 1 - share))
    clay = np.nan_to_num(amount * share)
    stated = np.nan_to_num(numbers.get(_BENTONITE, values.blank()))
    unclear = (stated > 0) & (clay > 0) & (np.abs(stated - clay) > _SAME_CLAY * clay)
    msg = (
        "holds another amount of bentonite than the bentonite column, which may or may not include "
        "it; give the total water and the total bentonite, or leave that column blank"
    )
    values.refuse(unclear, slurry, msg, "contradiction")
    numbers[_BENTONITE] = tidied(np.where(stated == 0, clay, stated))
    if not is_water_counted:
        numbers[WATER] = tidied(np.nan_to_num(numbers.get(WATER, values.blank())) + amount - clay)
    values.remarks.append(f'The water and bentonite in "{slurry.spec.heading}" were counted.')
