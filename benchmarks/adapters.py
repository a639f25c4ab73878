"""Reading links back, and passing them to `datasets` and to a tokenizer.

python benchmarks/adapters.py TRAIN.json.gz
"""

import sys
import tempfile
from collections import deque
from pathlib import Path

import datasets
from transformers import AutoTokenizer

import wnenrich
from measure import process, program, seconds, show


def main(train: str, stored: Path) -> None:
    annotating = process(program("wnenrich"), "annotate", train, "-o", stored).seconds
    show("annotate", annotating, "s")
    show("read, over annotate", seconds(deque, wnenrich.read(stored), 0) / annotating, "times", most=2)
    show("stats, over annotate", seconds(wnenrich.stats, stored) / annotating, "times")

    pairs = list(wnenrich.read(stored))
    texts = {"context": [pair.passage.text for pair in pairs], "question": [pair.question.text for pair in pairs]}
    datasets.disable_progress_bars()
    data = datasets.Dataset.from_dict(texts)
    mapping = seconds(lambda: data.map(wnenrich.LinkColumns(), batched=True))
    show("Dataset.map, over annotate", mapping / annotating, "times", most=3)

    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    tokenising = aligning = 0.0
    for start in range(0, len(pairs), 1000):
        rows, found = slice(start, start + 1000), []
        batch = texts["question"][rows], texts["context"][rows]
        tokenising += seconds(
            lambda found=found, batch=batch: found.extend(tokenizer(*batch, truncation=True).encodings)
        )
        aligning += seconds(list, map(wnenrich.subword_links, pairs[rows], found))
    show("subword_links, over the tokenizer", aligning / tokenising, "times", most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch, "train.parquet"))
