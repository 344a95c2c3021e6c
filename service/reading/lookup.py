"""The weights of mixes that a table only names, from a tab of mixes or a model's own rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from service.concrete import catalogue
from service.concrete.catalogue import MASS_SUFFIX, MIX_ID
from service.concrete.specification import name_key
from service.core.arrays import Floats, Mask, Texts
from service.reading.derive.values import Values

# Loads of one mix differ by the tolerance of batching, some 3% of each mass, and a kg or two of
# the smallest. Rows that differ by more are two recipes under one name.
_SAME_RECIPE_SHARE, _SAME_RECIPE_KG = 0.05, 2


def is_needed(values: Values) -> bool:
    return MIX_ID.name in values.labels and not any(n.endswith(MASS_SUFFIX) for n in values.numbers)


def fill(values: Values, numbers: Mapping[str, Floats], texts: Mapping[str, Texts]) -> Mask:
    """With each mix's weights, and any factor or limit that holds for all its rows.

    Gives the records whose mix is not among these, or is there with several recipes.
    """
    names = list(map(name_key, values.labels[MIX_ID.name]))
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(texts.get(MIX_ID.name, ())):
        rows.setdefault(name_key(name), []).append(row)
    weights = {f: np.nan_to_num(kg) for f, kg in numbers.items() if f.endswith(MASS_SUFFIX)}
    wanted = sorted(rows.keys() & set(names) - {""})
    found = [name for name in wanted if all(_is_one(kg[rows[name]]) for kg in weights.values())]
    position = {name: number for number, name in enumerate(found)}
    which = np.array([position.get(name, len(found)) for name in names], dtype=np.intp)
    if found:
        for field, kg in weights.items():
            each = (np.median(kg[rows[name]]) for name in found)
            values.numbers[field] = np.array([*each, np.nan])[which]
        kinds: Any = (values.numbers, numbers, np.nan), (values.levels, texts, "")
        for held, given, blank in kinds:
            for field in given.keys() - held.keys() - {"specimen"}:
                if catalogue.variable(field).role in ("factor", "limit"):
                    seen = [set(given[field][rows[name]].tolist()) for name in found]
                    only = [min(one) if len(one) == 1 else blank for one in seen]
                    held[field] = np.array([*only, blank], dtype=given[field].dtype)[which]
    return np.asarray(which == len(found))


def _is_one(kg: Floats) -> bool:
    middle = np.median(kg)
    return bool((np.abs(kg - middle) <= _SAME_RECIPE_SHARE * middle + _SAME_RECIPE_KG).all())
