"""Helper processes, for work that holds the GIL."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from queue import PriorityQueue
from typing import Generic

from wnenrich.toolkit.errors import Error
from wnenrich.toolkit.threads import Item, Result, ordered_map

_IDLE_SECONDS = 10


def can_have_helpers() -> bool:
    """A daemon, such as a DataLoader's worker, may have no children."""
    return not multiprocessing.current_process().daemon


def helper_pool(count: int, prepare: Callable[[], object]) -> Executor:
    """Processes that each call `prepare` first. They do not run the user's script again, as spawned ones would.

    A fork starts soonest, but is safe only in a process with one thread.
    """
    if len(list(Path("/proc/self/task").glob("*"))) == 1:
        return ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_fork, (prepare,))
    import loky

    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return loky.ProcessPoolExecutor(
        count, timeout=_IDLE_SECONDS, initializer=_start, initargs=(prepare,), env=one_thread
    )


def _start(prepare: Callable[[], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    prepare()


def _start_fork(prepare: Callable[[], object]) -> None:
    threading.Thread(target=_follow_parent, daemon=True).start()
    _start(prepare)


def _follow_parent() -> None:
    """Or a fork whose parent was killed would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class SharedWork(Generic[Item, Result]):
    """One function, run on each item by whoever is free: this process, or a helper that has finished starting.

    `here` and `in_helpers` give the same results. A helper first takes `warm_up`, and nothing waits for that.
    """

    def __init__(self, here: Callable[[Item], Result], in_helpers: Callable[[Item], Result], warm_up: Item) -> None:
        self._here, self._in_helpers, self._warm_up = here, in_helpers, warm_up
        self._begin()

    def _begin(self) -> None:
        self._process, self._lock = os.getpid(), threading.Lock()
        self._workers = [self._here]
        self._free: PriorityQueue[int] = PriorityQueue()  # This process first, since an idle helper has left.
        self._free.put(0)

    def map(self, items: Sequence[Item], jobs: int) -> list[Result]:
        if self._process != os.getpid():  # A fork has none of its parent's helpers.
            self._begin()
        with self._lock:
            while len(self._workers) < jobs and can_have_helpers():
                helper = helper_pool(1, partial(self._in_helpers, self._warm_up))
                self._workers.append(partial(self._ask, helper))
                helper.submit(os.getpid).add_done_callback(partial(self._admit, len(self._workers) - 1))
        # Spare threads, so that nobody stands idle behind one slow item.
        return list(ordered_map(self._run, items, 1 if jobs == 1 else 4 * jobs))

    def _admit(self, worker: int, started: Future[int]) -> None:
        if started.exception() is None:
            for _ in range(2):  # Its next item is then waiting when it finishes one.
                self._free.put(worker)

    def _run(self, item: Item) -> Result:
        worker = self._free.get()
        try:
            return self._workers[worker](item)
        finally:
            self._free.put(worker)

    def _ask(self, helper: Executor, item: Item) -> Result:
        try:
            return helper.submit(self._in_helpers, item).result()
        except BrokenExecutor:
            raise Error("A helper process was killed, perhaps for want of memory. Try fewer --jobs.") from None
