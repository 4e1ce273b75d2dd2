"""Bidirectional LSTMs with residual connections."""

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin.modules.bidirectional import BidirectionalLstm, mirror_of
from jointud_plugin.modules.encoders.dropout import SequenceDropout
from jointud_plugin.modules.head import rows
from jointud_plugin.modules.layers import Linear


@Seq2SeqEncoder.register("residual_bilstm")
class ResidualBiLstm(Seq2SeqEncoder):
    """Each layer adds to the sum of the input and the layers before it.

    `convolutions` are further layers that read a word and its two neighbours. One takes a third of
    the time of an LSTM layer.
    """

    exportable = True

    def __init__(
        self,
        input_dim: int,
        *,
        hidden_dim: int = 128,
        layers: int = 2,
        convolutions: int = 0,
        dropout: float = 0.33,
        variational: bool = False,
    ) -> None:
        super().__init__()
        self._input_dim, self._output_dim = input_dim, 2 * hidden_dim
        dims = [input_dim, *[self._output_dim] * layers][:layers]
        self.layers = nn.ModuleList(BidirectionalLstm(dim, hidden_dim) for dim in dims)
        self.convolutions = nn.ModuleList(
            Linear(3 * self._output_dim, self._output_dim) for _ in range(convolutions)
        )
        same = input_dim == self._output_dim
        self.shortcut = nn.Identity() if same else Linear(input_dim, self._output_dim)
        self.dropout = SequenceDropout(dropout, variational)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """(B, T, input_dim) to (B, T, 2 * hidden_dim)."""
        return self.read(inputs, mask)[0]

    def read(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The output, and the first layer's own, whose halves have each seen one side only."""
        mirror = mirror_of(mask)
        dropped = self.dropout(inputs.transpose(0, 1).contiguous())
        states, outputs = self.shortcut(dropped), []
        for layer in self.layers:
            outputs.append(layer(dropped, mirror))
            states = states + outputs[-1]
            dropped = self.dropout(states)
        for layer in self.convolutions:
            states = states + layer(_windows(dropped, mask)).relu().view_as(states)
            dropped = self.dropout(states)
        return dropped.transpose(0, 1), outputs[0].transpose(0, 1)

    def get_input_dim(self) -> int:
        return self._input_dim

    def get_output_dim(self) -> int:
        return self._output_dim

    def is_bidirectional(self) -> bool:
        return True


def _windows(states: Tensor, mask: Tensor) -> Tensor:
    """From (T, B, D) to (T * B, 3 * D): each word between its neighbours, or zeros for them."""
    flat = states.flatten(0, 1)
    own = torch.arange(1, flat.size(0) + 1, device=flat.device)
    left = (own - mask.size(0)).clamp(min=0)
    right = (own + mask.size(0)) * nn.functional.pad(mask[:, 1:].long(), (0, 1)).t().flatten()
    index = torch.stack([left, own, right], dim=1)
    return rows(torch.cat([torch.zeros_like(flat[:1]), flat]), index).flatten(1)
