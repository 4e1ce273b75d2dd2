"""Rewriting a graph's matrix products in 8-bit integers, with scales that no batch can change.

ONNX Runtime's own quantizer leaves an LSTM to pick its scales from each batch, which makes a
sentence's result depend on its neighbours.
"""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from jointud_plugin.annotation.graphs import Graph
from jointud_plugin.coding.words import Arrays

_CONTRIB = "com.microsoft"
_WEIGHT_LIMIT = 63
"""Seven bits: without VNNI, a CPU adds pairs of products in 16 bits, and eight would overflow."""
_SATURATED = 30.0
_LARGE_TABLE = 50_000


class RangeRecorder(Graph):
    """Runs a graph as it is, noting the range of each value that `quantize` will round."""

    def __init__(self, serialized: bytes) -> None:
        self._model = onnx.load_from_string(serialized)
        probed = onnx.load_from_string(serialized)
        self.ranges = {node.input[0]: (0.0, 0.0) for node in _products(probed.graph)}
        present = {output.name for output in probed.graph.output}
        probed.graph.output.extend(
            onnx.ValueInfoProto(name=n) for n in self.ranges if n not in present
        )
        super().__init__(probed.SerializeToString())

    def __call__(self, arrays: Arrays) -> Arrays:
        outputs = super().__call__(arrays)
        for name, (low, high) in self.ranges.items():
            self.ranges[name] = (
                min(low, float(outputs[name].min())),
                max(high, float(outputs[name].max())),
            )
        return outputs

    def quantize(self) -> bytes:
        return _Rewriter(self._model, self.ranges).rewritten()


def _products(graph: onnx.GraphProto) -> list[NodeProto]:
    weights = {tensor.name for tensor in graph.initializer}
    kinds = ("Gemm", "MatMul", "LSTM")
    return [node for node in graph.node if node.op_type in kinds and node.input[1] in weights]


def _rounded(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(inputs, outputs) as integers, and a scale for each output."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-8) / _WEIGHT_LIMIT
    return np.round(weights / scales).astype(np.int8), scales.astype(np.float32)


class _Rewriter:
    def __init__(self, model: onnx.ModelProto, ranges: dict[str, tuple[float, float]]) -> None:
        self._model, self._ranges = model, ranges
        self._weights = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
        self._nodes: list[NodeProto] = []
        self._producers = {node.output[0]: node for node in model.graph.node}
        self._inputs = {value.name for value in model.graph.input}
        self._converted: dict[tuple[str, float, float], str] = {}

    def rewritten(self) -> bytes:
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        products = {node.output[0] for node in _products(model.graph)}
        for node in self._model.graph.node:
            if node.op_type == "Gather" and self._is_large_table(node.input[0]):
                self._embedding(node)
            elif node.output[0] not in products:
                self._nodes.append(node)
            elif node.op_type == "LSTM":
                self._lstm(node)
            else:
                self._linear(node)
        used, needed = {output.name for output in model.graph.output}, []
        for node in reversed(self._nodes):
            if used.intersection(node.output):
                used.update(node.input)
                needed.append(node)
        del model.graph.node[:], model.graph.initializer[:]
        model.graph.node.extend(reversed(needed))
        kept = (
            numpy_helper.from_array(a, name) for name, a in self._weights.items() if name in used
        )
        model.graph.initializer.extend(kept)
        model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
        return model.SerializeToString()

    def _constant(self, values: object, dtype: type = np.float32) -> str:
        name = f"int8/constant_{len(self._weights)}"
        self._weights[name] = np.asarray(values, dtype=dtype)
        return name

    def _add(self, kind: str, inputs: Sequence[str], output: str = "", **attributes: object) -> str:
        output = output or f"int8/{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def _quantized(self, name: str, step: float, offset: int) -> str:
        """Values that are only being rearranged are rounded first: bytes are quicker to move.

        Not so a graph's inputs, which may be tables of which it reads little.
        """
        if (key := (name, step, offset)) not in self._converted:
            producer = self._producers.get(name)
            moves = producer and producer.op_type in ("Concat", "Flatten", "Gather", "Reshape")
            if producer and moves and producer.input[0] not in self._inputs:
                data = len(producer.input) if producer.op_type == "Concat" else 1
                inputs = [self._quantized(source, step, offset) for source in producer.input[:data]]
                settings = {a.name: helper.get_attribute_value(a) for a in producer.attribute}
                found = self._add(producer.op_type, [*inputs, *producer.input[data:]], **settings)
            else:
                grid = self._constant(step), self._constant(offset, np.uint8)
                found = self._add("QuantizeLinear", [name, *grid])
            self._converted[key] = found
        return self._converted[key]

    def _is_large_table(self, name: str) -> bool:
        table = self._weights.get(name)
        return table is not None and table.dtype == np.float32 and table.size >= _LARGE_TABLE

    def _embedding(self, node: NodeProto) -> None:
        """A quarter of the bytes to load at start, and to keep in the processor's cache."""
        name, ids = node.input
        step = max(float(np.abs(self._weights[name]).max()), 1e-8) / 127
        if (key := (name, step, 0)) not in self._converted:
            self._converted[key] = self._constant(np.round(self._weights[name] / step), np.int8)
        found = self._add("Gather", [self._converted[key], ids])
        self._add("DequantizeLinear", [found, self._constant(step)], node.output[0])

    def _linear(self, node: NodeProto) -> None:
        source, weights, *bias = node.input
        low, high = self._ranges[source]
        step = max(high - low, 1e-8) / 255
        offset = round(-low / step)
        integers = self._quantized(source, step, offset)
        scale, zero = self._constant(step), self._constant(offset, np.uint8)
        transposed = any(a.name == "transB" and a.i for a in node.attribute)
        matrix, scales = _rounded(
            self._weights[weights].T if transposed else self._weights[weights]
        )
        inputs = [
            integers,
            self._constant(matrix, np.int8),
            scale,
            self._constant(scales),
            zero,
            "",
            *bias,
        ]
        self._add("MatMulIntegerToFloat", inputs, node.output[0], domain=_CONTRIB)

    def _lstm(self, node: NodeProto) -> None:
        """The integer LSTM scales by the extremes of its input and its state, so both are pinned.

        The input is clipped, and gets two columns that hold the limits. The state gets two units
        that stay at 1 and -1. No weight reads any of the four, and they are cut off afterwards.
        """
        source = node.input[0]
        from_input, from_state, biases = (self._weights[name][0] for name in node.input[1:4])
        size = from_state.shape[1]

        def widened(matrix: np.ndarray) -> list[str]:
            gates = np.pad(matrix.reshape(4, size, -1), [(0, 0), (0, 2), (0, 2)])
            integers, scales = _rounded(gates.reshape(4 * (size + 2), -1).T)
            zeros = self._constant(np.zeros((1, len(scales))), np.int8)
            return [self._constant(integers[None], np.int8), self._constant(scales[None]), zeros]

        bias = np.zeros((2, 4, size + 2))
        bias[0, :, :size] = biases.reshape(2, 4, size).sum(axis=0)
        bias[0, :, size:] = _SATURATED
        bias[0, 3, -1] = -_SATURATED  # ONNX puts the candidate last of the four gates.
        pinned = self._pinned(source, self._ranges[source])
        batch = self._column(self._add("Shape", [source], start=1, end=2))
        cell = self._add(
            "Expand", [self._constant([[[0] * size + [_SATURATED, -_SATURATED]]]), batch]
        )
        (w, *w_grid), (r, *r_grid) = widened(from_input), widened(from_state)
        inputs = [
            pinned,
            w,
            r,
            self._constant(bias.reshape(1, -1)),
            "",
            "",
            cell,
            "",
            *w_grid,
            *r_grid,
        ]
        states = self._add("DynamicQuantizeLSTM", inputs, domain=_CONTRIB, hidden_size=size + 2)
        span = [self._constant([value], np.int64) for value in (0, size, 3)]
        self._add("Slice", [states, *span], node.output[0])

    def _pinned(self, name: str, limits: tuple[float, float]) -> str:
        """A layer's second direction reads the first one's input in another order."""
        if (key := (name, *limits)) not in self._converted:
            producer = self._producers.get(name)
            flat = producer and self._producers.get(producer.input[0])
            if producer and flat and (producer.op_type, flat.op_type) == ("Gather", "Flatten"):
                rows = self._add("Flatten", [self._pinned(flat.input[0], limits)], axis=2)
                found = self._add("Gather", [rows, producer.input[1]])
            else:
                shape = self._column(self._add("Shape", [name], end=2))
                pins = self._add("Expand", [self._constant([[limits]]), shape])
                clipped = self._add("Clip", [name, *map(self._constant, limits)])
                found = self._add("Concat", [clipped, pins], axis=2)
            self._converted[key] = found
        return self._converted[key]

    def _column(self, shape: str) -> str:
        return self._add("Concat", [shape, self._constant([1], np.int64)], axis=0)
