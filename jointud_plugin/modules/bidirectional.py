"""A bidirectional LSTM layer over padded sequences that is fast on a CPU, and exports."""

import torch
from torch import Tensor, nn

from jointud_plugin.modules.head import rows
from jointud_plugin.modules.layers import keras_lstm


def mirror_of(mask: Tensor) -> Tensor:
    """For `mask` (B, T), the index (T, B) into T * B places that reverses each sequence."""
    steps = torch.arange(mask.size(1), device=mask.device).unsqueeze(1)
    lengths = mask.long().sum(dim=1)
    mirrored = torch.where(steps < lengths, lengths - 1 - steps, steps)
    return mirrored * mask.size(0) + torch.arange(mask.size(0), device=mask.device)


def read_backwards(layer: nn.Module, inputs: Tensor, mirror: Tensor) -> Tensor:
    """A recurrent layer's states (T, B, H) from reading each of `inputs` (T, B, D) from its end."""
    mirrored_states = layer(rows(inputs.flatten(0, 1), mirror))[0]
    return rows(mirrored_states.flatten(0, 1), mirror)


class BidirectionalLstm(nn.Module):
    """Two LSTMs. One reads each sequence reversed, since packed ones are slow and do not export."""

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.rightwards = keras_lstm(input_dim, hidden_dim)
        self.leftwards = keras_lstm(input_dim, hidden_dim)

    def forward(self, inputs: Tensor, mirror: Tensor) -> Tensor:
        """(T, B, input_dim) to (T, B, 2 * hidden_dim), with `mirror` from `mirror_of`."""
        leftwards = read_backwards(self.leftwards, inputs, mirror)
        return torch.cat([self.rightwards(inputs)[0], leftwards], dim=2)
