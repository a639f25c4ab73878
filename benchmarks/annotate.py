"""The annotator's speed beside plain NLTK, under each option, and where its time goes."""

import cProfile
import pstats
import statistics
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq

import wnenrich
from measure import process, program, seconds, show, timed
from wnenrich.toolkit import available_cores

OPTIONS = {  # With the most that each may cost, where there is a target.
    "--chi 0": None,
    "--chi 5": 2,
    "--phrases": 1.3,
    "--relations all": None,
    "--max-senses 1": None,
    "--max-distance 20": None,
    "--stop-words none": None,
    "--no-tag-filter": None,
}
STAGES = {
    "reading": "of_chunks",
    "tokenising": "tokenize",
    "tagging": "tag",
    "looking up synsets": "of_tokens",
    "closures and links": "link",
    "aligning answers": "align_answers",
    "building Arrow columns": "to_arrow",
    "writing Parquet": "write_table",
}


def start_up(dev: Path, annotate: list, scratch: Path) -> None:
    first = process(*annotate, dev, repeats=1, env={"NUMBA_CACHE_DIR": str(scratch / "kernels")})
    show("first run ever, on dev", first.seconds, "s", most=15)
    show("--help", process(program("wnenrich"), "--help").seconds, "s", most=0.3)
    show("import wnenrich", process(sys.executable, "-c", "import wnenrich").seconds, "s", most=0.3)
    show("explain keratin parrot", process(program("wnenrich"), "explain", "keratin", "parrot").seconds, "s", most=2)


def count_differences(ours: Path, theirs: Path) -> int:
    def links(path: Path, of_passage: str, of_question: str) -> Iterator[list]:
        for batch in pq.ParquetFile(path).iter_batches(512):
            for row, asked in enumerate(batch["questions"]):
                columns = [batch[of_passage + name][row] for name in ("z", "hops")]
                columns += [question[of_question + name] for question in asked for name in ("z", "hops")]
                yield [column.as_py() for column in columns]

    pairs = zip(links(ours, "context_", "question_"), links(theirs, "", ""), strict=True)
    return sum(own != other for own, other in pairs)


def beside_the_baseline(files: dict[str, Path], annotate: list, scratch: Path) -> None:
    train, baseline = files["train"], [sys.executable, Path(__file__).with_name("nltk_baseline.py")]
    runs = {name: timed(f"annotate: {name}", process(*annotate, path, repeats=5)) for name, path in files.items()}
    single = timed("annotate: train, --jobs 1", process(*annotate, train, "--jobs", 1))
    script = "import sys, wnenrich; wnenrich.annotate_file(*sys.argv[1:])"
    timed("annotate_file: train", process(sys.executable, "-c", script, train, scratch / "out.parquet"))
    show("memory on train", runs["train"].megabytes, "MB", most=700)
    theirs = {
        name: timed(f"baseline: {name}", process(*baseline, files[name], scratch / f"{name}.parquet", repeats=1))
        for name in ("train", "dev")
    }
    with ProcessPoolExecutor(1) as pool:  # Apart, because a child's peak memory starts from its parent's.
        differences = pool.submit(count_differences, scratch / "out.parquet", scratch / "train.parquet").result()
    show("passages of train whose links differ from the baseline's", differences, "", most=0)
    print(f"The baseline has one thread, and wnenrich {available_cores()} unless --jobs says otherwise.")
    show("speed-up: train", theirs["train"].seconds / runs["train"].seconds, "times", least=75)
    show("speed-up: train, --jobs 1", theirs["train"].seconds / single.seconds, "times", least=35)
    show("speed-up: dev", theirs["dev"].seconds / runs["dev"].seconds, "times", least=25)


def under_options(files: dict[str, Path], annotate: list, options: Namespace, scratch: Path) -> None:
    usual = process(*annotate, files["train"])
    for option, most in OPTIONS.items():
        run = process(*annotate, files["train"], *option.split(), repeats=3 if most else 1)
        show(f"{option} over the default ({run.megabytes:.0f} MB)", run.seconds / usual.seconds, "times", most=most)
    if options.wordnet:
        build = program("wnenrich"), "build-index", options.wordnet, "-o", scratch / "index"
        timed("build-index", process(*build, repeats=1))


def in_one_process(train: Path, dev: Path, scratch: Path) -> None:
    annotator = wnenrich.Annotator()
    texts = [(record.context, record.questions[0].text) for record in wnenrich.read_records(dev)]
    times = [seconds(annotator.annotate, *pair) for pair in texts]
    show("one pair, warm, median", 1000 * statistics.median(times), "ms", most=1)
    profile = cProfile.Profile()
    profile.runcall(wnenrich.Annotator().annotate_file, train, scratch / "out.parquet", jobs=1)
    spent = pstats.Stats(profile).get_stats_profile()
    print("Where the time goes (training set, one thread, under a profiler):")
    for stage, function in STAGES.items():
        show(stage, 100 * spent.func_profiles[function].cumtime / spent.total_tt, "%")


def main(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    annotate = [program("wnenrich"), "annotate", "-o", scratch / "out.parquet"]
    start_up(files["dev"], annotate, scratch)
    beside_the_baseline(files, annotate, scratch)
    under_options(files, annotate, options, scratch)
    in_one_process(files["train"], files["dev"], scratch)
