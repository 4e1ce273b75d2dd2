"""Running an ONNX graph."""

import onnxruntime

from jointud_plugin.coding.words import Arrays

onnxruntime.disable_telemetry_events()  # For a program that started it before importing JointUD.


class Graph:
    """One ONNX graph, which runs on one core."""

    def __init__(self, serialized: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # A plan is kept for every new shape of input.
        # Export leaves nothing to optimise, and looking takes a good part of a cold start.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(serialized, options, ["CPUExecutionProvider"])
        self.inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        """Its outputs, from those of `arrays` that are its inputs."""
        results = self._session.run(self._outputs, {name: arrays[name] for name in self.inputs})
        return dict(zip(self._outputs, results, strict=True))
