import dataclasses
import random

import numpy as np
import pytest
import torch

import kar_reader
import toy
from wnenrich import Question, Record

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    return toy.write_vectors(tmp_path_factory.mktemp("vectors") / "toy.txt")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return toy.write_encoder(tmp_path_factory.mktemp("encoder"), "bert", "google-bert/bert-base-uncased")


@pytest.fixture(scope="session")
def pairs(annotator):
    """Of unequal lengths, with random dependency heads. The first two share their passage."""
    records = [
        Record(
            "The horse eats corn, and the wolf eats the goat; a horse fears antidisestablishmentarianism.",
            [Question("What does the horse eat?"), Question("Which animal likes maize, grass or hay the most?")],
        ),
        Record("Otter eats fish.", [Question("Fish?")]),
        Record(" ".join(toy.WORDS * 2), [Question("Of the?")]),
    ]
    found, rng = list(annotator.annotate_records(records)), random.Random(0)
    parsed = {
        id(text): dataclasses.replace(text, heads=np.array([rng.randrange(-1, len(text)) for _ in text.tokens]))
        for pair in found
        for text in (pair.passage, pair.question)
    }
    return [dataclasses.replace(p, passage=parsed[id(p.passage)], question=parsed[id(p.question)]) for p in found]


@pytest.fixture(scope="session")
def task(tmp_path_factory, vectors):
    """The keywords of `kar_reader.train`, all but `out`."""
    folder = tmp_path_factory.mktemp("task")
    files = {"train": toy.write_task(folder / "train.json", 60, 0), "dev": toy.write_task(folder / "dev.json", 15, 1)}
    return (
        files | toy.TINY | {"vectors": str(vectors), "word_size": 20, "learning_rate": 0.02, "epochs": 8, "window": 32}
    )


@pytest.fixture(scope="session")
def run(tmp_path_factory, task):
    out = tmp_path_factory.mktemp("runs") / "toy"
    kar_reader.train(out=out, **task)
    return out
