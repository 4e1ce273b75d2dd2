"""The paper's casing features (§3.1, Table 2)."""

import torch
from torch import Tensor

from jointud_plugin.coding.casing import CASINGS
from jointud_plugin.coding.words import Words
from jointud_plugin.modules.embedders.base import WordEmbedder
from jointud_plugin.modules.inventory import Inventory


@WordEmbedder.register("casing")
class Casing(WordEmbedder):
    """One of eight, as a one-hot vector."""

    exportable = True

    def __init__(self, inventory: Inventory) -> None:
        super().__init__()
        inventory.coder.casing = True
        self.output_dim = len(CASINGS)

    def forward(self, words: Words) -> Tensor:
        """(W, 8)."""
        casing = words.ids["casing"]
        return (casing.unsqueeze(1) == torch.arange(len(CASINGS), device=casing.device)).float()
