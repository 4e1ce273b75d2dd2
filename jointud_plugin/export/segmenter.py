"""The segmenter's network as a graph in 8-bit integers."""

from collections.abc import Sequence

import torch
from torch import Tensor

from jointud_plugin.export.quantization.grids import RangeRecorder
from jointud_plugin.export.quantization.rewriting import quantize
from jointud_plugin.export.tracing import trace_graph
from jointud_plugin.modules.segmenter import AtomTagger
from jointud_plugin.modules.task_head import GraphRecipe


@torch.no_grad()
def export_segmenter(network: AtomTagger, samples: Sequence[Tensor]) -> bytes:
    """The graph that `NetworkSegmenter` runs. `samples` (B, T, features) show it its ranges."""
    inputs = [
        {"rows": rows, "mask": torch.ones(rows.shape[:2], dtype=torch.bool)} for rows in samples
    ]
    recipe = GraphRecipe(lambda given: {"scores": network(**given)}, inputs[0])
    recorder = RangeRecorder(trace_graph(network, recipe))
    for sample in inputs:
        recorder({name: values.numpy() for name, values in sample.items()})
    return quantize({"segmenter": recorder}, carried=())["segmenter"]
