"""A small builder for the double-precision ONNX graphs that `service.concrete.regressor` runs.

Within a graph, a value has a line for each quantity and a column for each row of the request, so
that every step runs along contiguous memory.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import compose, helper, numpy_helper

from service.core.arrays import Floats

OPSET, _IR_VERSION = 21, 10  # old enough for every onnxruntime that groutwall supports
_INPUT, _OUTPUT = "rows", "answers"


class Graph:
    """Values are named by strings; any other operand becomes a constant."""

    def __init__(self, input_count: int) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._input_count = input_count
        self.inputs = self("Transpose", _INPUT)

    def __call__(self, op: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
        name = f"{op.lower()}{len(self._nodes)}"
        self._nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def _constant(self, value: ArrayLike) -> str:
        name = f"c{len(self._constants)}"
        array = np.asarray(value)
        array = array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def affine(self, matrix: ArrayLike, value: str, plus: str | ArrayLike | None = None) -> str:
        """`matrix @ value + plus`. A constant `plus` has a number for each line, or just one."""
        lines: Floats = np.atleast_2d(np.asarray(matrix, dtype=float))
        if plus is None:
            return self("MatMul", lines, value)
        if not isinstance(plus, str):
            plus = np.asarray(plus, dtype=float).reshape(-1, 1)
        return self("Gemm", lines, value, plus)

    def lines(self, value: str, which: ArrayLike) -> str:
        return self("Gather", value, np.atleast_1d(which), axis=0)

    def span(self, value: str, lines: slice) -> str:
        return self("Slice", value, [lines.start], [lines.stop], [0])

    def stack(self, *values: str) -> str:
        return self("Concat", *values, axis=0)

    def as_numbers(self, truths: str) -> str:
        return self("Cast", truths, to=onnx.TensorProto.DOUBLE)

    def embed(self, model: onnx.ModelProto, value: str, outputs: int = 1) -> str:
        """Apply a converted regressor, which takes a line for each row."""
        inner = compose.add_prefix(model, f"m{len(self._nodes)}_").graph
        self._nodes += [helper.make_node("Transpose", [value], [inner.input[0].name]), *inner.node]
        self._constants += inner.initializer
        result = inner.output[0].name
        if outputs > 1:  # skl2onnx gives them all in one column
            result = self("Reshape", result, [-1, outputs])
        return self("Transpose", result)

    def finish(self, answers: str, output_count: int) -> bytes:
        double = onnx.TensorProto.DOUBLE
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Transpose", [answers], [_OUTPUT])],
            "groutwall",
            [helper.make_tensor_value_info(_INPUT, double, [None, self._input_count])],
            [helper.make_tensor_value_info(_OUTPUT, double, [None, output_count])],
            self._constants,
        )
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=_IR_VERSION
        )
        onnx.checker.check_model(model)
        return model.SerializeToString(deterministic=True)
