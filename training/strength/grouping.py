"""Which rows are of one mix, and which of one batch.

Validation holds out whole mixes, so batches of one recipe must not count as different mixes, and
different recipes must not count as one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from service.concrete.mix import rows_of
from service.concrete.records import Batch, batches_in
from service.core.arrays import Floats, Ints
from service.core.variable import Variable
from training.dataset import Dataset
from training.strength.results import codes

FEWEST_MIXES = 3  # so that a held-out mix leaves two to tell a slope
FEWEST_MIXES_OF_A_PROPERTY = FEWEST_MIXES + 1  # other than strength, it has no law to lean on

# Recipes are compared in steps of what weighing alone changes: 2% of an ingredient, and 1 kg.
_STEP_SHARE, _STEP_KG = 0.02, 1.0
# This many lie across a numeric factor's range, and up to the largest dose of an addition that is
# dosed in grams. Levels a tenth of the range apart are then distinct, while a measured quantity
# that fills its range, such as the day's temperature, stays within `_WIDEST_MIX_STEPS`.
_RANGE_STEPS = 14
_LEVEL_STEPS = 100  # between two levels of a category, so that they never link
_SAME_NAME_STEPS = 5  # one name's batches may differ by 10%, as a moisture correction does
# A batch within this many steps of a batch that has this many neighbours is one of their crowd.
_STRAY_STEPS, _CROWD = 2.5, 6
_NEIGHBOURS = 16  # links from each recipe: enough to connect a crowd
_WIDEST_MIX_STEPS = 15  # a dense trial design links up from end to end, yet is not one mix
_ROUNDING_KG = 2.5  # two records of one batch can differ by this much
_MOST_REPLICATES = 12  # more tests than this at one age are of several castings
# A mix that was cast on this many days is in production. The dates of trials alone are not used,
# because each day has its own mixes, and a change with time could not be told from theirs.
_PRODUCTION_DAYS = 5


class Groups(NamedTuple):
    mix: Ints
    batch: Ints
    cast_day: Floats  # see `Results.cast_day`
    reused_ids: list[str]  # those that name several recipes


def _stated_batches(data: Dataset) -> list[Batch]:
    """Each row's batch, as a review would read it."""
    rows = rows_of({}, len(data))
    rows.labels = data.texts
    return batches_in(rows)


def group(variables: Sequence[Variable], inputs: Floats, data: Dataset) -> Groups:
    """`inputs` has a column for each variable, the last of which is the age."""
    masses = inputs[:, [variable.role == "ingredient" for variable in variables]]
    recipes, recipe = np.unique(_in_steps(variables, inputs), axis=0, return_inverse=True)
    stated = _stated_batches(data)
    mix_ids = np.array([batch.mix_id for batch in stated])
    dates = np.array([batch.cast_date for batch in stated], dtype="datetime64[D]")
    named, day = mix_ids != "", np.where(np.isnat(dates), -np.inf, dates.astype(float))
    id_number = codes(mix_ids)
    name = _names_split_by_recipe(id_number, _mass_steps(masses))
    by_name = np.column_stack([recipe, len(recipes) + name])[named]
    itself = np.column_stack([recipe, recipe])
    mix = _components(np.vstack([itself, by_name, _alike(recipes)]))[recipe]
    if len(np.unique(mix)) < FEWEST_MIXES:  # a narrow programme, whose steps are meant
        mix = _components(np.vstack([itself, by_name]))[recipe]

    label = codes(np.column_stack([np.where(named, len(inputs) + name, mix), day]))
    reweighed = _extent(masses, label)[label] > _ROUNDING_KG
    batch = codes(np.column_stack([label, np.where(reweighed, codes(masses), -1)]))
    at_one_age = codes(np.column_stack([batch, inputs[:, masses.shape[1] :]]))
    pooled = np.isin(batch, batch[np.bincount(at_one_age)[at_one_age] > _MOST_REPLICATES])
    batch = np.where(pooled, len(inputs) + np.arange(len(inputs)), batch)
    key = codes(np.array([one.key for one in stated]))
    batch = codes(np.where([one.is_named for one in stated], 2 * len(inputs) + key, batch))

    castings = np.unique(np.column_stack([mix, day])[np.isfinite(day)], axis=0)
    if np.bincount(castings[:, 0].astype(int)).max(initial=0) < _PRODUCTION_DAYS:
        day[:] = -np.inf

    reused = named & (_extent(mix[:, None].astype(float), id_number)[id_number] > 0)
    return Groups(codes(mix), batch, day, list(dict.fromkeys(mix_ids[reused].tolist())))


def _mass_steps(masses: Floats) -> Floats:
    step_kg = np.minimum(_STEP_KG, masses.max(axis=0) / _RANGE_STEPS)
    return np.log(masses + step_kg / _STEP_SHARE) / _STEP_SHARE


def _in_steps(variables: Sequence[Variable], inputs: Floats) -> Floats:
    """A recipe is its masses and its factors. The specimen is not: one batch fills several."""
    columns = []
    for variable, values in zip(variables, inputs.T, strict=True):
        if variable.role == "ingredient":
            columns.append(_mass_steps(values))
        elif variable.role == "factor" and variable.name != "specimen":
            numeric = _RANGE_STEPS / (np.ptp(values) or 1)
            columns.append(values * (_LEVEL_STEPS if variable.is_text else numeric))
    return np.column_stack(columns)


def _names_split_by_recipe(id_number: Ints, steps: Floats) -> Ints:
    """Number the ids, with a further number for each clearly different recipe under one id."""
    far_apart = 2 * _SAME_NAME_STEPS * id_number  # so that no link crosses from one id to another
    points, which = np.unique(np.column_stack([far_apart, steps]), axis=0, return_inverse=True)
    gap, other = KDTree(points).query(points, _NEIGHBOURS, p=np.inf)
    close = gap <= _SAME_NAME_STEPS
    return _components(np.column_stack([np.nonzero(close)[0], other[close]]))[which]


def _alike(recipes: Floats) -> Ints:
    """Pairs of recipes that differ by no more than weighing does."""
    tree = KDTree(recipes)
    gap, other = tree.query(recipes, _NEIGHBOURS, p=np.inf, distance_upper_bound=_STRAY_STEPS)
    in_crowd = np.append(np.isfinite(gap[:, _CROWD]), False)  # the last stands for no neighbour
    close = (gap <= 1) | in_crowd[other]
    pairs = np.column_stack([np.nonzero(close)[0], other[close]])
    cluster = _components(pairs)
    return pairs[_extent(recipes, cluster)[cluster[pairs[:, 0]]] <= _WIDEST_MIX_STEPS]


def _extent(values: Floats, group: Ints) -> Floats:
    """For each group, the widest range of any column."""
    high = np.full((group.max() + 1, values.shape[1]), -np.inf)
    low = -high
    np.maximum.at(high, group, values)
    np.minimum.at(low, group, values)
    return (high - low).max(axis=1)


def _components(pairs: Ints) -> Ints:
    """Single-linkage clusters: the connected components of these links."""
    size = pairs.max() + 1
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(size, size))
    return connected_components(links, directed=False)[1]
