"""Stand-ins for AllenNLP's recurrent encoders, whose packed sequences cannot be traced."""

import torch
from allennlp.modules.seq2seq_encoders import PytorchSeq2SeqWrapper
from torch import Tensor, nn

from jointud_plugin.modules.bidirectional import mirror_of, read_backwards


def unpack_recurrent_encoders(network: nn.Module) -> None:
    """Replace each `lstm`, `gru` and `rnn` encoder in `network` by one that computes the same."""
    for name, encoder in list(network.named_modules()):
        if isinstance(encoder, PytorchSeq2SeqWrapper) and not encoder.stateful:
            if isinstance(encoder._module, nn.RNNBase):
                network.set_submodule(name, _PaddedRecurrent(encoder._module))


class _PaddedRecurrent(nn.Module):
    """A stack of torch's recurrent layers, with each layer and direction on its own."""

    def __init__(self, stack: nn.RNNBase) -> None:
        super().__init__()
        suffixes = ("", "_reverse") if stack.bidirectional else ("",)
        self.layers = [
            [_single_layer(stack, f"l{depth}{suffix}") for suffix in suffixes]
            for depth in range(stack.num_layers)
        ]
        self.owned = nn.ModuleList(layer for directions in self.layers for layer in directions)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        states, mirror = inputs.transpose(0, 1), mirror_of(mask)
        for rightwards, *leftwards in self.layers:
            backwards = [read_backwards(layer, states, mirror) for layer in leftwards]
            states = torch.cat([rightwards(states)[0], *backwards], dim=2)
        return (states * mask.t().unsqueeze(2)).transpose(0, 1)


def _single_layer(stack: nn.RNNBase, suffix: str) -> nn.Module:
    """The layer whose weights' names end in `suffix`. If it has no biases, it gets zeros."""
    settings = {"nonlinearity": stack.nonlinearity} if isinstance(stack, nn.RNN) else {}
    input_dim = getattr(stack, f"weight_ih_{suffix}").size(1)
    layer = type(stack)(input_dim, stack.hidden_size, **settings)  # type: ignore[arg-type,call-arg]
    for name, weights in layer.named_parameters():
        weights.data = getattr(stack, name.replace("l0", suffix), torch.zeros_like(weights)).data
    return layer
