"""One softmax over a column's values (the paper's §3.3.1, for UPOS)."""

import re

import torch
from torch import Tensor, nn

from jointud_plugin.coding.batches import Layout
from jointud_plugin.coding.tags import Slot
from jointud_plugin.coding.words import number
from jointud_plugin.modules.head import cross_entropy
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Linear, linear
from jointud_plugin.modules.tags.base import TagHead


@TagHead.register("softmax")
class SoftmaxTags(TagHead):
    """With `share_parts`, a rare label borrows from those that have a part in common with it."""

    exportable = True
    label_parts: Tensor
    label_starts: Tensor

    def __init__(
        self,
        inventory: Inventory,
        column: str,
        input_dim: int,
        *,
        weight: float = 1.0,
        label_smoothing: float = 0.0,
        share_parts: bool = False,
    ) -> None:
        super().__init__(weight)
        labels = inventory.labels(column)
        self.slots = [Slot(column, "", labels)]
        self.linear = Linear(input_dim, len(labels))
        self.label_smoothing = label_smoothing
        self.parts = None
        if share_parts:
            split = [_parts(label) for label in labels]
            names = inventory.derive(f"{column}_part_labels", lambda: (p for s in split for p in s))
            ids = number(names)
            self.parts = nn.EmbeddingBag(len(ids), input_dim, mode="sum")
            nn.init.zeros_(self.parts.weight)
            flat = torch.tensor([ids[part] for parts in split for part in parts])
            sizes = torch.tensor([len(parts) for parts in split])
            self.register_buffer("label_parts", flat, persistent=False)
            self.register_buffer("label_starts", sizes.cumsum(0) - sizes, persistent=False)

    def _matrix(self) -> Tensor:
        if self.parts is None:
            return self.linear.weight
        return self.linear.weight + self.parts(self.label_parts, self.label_starts)

    def fold(self) -> None:
        """Add the shared parts into each label's own weights."""
        self.linear.weight.data, self.parts = self._matrix().data, None

    def forward(self, states: Tensor, layout: Layout) -> Tensor:
        """(N, labels)."""
        return linear(states, self._matrix(), self.linear.bias)

    def loss(self, states: Tensor, layout: Layout, gold: Tensor, shares: Tensor) -> Tensor:
        """The cross-entropy."""
        return cross_entropy(self(states, layout), gold[:, 0], shares, self.label_smoothing)


def _parts(label: str) -> list[str]:
    """Treebanks join the parts of a tag with `|`, `+`, `-`, `:` or a comma."""
    parts = re.split(r"[|+:,-]", label)
    return [*parts, f"first {parts[0]}", f"last {parts[-1]}"] if "=" not in label else parts
