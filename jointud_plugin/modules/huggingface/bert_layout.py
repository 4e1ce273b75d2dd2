"""Finding the parts of an encoder that is built as BERT is."""

from typing import NamedTuple

from torch import Tensor, nn
from transformers import PretrainedConfig, PreTrainedModel


class BertLayer(NamedTuple):
    """Attention, then a feed-forward network. Each is added to its input and normalised."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_output: nn.Linear
    attention_norm: nn.LayerNorm
    expansion: nn.Linear
    contraction: nn.Linear
    output_norm: nn.LayerNorm


class Bert(NamedTuple):
    """All the weights that an encoder's hidden states depend on."""

    pieces: Tensor
    """(vocabulary, dim)."""
    positions: Tensor
    """(positions, dim): what is added to the first piece of a window, the second, and so on."""
    input_norm: nn.LayerNorm
    layers: list[BertLayer]
    heads: int


_BERT_NAMES = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm",
)
_DISTILBERT_NAMES = (
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm",
)
_NAMES = {
    **dict.fromkeys(["bert", "camembert", "electra", "roberta", "xlm-roberta"], _BERT_NAMES),
    "distilbert": _DISTILBERT_NAMES,
}
"""By model type: where the layers are, and where the fields of `BertLayer` are in each."""


def is_bert(config: PretrainedConfig) -> bool:
    """Whether `Bert` describes all that this encoder does."""
    settings = config.to_dict()
    return (
        config.model_type in _NAMES
        and settings.get("hidden_act", settings.get("activation")) == "gelu"
        and settings.get("position_embedding_type", "absolute") == "absolute"
        and settings.get("embedding_size", config.hidden_size) == config.hidden_size
        and not settings.get("is_decoder")
    )


def read_bert(model: PreTrainedModel) -> Bert:
    """The parts of a model for whose configuration `is_bert` holds."""
    layers_name, part_names = _NAMES[model.config.model_type]
    embeddings = model.embeddings
    # RoBERTa counts positions from just after the number of its padding piece.
    positions = embeddings.position_embeddings.weight[getattr(embeddings, "padding_idx", -1) + 1 :]
    if hasattr(embeddings, "token_type_embeddings"):
        positions = positions + embeddings.token_type_embeddings.weight[0]
    return Bert(
        embeddings.word_embeddings.weight,
        positions,
        embeddings.LayerNorm,
        [
            BertLayer(*map(layer.get_submodule, part_names.split()))
            for layer in model.get_submodule(layers_name)
        ],
        model.config.num_attention_heads,
    )
