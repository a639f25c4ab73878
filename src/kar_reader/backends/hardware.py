"""Where torch runs a model, and in what precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from wnenrich import Error, SettingsError


def choose_device(name: str | None = None) -> torch.device:
    """CUDA where there is one, else the CPU. Under torchrun, "cuda" is this process's own GPU."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and "LOCAL_RANK" in os.environ:
        name = f"cuda:{os.environ['LOCAL_RANK']}"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise SettingsError(f"Cannot use the device {name!r} ({reason}). Try --device cpu.") from None


def uses_bfloat16(device: torch.device, precision: str = "auto") -> bool:
    if precision != "auto":
        return precision == "bfloat16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Without these instructions, or with torch told not to use them, bfloat16 is slower than float32.
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return device.type == "cpu" and allowed and torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, precision: str = "auto") -> torch.autocast:
    enabled = uses_bfloat16(device, precision)
    return torch.autocast(device.type if enabled else "cpu", torch.bfloat16, enabled=enabled)


def seed_device(device: torch.device, seed: int) -> None:
    # `torch.manual_seed` reaches every device, but costs a CPU run time at each step.
    (torch.default_generator.manual_seed if device.type == "cpu" else torch.manual_seed)(seed)


@contextmanager
def memory_advice(way_out: str) -> Iterator[None]:
    """Turns running out of memory into a message. Only CUDA has an exception of its own for that."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and not any(
            words in str(error) for words in ("out of memory", "can't allocate memory")
        ):
            raise
        raise Error(f"The device has run out of memory. {way_out}") from None
