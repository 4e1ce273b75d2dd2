"""The segmenter's networks as graphs."""

from collections.abc import Sequence

import torch
from torch import Tensor

from jointud_plugin.export.quantization.grids import RangeRecorder
from jointud_plugin.export.quantization.rewriting import quantize
from jointud_plugin.export.tracing import trace_graph
from jointud_plugin.modules.head import Tensors
from jointud_plugin.modules.segmenter import AtomTagger, GapJudge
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


@torch.no_grad()
def export_judge(judge: GapJudge) -> bytes:
    """The graph that `SentenceJudge` runs."""

    def run(features: Tensors) -> Tensors:
        return {
            "log_odds": judge(judge.summary(features["before"]), judge.summary(features["after"]))
        }

    sample = {side: torch.stack([judge.mean, judge.deviation]) for side in ("before", "after")}
    return trace_graph(judge, GraphRecipe(run, sample))
