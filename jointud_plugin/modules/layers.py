"""torch's layers, made to run faster on a CPU."""

import torch
from torch import Tensor, nn


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether this is a CPU on which bfloat16 is faster than float32.

    Without instructions for it, it is many times slower. Intel's AVX-512 has them, but multiplies
    float32 twice as fast, so there only AMX gains. A virtual machine may hide AMX.
    """
    if device.type != "cpu":
        return False
    capabilities = torch.cpu.get_capabilities()
    is_intel = "Intel" in capabilities.get("cpu_name", "")
    return bool(capabilities.get("amx_bf16" if is_intel else "avx512_bf16"))


def spare_rows(values: Tensor) -> int:
    """How many rows would round `values` up to one of a few sizes.

    In bfloat16, torch compiles a kernel for each new shape, which takes longer than running it.
    """
    if not torch.is_autocast_enabled("cpu"):
        return 0
    return -len(values) % (1 << max(len(values).bit_length() - 4, 5))


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """torch's `linear`, with the rows padded as `spare_rows` advises."""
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
    """A linear layer that runs through `linear`."""

    def forward(self, inputs: Tensor) -> Tensor:
        """(..., out_features), from inputs (..., in_features)."""
        return linear(inputs, self.weight, self.bias)


class Dropout(nn.Dropout):
    """Dropout that draws a byte for each value, not eight, so its rate is rounded to a 256th."""

    def forward(self, inputs: Tensor) -> Tensor:
        """In training, `inputs` with some values zeroed and the rest scaled up."""
        dropped = min(round(256 * self.p), 255)
        if not (self.training and dropped):
            return inputs
        bits = inputs.new_empty(inputs.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.uint8)[: inputs.numel()].view(inputs.shape).ge_(dropped)
        return inputs * kept.to(inputs.dtype).mul_(256 / (256 - dropped))
