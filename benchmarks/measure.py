"""Timing and printing, for the other benchmarks."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: float


def program(name: str) -> Path:
    return Path(sys.executable).with_name(name)


def process(*command: object, repeats: int = 3, env: dict[str, str] | None = None, succeeds: bool = True) -> Run:
    """The median wall time and the largest peak memory of a whole process."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as output:
            began = time.perf_counter()
            child = subprocess.Popen(
                list(map(str, command)), stdout=output, stderr=output, env=os.environ | (env or {})
            )
            _, status, usage = os.wait4(child.pid, 0)
            runs.append(Run(time.perf_counter() - began, usage.ru_maxrss / 1e3))
            child.returncode = status
            if (status == 0) != succeeds:
                output.seek(0)
                sys.exit(f"{command} ended with status {status}:\n{output.read().decode()}")
    return Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def seconds(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    began = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - began


def call(function: Callable[..., object], *arguments: object, **keywords: object) -> Run:
    """The time of a call, with any iterator that it returns used up, and this process's peak memory during it."""
    Path("/proc/self/clear_refs").write_text("5")
    began = time.perf_counter()
    if isinstance(result := function(*arguments, **keywords), Iterator):
        deque(result, 0)
    spent = time.perf_counter() - began
    return Run(spent, int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3)


def timed(case: str, run: Run, **baselines: Run) -> Run:
    ratios = "".join(f"  {run.seconds / other.seconds:.2f} times {name}" for name, other in baselines.items())
    print(f"{case:<58}{run.seconds:>10.3f} s{run.megabytes:>7.0f} MB{ratios}", flush=True)
    return run


def write_sample(source: Path, step: int, target: Path) -> Path:
    """Every step-th passage, with its questions."""
    import wnenrich

    paragraphs = [
        {
            "context": r.context,
            "qas": [{"id": q.id, "question": q.text, "answers": [a.text for a in q.answers]} for q in r.questions],
        }
        for r in list(wnenrich.read_records(source))[::step]
    ]
    target.write_text(json.dumps(paragraphs))
    return target


def show(case: str, value: float, unit: str, *, least: float | None = None, most: float | None = None) -> None:
    """Print one figure, with its target if it has one."""
    target = f"at least {least:g}" if least is not None else f"at most {most:g}" if most is not None else ""
    missed = (least is not None and value < least) or (most is not None and value > most)
    print(f"{case:<58}{value:>10.2f} {unit:<12}{target}{'  MISSED' if missed else ''}", flush=True)
