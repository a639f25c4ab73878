"""Where a model runs, and in what precision."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from wnenrich import SettingsError

Item = TypeVar("Item")
_MOST_WORKERS = 8  # More would wait for the GIL.


def choose_device(name: str | None = None) -> torch.device:
    """CUDA where there is one (under torchrun, this process's own GPU), else the CPU."""
    if name is None:
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise SettingsError(f"Cannot use the device {name!r} ({error}). Try --device cpu.") from None


def uses_bfloat16(device: torch.device, precision: str = "auto") -> bool:
    if precision != "auto":
        return precision == "bfloat16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Without these instructions, bfloat16 is slower than float32.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, precision: str = "auto") -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bfloat16(device, precision))


def run_side_by_side(work: Callable[[Item], None], batches: Sequence[Item], device: torch.device) -> None:
    """Share torch's CPU threads out between batches. A reader's products are too small to split well."""
    threads = torch.get_num_threads()
    workers = min(threads, len(batches), _MOST_WORKERS) if device.type == "cpu" else 1
    if workers <= 1:
        for batch in batches:
            work(batch)
        return
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads // workers,)) as pool:
            list(pool.map(work, batches))
    finally:
        torch.set_num_threads(threads)
