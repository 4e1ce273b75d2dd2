"""The torch network's stages as ONNX graphs."""

import copy
import io
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin.annotation.graphs import sentence_inputs
from jointud_plugin.coding.batches import Layout, forms_of
from jointud_plugin.coding.words import Spelling, Words
from jointud_plugin.export.stock_encoders import unpack_recurrent_encoders
from jointud_plugin.modules.head import Part, Tensors, rows, to_tensors
from jointud_plugin.modules.network import TorchNetwork
from jointud_plugin.modules.task_head import GraphRecipe

_SENTENCES = [["Some", "words", "of"], ["unequal", "lengths", "to", "trace"]]


@torch.no_grad()
def trace(original: TorchNetwork) -> dict[str, bytes]:
    """The graphs that `annotation.graphs` runs, by name."""
    network = _folded_copy(original)
    recipes = {"words": _words_recipe(network)}
    vectors = recipes["words"].run(recipes["words"].inputs)["vectors"]
    recipes["sentences"] = _sentences_recipe(network, vectors)
    sample = network(_SENTENCES)
    for head in network.heads.values():
        if head.task.graph_name:
            recipes[head.task.graph_name] = head.graph_recipe(sample)
    return {name: trace_graph(network, recipe) for name, recipe in recipes.items()}


def _folded_copy(original: TorchNetwork) -> TorchNetwork:
    too_large = (original.scheme, *original.scheme.tasks, original.sentence_embedder)
    network = copy.deepcopy(original, {id(shared): shared for shared in too_large}).cpu().eval()
    for part in list(network.modules()):
        if isinstance(part, Part) and part is not network.sentence_embedder:
            part.fold()
    unpack_recurrent_encoders(network)
    return network


def _words_recipe(network: TorchNetwork) -> GraphRecipe:
    """From distinct words to their vectors, and their characters' states if those are wanted."""
    sample = to_tensors(network.scheme.words.encode(forms_of([_SENTENCES])), network.device)
    keeps_characters = any(head.reads_characters for head in network.heads.values())

    def run(inputs: Tensors) -> Tensors:
        spelling = Spelling(*(inputs[name] for name in Spelling._fields))
        vectors, states = network.words(
            Words(spelling, {name: inputs[name] for name in sample.ids})
        )
        return {"vectors": vectors} | ({"spelled": states} if keeps_characters else {})

    return GraphRecipe(run, sample.by_name())


def _sentences_recipe(network: TorchNetwork, vectors: Tensor) -> GraphRecipe:
    """From a store of vectors to the words' states in their sentences, and each task's scores."""
    embedder, lengths = network.sentence_embedder, list(map(len, _SENTENCES))
    arrays = sentence_inputs(vectors.numpy(), np.arange(len(vectors)), lengths)
    sample = to_tensors(arrays | {"styles": np.zeros(len(lengths), np.int64)}, network.device)
    if embedder:
        sample["features"] = embedder.features(_SENTENCES).float()

    def run(inputs: Tensors) -> Tensors:
        mask = inputs["mask"]
        layout = Layout(mask.long().flatten().cumsum(0).view_as(mask) - 1, mask, inputs["places"])
        padded = rows(inputs["vectors"], inputs["slots"].t())
        if embedder:
            contextual = rows(embedder.project(inputs["features"]), layout.word_at.t())
            padded = torch.cat([padded, contextual], dim=2)
        outputs = {"states": network.encode(padded, layout, inputs["styles"])[0]}
        for head in network.heads.values():
            if (scores := head.scores(outputs["states"], layout)) is not None:
                outputs[head.task.scores_name] = scores
        return outputs

    return GraphRecipe(run, sample)


class _Stage(nn.Module):
    """A recipe as a module that owns the network's weights, which is what the exporter takes."""

    def __init__(self, network: nn.Module, recipe: GraphRecipe) -> None:
        super().__init__()
        self.network, self._recipe = network, recipe

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        run, names = self._recipe
        return tuple(run(dict(zip(names, inputs, strict=True))).values())


def trace_graph(network: nn.Module, recipe: GraphRecipe) -> bytes:
    """The ONNX graph of a function of named tensors, which uses the weights of `network`."""
    inputs, outputs, file = recipe.inputs, recipe.run(recipe.inputs), io.BytesIO()
    axes = {
        name: {axis: f"{name}_{axis}" for axis in range(_varying_axes(name, values))}
        for name, values in (inputs | outputs).items()
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The graphs are checked on real data instead.
        torch.onnx.export(
            _Stage(network, recipe).eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,  # The other exporter takes many times as long.
        )
    return file.getvalue()


def _varying_axes(name: str, values: Tensor) -> int:
    """Every axis may vary, but for the width of a word's vector, features or scores."""
    is_per_word = name == "features" or (values.is_floating_point() and values.dim() == 2)
    return 1 if is_per_word else values.dim()
