"""Spreading work over threads, in order and with bounded memory."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from wnenrich.toolkit.errors import SettingsError


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count_jobs(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise SettingsError(f"jobs must be at least 1, not {jobs}. Leave it out to use every core.")
    return min(jobs or available_cores(), 64)


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    if (jobs := count_jobs(jobs)) == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > jobs:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading and annotating make millions of objects and no cycles, so searching for those would only take time."""
    if not gc.isenabled():  # By the user, or by another thread here, which will enable it again.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
