"""What is believed of a programme before any test, as fitted across many by empirical Bayes.

benchmarks/fit_priors.py writes priors.json, and nothing in that file is set by hand.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel

from service.concrete import catalogue
from service.concrete.catalogue import STRENGTH
from service.core.arrays import Floats
from training.strength.results import Results

_WATER_BINDER_LIMITS = (0.15, 5)  # those of the programmes behind the priors
# Fewer batches than this cannot show how much batches differ, so the noise's variance is doubled
# for seven, and rises steeply below that. It is assumed: no measured programme is so small.
_FEW_BATCHES = 7


class Priors(BaseModel):
    # For each hyperparameter that every fit has, the coefficients of its mean on `traits`.
    means: dict[str, list[float]]
    covariance: list[list[float]]  # of those hyperparameters, between programmes
    relevance_sd: float  # of the logarithm of one input's relevance
    # The process takes its hyperparameters as known, so its variance is too small by a share that
    # falls as one over the evidence (Kackar and Harville 1984). With this many batches, by half.
    batches_to_double: float

    def expected_factors(self, batches: int) -> Floats:
        """On the model's variance and on the noise's, before any held-out error is seen."""
        return 1 + np.array([self.batches_to_double / batches, (_FEW_BATCHES / batches) ** 3])


@cache
def shipped() -> Priors:
    return Priors.model_validate_json(files(__package__).joinpath("priors.json").read_bytes())


def traits(results: Results) -> Floats:
    """1; log water/binder, since wet mixes vary more in every way; whether fresh; or hardened."""
    names = [variable.name for variable in results.variables]
    binder = results.inputs @ np.array([catalogue.k_value(name) for name in names])
    ratio = np.mean(results.inputs[:, names.index("water_kg_m3")] / binder)
    fresh = not results.measured.ages
    other = not fresh and results.measured is not STRENGTH
    return np.array([1, np.log(ratio.clip(*_WATER_BINDER_LIMITS)), fresh, other])
