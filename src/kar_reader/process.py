"""Process-wide settings that make torch faster on a CPU. The command applies them; the library leaves them alone."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    # oneDNN compiles kernels for each shape, and by default forgets them sooner than the shapes recur.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "2048")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "2048")
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step hands its tensors back to the system, and the next one faults them in again.
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 1 << 30)
