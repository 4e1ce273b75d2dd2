"""A linear-chain conditional random field over a column's values."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from jointud_plugin.coding.batches import Layout
from jointud_plugin.coding.tags import IGNORED, Slot
from jointud_plugin.modules.head import rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Linear
from jointud_plugin.modules.tags.base import TagHead


@TagHead.register("crf")
class CrfTags(TagHead):
    """Unlike AllenNLP's, it sums over the tags of unlabelled words, and scores every label.

    A label's score is that of the best sequence through it, so the winners are the Viterbi path.
    """

    def __init__(self, inventory: Inventory, column: str, input_dim: int, *, weight: float = 1.0):
        super().__init__(weight)
        labels = inventory.labels(column)
        self.slots = [Slot(column, "", labels)]
        self.linear = Linear(input_dim, len(labels))
        self.transitions = nn.Parameter(torch.zeros(len(labels), len(labels)))

    def forward(self, states: Tensor, layout: Layout) -> Tensor:
        """The score of the best sequence through each label."""
        emissions, mask = rows(self.linear(states).float(), layout.word_at), layout.mask
        forwards = _sweep(emissions, mask, lambda s: (s.unsqueeze(2) + self.transitions).amax(1))
        backwards = _sweep(
            emissions.flip(1), mask.flip(1), lambda s: (s.unsqueeze(1) + self.transitions).amax(2)
        )
        return (forwards + backwards.flip(1) - emissions)[mask]

    def loss(self, states: Tensor, layout: Layout, gold: Tensor, shares: Tensor) -> Tensor:
        """The negative log-likelihood of the sequences that agree with `gold`."""
        scores, word_at, mask = self.linear(states).double(), layout.word_at, layout.mask
        allowed = (gold == IGNORED) | (gold == torch.arange(scores.size(1), device=gold.device))
        odds = self.transitions.double().exp()

        def advance(previous: Tensor) -> Tensor:
            top = previous.detach().amax(1, keepdim=True)
            return ((previous - top).exp() @ odds).log() + top

        every, right = (
            _sweep(rows(emissions, word_at), mask, advance)[:, -1].logsumexp(1)
            for emissions in (scores, scores.masked_fill(~allowed, -1e9))
        )
        return torch.dot((every - right).float(), shares[word_at[:, 0]])


def _sweep(emissions: Tensor, mask: Tensor, advance: Callable[[Tensor], Tensor]) -> Tensor:
    """The scores (B, T, labels) of the paths that end in each label. Padding repeats the last."""
    paths, started = [emissions[:, 0]], mask[:, :1]
    for step, emission in enumerate(emissions.unbind(1)[1:], 1):
        real = mask[:, step : step + 1]
        scores = emission + advance(paths[-1]) * started
        paths.append(torch.where(real, scores, paths[-1]))
        started = started | real
    return torch.stack(paths, dim=1)
