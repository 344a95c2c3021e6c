"""Fitted properties as a model's files, and the entries of its card."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from service.concrete.catalogue import AGE
from service.concrete.regressor import OUTPUTS
from service.core.arrays import Floats, Mask
from service.models.package import ExportedTarget
from training.strength import metrics
from training.strength.export import export
from training.strength.region import Region, ingredient_sets, ranges
from training.strength.results import Results, means
from training.strength.screening import Screened
from training.strength.validation import Fitted

_CHECKED_ROWS, _CHECKED_REACH = 500, 0.3  # rows, and the share by which half of them are moved
_LISTED_MIXES = 200
# The model contradicts a mix whose results lie, on average, this many deviations from it. Chance
# does that to one mix in some hundreds. It must also matter: by this many scatters of one test,
# which is 17% in strength and 40 mm in slump.
_CONTRADICTED_Z, _CONTRADICTED_SCATTERS = 3.0, 4.0
_CORRELATION_PRIOR_MIXES = 10  # a correlation from few mixes is drawn towards none


class Packed(NamedTuple):
    target: ExportedTarget
    graph: bytes
    contested_rows: list[int]  # in the data set: one for each contested mix


def pack(fitted: Fitted, screened: Screened, rng: np.random.Generator) -> Packed:
    ensemble, results = fitted.ensemble, fitted.results
    contradicted = _contradicted(fitted)
    supported, opposed = results.take(~contradicted), results.take(contradicted)
    # A donor's estimate is the last input, and plays no part in the region.
    without_donor = screened.contested.inputs
    padded = np.pad(without_donor, ((0, 0), (0, len(results.variables) - without_donor.shape[1])))
    region = Region.of(supported, np.vstack([padded, opposed.inputs]))
    inputs = _rows_to_check(supported, rng)
    found = ensemble.predict(inputs)
    served = (found.mean, found.sd(fitted.factors), region.distance(inputs), *found.members.T)
    weights = dict(zip(ensemble.members, ensemble.weights.tolist(), strict=True))
    parameters: dict[str, Any] = {
        "members": {n: {"weight": weights[n], **m.settings} for n, m in ensemble.members.items()},
        "ingredient_sets": ingredient_sets(supported),
    }
    if results.measured.donor:
        parameters["donor"] = results.measured.donor
    if ensemble.never_falls:
        parameters["ageing"] = ensemble.ageing(fitted.factors, fitted.after_break).model_dump()
        parameters["tested_mixes"] = _tested_mixes(supported, rng)
    target = ExportedTarget(
        domain=ranges(results),
        inputs={v.name: column for v, column in zip(results.variables, inputs.T, strict=True)},
        outputs=dict(zip((*OUTPUTS, *ensemble.members), served, strict=True)),
        parameters=parameters,
        metrics=metrics.for_card(fitted),
    )
    contested_rows = [
        int(part.source[first])
        for part in (screened.contested, opposed)
        for first in np.unique(part.mix, return_index=True)[1]
    ]
    return Packed(target, export(ensemble, fitted.factors, region), contested_rows)


def _contradicted(fitted: Fitted) -> Mask:
    """The results of each mix that the final model misses as a whole, although it has seen them."""
    results = fitted.results
    found = fitted.ensemble.predict(results.inputs, results.cast_day)
    mean, sd = found.mean, found.sd(fitted.factors)
    gap, z = (np.abs(means((results.scaled - mean) / unit, results.mix)) for unit in (1, sd))
    missed = (z > _CONTRADICTED_Z) & (gap > _CONTRADICTED_SCATTERS * results.measured.test_sd)
    return missed[results.mix] & (missed.mean() < 0.5)  # or no mix would be left to stand on


def _rows_to_check(results: Results, rng: np.random.Generator) -> Floats:
    """Rows on which the graph must match: tested ones, and others well away in mix and age."""
    tested = rng.choice(results.inputs, _CHECKED_ROWS)
    is_mass = [variable.role == "ingredient" for variable in results.variables]
    moved = tested * (1 + rng.uniform(-_CHECKED_REACH, _CHECKED_REACH, tested.shape) * is_mass)
    moved[:, results.age_column] = np.geomspace(AGE.low, AGE.high, len(moved))
    return np.vstack([tested, moved])


def _tested_mixes(results: Results, rng: np.random.Generator) -> list[list[float]]:
    """One line of inputs for each mix and set of factors, for design to start from."""
    factors = [variable.role == "factor" and variable.is_text for variable in results.variables]
    kinds = np.column_stack([results.mix, results.inputs[:, factors]])
    first = np.unique(kinds, axis=0, return_index=True)[1]
    return results.inputs[np.sort(rng.permutation(first)[:_LISTED_MIXES])].tolist()


def error_correlation(fitted: Mapping[str, Fitted], mix_of_row: np.ndarray) -> dict[str, Any]:
    """Between each two properties' held-out errors, over the mixes that have both."""
    by_mix = {}
    for name, one in fitted.items():
        mix = mix_of_row[one.results.source]
        mean_z = means(one.from_mix.z, one.results.mix)[one.results.mix]
        by_mix[name] = dict(zip(mix.tolist(), mean_z.tolist(), strict=True))
    found: dict[str, dict[str, float]] = {name: {name: 1.0} for name in fitted}
    for first, second in combinations(fitted, 2):
        shared = sorted(by_mix[first].keys() & by_mix[second].keys())
        a, b = (np.array([by_mix[name][mix] for mix in shared]) for name in (first, second))
        trust = len(shared) / (len(shared) + _CORRELATION_PRIOR_MIXES)
        correlation = trust * (a @ b) / (np.linalg.norm(a) * np.linalg.norm(b) or 1)
        found[first][second] = found[second][first] = round(float(correlation), 3)
    return found
