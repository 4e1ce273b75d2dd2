"""The interface of a tag head."""

from torch import Tensor

from jointud_plugin.coding.batches import Layout
from jointud_plugin.coding.tags import Slot
from jointud_plugin.modules.head import Head


class TagHead(Head):
    """The layers for one tag column. Built with the `inventory`, `column` and `input_dim`."""

    default_implementation = "softmax"
    slots: list[Slot]

    def forward(self, states: Tensor, layout: Layout) -> Tensor:
        """For `states` (N, input_dim), scores (N, labels of all its slots): the highest wins."""
        raise NotImplementedError

    def loss(self, states: Tensor, layout: Layout, gold: Tensor, shares: Tensor) -> Tensor:
        """For label ids `gold` (N, slots), the words' losses summed by their `shares` (N)."""
        raise NotImplementedError
