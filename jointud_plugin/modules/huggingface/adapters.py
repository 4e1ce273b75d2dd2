"""Adapting a transformer to a treebank by small additions to its matrices (Hu et al., 2022)."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PretrainedConfig

from jointud_plugin.coding.batches import lay_out
from jointud_plugin.modules.head import rows, to_tensor, to_tensors
from jointud_plugin.modules.huggingface.bert_layout import Bert, BertLayer, read_bert
from jointud_plugin.modules.huggingface.source import EncoderSource
from jointud_plugin.modules.huggingface.torch_encoder import TorchEncoder
from jointud_plugin.modules.layers import Dropout, has_fast_bfloat16

_SCALE = 2.0
"""Adapters start late, when the learning rate has fallen. This makes up for some of that."""
_DROPOUT = 0.1
_TERMS = "weight", "bias"
_ROW_STEP = 64
"""Pieces are padded to a multiple of this: torch compiles a kernel for each new shape."""


class EncoderSizes(NamedTuple):
    """What the shapes of a BERT's matrices depend on."""

    layers: int
    dim: int
    inner_dim: int

    @classmethod
    def of(cls, config: PretrainedConfig) -> EncoderSizes:
        """The sizes in a configuration for which `is_bert` holds."""
        inner_dim = getattr(config, "intermediate_size", None) or config.hidden_dim
        return cls(config.num_hidden_layers, config.hidden_size, inner_dim)


class Adapter(nn.Module):
    """An addition of low `rank` to one matrix. It starts at zero."""

    def __init__(self, input_dim: int, output_dim: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, input_dim) * input_dim**-0.5)
        self.up = nn.Parameter(torch.zeros(output_dim, rank))

    def forward(self, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """A linear layer with the addition, over `inputs` (P, input_dim), in `weight`'s type."""
        inputs, down, up = (values.to(weight.dtype) for values in (inputs, self.down, self.up))
        unadapted = nn.functional.linear(inputs, weight, bias)
        return torch.addmm(unadapted, inputs @ down.t(), up.t(), alpha=_SCALE)


class Adapters(nn.Module):
    """An `Adapter` for each of the `_products` of each layer of a BERT."""

    def __init__(self, sizes: EncoderSizes, rank: int) -> None:
        super().__init__()
        depth, dim, inner_dim = sizes
        shapes = [(dim, 3 * dim), (dim, dim), (dim, inner_dim), (inner_dim, dim)] * depth
        self.parts = cast(Sequence[Adapter], nn.ModuleList(Adapter(*s, rank) for s in shapes))
        self.dropout = Dropout(_DROPOUT)

    def digest(self) -> str:
        """Text that changes with what the adapters do. It is empty until they have learned."""
        if not any(part.up.any() for part in self.parts):
            return ""
        values = nn.utils.parameters_to_vector(self.parameters())
        return hashlib.sha256(values.detach().cpu().numpy().tobytes()).hexdigest()

    @torch.no_grad()
    def merge_into(self, bert: Bert) -> None:
        """Add the adapters to the encoder's own matrices, so that it needs them no more."""
        for part, linears in zip(self.parts, _all_products(bert), strict=True):
            additions = (_SCALE * part.up @ part.down).chunk(len(linears))
            for linear, addition in zip(linears, additions, strict=True):
                linear.weight += addition.to(linear.weight)


class AdaptingEncoder(TorchEncoder):
    """A BERT through which gradients reach its `adapters`, and nothing else.

    It does what `transformers` does, but without padding between the windows, and in bfloat16
    where that is fast. On a CPU, that nearly halves the time.
    """

    def __init__(self, source: EncoderSource, poolings: Sequence[str], adapters: Adapters) -> None:
        super().__init__(*source.load(), source.layers, poolings, source.plain)
        self._adapters, device = adapters, next(adapters.parameters()).device
        self._bert = read_bert(self.model.requires_grad_(False).to(device))
        dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
        self._matrices = [
            [torch.cat([getattr(part, name) for part in linears]).to(dtype) for name in _TERMS]
            for linears in _all_products(self._bert)
        ]

    @torch.autocast("cpu", enabled=False)
    def states(self, windows: list[list[int]]) -> Tensor:
        """(pieces, layers, dim), for the pieces of all the windows end to end."""
        bert, dropout, device = self._bert, self._adapters.dropout, self.model.device
        layout, ids = lay_out(list(map(len, windows))), np.concatenate(windows)
        pieces, places = (
            to_tensor(np.pad(values, (0, -len(ids) % _ROW_STEP)), device)
            for values in (ids, layout.place_of_word)
        )
        piece_at, mask, _ = to_tensors(layout, device)
        products = zip(self._adapters.parts, self._matrices, strict=True)

        def next_product(inputs: Tensor) -> Tensor:
            adapter, terms = next(products)
            return adapter(inputs, *terms)

        states = bert.pieces[pieces] + bert.positions[places % mask.size(1)]
        outputs = [states := dropout(bert.input_norm(states))]
        for layer in bert.layers:
            attended = _attend(rows(next_product(states), piece_at), mask, bert.heads)
            states = layer.attention_norm(states + dropout(next_product(rows(attended, places))))
            expanded = nn.functional.gelu(next_product(states))
            outputs.append(states := layer.output_norm(states + dropout(next_product(expanded))))
        return torch.stack([outputs[layer][: len(ids)] for layer in self.layers], dim=1)


def _attend(projections: Tensor, mask: Tensor, heads: int) -> Tensor:
    """From queries, keys and values side by side (B, T, 3 * dim) to (B * T, dim)."""
    queries, keys, values = projections.float().unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    mixed = nn.functional.scaled_dot_product_attention(queries, keys, values, mask[:, None, None])
    return mixed.transpose(1, 2).flatten(2).flatten(0, 1)


def _products(layer: BertLayer) -> list[list[nn.Linear]]:
    """A layer's products in the order that they run. Those of one input are joined."""
    attention = [layer.query, layer.key, layer.value]
    return [attention, [layer.attention_output], [layer.expansion], [layer.contraction]]


def _all_products(bert: Bert) -> Iterator[list[nn.Linear]]:
    return (linears for layer in bert.layers for linears in _products(layer))
