"""Time every command and public function that does real work. docs/benchmarks.md has the command and the figures.

Each line gives a time and a peak memory, or a figure beside its target. Linux only.
"""

import argparse
import importlib
import json
import logging
import multiprocessing
import shlex
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

SECTIONS = ("annotate", "cores", "graded", "inputs", "reading", "adapters", "answering", "training")


def write_small_inputs(folder: Path) -> dict[str, Path]:
    """One pair; and Python's own manual, which is unlike anything that the code was tuned on."""
    pair = {"id": "1", "context": "A storm sank three ships.", "question": "How many vessels?", "answer": "three"}
    paragraphs = [text for topic in topics.values() for text in topic.split("\n\n") if len(text.split()) >= 30]
    manual = [
        {"id": i, "context": text, "question": f"What of {' '.join(text.split()[:10])}?", "answer": text.split()[20]}
        for i, text in enumerate(paragraphs)
    ]
    (folder / "pair.json").write_text(json.dumps(pair))
    (folder / "manual.json").write_text(json.dumps(manual))
    return {"pair": folder / "pair.json", "manual": folder / "manual.json"}


def run_section(name: str, options: argparse.Namespace) -> None:
    from kar_reader.process import tune_process

    logging.disable(logging.WARNING)  # Repairs to the samples would bury the figures.
    if name in ("answering", "training"):
        tune_process()
    with tempfile.TemporaryDirectory() as folder:
        files = write_small_inputs(Path(folder)) | {key: vars(options)[key] for key in ("dev", "train", "long")}
        importlib.import_module(name).main(files, options, Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, what in {"train": "SQuAD's training set, gzipped", "dev": "its dev set", "long": "COVID-QA"}.items():
        parser.add_argument(name, type=lambda path: Path(path).absolute(), help=what)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--released", type=shlex.split, help="the kar_reader command of 0.1.0, to compare with")
    parser.add_argument("--spacy", help="a pipeline's name or folder, to time what needs one")
    parser.add_argument("--wordnet", help="a WordNet database, to time build-index")
    options = parser.parse_args()
    for name in options.only:
        print(f"\n# {name}", flush=True)
        # Each in a new process, because a child's peak memory starts from its parent's.
        section = multiprocessing.get_context("spawn").Process(target=run_section, args=(name, options))
        section.start()
        section.join()
        if section.exitcode:
            sys.exit(f"The section {name} failed.")
