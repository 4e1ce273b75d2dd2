"""When half-width numbers are worth using."""

import torch


def has_fast_bfloat16(device: torch.device) -> bool:
    """On a CPU without these instructions, bfloat16 is many times slower than float32."""
    if device.type != "cpu":
        return False
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
