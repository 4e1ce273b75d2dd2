"""Choosing the network that an archive runs on."""

from jointud_plugin import archive
from jointud_plugin.annotation.graphs import Graph, GraphNetwork
from jointud_plugin.annotation.network import Network
from jointud_plugin.coding.scheme import Scheme
from jointud_plugin.ud.files import PathLike


def graph_network(files: archive.Files) -> GraphNetwork | None:
    """The exported network among an archive's own files, if it has one."""
    if archive.SCHEME not in files:
        return None
    scheme = Scheme.from_json(files[archive.SCHEME])
    stages = {
        "words": True,
        "sentences": True,
        "lemmas": scheme.lemmas,
        "relations": scheme.relations,
    }
    return GraphNetwork(
        scheme, {s: Graph(files[f"{s}.onnx"]) for s, used in stages.items() if used}
    )


def open_network(path: PathLike) -> tuple[Network, archive.Files]:
    files = archive.own_files(archive.read_archive(path, archive.is_own))
    try:
        network = graph_network(files)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        raise archive.damaged(path, error) from error
    if network:
        return network, files
    # The one import that points down the layers: only a model without graphs pays for torch.
    from jointud_plugin.archival import load_model

    return load_model(path).network, files
