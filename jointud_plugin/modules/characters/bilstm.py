"""The paper's character-level representation (§3.1)."""

import torch
from torch import Tensor

from jointud_plugin.coding.words import Spelling
from jointud_plugin.modules.bidirectional import BidirectionalLstm, mirror_of
from jointud_plugin.modules.characters.base import CharacterEncoder
from jointud_plugin.modules.head import rows
from jointud_plugin.modules.inventory import Inventory


@CharacterEncoder.register("bilstm")
class CharacterBiLstm(CharacterEncoder):
    """A word is the final states of two LSTMs, one in each direction."""

    def __init__(self, inventory: Inventory, *, embedding_dim: int = 30, hidden_dim: int = 25):
        super().__init__(inventory, embedding_dim=embedding_dim)
        self.lstm = BidirectionalLstm(embedding_dim, hidden_dim)
        self.state_dim = self.output_dim = 2 * hidden_dim

    def forward(self, spelling: Spelling) -> Tensor:
        """Both directions' states (C, 2 * hidden_dim)."""
        grid, lengths, owner = spelling.grid, spelling.lengths, spelling.owner
        mask = torch.arange(grid.size(1), device=grid.device) < lengths.unsqueeze(1)
        states = self.lstm(self.embedding(spelling.characters[grid.t()]), mirror_of(mask))
        steps = lengths[owner] - spelling.remaining.clamp(min=1)
        return rows(states.flatten(0, 1), steps * grid.size(0) + owner)

    def pool(self, states: Tensor, spelling: Spelling) -> Tensor:
        """Each direction's last state."""
        half, grid = self.output_dim // 2, spelling.grid
        return torch.cat(
            [rows(states, grid[:, -1])[:, :half], rows(states, grid[:, 0])[:, half:]], 1
        )
