"""A training-only task: guessing the words on either side (Rei, 2017)."""

import numpy as np
from torch import Tensor, nn

from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.words import number
from jointud_plugin.modules.head import Head, cross_entropy
from jointud_plugin.modules.inventory import WORDS, Inventory
from jointud_plugin.modules.layers import Linear
from jointud_plugin.modules.task_head import Encoded, Gold

_EDGE = 0


class Neighbours(Head):
    """Each direction of the first BiLSTM layer guesses the word that it has not yet read.

    A small treebank's tags are soon learned by heart; this goes on teaching the encoder syntax.
    A neighbour is named if it is among the commonest `words`, and otherwise has its UPOS.
    """

    default_implementation = "words"
    exportable = True  # No graph holds it.

    def __init__(
        self, inventory: Inventory, input_dim: int, *, weight: float = 0.5, words: int = 600
    ) -> None:
        super().__init__(weight)
        self._words = number(inventory.entries(WORDS)[:words], 1)
        self._tags = number(inventory.labels("upos"), 1 + words)
        size = 1 + words + len(self._tags)
        self.sides = nn.ModuleList(Linear(input_dim // 2, size) for _ in range(2))

    def loss(self, encoded: Encoded, gold: Gold) -> Tensor:
        """`encoded.directions` has the rightward states, then the leftward ones."""
        directions, lengths = encoded.directions, encoded.lengths
        assert directions is not None
        pairs = zip(gold.words.form, gold.words.upos, strict=True)
        ids = [self._words.get(form.lower()) or self._tags.get(tag, IGNORED) for form, tag in pairs]
        following, preceding, ends = np.roll(ids, -1), np.roll(ids, 1), np.cumsum(lengths)
        following[ends - 1] = preceding[ends - lengths] = _EDGE
        tasks = zip(self.sides, directions.chunk(2, dim=1), (following, preceding), strict=True)
        first, second = (
            cross_entropy(side(states), encoded.tensor(wanted), gold.shares)
            for side, states, wanted in tasks
        )
        return first + second


Neighbours.register("words")(Neighbours)
