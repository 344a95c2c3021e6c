"""What the curve, the design and the review share: an estimate, and its chance against a spec."""

from math import erfc, isnan, sqrt
from typing import cast

import numpy as np
from typing_extensions import TypedDict

from service.concrete.conformity import Conformity
from service.concrete.predictor import ConcretePredictor
from service.core.answers import Answers
from service.core.arrays import Floats, records
from service.core.domain import Domain
from service.models.model import Model

USUAL_SPEC_AGE = 28.0  # days: the age that a specification is for, unless it says otherwise

# The intervals are checked at 90%. Finer steps, or anything further into the tails, would be
# the bell curve's claim and not the evidence's.
CHANCE_STEPS = 20
_erfc = np.vectorize(erfc, otypes=[float])


class StrengthFields(TypedDict):
    """What every answer that is built on a prediction says of strength."""

    predicted_mpa: float | None
    lower_mpa: float | None
    upper_mpa: float | None
    domain: Domain
    conformity: Conformity | None


def predictor_of(model: Model) -> ConcretePredictor:
    """A model's predictor, with the distributions that only those for concrete can give."""
    if not isinstance(model.predictor, ConcretePredictor):
        raise TypeError(f"{model.id} is not a model of concrete")
    return model.predictor


def strength_fields(answers: Answers) -> list[StrengthFields]:
    """For each row, with None for a number that is withheld."""
    columns = {}
    for name in StrengthFields.__annotations__:
        cells = answers.columns[name].tolist()
        columns[name] = [None if is_null(cell) else cell for cell in cells]
    return cast(list[StrengthFields], records(columns))


def is_null(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and isnan(cell))


def normal_cdf(z: Floats) -> Floats:
    """The standard normal distribution function, which numpy lacks."""
    return _erfc(-z / sqrt(2)) / 2


def stated(chance: Floats) -> Floats:
    """Rounded down to a step, and never certain."""
    return np.floor(chance * CHANCE_STEPS).clip(0, CHANCE_STEPS - 1) / CHANCE_STEPS
