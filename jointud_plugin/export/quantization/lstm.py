"""ONNX Runtime's integer LSTM, with its scales pinned.

It scales by the extremes of its input and of its state. So the input gets two columns that hold the
ends of its grid, and the state two units that stay at 1 and -1. No weight reads any of the four.
"""

import numpy as np
from onnx import NodeProto

from jointud_plugin.export.quantization.builder import CONTRIB, Builder
from jointud_plugin.export.quantization.grids import Grid, rounded_weights

_SATURATED = 30.0


def integer_lstm(graph: Builder, node: NodeProto, source: str, grid: Grid) -> tuple[str, Grid]:
    """Add what `node` does, from the bytes `source` to bytes."""
    from_input, from_state, biases = (graph.weights[name][0] for name in node.input[1:4])
    size = from_state.shape[1]

    def widened(matrix: np.ndarray) -> list[str]:
        gates = np.pad(matrix.reshape(4, size, -1), [(0, 0), (0, 2), (0, 2)])
        integers, scales = rounded_weights(gates.reshape(4 * (size + 2), -1).T)
        zeros = graph.constant(np.zeros((1, len(scales))), np.int8)
        return [graph.constant(integers[None], np.int8), graph.constant(scales[None]), zeros]

    def repeated(row: str, first_axis: int) -> str:
        """`row` for each of the input's steps and sentences or, from axis 1, its sentences."""
        shape = graph.add("Shape", [source], start=first_axis, end=2)
        return graph.add(
            "Expand", [row, graph.add("Concat", [shape, graph.constant([1], np.int64)], axis=0)]
        )

    pins = repeated(graph.constant([[[0, 255]]], np.uint8), 0)
    pinned = graph.add("Concat", [source, pins], axis=2)
    floats = graph.add("DequantizeLinear", [pinned, *graph.terms(grid)])
    bias = np.zeros((2, 4, size + 2))
    bias[0, :, :size] = biases.reshape(2, 4, size).sum(axis=0)
    bias[0, :, size:] = _SATURATED
    bias[0, 3, -1] = -_SATURATED  # ONNX puts the candidate last of the four gates.
    cell = repeated(graph.constant([[[0] * size + [_SATURATED, -_SATURATED]]]), 1)
    (w, *w_grid), (r, *r_grid) = widened(from_input), widened(from_state)
    inputs = [floats, w, r, graph.constant(bias.reshape(1, -1)), "", "", cell, "", *w_grid, *r_grid]
    states = graph.add("DynamicQuantizeLSTM", inputs, domain=CONTRIB, hidden_size=size + 2)
    integers = graph.add("QuantizeLinear", [states, *graph.terms(state_grid := Grid.over(-1, 1))])
    span = [graph.constant([value], np.int64) for value in (0, size, 3)]
    return graph.add("Slice", [integers, *span]), state_grid
