"""The paper's fastText vectors (§3.1)."""

from typing import Any

import torch
from torch import Tensor, nn

from jointud_plugin.coding.words import RESERVED, Words
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.modules.embedders.base import WordEmbedder
from jointud_plugin.modules.embedders.learned import LearnedWords
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.ud.vectors import read_vectors

_VECTORS = "pretrained"
_LEARNED_SCALE = 10.0
"""Without it, the paper's learning rate takes several times as many epochs to teach the words."""


@WordEmbedder.register("pretrained")
class PretrainedWords(WordEmbedder):
    """Frozen vectors, kept in the archive. Without a file, a learned embedding stands in.

    They are most of a model, so each number is rounded to 8 bits: the weights then hold it exactly
    in two bytes, and the exported graph in one.
    """

    exportable = True

    def __init__(
        self,
        inventory: Inventory,
        *,
        pretrained_file: str | None = None,
        suggested_file: str | None = None,
        dim: int = 300,
        max_other_words: int = 100_000,
    ) -> None:
        super().__init__()
        vectors = {}
        if pretrained_file and not inventory.trained:
            forms = {f for entry in inventory.analyses for f in (entry.form, entry.form.lower())}
            vectors = read_vectors(pretrained_file, forms, max_other_words)
        words = inventory.derive(_VECTORS, vectors.keys)
        if vectors:
            file_dim = len(next(iter(vectors.values())))
            inventory.derive("vector_dim_labels", lambda: [file_dim])
        dims = inventory.entries("vector_dim_labels") or [dim]
        if len(dims) > 1:
            raise JointUDError(
                f"{pretrained_file}: the model's vectors have {dims[0]} numbers each"
            )
        self.output_dim = dims[0]

        self.learned = (
            None if words else LearnedWords(inventory, dim=dim, scale=_LEARNED_SCALE, deviation=1.0)
        )
        if words:
            inventory.coder.tables[_VECTORS] = words
            table = torch.zeros(len(words) + RESERVED, self.output_dim)
            for row, word in enumerate(words, RESERVED):
                if word in vectors:
                    table[row] = torch.from_numpy(vectors[word])
            rounded = _ByteTable(table)(torch.arange(len(table))).bfloat16()
            self.embedding: nn.Module = nn.Embedding.from_pretrained(rounded, freeze=True)
        elif not inventory.trained:
            hint = f" (the paper's are {suggested_file})" if suggested_file else ""
            say(f"No --vectors given, so the model learns its own word embedding{hint}.")

    def forward(self, words: Words) -> Tensor:
        """(W, output_dim); zeros for a word without a vector."""
        return self.learned(words) if self.learned else self.embedding(words.ids[_VECTORS]).float()

    def fold(self) -> None:
        """Keep the vectors as bytes."""
        if not self.learned:
            self.embedding = _ByteTable(self.embedding.get_parameter("weight").float())

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *args: Any) -> None:
        # Format 1 has the vectors unrounded, and its model has learned from those.
        if (stored := state_dict.get(f"{prefix}embedding.weight")) is not None and not self.learned:
            self.embedding.to(stored.dtype)
        super()._load_from_state_dict(state_dict, prefix, *args)


class _ByteTable(nn.Module):
    """Vectors as whole numbers from -127 to 127, times a power of two for each vector."""

    integers: Tensor
    exponents: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        largest = table.abs().amax(dim=1, keepdim=True).clamp(min=1e-20)
        exponents = (largest / 127).log2().ceil()
        self.register_buffer("integers", (table / 2**exponents).round().to(torch.int8))
        self.register_buffer("exponents", exponents.to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return self.integers[ids].float() * 2 ** self.exponents[ids].float()
