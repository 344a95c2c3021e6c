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
from statistics import NormalDist

import numpy as np
import onnxruntime

from service.concrete.catalogue import STRENGTH, Property
from service.core.arrays import Floats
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


def scale_limits(measured: Property) -> tuple[float, float]:
    """What an estimate is held to. A slump cannot be negative, or more than the cone's height."""
    is_linear = measured.scale == "linear"
    return (measured.low, measured.high) if is_linear else (_LEAST_LOG, _GREATEST_LOG)


def from_scale(measured: Property, values: Floats) -> Floats:
    held = np.clip(values, *scale_limits(measured))
    return held if measured.scale == "linear" else np.exp(held)


class Regressor:
    def __init__(self, measured: Property, target: Target, graph: bytes) -> None:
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

    def run(self, values: Floats) -> Floats:
        """From a line for each input to a line for each output."""
        count = values.shape[1]
        if 0 < count <= _CHUNK:
            return self._session.run(["answers"], {"rows": values.T})[0].T
        outputs = np.empty((len(self.target.outputs), count))
        for start in range(0, count, _CHUNK):
            outputs[:, start : start + _CHUNK] = self.run(values[:, start : start + _CHUNK])
        return outputs
