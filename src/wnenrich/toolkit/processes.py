"""Helper processes, for work that holds the GIL.

A pool from multiprocessing would fork beside threads or run the user's script again, and hangs if a process is killed
in the middle of a result. A helper has pipes of its own, so each side sees at once when the other has gone.
"""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from wnenrich.toolkit.threads import ordered_map


class HelperLost(Exception):
    """It has failed or been killed. Doing its work here gives the result, or the error that is worth showing."""


class Helper[Item, Result]:
    """A process that applies one function, which can be pickled, to each item that it is sent."""

    def __init__(self, function: Callable[[Item], Result]) -> None:
        paths = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | paths | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            )
        except OSError as error:
            raise HelperLost from error
        self._process: Any = process
        self.stop = weakref.finalize(self, _stop, process)
        self.send(function)

    def send(self, item: object) -> None:
        with suppress(OSError):  # `receive` will find that it has gone.
            self._process.stdin.write(pickle.dumps(item))
            self._process.stdin.flush()

    def receive(self) -> Result:
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise HelperLost from error

    def __call__(self, item: Item) -> Result:
        self.send(item)
        return self.receive()


def _stop(process: subprocess.Popen) -> None:
    with suppress(OSError), process:
        process.kill()


def serve() -> None:
    """A helper's whole life. It ends with an error, which nobody sees, when its pipes close."""
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # So that nothing is printed among them.
    function = pickle.load(sys.stdin.buffer)
    while True:
        results.write(pickle.dumps(function(pickle.load(sys.stdin.buffer))))
        results.flush()


@contextmanager
def mapped_by_helpers[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Iterator[Result]]:
    """Starts at once, and yields the results in order. Each helper holds one at most. The items must be small."""
    helpers: list[Helper[Item, Result]] = []

    def results() -> Iterator[Result]:
        done = 0
        with suppress(HelperLost):
            while helpers and done < len(items):
                helper = helpers[done % len(helpers)]
                if (following := done + len(helpers)) < len(items):
                    helper.send(items[following])
                yield helper.receive()
                done += 1
        for helper in helpers:
            helper.stop()
        yield from map(function, items[done:])

    try:
        with suppress(HelperLost):
            for item in items[:jobs]:
                helpers.append(Helper(function))
                helpers[-1].send(item)
        yield results()
    finally:
        for helper in helpers:
            helper.stop()


class SharedWork[Item, Result]:
    """One function, run on each item by whoever is free: this process, or a helper that has finished starting.

    `here` and `in_helpers` give the same results. A helper first takes `warm_up`, and nothing waits for that.
    """

    def __init__(self, here: Callable[[Item], Result], in_helpers: Callable[[Item], Result], warm_up: Item) -> None:
        self._here, self._in_helpers, self._warm_up = here, in_helpers, warm_up
        self._begin()

    def _begin(self) -> None:
        self._process, self._lock, self._jobs = os.getpid(), threading.Lock(), 1
        self._free: SimpleQueue[Callable[[Item], Result]] = SimpleQueue()
        self._free.put(self._here)

    def map(self, items: Sequence[Item], jobs: int) -> list[Result]:
        if self._process != os.getpid():  # A fork must not talk to its parent's helpers.
            self._begin()
        with self._lock:
            for _ in range(self._jobs, jobs):
                threading.Thread(target=self._add_helper, daemon=True).start()
            self._jobs = max(self._jobs, jobs)
        # Spare threads, so that nobody stands idle behind one slow item.
        return list(ordered_map(self._run, items, 1 if jobs == 1 else 4 * jobs))

    def _add_helper(self) -> None:
        with suppress(HelperLost):
            helper = Helper(self._in_helpers)
            helper(self._warm_up)
            self._free.put(helper)

    def _run(self, item: Item) -> Result:
        while (worker := self._free.get()) is not self._here:
            with suppress(HelperLost):
                result = worker(item)
                self._free.put(worker)  # Only now, since one that was interrupted still owes a result.
                return result
        try:
            return self._here(item)
        finally:
            self._free.put(self._here)
