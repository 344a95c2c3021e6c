"""The weights of mixes that a table only names, from a table of mixes or a model's own rows."""

import numpy as np

from service.concrete.catalogue import MASS_SUFFIX, MIX_ID
from service.core.arrays import Floats
from service.reading.draft import Draft

# Loads of one mix differ by the tolerance of batching, some 3% of each mass, and a kg or two of
# the smallest. Rows that differ by more are two recipes under one name.
_SAME_RECIPE_SHARE, _SAME_RECIPE_KG = 0.05, 2


def is_needed(draft: Draft) -> bool:
    return MIX_ID.name in draft.texts and not any(f.endswith(MASS_SUFFIX) for f in draft.fields())


def fill(draft: Draft, mixes: Draft, source: str) -> None:
    """With each mix's weights, and any factor or limit that holds for all its rows."""
    names = [name.casefold() for name in draft.texts[MIX_ID.name]]
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(mixes.texts.get(MIX_ID.name, ())):
        rows.setdefault(name.casefold(), []).append(row)
    weights = {f: np.nan_to_num(kg) for f, kg in mixes.numbers.items() if f.endswith(MASS_SUFFIX)}
    wanted = sorted(rows.keys() & set(names) - {""})
    found = [name for name in wanted if all(_is_one(kg[rows[name]]) for kg in weights.values())]
    if not found:
        return
    position = {name: number for number, name in enumerate(found)}
    which = np.array([position.get(name, len(found)) for name in names])
    for field, kg in weights.items():
        draft.numbers[field] = np.array([*(np.median(kg[rows[n]]) for n in found), np.nan])[which]
    for held, given, blank in (
        (draft.numbers, mixes.numbers, np.nan),
        (draft.levels, mixes.levels, ""),
    ):
        for field, values in given.items():
            if (
                field not in held
                and mixes.variable(field).role in ("factor", "limit")
                and field != "specimen"
            ):
                each = [set(values[rows[name]].tolist()) for name in found]
                only = [min(seen) if len(seen) == 1 else blank for seen in each]
                held[field] = np.array([*only, blank], dtype=values.dtype)[which]
    draft.remarks.append(f"The weights of each mix were taken from {source}.")
    if draft.purpose != "review":  # acceptance needs no weights
        msg = f"names no mix, or more than one, in {source}"
        for field in weights:
            if mixes.variable(field).required:
                draft.refuse(
                    which == len(found), field, draft.headings[MIX_ID.name], msg, "missing"
                )


def _is_one(kg: Floats) -> bool:
    middle = np.median(kg)
    return bool((np.abs(kg - middle) <= _SAME_RECIPE_SHARE * middle + _SAME_RECIPE_KG).all())
