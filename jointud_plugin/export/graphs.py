"""Choosing the fastest graphs that annotate as well as the torch network does."""

import logging
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from jointud_plugin.annotation.graphs import Graph, GraphNetwork
from jointud_plugin.console import say
from jointud_plugin.export.dev_runs import DevRun, run_over
from jointud_plugin.export.quantization.grids import CARRIED, RangeRecorder
from jointud_plugin.export.quantization.rewriting import quantize
from jointud_plugin.export.tracing import is_exportable, trace
from jointud_plugin.modules.network import TorchNetwork
from jointud_plugin.ud.examples import Example

logger = logging.getLogger(__name__)

MAX_COST = 0.1
"""The most that 8-bit integers may take from any dev score, in points."""
_MAX_ROUNDING_CHANGES = 0.002
_MAX_INT8_CHANGES = 0.03


def export(
    network: TorchNetwork, train: Sequence[Example], dev: Sequence[Example], int8: bool
) -> dict[str, bytes]:
    """The graphs by stage; none if the network has to run in torch."""
    if not is_exportable(network):
        return {}

    def running(graphs: Mapping[str, bytes]) -> GraphNetwork:
        return GraphNetwork(
            network.scheme, {stage: Graph(graph) for stage, graph in graphs.items()}
        )

    exact, reference = trace(network), run_over(network.cpu(), dev)
    recorders = {stage: RangeRecorder(graph) for stage, graph in exact.items()}
    recording = GraphNetwork(network.scheme, recorders)
    if run_over(recording, dev).disagreement(reference) > _MAX_ROUNDING_CHANGES:
        say("The exported network differs from the trained one, so the model will run in torch.")
        return {}
    if not int8:
        return exact
    run_over(recording, train)
    for choice, rounded in enumerate(_roundings(recorders)):
        graphs = exact | rounded
        if _is_as_good(run_over(running(graphs), dev), reference):
            sample = dev[:50]
            if _is_same(run_over(running(graphs), sample), run_over(running(graphs), sample, 1)):
                logger.info("Exported %s in 8 bits, at attempt %d", ", ".join(rounded), choice + 1)
                return graphs
    return exact


def _roundings(recorders: Mapping[str, RangeRecorder]) -> Iterator[dict[str, bytes]]:
    """Some or all of the graphs in integers, the fastest choice first."""
    # A stage that never ran, such as lemmas that the lexicon always had, has no ranges.
    ran = {stage: recorder for stage, recorder in recorders.items() if recorder.has_run}
    if len(ran) == len(recorders):
        yield quantize(ran, CARRIED)
    rounded = quantize(ran, carried=())
    for kept_exact in ((), ("words", "lemmas", "relations"), ("sentences", "relations")):
        yield {stage: graph for stage, graph in rounded.items() if stage not in kept_exact}


def _is_as_good(run: DevRun, reference: DevRun) -> bool:
    scores, wanted = run.accuracies(), reference.accuracies()
    logger.info("Dev scores in 8 bits: %s; in torch: %s", scores, wanted)
    close = all(score >= wanted[metric] - MAX_COST for metric, score in scores.items())
    return close and run.disagreement(reference) <= _MAX_INT8_CHANGES


def _is_same(batched: DevRun, single: DevRun) -> bool:
    return batched.values == single.values and all(
        np.allclose(values, single.probabilities[column], atol=1e-4)
        for column, values in batched.probabilities.items()
    )
