"""What the output layers have in common."""

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from jointud_plugin.coding.tags import IGNORED

Tensors = dict[str, Tensor]


class Part(nn.Module, Registrable):
    exportable = False
    """Whether tracing `forward` gives a graph that is right for every size of input."""

    def fold(self) -> None:
        """Before export, on a copy: turn what is computed from weights alone into weights."""


class Head(Part):
    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight
        """The head's λ in the paper's equation 1."""


def cross_entropy(scores: Tensor, gold: Tensor, shares: Tensor, smoothing: float = 0.0) -> Tensor:
    """The sum over N rows of `scores` (N, labels), weighted by `shares` (N), but for gaps."""
    losses = nn.functional.cross_entropy(
        scores.float(), gold, ignore_index=IGNORED, reduction="none", label_smoothing=smoothing
    )
    return torch.dot(losses, shares)


def rows(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]` for `values` (N, D), with a backward pass that is much faster."""
    if torch.jit.is_tracing():  # One node of a graph, not ten.
        return nn.functional.embedding(index, values)
    return values.index_select(0, index.flatten()).view(*index.shape, values.size(1))
