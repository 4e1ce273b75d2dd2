"""torch's layers, made to run faster on a CPU."""

from functools import cached_property

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 64


def has_fast_bfloat16(device: torch.device) -> bool:
    """On a CPU without these instructions, bfloat16 is many times slower than float32."""
    if device.type != "cpu":
        return False
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def spare_rows(values: Tensor) -> int:
    """How many rows would round `values` up to one of a few sizes.

    In bfloat16, torch compiles a kernel for each new shape, which takes longer than running it.
    """
    if not torch.is_autocast_enabled("cpu"):
        return 0
    return -len(values) % (1 << max(len(values).bit_length() - 4, 5))


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if inputs.dim() == 2 and (spare := spare_rows(inputs)):
        padded = nn.functional.pad(inputs.bfloat16(), (0, 0, 0, spare))
        return nn.functional.linear(padded, weight, bias)[:-spare]
    return nn.functional.linear(inputs, weight, bias)


def keras_lstm(input_dim: int, hidden_dim: int) -> nn.LSTM:
    """An LSTM that starts as in the paper's Keras. From torch's start, a stack is slow to learn."""
    lstm = nn.LSTM(input_dim, hidden_dim)
    from_input, from_state, bias, second_bias = (weights.data for weights in lstm.parameters())
    nn.init.xavier_uniform_(from_input)
    nn.init.orthogonal_(from_state)
    second_bias.zero_()
    bias.zero_()[hidden_dim : 2 * hidden_dim] = 1.0  # The forget gate.
    return lstm


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class FrozenLinear(nn.Module):
    """In bfloat16 on a CPU, torch would rearrange a layer's weights at every call, not once."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    @classmethod
    def replace_in(cls, module: nn.Module) -> None:
        for name, layer in list(module.named_modules()):
            if type(layer) is nn.Linear:
                module.set_submodule(name, cls(layer))

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.dtype != torch.bfloat16 or not inputs.is_cpu:
            return nn.functional.linear(inputs, self.weight, self.bias)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, "none", [], "")

    @cached_property
    def _packed(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight, _TYPICAL_ROWS)


class Dropout(nn.Dropout):
    """Draws one byte for each value, not eight, so the rate is rounded to a 256th."""

    def forward(self, inputs: Tensor) -> Tensor:
        dropped = min(round(256 * self.p), 255)
        if not (self.training and dropped):
            return inputs
        bits = inputs.new_empty(inputs.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.uint8)[: inputs.numel()].view(inputs.shape).ge_(dropped)
        return inputs * kept.to(inputs.dtype).mul_(256 / (256 - dropped))
