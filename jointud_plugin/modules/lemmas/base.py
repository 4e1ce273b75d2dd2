"""The interface of a lemma decoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from jointud_plugin.coding.edits import Guesses, ScriptLabels
from jointud_plugin.coding.tags import Slot
from jointud_plugin.modules.head import Head, Tensors


@dataclass
class LemmaInput:
    """W words to lemmatize, whose C characters lie end to end as in `WordCoder.spell`."""

    texts: Sequence[str]
    """The words' letters. A traced `forward` may not use them."""
    spelling: Tensors
    embedding: nn.Embedding
    """The character embedding, which the character encoder shares."""
    characters: Tensor
    """(C, character_dim): the character encoder's states."""
    states: Tensor
    """(W, input_dim): the words in their sentences."""
    choices: Tensor
    """(W, slots): the tags' label ids; gold, or -1 for a gap, in training."""


class LemmaDecoder(Head):
    """Built with any of `inventory`, `slots`, `input_dim`, `character_dim` and `embedding_dim`."""

    labels = ScriptLabels()
    every_occurrence = False
    """If false, a batch teaches each analysis once: the decoder is for the rare words."""

    def __init__(self, weight: float, lexicon: bool) -> None:
        super().__init__(weight)
        self.lexicon = lexicon

    def loss(self, words: LemmaInput, lemmas: Sequence[str], shares: Tensor) -> Tensor:
        """The words' losses, summed by their `shares` (W). `lemmas` are letters, like `texts`."""
        raise NotImplementedError

    def guess(self, words: LemmaInput) -> Guesses:
        raise NotImplementedError


class TagEmbedding(nn.Module):
    """A vector for each of a word's tags. Dropout keeps a decoder from relying on them."""

    def __init__(self, slots: Sequence[Slot], dim: int, dropout: float) -> None:
        super().__init__()
        self.tables = nn.ModuleDict()
        for slot in slots:
            table = nn.Embedding(len(slot.labels) + 1, dim, padding_idx=0)
            nn.init.zeros_(table.weight)
            self.tables[f"{slot.column} {slot.feature}".replace(".", " ")] = table
        self.dropout = dropout

    def forward(self, onto: Tensor, choices: Tensor) -> Tensor:
        """Add the tags `choices` (W, slots) to `onto` (W, dim)."""
        ids = choices + 1
        if self.training and self.dropout:
            ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.dropout)
        for index, table in enumerate(self.tables.values()):
            onto = onto + table(ids[:, index])
        return onto
