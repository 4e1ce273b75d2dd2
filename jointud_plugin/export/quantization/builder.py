"""Writing a new ONNX graph with the inputs, outputs and weights of an old one."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import NodeProto, helper, numpy_helper

from jointud_plugin.export.quantization.grids import Grid, weights_of

CONTRIB = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


class Builder:
    """Collects the nodes and weights of the new graph. Its methods give the names of values."""

    def __init__(self, original: onnx.ModelProto) -> None:
        self._original = original
        self.weights = {
            name: numpy_helper.to_array(tensor)
            for name, tensor in weights_of(original.graph).items()
        }
        self.nodes: list[NodeProto] = []

    def constant(self, values: object, dtype: type = np.float32) -> str:
        """Add `values` as a weight."""
        name = f"int8/constant_{len(self.weights)}"
        self.weights[name] = np.asarray(values, dtype=dtype)
        return name

    def terms(self, grid: Grid) -> list[str]:
        """Add a grid's step and offset, as the integer operators take them."""
        return [self.constant(grid.step), self.constant(grid.offset, np.uint8)]

    def add(self, kind: str, inputs: Sequence[str], output: str = "", **attributes: object) -> str:
        """Add an operation with one output."""
        output = output or f"int8/{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def add_like(self, node: NodeProto, first: Sequence[str], output: str = "") -> str:
        """`node`'s operation, with other values for its `first` inputs."""
        settings = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        return self.add(node.op_type, [*first, *node.input[len(first) :]], output, **settings)

    def serialized(self, bytes_for: Mapping[str, str]) -> bytes:
        """The graph. An input or output in `bytes_for` gives its name to the bytes there."""
        model = onnx.ModelProto()
        model.CopyFrom(self._original)
        graph = model.graph
        renamed: dict[str, str] = {}
        for end in (*graph.input, *graph.output):
            if end.name in bytes_for:
                end.type.tensor_type.elem_type = onnx.TensorProto.UINT8
                renamed |= {end.name: f"float/{end.name}", bytes_for[end.name]: end.name}
        used, needed = {bytes_for.get(output.name, output.name) for output in graph.output}, []
        for node in reversed(self.nodes):
            if used.intersection(node.output):
                used.update(name for inner in _with_nested(node) for name in inner.input)
                needed.append(node)
        del graph.node[:], graph.initializer[:]
        graph.node.extend(reversed(needed))
        for node in (inner for outer in graph.node for inner in _with_nested(outer)):
            for names in (node.input, node.output):
                names[:] = [renamed.get(name, name) for name in names]
        graph.initializer.extend(
            numpy_helper.from_array(array, name)
            for name, array in self.weights.items()
            if name in used
        )
        model.opset_import.append(helper.make_opsetid(CONTRIB, 1))
        return _simplified(model.SerializeToString())


def _with_nested(node: NodeProto) -> Iterator[NodeProto]:
    """`node`, and those in its body if it is a loop or a branch: they read outer values by name."""
    yield node
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _with_nested(inner)


def _simplified(serialized: bytes) -> bytes:
    """Without constant or repeated nodes. This level of optimisation suits every processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(path := Path(folder, "graph.onnx"))
        onnxruntime.InferenceSession(serialized, options, ["CPUExecutionProvider"])
        return path.read_bytes()
