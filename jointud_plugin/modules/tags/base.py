"""The interface of a tag head."""

from torch import Tensor

from jointud_plugin.coding.tags import Slot
from jointud_plugin.modules.head import Head, Tensors


class TagHead(Head):
    """Built with the `inventory`, its `column` and the `input_dim` of a word's state."""

    default_implementation = "softmax"
    slots: list[Slot]

    def forward(self, states: Tensor, layout: Tensors) -> Tensor:
        """For `states` (N, input_dim), scores (N, labels of all its slots): the highest wins."""
        raise NotImplementedError

    def loss(self, states: Tensor, layout: Tensors, gold: Tensor, shares: Tensor) -> Tensor:
        """For label ids `gold` (N, slots), the words' losses summed by their `shares` (N)."""
        raise NotImplementedError
