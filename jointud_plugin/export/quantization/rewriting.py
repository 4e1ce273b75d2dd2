"""Rewriting a graph's products in integers, and keeping in bytes what passes between them."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from onnx import NodeProto

from jointud_plugin.export.quantization.builder import CONTRIB, Builder
from jointud_plugin.export.quantization.grids import (
    Grid,
    RangeRecorder,
    has_weights,
    rounded_weights,
)
from jointud_plugin.export.quantization.lstm import integer_lstm

_LARGE_TABLE = 50_000
_MOVES = ("Concat", "Flatten", "Gather", "Reshape", "Slice", "Squeeze", "Transpose")
"""These only pick and arrange values, which they do sooner with bytes."""


def quantize(recorders: Mapping[str, RangeRecorder], carried: Collection[str]) -> dict[str, bytes]:
    """The graphs by stage, which come in the order that they run. They pass `carried` as bytes."""
    grids: dict[str, Grid] = {}
    return {stage: _Rewriter(r).rewritten(carried, grids) for stage, r in recorders.items()}


def _moved(node: NodeProto) -> Sequence[str]:
    """The inputs that `node` arranges, if that is all it does."""
    if node.op_type not in _MOVES:
        return []
    return node.input if node.op_type == "Concat" else node.input[:1]


class _Rewriter:
    def __init__(self, recorder: RangeRecorder) -> None:
        self._recorder, self._old = recorder, recorder.model.graph
        self._new = Builder(recorder.model)
        self._producers = {node.output[0]: node for node in self._old.node}
        self._converted: dict[tuple[str, Grid], str] = {}
        self._held: dict[str, tuple[str, Grid]] = {}
        """The values that exist as bytes. Their floats are made from those, if any node asks."""

    def rewritten(self, carried: Collection[str], grids: dict[str, Grid]) -> bytes:
        """`grids` has those of the carried inputs, and gets those of the carried outputs."""
        ends, outputs = {}, {output.name for output in self._old.output}
        for name in (value.name for value in self._old.input if value.name in carried):
            ends[name] = f"int8/{name}"
            self._hold(name, ends[name], grids[name])
        for node in self._old.node:
            self._rewrite(node)
            if (name := node.output[0]) in carried and name in outputs:
                ends[name], grids[name] = self._held[name] = self._bytes(name)
        return self._new.serialized(ends)

    def _rewrite(self, node: NodeProto) -> None:
        new, name, kind = self._new, node.output[0], node.op_type
        if name in new.weights:
            return
        if kind == "Gather":
            self._round_table(node.input[0])
        held = [self._held[source] for source in node.input if source in self._held]
        if held and len(held) == len(_moved(node)) and len({grid for _, grid in held}) == 1:
            self._hold(name, new.add_like(node, [integers for integers, _ in held]), held[0][1])
        elif kind == "Shape" and held:
            new.add_like(node, [held[0][0]], name)
        elif kind == "Add" and len(held) == 2:
            grid = self._recorder.grid(name)
            terms = [term for integers, scale in held for term in (integers, *new.terms(scale))]
            self._hold(name, new.add("QLinearAdd", terms + new.terms(grid), domain=CONTRIB), grid)
        elif kind == "LSTM" and has_weights(node, new.weights):
            self._hold(name, *integer_lstm(new, node, *self._bytes(node.input[0])))
        elif layers := self._layers(node):
            self._linear(layers, name)
        else:
            new.nodes.append(node)

    def _hold(self, name: str, integers: str, grid: Grid) -> None:
        self._held[name] = integers, grid
        self._converted[name, grid] = integers
        self._new.add("DequantizeLinear", [integers, *self._new.terms(grid)], name)

    def _bytes(self, name: str) -> tuple[str, Grid]:
        if name in self._held:
            return self._held[name]
        grid = self._recorder.grid(name)
        return self._quantized(name, grid), grid

    def _quantized(self, name: str, grid: Grid) -> str:
        """Floats that are only being moved are rounded first.

        Not so a graph's inputs and weights, which may be tables of which it reads little.
        """
        if (name, grid) not in self._converted:
            producer = self._producers.get(name)
            sources = _moved(producer) if producer and name not in self._held else []
            if producer and sources and all(source in self._producers for source in sources):
                integers_name = self._new.add_like(
                    producer, [self._quantized(s, grid) for s in sources]
                )
            else:
                integers_name = self._new.add("QuantizeLinear", [name, *self._new.terms(grid)])
            self._converted[name, grid] = integers_name
        return self._converted[name, grid]

    def _round_table(self, name: str) -> None:
        """A quarter of the bytes to load at start, and to keep in the processor's cache."""
        table = self._new.weights.get(name, np.empty(0))
        if table.dtype == np.float32 and table.size >= _LARGE_TABLE and name not in self._held:
            grid = Grid.over(min(float(table.min()), 0), max(float(table.max()), 0))
            self._held[name] = self._new.constant(grid.rounded(table), np.uint8), grid

    def _layers(self, node: NodeProto) -> list[NodeProto]:
        """The linear layers that `node` is, or joins side by side: those are one wider layer."""
        layers = [node]
        if node.op_type == "Concat" and node.attribute[0].i == 1:
            layers = [self._producers.get(source, node) for source in node.input]
            if any(n.op_type != "Gemm" or n.input[0] != layers[0].input[0] for n in layers):
                return []
        return layers if all(has_weights(n, self._new.weights) for n in layers) else []

    def _linear(self, layers: list[NodeProto], output: str) -> None:
        new, matrices, biases = self._new, [], []
        for layer in layers:
            matrix, *bias = (new.weights[name] for name in layer.input[1:])
            transposed = any(a.name == "transB" and a.i for a in layer.attribute)
            matrices.append(matrix.T if transposed else matrix)
            biases.append(bias[0] if bias else np.zeros(matrices[-1].shape[1]))
        matrix, scales = rounded_weights(np.concatenate(matrices, axis=1))
        integers, grid = self._bytes(layers[0].input[0])
        step, offset = new.terms(grid)
        inputs = [integers, new.constant(matrix, np.int8), step, new.constant(scales), offset, ""]
        inputs.append(new.constant(np.concatenate(biases)))
        new.add("MatMulIntegerToFloat", inputs, output, domain=CONTRIB)
