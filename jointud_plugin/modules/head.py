"""What the parts of a network have in common."""

from typing import Any

import numpy as np
import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from jointud_plugin.coding.tags import IGNORED

Tensors = dict[str, Tensor]
"""The inputs or outputs of a graph that is being traced, by name."""


class Part(nn.Module, Registrable):
    """A piece of the network that the jsonnet chooses by its `type`."""

    exportable = False
    """Whether tracing `forward` gives a graph that is right for every size of input."""

    def fold(self) -> None:
        """Before export, on a copy: turn what is computed from weights alone into weights."""


class Head(Part):
    """A part that has a loss."""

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


def to_tensor(array: np.ndarray, device: torch.device) -> Tensor:
    """`array` on `device`. On the CPU the two share their memory."""
    return torch.from_numpy(array).to(device)


def to_tensors(arrays: Any, device: torch.device) -> Any:
    """A named tuple or a dictionary, such as `Words` or `Layout`, with tensors for its arrays."""
    if isinstance(arrays, dict):
        return {name: to_tensors(values, device) for name, values in arrays.items()}
    if isinstance(arrays, tuple):
        return type(arrays)(*(to_tensors(values, device) for values in arrays))
    return to_tensor(arrays, device)


def to_arrays(tensors: Any) -> Any:
    """A named tuple of tensors, with NumPy arrays in their place."""
    return type(tensors)(*(values.cpu().numpy() for values in tensors))


def rows(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]` for `values` (N, D), with a backward pass that is much faster."""
    if torch.jit.is_tracing():  # One node of a graph, not ten.
        return nn.functional.embedding(index, values)
    return values.index_select(0, index.flatten()).view(*index.shape, values.size(1))
