"""How every kernel is compiled.

Kernels are serial and release the GIL: numba's `parallel=True` kills forked children and resets
torch's thread count. numba's cache watches only a kernel's own file, so after editing spelling.py, whose
kernels others call, delete the cache files (*.nbi).
"""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

import numba
from numba.core import event


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    # Kernels allocate nothing, so they can do without the runtime and its reference counts.
    compiler = partial(numba.njit, function, nogil=True, _nrt=False, no_cfunc_wrapper=True)
    try:
        return cast(Function, compiler(cache=True))
    except RuntimeError:  # No folder is writable.
        return cast(Function, compiler())


@cache
def _explain_wait(kept: bool) -> None:
    logging.getLogger("wnenrich").warning(
        "Compiling kernels for this machine, which takes a few seconds. %s",
        "Later runs skip this." if kept else "Set NUMBA_CACHE_DIR to a writable folder to keep them.",
    )


class _CompileNotice(event.Listener):
    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if (dispatcher.py_func.__module__ or "").startswith("wnenrich."):
            _explain_wait(dispatcher.stats.cache_path is not None)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
