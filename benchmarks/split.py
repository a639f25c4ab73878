"""Split a file by article into train, dev and test, so that no passage is in two of them.

    python benchmarks/split.py INPUT FOLDER

Of each five articles, in a seeded order, three go to train.json, one to dev.json and one to test.json.
A passage without a title is an article of its own.
"""

import json
import random
import sys
from pathlib import Path

import wnenrich


def main(source: Path, folder: Path) -> None:
    articles = {}
    for record in wnenrich.read_records(source):
        qas = [
            {
                "id": q.id,
                "question": q.text,
                "answers": [{"text": a.text, "answer_start": a.answer_start} for a in q.answers],
            }
            for q in record.questions
        ]
        articles.setdefault(record.title or record.context, []).append({"context": record.context, "qas": qas})
    order = list(articles.values())
    random.Random(0).shuffle(order)
    folder.mkdir(parents=True, exist_ok=True)
    for name, turns in {"train": (0, 1, 2), "dev": (3,), "test": (4,)}.items():
        paragraphs = [paragraph for i, article in enumerate(order) if i % 5 in turns for paragraph in article]
        (folder / f"{name}.json").write_text(json.dumps(paragraphs))
        print(f"{name}: {sum(len(paragraph['qas']) for paragraph in paragraphs):,} questions")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
