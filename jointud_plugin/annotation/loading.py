"""Choosing the network that an archive runs on."""

from importlib import import_module
from importlib.util import find_spec

from jointud_plugin import archive
from jointud_plugin.annotation.graphs import GraphNetwork, graph_names
from jointud_plugin.annotation.network import Network
from jointud_plugin.coding.graph import Graph
from jointud_plugin.encoders import open_encoder
from jointud_plugin.errors import JointUDError
from jointud_plugin.tasks.scheme import Scheme
from jointud_plugin.ud.files import PathLike

_TORCH_LOADER = "jointud_plugin.archival"
"""The module whose `load_model` opens a model without graphs. The light runtime lacks it."""


def graph_network(files: archive.Files) -> GraphNetwork | None:
    """The exported network among an archive's own files, if it has one."""
    if archive.SCHEME not in files:
        return None
    scheme = Scheme.from_json(files[archive.SCHEME])
    graphs = {name: Graph(files[f"{name}.onnx"]) for name in graph_names(scheme)}
    encoder = open_encoder(files)
    if "features" in graphs["sentences"].inputs and not encoder:
        raise ValueError("its encoder is missing")
    return GraphNetwork(scheme, graphs, encoder)


def open_network(path: PathLike) -> tuple[Network, archive.Files]:
    """An archive's graphs or, if it has none, its torch network; and the archive's own files."""
    files = archive.own_files(archive.read_archive(path, archive.is_own))
    try:
        network = graph_network(files)
    except JointUDError as error:
        raise JointUDError(f"{path}: {error}") from error
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        raise archive.damaged(path, error) from error
    return network or _torch_network(path), files


def _torch_network(path: PathLike) -> Network:
    if not all(map(find_spec, (_TORCH_LOADER, "torch", "allennlp"))):
        raise JointUDError(
            f"{path}: this model has no exported graphs, so it needs torch and AllenNLP. "
            "Install the full distribution, `jointud`, in place of `jointud-runtime`"
        )
    return import_module(_TORCH_LOADER).load_model(path).network
