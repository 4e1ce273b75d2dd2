"""Choosing the fastest graphs that annotate as well as the torch network does."""

import logging
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch

from jointud_plugin.annotation.graphs import GraphNetwork
from jointud_plugin.coding.graph import Graph
from jointud_plugin.console import say
from jointud_plugin.export.dev_runs import DevRun, run_over
from jointud_plugin.export.quantization.grids import CARRIED, RangeRecorder
from jointud_plugin.export.quantization.rewriting import quantize
from jointud_plugin.export.tracing import trace
from jointud_plugin.modules.head import Part
from jointud_plugin.modules.network import TorchNetwork
from jointud_plugin.tasks.scheme import Scheme
from jointud_plugin.ud.examples import Example

logger = logging.getLogger(__name__)

MAX_COST = 0.1
"""The most that 8-bit integers may take from any dev score, in points."""
_MAX_ROUNDING_CHANGES = 0.002
_MAX_INT8_CHANGES = 0.03
_SAMPLE = 50


def export(
    network: TorchNetwork,
    train: Sequence[Example],
    dev: Sequence[Example],
    int8: bool,
    has_features: bool = False,
) -> dict[str, bytes]:
    """The graphs by name. If the network has to run in torch there are none, and it says why.

    `has_features` is whether the archive can give a sentence embedder's features without torch.
    """
    if obstacles := _unexportable_parts(network, has_features):
        return _stay_in_torch(f"{', '.join(obstacles)} cannot be exported")
    reference = run_over(network.cpu(), dev)
    try:
        exact = trace(network)
        recorders = {name: RangeRecorder(graph) for name, graph in exact.items()}
        recording = running(network, recorders)
        disagreement = run_over(recording, dev).disagreement(reference)
        run_over(recording, dev[:1])  # A graph that has kept the size of its batch fails here.
    except Exception:  # Neither the tracer's errors nor ONNX Runtime's have a base class.
        logger.exception("Tracing failed")
        return _stay_in_torch("The network cannot be traced (out.log has the cause)")
    if disagreement > _MAX_ROUNDING_CHANGES:
        return _stay_in_torch("The traced network differs from the trained one")
    if not int8:
        return exact
    for style in network.scheme.styles or [""]:
        run_over(recording, train, style=style)
    try:
        return _fastest_as_good(network, exact, recorders, dev, reference)
    except Exception:  # Another package's part may have nodes that the rewriting does not expect.
        logger.exception("Rounding failed")
        say("The exported network cannot be put in 8 bits, so it stays in floating point.")
        return exact


def _fastest_as_good(
    network: TorchNetwork,
    exact: dict[str, bytes],
    recorders: Mapping[str, RangeRecorder],
    dev: Sequence[Example],
    reference: DevRun,
) -> dict[str, bytes]:
    for attempt, rounded in enumerate(_roundings(recorders), 1):
        graphs = exact | rounded
        candidate = running(network, {name: Graph(graph) for name, graph in graphs.items()})
        is_as_good = _is_as_good(network.scheme, run_over(candidate, dev), reference)
        if is_as_good and _is_blind_to_batch(candidate, dev):
            logger.info("Exported %s in 8 bits, at attempt %d", ", ".join(rounded), attempt)
            return graphs
    return exact


def running(network: TorchNetwork, graphs: Mapping[str, Graph]) -> GraphNetwork:
    """The network's `graphs`, fed with the features that its sentence embedder has at hand."""
    if not (embedder := network.sentence_embedder):
        return GraphNetwork(network.scheme, graphs)
    features = torch.no_grad()(embedder.features)
    return GraphNetwork(network.scheme, graphs, lambda batch: features(batch).float().cpu().numpy())


def _unexportable_parts(network: TorchNetwork, has_features: bool) -> list[str]:
    """The classes of the parts that say they do not export. AllenNLP's encoders are tried."""
    parts = [network.encoder, *(part for part in network.modules() if isinstance(part, Part))]
    exportable = {part: getattr(part, "exportable", True) for part in parts}
    if network.sentence_embedder:
        exportable[network.sentence_embedder] = has_features
    return sorted({type(part).__name__ for part in parts if not exportable[part]})


def _stay_in_torch(cause: str) -> dict[str, bytes]:
    say(f"{cause}, so the model will run in torch.")
    return {}


def _roundings(recorders: Mapping[str, RangeRecorder]) -> Iterator[dict[str, bytes]]:
    """Some or all of the graphs in integers, the fastest choice first."""
    # A stage that never ran, such as lemmas that the lexicon always had, has no ranges.
    ran = {stage: recorder for stage, recorder in recorders.items() if recorder.has_run}
    if len(ran) == len(recorders):
        yield quantize(ran, CARRIED)
    rounded = quantize(ran, carried=())
    for kept_exact in ((), ("words", "lemmas", "relations"), ("sentences", "relations")):
        yield {stage: graph for stage, graph in rounded.items() if stage not in kept_exact}


def _is_as_good(scheme: Scheme, run: DevRun, reference: DevRun) -> bool:
    scores, wanted = (scheme.tally(r.values, r.gold).percentages() for r in (run, reference))
    logger.info("Dev scores in 8 bits: %s; in torch: %s", scores, wanted)
    close = all(score >= wanted[metric] - MAX_COST for metric, score in scores.items())
    return close and run.disagreement(reference) <= _MAX_INT8_CHANGES


def _is_blind_to_batch(network: GraphNetwork, dev: Sequence[Example]) -> bool:
    batched, single = (run_over(network, dev[:_SAMPLE], size) for size in (None, 1))
    return batched.values == single.values and all(
        np.allclose(values, single.probabilities[column], atol=1e-4)
        for column, values in batched.probabilities.items()
    )
