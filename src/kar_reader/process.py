"""Process-wide settings that make torch faster on a CPU. The command applies them; the library leaves them alone."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    # oneDNN compiles kernels for each shape, and by default forgets them sooner than the shapes recur.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "2048")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "2048")
    # Otherwise each step hands its tensors back to the system, and the next one faults them in again.
    # Large tensors must still go back, or they fragment the heap; huge pages make their faults cheap.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 512 << 20)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
