"""The torch network's stages as ONNX graphs."""

import copy
import io
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin.coding.batches import layout
from jointud_plugin.modules.head import Part, Tensors
from jointud_plugin.modules.lemmas.base import LemmaInput
from jointud_plugin.modules.network import TorchNetwork

_FORMS = ["Some", "words", "of", "unequal", "lengths", "to", "trace"]
_LENGTHS = [3, 4]


def is_exportable(network: TorchNetwork) -> bool:
    parts = [network.encoder, *(part for part in network.modules() if isinstance(part, Part))]
    return all(getattr(part, "exportable", False) for part in parts)


@torch.no_grad()
def trace(original: TorchNetwork) -> dict[str, bytes]:
    """The graphs that `annotation.graphs` runs, by stage."""
    network = copy.deepcopy(original, {id(original.scheme): original.scheme}).cpu().eval()
    for part in [part for part in network.modules() if isinstance(part, Part)]:
        part.fold()
    characters, lemma, parser = network.words.characters, network.lemma, network.parser

    def words(inputs: Tensors) -> Tensors:
        vectors, states = network.words(inputs)
        return {"vectors": vectors} | ({"spelled": states} if lemma else {})

    def sentences(inputs: Tensors) -> Tensors:
        outputs = {"states": (states := network.encode(inputs["vectors"], inputs)[0])}
        # The given slots are rows of `vectors`, which may be a whole store; the heads' are words.
        mask = inputs["mask"]
        inputs = inputs | {"slots": mask.long().flatten().cumsum(0).view_as(mask) - 1}
        if network.tags:
            outputs["tags"] = network.tag_scores(states, inputs)
        return outputs | ({"arcs": parser.arcs(states, inputs)} if parser else {})

    spelled = network.tensors(network.scheme.words.encode(_FORMS))
    placed = words(spelled) | network.tensors(layout(_LENGTHS))
    state = {"states": sentences(placed)["states"]}
    graphs = {
        "words": _trace(network, words, spelled),
        "sentences": _trace(network, sentences, placed),
    }
    if lemma:

        def lemmas(inputs: Tensors) -> Tensors:
            own = inputs["spelled"], inputs["states"], inputs["choices"]
            return lemma(LemmaInput((), inputs, characters.embedding, *own))

        choices = np.zeros((len(_FORMS), len(network.scheme.tags.slots)), dtype=np.int64)
        given = spelled | words(spelled) | state | network.tensors({"choices": choices})
        graphs["lemmas"] = _trace(network, lemmas, given)
    if parser:

        def relations(inputs: Tensors) -> Tensors:
            return {"relations": parser.relations(inputs["states"], inputs["heads"])}

        graphs["relations"] = _trace(
            network, relations, state | {"heads": torch.arange(len(_FORMS))}
        )
    return graphs


class _Stage(nn.Module):
    def __init__(self, network: nn.Module, run: Callable[[Tensors], Tensors], names: Sequence[str]):
        super().__init__()
        self.network, self._run, self._names = network, run, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._run(dict(zip(self._names, inputs, strict=True))).values())


def _trace(network: nn.Module, run: Callable[[Tensors], Tensors], inputs: Tensors) -> bytes:
    outputs, file = run(inputs), io.BytesIO()
    # Every axis may vary, but for the width of a word's vector or scores.
    axes = {
        name: {
            axis: f"{name}_{axis}" for axis in range(1 if _is_per_word(values) else values.dim())
        }
        for name, values in (inputs | outputs).items()
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The graphs are checked on real data instead.
        torch.onnx.export(
            _Stage(network, run, list(inputs)).eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,  # The other exporter takes many times as long.
        )
    return file.getvalue()


def _is_per_word(values: Tensor) -> bool:
    return values.is_floating_point() and values.dim() == 2
