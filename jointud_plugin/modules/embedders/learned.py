"""A word embedding learned from the treebank."""

import torch
from torch import Tensor, nn

from jointud_plugin.coding.words import RESERVED, UNKNOWN, Words
from jointud_plugin.modules.embedders.base import WordEmbedder
from jointud_plugin.modules.inventory import WORDS, Inventory


@WordEmbedder.register("learned")
class LearnedWords(WordEmbedder):
    """Words in lower case. Those too rare for the vocabulary teach it what an unknown word is.

    A word is updated only in the batches that have it. `scale` makes each update count for more.
    The vectors start with the given `deviation`, whatever the scale.
    """

    exportable = True

    def __init__(
        self,
        inventory: Inventory,
        *,
        dim: int = 64,
        word_dropout: float = 0.0,
        scale: float = 1.0,
        deviation: float = 0.4,
    ) -> None:
        super().__init__()
        words = inventory.coder.tables[WORDS] = inventory.entries(WORDS)
        self.embedding = nn.Embedding(len(words) + RESERVED, dim)
        nn.init.normal_(self.embedding.weight, std=deviation / scale)
        self.word_dropout = word_dropout
        self.scale = scale
        self.output_dim = dim

    def forward(self, words: Words) -> Tensor:
        """(W, dim)."""
        ids = words.ids[WORDS]
        if self.training and self.word_dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < self.word_dropout
            ids = ids.masked_fill(dropped, UNKNOWN)
        return self.scale * self.embedding(ids)
