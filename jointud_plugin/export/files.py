"""What a finished network adds to its archive: its graphs, their scheme, and a calibration."""

import json
from collections.abc import Sequence

from jointud_plugin import archive
from jointud_plugin.annotation.network import Network
from jointud_plugin.coding.graph import Graph
from jointud_plugin.export.dev_runs import fit_calibration, run_over
from jointud_plugin.export.graphs import export, running
from jointud_plugin.modules.network import TorchNetwork
from jointud_plugin.ud.examples import Example


def exported_files(
    network: TorchNetwork, train: Sequence[Example], dev: Sequence[Example], int8: bool
) -> dict[str, bytes]:
    """The files by their names in the archive's own folder.

    `train` gives the ranges for rounding. `dev` checks the graphs and calibrates the model; if it
    is empty, `train` checks them, and nothing is calibrated.
    """
    embedder = network.sentence_embedder
    files = embedder.export() if embedder else {}
    if embedder and files:  # The checks read these several times, and the encoder may have changed.
        embedder.prepare([example.form for example in (*train, *dev)])
    graphs = export(network, train, dev or train, int8, has_features=bool(files))
    final: Network = network
    if graphs:
        files |= {f"{name}.onnx": graph for name, graph in graphs.items()}
        files[archive.SCHEME] = network.scheme.to_json().encode()
        final = running(network, {name: Graph(graph) for name, graph in graphs.items()})
    if dev:
        weights = fit_calibration(final, run_over(final, dev))
        files[archive.CALIBRATION] = json.dumps(weights).encode()
    return files
