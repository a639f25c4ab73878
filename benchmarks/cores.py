"""What a second core gains, and how much of a run could not be shared between any number of them."""

import statistics
import sys
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import wnenrich
from inputs import rows, write_lines
from measure import Run, process, program, seconds, show, timed, write_sample

# The command, and then the CPU time of its main thread and of all its threads and helpers.
PROFILED = """
import os, sys, time, wnenrich.cli
try:
    wnenrich.cli.main()
finally:
    print(time.thread_time(), sum(os.times()[:4]), file=open(os.environ["TIMES"], "w"))
"""


def write_inputs(train: Path, folder: Path) -> None:
    records = list(wnenrich.read_records(train))
    once = list(rows(records, 0))
    write_lines(folder / "rows.jsonl", once)
    write_lines(folder / "sixfold.jsonl", (row for copy in range(6) for row in rows(records, copy)))
    (folder / "parts").mkdir()
    for part in range(100):
        write_lines(folder / "parts" / f"{part}.jsonl", once[part * len(once) // 100 : (part + 1) * len(once) // 100])
    write_sample(train, 4, folder / "quarter.json")


def in_turns(repeats: int, **commands: list) -> list[Run]:
    """Each command's median run. They take turns, so that a change in the machine's speed reaches them all."""
    turns = [[process(*command, repeats=1) for command in commands.values()] for _ in range(repeats)]
    return [
        timed(name.replace("_", " "), statistics.median_low(runs))
        for name, runs in zip(commands, zip(*turns, strict=True), strict=True)
    ]


def gain(case: str, command: list, repeats: int, least: float) -> None:
    one, two = in_turns(repeats, one_job=[*command, "--jobs", 1], two_jobs=[*command, "--jobs", 2])
    show(f"{case}: two jobs over one", one.seconds / two.seconds, "times", least=least)


def main(files: dict[str, Path], options: Namespace, folder: Path) -> None:
    with ProcessPoolExecutor(1) as pool:  # Apart, because a child's peak memory starts from its parent's.
        pool.submit(write_inputs, files["train"], folder).result()

    def annotate(source: str | Path, target: str = "out.parquet") -> list:
        return [program("wnenrich"), "annotate", folder / source, "-o", folder / target]

    def alone(target: str) -> None:
        process(*annotate("rows.jsonl", target), "--jobs", 1, repeats=3)

    with ThreadPoolExecutor(2) as threads:
        together = seconds(lambda: list(threads.map(alone, "ab")))
    show("the machine: two separate runs at once, over in turn", 2 * seconds(alone, "a") / together, "times")

    gain("six times the rows", annotate("sixfold.jsonl"), 3, least=1.8)
    profiled = [sys.executable, "-c", PROFILED, *annotate("sixfold.jsonl")[1:], "--jobs", 2]
    process(*profiled, repeats=1, env={"TIMES": str(folder / "times")})
    main_thread, whole = map(float, (folder / "times").read_text().split())
    show("the main thread's share of its CPU time", 100 * main_thread / whole, "%", most=10)

    one, many = in_turns(3, one_file=annotate("rows.jsonl"), a_hundred_files=annotate("parts", "annotated"))
    show("the same rows in 100 files, over one", many.seconds / one.seconds, "times", most=1.2)
    if options.spacy:
        half = write_sample(files["dev"], 2, folder / "half.json")
        for case, source in {"half of dev": half, "a quarter of train": "quarter.json"}.items():
            gain(f"--spacy, {case}", [*annotate(source), "--spacy", options.spacy], 1, least=1.7)
