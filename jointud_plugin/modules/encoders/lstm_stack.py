"""The paper's feature extraction layers (§3.2)."""

from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin.modules.encoders.dropout import SequenceDropout
from jointud_plugin.modules.layers import keras_lstm


@Seq2SeqEncoder.register("lstm_stack")
class LstmStack(Seq2SeqEncoder):
    """Left-to-right LSTMs, with dropout before each."""

    exportable = True

    def __init__(
        self,
        input_dim: int,
        *,
        hidden_dim: int = 150,
        layers: int = 3,
        dropout: float = 0.5,
        variational: bool = False,
    ) -> None:
        super().__init__()
        self._dims = [input_dim, *[hidden_dim] * layers]
        self.layers = nn.ModuleList(keras_lstm(dim, hidden_dim) for dim in self._dims[:-1])
        self.dropout = SequenceDropout(dropout, variational)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """(B, T, input_dim) to (B, T, hidden_dim). Padding comes last, so no word sees it."""
        states = inputs.transpose(0, 1)
        for layer in self.layers:
            states = layer(self.dropout(states))[0]
        return states.transpose(0, 1)

    def get_input_dim(self) -> int:
        """The size of a word's vector."""
        return self._dims[0]

    def get_output_dim(self) -> int:
        """The size of a word's state."""
        return self._dims[-1]

    def is_bidirectional(self) -> bool:
        """Whether a state depends on the words after it."""
        return False
