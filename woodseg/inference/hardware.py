"""Which device and precision to compute in."""

import logging
import os
from functools import cache

import torch


def best_device() -> torch.device:
    """A GPU if there is one, unless WOODSEG_DEVICE names another device."""
    if name := os.environ.get("WOODSEG_DEVICE"):
        return torch.device(name)
    gpu = torch.accelerator.current_accelerator(check_available=True)
    return gpu if gpu and _works(gpu) else torch.device("cpu")


@cache
def _works(gpu: torch.device) -> bool:
    """A GPU that is too old for the installed torch is listed all the same."""
    try:
        return bool(torch.ones(1, device=gpu).sum() == 1)
    except (RuntimeError, AssertionError) as error:
        reason = str(error).partition("\n")[0]
        logging.getLogger(__name__).warning(
            "Using the processor: torch cannot use the GPU (%s)", reason
        )
        return False


def has_fast_bfloat16(device: torch.device) -> bool:
    """Elsewhere bfloat16 is emulated, and slower than float32. WOODSEG_FLOAT32=1 rules it out."""
    if os.environ.get("WOODSEG_FLOAT32") == "1":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    from llvmlite.binding import get_host_cpu_features

    return device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)
