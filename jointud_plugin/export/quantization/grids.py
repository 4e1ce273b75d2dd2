"""How numbers are rounded, and the ranges that they must be rounded for."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import onnx

from jointud_plugin.coding.graph import Graph
from jointud_plugin.coding.words import Arrays

CARRIED = ("vectors", "spelled", "states")
"""What one graph hands to another. It is stored meanwhile, so its size matters."""

_WEIGHT_LIMIT = 63
"""Seven bits: without VNNI, a CPU adds pairs of products in 16 bits, and eight would overflow."""


class Grid(NamedTuple):
    """A byte stands for `step * (byte - offset)`."""

    step: float
    offset: int

    @classmethod
    def over(cls, low: float, high: float) -> Grid:
        """The finest grid that reaches from `low` to `high`."""
        step = max(high - low, 1e-8) / 255
        return cls(step, round(-low / step))

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """The byte that is nearest to each value."""
        return np.clip(np.round(values / self.step) + self.offset, 0, 255)


def rounded_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(inputs, outputs) as integers, and a scale for each output."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-8) / _WEIGHT_LIMIT
    return np.round(weights / scales), scales


def weights_of(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    """A graph's weights by name. The exporter stores equal ones once, and then renames them."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    renamings = (n for n in graph.node if n.op_type == "Identity" and n.input[0] in weights)
    return weights | {node.output[0]: weights[node.input[0]] for node in renamings}


def has_weights(node: onnx.NodeProto, weights: Collection[str]) -> bool:
    """Whether `node` multiplies its input by one of `weights`."""
    return node.op_type in ("Gemm", "MatMul", "LSTM") and node.input[1] in weights


class RangeRecorder(Graph):
    """Runs a graph as it is, noting the range of each value that may be rounded."""

    def __init__(self, serialized: bytes) -> None:
        self.model = onnx.load_from_string(serialized)
        self.has_run = False
        graph = (probed := onnx.load_from_string(serialized)).graph
        weights = weights_of(graph)
        outputs = {output.name for output in graph.output}
        names = [
            *(node.input[0] for node in graph.node if has_weights(node, weights)),
            *(node.output[0] for node in graph.node if node.op_type == "Add"),
            *(name for name in CARRIED if name in outputs),
        ]
        self._ranges = dict.fromkeys(names, (0.0, 0.0))
        graph.output.extend(onnx.ValueInfoProto(name=n) for n in self._ranges if n not in outputs)
        super().__init__(probed.SerializeToString())

    def __call__(self, arrays: Arrays) -> Arrays:
        """The graph's outputs."""
        outputs, self.has_run = super().__call__(arrays), True
        for name, (low, high) in self._ranges.items():
            self._ranges[name] = (
                min(low, float(outputs[name].min(initial=0))),
                max(high, float(outputs[name].max(initial=0))),
            )
        return {output.name: outputs[output.name] for output in self.model.graph.output}

    def grid(self, name: str) -> Grid:
        """The grid for all that the value `name` has been so far."""
        return Grid.over(*self._ranges[name])
