"""Dropout for sequences."""

from torch import Tensor, nn

from jointud_plugin.modules.layers import Dropout


class SequenceDropout(nn.Module):
    """Over (T, B, D). If `variational`, a sentence keeps one mask for all its words (§5.3)."""

    def __init__(self, rate: float, variational: bool) -> None:
        super().__init__()
        self.dropout = Dropout(rate)
        self.variational = variational

    def forward(self, inputs: Tensor) -> Tensor:
        """`inputs`, with some values dropped in training."""
        if self.training and self.variational:
            return inputs * self.dropout(inputs.new_ones(inputs.shape[1:]))
        return self.dropout(inputs)
