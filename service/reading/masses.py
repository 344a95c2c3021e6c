"""Every ingredient in kg/m3: from a load's weights, its parts, a slurry or a clay's type."""

from collections.abc import Sequence

import numpy as np

from service.concrete.catalogue import CATALOGUE, MASS_SUFFIX, OWN_NAME
from service.core.arrays import Floats, Mask
from service.reading import words
from service.reading.draft import Column, Draft, tidied
from service.reading.qualifiers import own_ingredient
from service.reading.register import CLAY, CLAY_TYPE, SLURRY, SLURRY_DOSE, SLURRY_SHARE, VOLUME
from service.reading.table import listed

_WATER, _BENTONITE = "water_kg_m3", "bentonite_kg_m3"
_CLAYS = {
    _BENTONITE: ("bentonite", "b", "0"),  # 0 and 1 as Ghanizadeh et al. code them
    "sepiolite_kg_m3": ("sepiolite", "s", "1"),
}
_CLAY_GRAVITY = CATALOGUE[_BENTONITE].specific_gravity or 0
# A concentration is stated to one or two digits, so the clay worked out from it is no closer.
_SAME_CLAY = 0.1


def convert(draft: Draft) -> None:
    for field in draft.fields():
        if field.endswith(MASS_SUFFIX) and field != _WATER:
            _tell_apart(field, draft)
    for field in draft.fields():
        if field.endswith(MASS_SUFFIX) and field != SLURRY.name and (parts := _parts(field, draft)):
            draft.numbers[field] = _sum(parts, draft) if parts[1:] else _per_m3(parts[0], draft)
    _place_clay(draft)
    if slurry := draft.one(SLURRY.name):
        _add_slurry(slurry, draft)


def _tell_apart(field: str, draft: Draft) -> None:
    """Two cements are two ingredients. The most plainly named keeps the field's name."""
    columns = draft.of(field)
    if draft.variable(field).group == "aggregate":  # its parts are added up, unless named like ours
        columns = [c for c in columns if c.heading.endswith(MASS_SUFFIX) and not c.meaning.part]
    if any(column.meaning.statistic == "total" for column in columns):
        return

    def plainness(column: Column) -> tuple[bool, bool, int, str]:
        name = own_ingredient(column.heading)
        return not column.meaning.chosen, name != field, len(column.meaning.part), name

    for column in sorted(columns, key=plainness)[1:]:
        name = own_ingredient(column.heading)
        if not column.meaning.chosen and name not in draft.fields() and OWN_NAME.fullmatch(name):
            column.meaning = column.meaning._replace(field=name, part=())


def _parts(field: str, draft: Draft) -> list[Column]:
    """The columns to add up. A total stands for its parts."""
    columns = [column for column in draft.of(field) if not column.meaning.basis]
    totals = [column for column in columns if column.meaning.statistic == "total"]
    if totals:
        # Total and free water differ by what the aggregate absorbs: the user must choose.
        columns = totals + [column for column in columns if column.meaning.statistic == "free"]
    seen: dict[object, Column] = {}
    for column in columns:
        part = () if totals else column if column.meaning.chosen else column.meaning.part
        if seen.setdefault(part, column) is not column:
            doubt = (
                f'and "{seen[part].heading}" are both {field}; keep one, or say that it is a part'
            )
            column.question(doubt, field)
    return list(seen.values())


def _sum(parts: Sequence[Column], draft: Draft) -> Floats:
    field = parts[0].meaning.field
    amounts = np.array([_per_m3(column, draft) for column in parts])
    for column, amount in zip(parts, amounts, strict=True):
        draft.refuse(amount < 0, field, column.heading, "is below zero", "out_of_range")
    draft.remarks.append(f"{field} is the sum of {listed([column.heading for column in parts])}.")
    return np.where(np.isnan(amounts).all(axis=0), np.nan, tidied(np.nansum(amounts, axis=0)))


@np.errstate(all="ignore")  # a volume of zero is out of range already
def _per_m3(column: Column, draft: Draft) -> Floats:
    """In kg, or in litres if the column is: a litre of water is a kg."""
    values, unit = draft.numbers_of(column), column.meaning.unit
    if unit not in words.KG_IN_A_LOAD and unit not in words.LITRES_IN_A_LOAD:
        return values
    values *= words.KG_IN_A_LOAD.get(unit, 1)
    by_the_load = any(
        other.meaning.unit in words.KG_IN_A_LOAD
        for other in draft.columns
        if other.meaning.field.endswith(MASS_SUFFIX)
    )
    if not by_the_load:  # water in litres beside masses for a cubic metre
        return values
    volume = draft.one(VOLUME.name)
    if volume is None:
        if not (column.meaning.chosen and unit == "kg"):
            column.question(
                "is the weight in a load, but no column gives the load's volume; add one, or set "
                f"{VOLUME.name} (to 1, if the weights are for one cubic metre)"
            )
        return values
    if VOLUME.name not in draft.numbers:
        m3 = draft.numbers[VOLUME.name] = draft.numbers_of(volume)
        draft.refuse(np.isnan(m3), VOLUME.name, volume.heading, "Field required", "missing")
        draft.remarks.append(f'The weights of each load were divided by "{volume.heading}".')
    return tidied(values / draft.numbers[VOLUME.name])


def _place_clay(draft: Draft) -> None:
    """A clay amount with a clay type becomes bentonite or sepiolite."""
    kind = draft.one(CLAY_TYPE.name)
    # In training, that very name is a site's own ingredient like any other.
    is_own = draft.purpose == "train" and draft.headings.get(CLAY.name) == CLAY.name
    if kind is None and (is_own or CLAY.name in draft.glossary.vocabulary.own):
        return
    amount = draft.numbers.pop(CLAY.name, None)
    if amount is not None and (kind is None or _CLAYS.keys() & draft.numbers.keys()):
        doubt = "is ambiguous: say which clay it is, or give it with clay_type alone"
        draft.of(CLAY.name)[0].question(doubt, "silty_clay_kg_m3", *_CLAYS)
    elif kind is not None:
        texts = [text.lower() for text in draft.text_of(kind)]
        rows = {name: np.array([text in names for text in texts]) for name, names in _CLAYS.items()}
        if amount is not None:
            draft.numbers |= {name: np.where(where, amount, 0) for name, where in rows.items()}
            unplaced = (np.nan_to_num(amount) != 0) & ~np.any(list(rows.values()), axis=0)
            msg = "must be bentonite (or 0) or sepiolite (or 1)"
            draft.refuse(unplaced, CLAY_TYPE.name, kind.heading, msg, "enum")
        present = {name: draft.numbers.get(name, np.zeros(len(draft))) > 0 for name in _CLAYS}
        for name, where in rows.items():
            other = where & np.any(list(present.values()), axis=0) & ~present[name]
            msg = f"says that the clay is {name}, but the amount stands under the other clay"
            draft.refuse(other, CLAY_TYPE.name, kind.heading, msg, "contradiction")


@np.errstate(all="ignore")  # a row that overflows is already out of range
def _add_slurry(slurry: Column, draft: Draft) -> None:
    """Slurry is bentonite and water. Its density follows from their absolute volumes."""
    amount = np.nan_to_num(_per_m3(slurry, draft))
    draft.refuse(amount < 0, SLURRY.name, slurry.heading, "is below zero", "out_of_range")
    water_column = next(
        (c for c in draft.of(_WATER) if c.meaning.statistic or "slurry" in c.meaning.part), None
    )
    water_counted = water_column is not None and water_column.meaning.statistic != "free"
    if water_counted and _BENTONITE in draft.numbers:
        draft.remarks.append(
            f'"{slurry.heading}" is counted in the water and the bentonite already.'
        )
        return
    share = _share_of_clay(slurry, draft, amount > 0)
    if share is None:
        if amount.any():
            slurry.question(
                "is slurry, whose water and bentonite are part of the mix, but its concentration "
                'is not given with a unit; add a column "Slurry concentration (%)", or set '
                f"{SLURRY_SHARE.name}"
            )
        return
    unit = slurry.meaning.unit
    if unit in words.LITRES_PER_M3 or unit in words.LITRES_IN_A_LOAD:
        amount = amount / (share / _CLAY_GRAVITY + 1 - share)
    clay = np.nan_to_num(amount * share)
    stated = np.nan_to_num(draft.numbers.get(_BENTONITE, np.zeros(len(draft))))
    unclear = (stated > 0) & (clay > 0) & (np.abs(stated - clay) > _SAME_CLAY * clay)
    msg = (
        "holds another amount of bentonite than the bentonite column, which may or may not include "
        "it; give the total water and the total bentonite, or leave that column blank"
    )
    draft.refuse(unclear, SLURRY.name, slurry.heading, msg, "contradiction")
    draft.numbers[_BENTONITE] = tidied(np.where(stated == 0, clay, stated))
    if not water_counted:
        water = np.nan_to_num(draft.numbers.get(_WATER, np.zeros(len(draft))))
        draft.numbers[_WATER] = tidied(water + np.nan_to_num(amount) - clay)
    draft.remarks.append(f'The water and bentonite in "{slurry.heading}" were counted in the mix.')


def _share_of_clay(slurry: Column, draft: Draft, needed: Mask) -> Floats | None:
    """The bentonite in a kg of slurry, in kg."""
    column = draft.one(SLURRY_SHARE.name) or draft.one(SLURRY_DOSE.name)
    if column is None or not column.meaning.unit:
        percent = slurry.meaning.percent
        is_real = percent is not None and SLURRY_SHARE.low <= percent <= SLURRY_SHARE.high
        return np.full(len(draft), (percent or 0) / 100) if is_real else None
    values, field = draft.numbers_of(column, needed), column.meaning.field
    draft.refuse(needed & np.isnan(values), field, column.heading, "Field required", "missing")
    if field == SLURRY_SHARE.name:
        return values / 100
    return values / (values + 1000 - values / _CLAY_GRAVITY)  # over the mass of a litre, in g
