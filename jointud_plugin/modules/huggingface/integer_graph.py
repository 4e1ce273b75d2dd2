"""An encoder built as BERT is, as an ONNX graph whose matrix products are of 8-bit integers.

Windows lie end to end in one matrix, and only attention takes them apart. Every number is
rounded on a grid that is fixed, or that depends on its own row alone. So no window affects another.
"""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from jointud_plugin.modules.huggingface.bert_layout import Bert, BertLayer

_ONNX_RUNTIME = "com.microsoft"
_SIGNED_ZERO = 128
_GELU_ZERO = 16
"""GELU's results are hardly ever negative, so most of the 256 values of a byte lie above zero."""
_GELU_MINIMUM = -0.17
_SMOOTHING = 0.6
"""How much of the unevenness of the inputs is moved to the weights."""
_HEADROOM = 1.2
"""A fixed grid reaches this far beyond the largest input seen."""


class InputRange(NamedTuple):
    """What a linear layer was given on a sample of text, for each of its inputs."""

    mean: np.ndarray
    reach: np.ndarray
    """The greatest distance from the mean."""


def integer_graph(
    bert: Bert, layers: Sequence[int], ranges: Mapping[nn.Module, InputRange]
) -> bytes:
    """The graph from `pieces` (P, dim), `positions` (P) and the windows' `lengths` to `states`.

    `states` is (P, layers, dim). `ranges` has each layer's `query` and `expansion`.
    """
    dim = bert.pieces.size(1)
    builder = _Builder(bert.heads, ranges)
    positions = builder.add("Gather", _array(bert.positions), "positions")
    states = [builder.normalised_sum("pieces", positions, bert.input_norm)]
    for layer in bert.layers[: max(layers)]:
        states.append(builder.layer(states[-1], layer))
    joined = builder.add("Concat", *(states[layer] for layer in layers), axis=1)
    builder.add("Reshape", joined, [-1, len(layers), dim], output="states")
    inputs = [
        helper.make_tensor_value_info("pieces", TensorProto.FLOAT, [None, dim]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, [None]),
        helper.make_tensor_value_info("lengths", TensorProto.INT64, [None]),
    ]
    graph = helper.make_graph(
        builder.nodes, "encoder", inputs, [_floats("states")], builder.constants
    )
    versions = [helper.make_opsetid("", 23), helper.make_opsetid(_ONNX_RUNTIME, 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=11).SerializeToString()


def integer_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(inputs, outputs) as signed bytes, and the step of each output's grid.

    A CPU without VNNI multiplies two neighbouring inputs, each up to 255, by their weights, and
    adds the two products in 16 bits. That cannot overflow while the two weights add up to at most
    128, which leaves them nearly a bit more than a limit of 64 on each would.
    """
    pair_sums = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    largest = np.maximum(np.abs(weights).max(axis=0), np.abs(pair_sums).max(axis=0))
    steps = np.maximum(largest, 1e-8) / 127
    return np.round(weights / steps).astype(np.int8), steps


class _Builder:
    """Gathers nodes. Its methods take and return the names of values, each (P, width)."""

    def __init__(self, heads: int, ranges: Mapping[nn.Module, InputRange]) -> None:
        self._heads, self._ranges = heads, ranges
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node. An input that is not a name is stored as a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or next(self._names)
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, next(self._names)))
        return self.constants[-1].name

    def layer(self, states: str, layer: BertLayer) -> str:
        attended = self._attention(
            self._on_fixed_grid(states, [layer.query, layer.key, layer.value])
        )
        steps = self._row_steps(self.add("Abs", attended), _SIGNED_ZERO, least=1e-8)
        change = self._on_row_grids(attended, steps, _SIGNED_ZERO, layer.attention_output)
        states = self.normalised_sum(states, change, layer.attention_norm)

        expanded = self.add("Gelu", *self._on_fixed_grid(states, [layer.expansion]))
        steps = self._row_steps(expanded, _GELU_ZERO, least=-_GELU_MINIMUM / _GELU_ZERO)
        change = self._on_row_grids(expanded, steps, _GELU_ZERO, layer.contraction)
        return self.normalised_sum(states, change, layer.output_norm)

    def normalised_sum(self, first: str, second: str, norm: nn.LayerNorm) -> str:
        # ONNX Runtime's SkipLayerNormalization is many times slower than these two nodes.
        total = self.add("Add", first, second)
        return self.add(
            "LayerNormalization", total, _array(norm.weight), _array(norm.bias), epsilon=norm.eps
        )

    def _attention(self, queries_keys_values: list[str]) -> str:
        """Within each window on its own: padding would change the order of sums, and their bits."""
        windows = [
            self.add("SplitToSequence", self.add("Unsqueeze", name, [0]), "lengths", axis=1)
            for name in queries_keys_values
        ]
        *inputs, output = (next(self._names) for _ in range(4))
        node = helper.make_node(
            "Attention", inputs, [output], q_num_heads=self._heads, kv_num_heads=self._heads
        )
        body = helper.make_graph([node], "window", list(map(_floats, inputs)), [_floats(output)])
        attended = self.add("SequenceMap", *windows, body=body)
        return self.add("Squeeze", self.add("ConcatFromSequence", attended, axis=1), [0])

    def _on_fixed_grid(self, inputs: str, linears: list[nn.Linear]) -> list[str]:
        """Linear layers that read the same normalised states.

        A few channels of those are far larger than the rest, and would leave them only a few
        steps of the grid. So each channel is centred and shrunk, and its weights are grown to
        match (SmoothQuant: Xiao et al. 2023).
        """
        mean, reach = self._ranges[linears[0]]
        reach = np.maximum(reach, 0.1 * np.median(reach) + 1e-8)
        matrices = [_array(linear.weight).T for linear in linears]
        weight_reach = np.abs(np.hstack(matrices)).max(axis=1) + 1e-8
        shrinkage = reach**_SMOOTHING / weight_reach ** (1 - _SMOOTHING)
        step = _HEADROOM * (reach / shrinkage).max() / 127
        smoothed = self.add("Mul", self.add("Sub", inputs, mean), 1 / shrinkage)
        rounded = self.add("QuantizeLinear", smoothed, step, np.uint8(_SIGNED_ZERO))
        return [
            self._product(
                rounded,
                step,
                _SIGNED_ZERO,
                matrix * shrinkage[:, None],
                _array(linear.bias) + mean @ matrix,
            )
            for linear, matrix in zip(linears, matrices, strict=True)
        ]

    def _row_steps(self, values: str, zero: int, least: float) -> str:
        """(P): for each row, the step at which its greatest value is the greatest byte."""
        greatest = self.add("ReduceMax", values, [1], keepdims=0)
        return self.add("Max", self.add("Mul", greatest, 1 / (255 - zero)), least)

    def _on_row_grids(self, inputs: str, steps: str, zero: int, linear: nn.Linear) -> str:
        """A linear layer whose inputs are far larger for some pieces than for others."""
        zeros = self.add("Expand", np.uint8(zero), self.add("Shape", steps))
        rounded = self.add("QuantizeLinear", inputs, steps, zeros, axis=0)
        product = self._product(rounded, 1.0, zero, _array(linear.weight).T)
        scaled = self.add("Mul", product, self.add("Unsqueeze", steps, [1]))
        return self.add("Add", scaled, _array(linear.bias))

    def _product(
        self, rounded: str, step: float, zero: int, matrix: np.ndarray, bias: Any = ""
    ) -> str:
        weights, weight_steps = integer_weights(matrix)
        grids = step, weight_steps, np.uint8(zero), np.int8(0)
        return self.add(
            "MatMulIntegerToFloat", rounded, weights, *grids, bias, domain=_ONNX_RUNTIME
        )


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


def _floats(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 3)
