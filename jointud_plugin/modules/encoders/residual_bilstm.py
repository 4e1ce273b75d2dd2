"""Bidirectional LSTMs with residual connections."""

from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin.modules.bidirectional import BidirectionalLstm, mirror_of
from jointud_plugin.modules.encoders.dropout import SequenceDropout
from jointud_plugin.modules.layers import Linear


@Seq2SeqEncoder.register("residual_bilstm")
class ResidualBiLstm(Seq2SeqEncoder):
    """Each layer adds to the sum of the input and the layers before it."""

    exportable = True

    def __init__(
        self,
        input_dim: int,
        *,
        hidden_dim: int = 128,
        layers: int = 2,
        dropout: float = 0.33,
        variational: bool = False,
    ) -> None:
        super().__init__()
        self._input_dim, self._output_dim = input_dim, 2 * hidden_dim
        dims = [input_dim, *[self._output_dim] * layers][:layers]
        self.layers = nn.ModuleList(BidirectionalLstm(dim, hidden_dim) for dim in dims)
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
        return dropped.transpose(0, 1), outputs[0].transpose(0, 1)

    def get_input_dim(self) -> int:
        """The size of a word's vector."""
        return self._input_dim

    def get_output_dim(self) -> int:
        """The size of a word's state."""
        return self._output_dim

    def is_bidirectional(self) -> bool:
        """Whether a state depends on the words after it."""
        return True
