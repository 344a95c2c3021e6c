"""One property's stored ONNX graph, and the interval that follows from its outputs.

The graph takes `rows`: a line for each row, with the card's inputs in order. A property that
borrows from another takes that one's `mean` as a last column. It gives `answers`, a line for each
row with these columns, on the property's own scale (the logarithm, unless it is linear):

- `mean`: the estimate;
- `sd`: the calibrated standard deviation of one new test;
- `distance`: how far the mix lies from the tested ones; above 1 it is near, above 2 outside;
- then each member's own estimate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import onnxruntime

from service.concrete.catalogue import STRENGTH, Property
from service.concrete.domain import MixDomain
from service.core.arrays import Floats, Ints, Mask
from service.core.variable import Variable
from service.models.card import Target

OUTPUTS = ("mean", "sd", "distance")
CONFIDENCE = 0.9
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)  # the interval's half-width, in deviations

_CHUNK = 1024  # rows a run: the graph's intermediate values stay in cache
# Beyond every property's range. They keep extrapolation finite.
_LEAST_LOG, _GREATEST_LOG = math.log(1e-17), math.log(1e7)


def graph_file(measured: Property) -> str:
    return "model.onnx" if measured is STRENGTH else f"{measured.name}.onnx"


def to_scale(measured: Property, values: Floats) -> Floats:
    """Values in the property's unit, on the scale where its errors are normal."""
    if measured.scale == "linear":
        return values
    with np.errstate(divide="ignore"):  # a limit of zero is infinitely far
        return np.log(values)


def from_scale(measured: Property, values: Floats) -> Floats:
    if measured.scale == "linear":  # a slump cannot be negative, or more than the cone's height
        return np.minimum(np.maximum(values, measured.low), measured.high)
    return np.exp(np.minimum(np.maximum(values, _LEAST_LOG), _GREATEST_LOG))


@dataclass
class Estimate:
    """A normal distribution, on the property's scale, for one new test of each row."""

    measured: Property
    mean: Floats
    sd: Floats
    members: Floats  # a line for each of strength's: its own estimate, from the mix alone
    domain_level: Ints  # `INSIDE`, `NEAR` or `OUTSIDE` the applicability domain
    # The rows whose own result or breaks, or whose donor's, are too unlike the model to pass on.
    is_suspect: Mask | bool = False
    from_mix: Floats | None = None  # the mean before any breaks moved it

    def in_unit(self) -> Floats:
        """In the property's unit: the estimate, the interval's two ends, then each member."""
        half_width = Z * self.sd
        band = [self.mean, self.mean - half_width, self.mean + half_width]
        return from_scale(self.measured, np.concatenate([band, self.members]))


class Regressor:
    def __init__(
        self, measured: Property, inputs: Sequence[Variable], target: Target, graph: bytes
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # more threads spin
        options.log_severity_level = 3  # errors only
        self._session = onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            # It gains nothing here, and onnxruntime 1.23 and older cannot run what it makes.
            disabled_optimizers=["MatmulTransposeFusion"],
        )
        self.measured, self.target = measured, target
        self.donor: str | None = target.parameters.get("donor")
        self.members = target.outputs[len(OUTPUTS) :]
        self.domain = MixDomain(inputs, target.domain, target.parameters.get("ingredient_sets", []))

    def run(self, values: Floats) -> Floats:
        """From a line for each input to a line for each output."""
        outputs = np.empty((len(self.target.outputs), values.shape[1]))
        for start in range(0, values.shape[1], _CHUNK):
            chunk = slice(start, start + _CHUNK)
            feed = {"rows": np.ascontiguousarray(values[:, chunk].T)}
            outputs[:, chunk] = self._session.run(["answers"], feed)[0].T
        return outputs
