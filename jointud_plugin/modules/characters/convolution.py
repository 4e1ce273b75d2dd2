"""Residual convolutions over characters."""

import torch
from torch import Tensor, nn

from jointud_plugin.coding.words import PADDING, RESERVED, UNKNOWN, number
from jointud_plugin.modules.characters.base import CharacterEncoder
from jointud_plugin.modules.head import Tensors, rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear, spare_rows

_POSITIONS = 12


@CharacterEncoder.register("convolution")
class CharacterConvolution(CharacterEncoder):
    """A word is the maximum, the first and the last of its characters' states.

    All words form one sequence, with a zero between them: nothing is padded, and a kernel of
    width 3 cannot reach from one word into the next.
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
    ) -> None:
        super().__init__(inventory, embedding_dim=dim)
        ids = number(inventory.coder.alphabet, RESERVED)
        lowered = [PADDING, UNKNOWN, *(ids.get(c.lower(), own) for c, own in ids.items())]
        self.register_buffer("lower_case", torch.tensor(lowered), persistent=False)
        # One row for each distance to the word's end, in lower and in upper case.
        self.position = nn.Embedding(2 * _POSITIONS, dim)
        nn.init.normal_(self.position.weight, std=0.3)
        self.layers = nn.ModuleList(Linear(3 * dim, dim) for _ in range(layers))
        self.dropout = Dropout(dropout)
        self.character_dropout = character_dropout
        self.output_dim = 3 * dim

    def forward(self, spelling: Tensors) -> Tensor:
        characters, remaining = spelling["characters"], spelling["remaining"]
        if spare := spare_rows(characters):
            characters, remaining = (
                nn.functional.pad(v, (0, spare)) for v in (characters, remaining)
            )
        inside = (characters != PADDING).unsqueeze(1).float()
        lowered = self.lower_case[characters]
        capital = (lowered != characters).long()
        if self.training and self.character_dropout:
            dropped = torch.rand(lowered.shape, device=lowered.device) < self.character_dropout
            lowered = lowered.masked_fill(dropped, UNKNOWN)
        position = remaining.clamp(max=_POSITIONS - 1) + _POSITIONS * capital
        states = self.dropout(self.embedding(lowered) + self.position(position)) * inside
        if torch.is_autocast_enabled("cpu"):
            states, inside = states.bfloat16(), inside.bfloat16()
        for layer in self.layers:
            # The last row is padding, so it may stand in for what is before the first.
            before, after = (
                torch.cat([states[-1:], states[:-1]]),
                torch.cat([states[1:], states[-1:]]),
            )
            states = states + layer(torch.cat([before, states, after], dim=1)).relu() * inside
        return states[:-spare] if spare else states

    def pool(self, states: Tensor, spelling: Tensors) -> Tensor:
        grid = spelling["grid"]
        strongest = rows(states, grid.t()).max(dim=0).values
        return torch.cat([strongest, rows(states, grid[:, 0]), rows(states, grid[:, -1])], dim=1)
