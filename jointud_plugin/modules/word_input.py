"""The embedding layers (the paper's §3.1)."""

import torch
from torch import Tensor, nn

from jointud_plugin.coding.words import Words
from jointud_plugin.modules.characters.base import CharacterEncoder
from jointud_plugin.modules.embedders.base import WordEmbedder
from jointud_plugin.modules.layers import Dropout, Linear


class WordInput(nn.Module):
    """Joins all that is known of a word out of context (§3.1), and projects it if `dim` is set."""

    def __init__(
        self,
        characters: CharacterEncoder,
        embedders: dict[str, WordEmbedder],
        dim: int | None,
        dropout: float,
    ) -> None:
        super().__init__()
        self.characters = characters
        self.embedders = nn.ModuleDict(embedders)
        joined = characters.output_dim + sum(e.output_dim for e in embedders.values())
        self.output_dim = dim if dim and joined else joined
        self.projection: nn.Module = nn.Identity()
        if dim and joined:
            self.projection = nn.Sequential(
                Dropout(dropout), Linear(joined, dim), nn.LayerNorm(dim)
            )

    def forward(self, words: Words) -> tuple[Tensor, Tensor]:
        """The words' vectors (W, output_dim), and their characters' states (C, state_dim)."""
        states = self.characters(words.spelling)
        parts = [embedder(words) for embedder in self.embedders.values()]
        if self.characters.output_dim:
            parts.append(self.characters.pool(states, words.spelling))
        if not parts:
            return states.new_zeros(len(words.spelling.lengths), 0), states
        return self.projection(torch.cat(parts, dim=1)), states
