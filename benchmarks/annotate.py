"""The annotator's speed beside plain NLTK, and where its time goes.

    python benchmarks/annotate.py TRAIN.json.gz DEV.json.gz [--baseline "COMMAND"]...

A baseline's command gets the input and the output as its last two arguments.
"""

import argparse
import cProfile
import pstats
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

import wnenrich
from measure import process, program, seconds, show

STAGES = {
    "reading": "read_records",
    "tokenising": "tokenize",
    "tagging": "tag",
    "looking up synsets": "of_tokens",
    "closures and links": "link",
    "aligning answers": "align_answers",
    "building Arrow columns": "to_arrow",
    "writing Parquet": "write_batch",
}


def whole_processes(train: Path, dev: Path, baselines: list[list[str]], scratch: Path) -> None:
    annotate = [program("wnenrich"), "annotate", "-o", scratch / "out.parquet"]
    first = process(*annotate, dev, repeats=1, env={"NUMBA_CACHE_DIR": str(scratch / "kernels")})
    show("first run ever, on dev", first.seconds, "s", most=15)
    show("--help", process(program("wnenrich"), "--help").seconds, "s", most=0.3)
    show("import wnenrich", process(sys.executable, "-c", "import wnenrich").seconds, "s", most=0.3)
    show("explain keratin parrot", process(program("wnenrich"), "explain", "keratin", "parrot").seconds, "s", most=2)
    in_python = [sys.executable, "-c", "import sys, wnenrich; wnenrich.annotate_file(*sys.argv[1:])"]
    cases = {
        "training set": (train, 50, process(*annotate, train, repeats=5)),
        "training set, --jobs 1": (train, 35, process(*annotate, train, "--jobs", 1)),
        "training set, from Python": (train, None, process(*in_python, train, scratch / "out.parquet")),
        "dev": (dev, 25, process(*annotate, dev, repeats=5)),
    }
    for case, (_, _, run) in cases.items():
        show(case, run.seconds, "s")
    usual = cases["training set"][2]
    show("training set, memory", usual.megabytes, "MB", most=700)
    show("chi = 5 over chi = 3", process(*annotate, train, "--chi", 5).seconds / usual.seconds, "times", most=2)
    show("--phrases over none", process(*annotate, train, "--phrases").seconds / usual.seconds, "times", most=1.3)
    for command in baselines:
        print("\nBaseline:", shlex.join(command))
        theirs = {source: process(*command, source, scratch / "theirs.parquet", repeats=1) for source in (train, dev)}
        for source, run in theirs.items():
            show(f"baseline on {source.name} ({run.megabytes:.0f} MB)", run.seconds, "s")
        for case, (source, least, run) in cases.items():
            show(f"speed-up: {case}", theirs[source].seconds / run.seconds, "times", least=least)


def in_one_process(train: Path, dev: Path, scratch: Path) -> None:
    annotator = wnenrich.Annotator()
    texts = [(record.context, record.questions[0].text) for record in wnenrich.read_records(dev)]
    times = [seconds(annotator.annotate, *pair) for pair in texts]
    show("\none pair, warm, median", 1000 * statistics.median(times), "ms", most=1)
    profile = cProfile.Profile()
    profile.runcall(wnenrich.Annotator().annotate_file, train, scratch / "out.parquet", jobs=1)
    spent = pstats.Stats(profile).get_stats_profile()
    print("\nWhere the time goes (training set, one thread, under a profiler):")
    for stage, function in STAGES.items():
        show(stage, 100 * spent.func_profiles[function].cumtime / spent.total_tt, "%")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--baseline", action="append", type=shlex.split)
    options = parser.parse_args()
    own = [sys.executable, str(Path(__file__).with_name("nltk_baseline.py"))]
    with tempfile.TemporaryDirectory() as folder:
        whole_processes(options.train, options.dev, options.baseline or [own], Path(folder))
        in_one_process(options.train, options.dev, Path(folder))
