"""Residual dilated convolutions over characters."""

import torch
from torch import Tensor, nn

from jointud_plugin.coding.words import PADDING, RESERVED, UNKNOWN, Spelling, number
from jointud_plugin.modules.characters.base import CharacterEncoder
from jointud_plugin.modules.characters.ngrams import NgramEmbedding, distances
from jointud_plugin.modules.head import rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear, spare_rows

_POSITIONS = 12


@CharacterEncoder.register("convolution")
class CharacterConvolution(CharacterEncoder):
    """A word is the maximum, the first and the last of its characters' states.

    All words form one sequence, so nothing is padded. A kernel has width 3, and reaches twice as
    far in each layer; outside its own word it reads zeros.
    """

    lower_case: Tensor

    def __init__(
        self,
        inventory: Inventory,
        *,
        dim: int = 96,
        layers: int = 3,
        dropout: float = 0.0,
        character_dropout: float = 0.0,
        ngrams: list[int] | None = None,
        ngram_rows: int = 16000,
    ) -> None:
        super().__init__(inventory, embedding_dim=dim)
        ids = number(inventory.coder.alphabet, RESERVED)
        lowered = [PADDING, UNKNOWN, *(ids.get(c.lower(), same) for c, same in ids.items())]
        self.register_buffer("lower_case", torch.tensor(lowered), persistent=False)
        # One row for each distance to the word's end, in lower and in upper case.
        self.position = nn.Embedding(2 * _POSITIONS, dim)
        nn.init.normal_(self.position.weight, std=0.3)
        self.ngrams = NgramEmbedding(inventory, ngrams, ngram_rows, dim) if ngrams else None
        self.layers = nn.ModuleList(Linear(3 * dim, dim) for _ in range(layers))
        self.dropout = Dropout(dropout)
        self.character_dropout = character_dropout
        self.output_dim = 3 * dim

    def fold(self) -> None:
        """Fold the scale of the n-grams."""
        if self.ngrams:
            self.ngrams.fold()

    def forward(self, spelling: Spelling) -> Tensor:
        """The last layer's states (C, dim)."""
        characters, before, after = distances(spelling)
        if spare := spare_rows(characters):
            characters, before, after = (
                nn.functional.pad(values, (0, spare)) for values in (characters, before, after)
            )
        inside = (characters != PADDING).unsqueeze(1).float()
        lowered = self.lower_case[characters]
        capital = (lowered != characters).long()
        if self.training and self.character_dropout:
            dropped = torch.rand(lowered.shape, device=lowered.device) < self.character_dropout
            lowered = lowered.masked_fill(dropped & (after > 0), UNKNOWN)
        position = after.clamp(max=_POSITIONS - 1) + _POSITIONS * capital
        states = self.embedding(lowered) + self.position(position)
        here = torch.arange(characters.size(0), device=characters.device)
        if self.ngrams:
            states = self.ngrams(states, lowered, before, after)
        states = self.dropout(states) * inside
        if torch.is_autocast_enabled("cpu"):
            states, inside = states.bfloat16(), inside.bfloat16()
        for depth, layer in enumerate(self.layers):
            # A word's padding is the nearest row of zeros.
            left = torch.where(before >= 2**depth, here - 2**depth, here + after)
            right = here + after.clamp(max=2**depth)
            window = rows(states, torch.stack([left, here, right], dim=1)).flatten(1)
            states = states + layer(window).relu() * inside
        return states[:-spare] if spare else states

    def pool(self, states: Tensor, spelling: Spelling) -> Tensor:
        """(W, 3 * dim)."""
        grid = spelling.grid
        strongest = rows(states, grid).max(dim=1).values
        return torch.cat([strongest, rows(states, grid[:, 0]), rows(states, grid[:, -1])], dim=1)
