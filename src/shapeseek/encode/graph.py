"""A small builder of ONNX graphs, with matrix products in float32 or in 8-bit integers."""

from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, external_data_helper, helper, numpy_helper

from shapeseek.arrays import Array

_OPSET = 21
# On x86 without VNNI, two products of an 8-bit activation and a weight share a 16-bit sum.
# Weights within +-63 cannot overflow it, so every processor computes the same integers.
_WEIGHT_LIMIT = 63
_ACTIVATION_LIMIT = 127
_ZERO_POINT = np.uint8(128)
# Rotated, normalised tokens are close to a standard normal, so one fixed scale serves them all.
_NORMAL_STEP = np.float32(4.2 / _ACTIVATION_LIMIT)
_LEAST_APART, _ALIGNMENT = 2**16, 2**16

Operand = str | Array | np.generic | float


class Graph:
    """Collects nodes. Values are named by strings; arrays and floats become constants."""

    def __init__(self, quantised: bool) -> None:
        self._quantised = quantised
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, shape: list[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Add a node with one output. A kind such as ``com.microsoft.Gelu`` names its domain."""
        domain, _, kind = kind.rpartition(".")
        names = [value if isinstance(value, str) else self._constant(value) for value in operands]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def linear(self, x: str, weight: Array, bias: Array) -> str:
        """``x @ weight + bias`` in float32."""
        return self.op("Add", self.op("MatMul", x, weight), bias)

    def linears_of_normal(self, x: str, *layers: tuple[Array, Array]) -> list[str]:
        """Several (weight, bias) layers on one input whose entries are standard normal."""
        if not self._quantised:
            return [self.linear(x, weight, bias) for weight, bias in layers]
        integers = self.op("QuantizeLinear", x, _NORMAL_STEP, _ZERO_POINT)
        return [self._integer_product(integers, _NORMAL_STEP, *layer) for layer in layers]

    def linear_of_spiky(self, x: str, weight: Array, bias: Array) -> str:
        """A layer whose input has outliers: each token gets its own scale."""
        if not self._quantised:
            return self.linear(x, weight, bias)
        peak = self.op("ReduceMax", self.op("Abs", x), np.array([-1]))
        peak = self.op("Max", peak, 1e-12)
        step = np.float32(1 / _ACTIVATION_LIMIT)
        integers = self.op("QuantizeLinear", self.op("Div", x, peak), step, _ZERO_POINT)
        product = self._integer_product(integers, step, weight, np.zeros_like(bias))
        return self.op("Add", self.op("Mul", product, peak), bias)

    def serialise(self, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, [result], self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())

    def _integer_product(self, integers: str, step: np.float32, weight: Array, bias: Array) -> str:
        steps = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LIMIT
        rounded = np.rint(weight / steps).astype(np.int8)
        return self.op(
            "com.microsoft.MatMulIntegerToFloat", integers, rounded, step, steps, _ZERO_POINT, "", bias
        )

    def _constant(self, value: Array | np.generic | float) -> str:
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)


def with_weights_apart(graph: bytes, file_name: str) -> tuple[bytes, bytes]:
    """A graph whose large constants are in a file beside it, and that file's bytes.

    ONNX Runtime maps such a file, and so starts in a third of the time.
    """
    model, weights = ModelProto.FromString(graph), bytearray()
    for tensor in model.graph.initializer:
        if len(data := tensor.raw_data) >= _LEAST_APART:
            external_data_helper.set_external_data(tensor, file_name, len(weights), len(data))
            tensor.ClearField("raw_data")
            weights += data + bytes(-len(data) % _ALIGNMENT)
    return model.SerializeToString(), bytes(weights)
