"""Where 16-bit arithmetic is worth using."""

import torch


def has_fast_bfloat16(device: torch.device) -> bool:
    """Hardware without it would emulate it, more slowly than 32-bit."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
