"""The Python API on each input, and the commands that read annotated files."""

from argparse import Namespace
from pathlib import Path

import wnenrich
from measure import call, process, program, show, timed


def main(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    command, annotating = program("wnenrich"), {}
    for name, path in files.items():  # Commands first, while this process is small.
        stored = scratch / f"{name}.parquet"
        base = annotating[name] = process(command, "annotate", path, "-o", stored, "--max-distance", 1000)
        timed(f"wnenrich stats: {name}", process(command, "stats", stored), annotate=base)
        view = process(command, "view", stored, "-o", scratch / "page.html", "--limit", 1 if name == "long" else 20)
        timed(f"wnenrich view: {name}", view, annotate=base)

    annotator = wnenrich.Annotator(max_distance=1000)
    annotator.annotate_file(files["pair"], scratch / "warm.parquet")
    for name, path in files.items():
        stored, corpus = scratch / f"{name}.parquet", wnenrich.read_records(path)
        calls = {
            "read_records": (wnenrich.read_records, path),
            "annotate_records": (annotator.annotate_records, corpus),
            "annotate_batches": (annotator.annotate_batches, corpus),
            "read": (wnenrich.read, stored),
            "read_batches": (wnenrich.read_batches, stored),
            "stats": (wnenrich.stats, stored),
        }
        runs = {key: timed(f"{key}: {name}", call(*each), annotate=annotating[name]) for key, each in calls.items()}
        if name == "train":
            show("read over annotate", runs["read"].seconds / annotating[name].seconds, "times", most=2)

    pairs = [pair for pair in wnenrich.read(scratch / "manual.parquet") if len(pair.question.z.values)][:1000]
    words = [pair.passage.tokens[len(pair.passage) // 2] for pair in pairs]
    links = [next((i, z[0]) for i, z in enumerate(pair.question.z) if len(z)) for pair in pairs]
    wordnet = annotator.wordnet
    for case, results in {
        "annotate_tokens": (annotator.annotate_tokens(pair.passage.tokens, pair.question.tokens) for pair in pairs),
        "explain": map(wnenrich.explain, words, words[::-1]),
        "explain_link": (wnenrich.explain_link(pair, *link) for pair, link in zip(pairs, links, strict=True)),
        "WordNet.synsets": map(wordnet.synsets, words),
        "WordNet.synonyms": map(wordnet.synonyms, words),
        "WordNet.closure": (wordnet.closure(word, 3) for word in words),
        "WordNet.closure_graph": (wordnet.closure_graph(word, 3) for word in words),
    }.items():
        timed(f"{case}: {len(pairs):,} calls, on the manual", call(iter, results))
