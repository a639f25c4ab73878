"""Loading vectors, building batches, the wait for the first step, and how well training uses the machine."""

import sys
from argparse import Namespace
from itertools import islice
from pathlib import Path

import numpy as np

import wnenrich
from measure import call, process, seconds, show, timed, write_sample

FIRST_STEP = """
import os, sys, kar_reader, kar_reader.process
kar_reader.process.tune_process()
kar_reader.train(*sys.argv[1:4], model=sys.argv[4], progress=lambda done, total: os._exit(0))
"""


def training(name: str, data: Path, steps: int, **settings: object) -> None:
    """Prints the rate as a share of the machine's, at 6 operations for each weight and each token that it meets."""
    import torch

    from kar_reader.config import preset
    from kar_reader.hardware import choose_device, uses_bfloat16
    from kar_reader.training.setup import prepare
    from kar_reader.training.team import Team
    from kar_reader.training.trainer import Trainer

    device, places = choose_device(), {"spacy": settings.pop("spacy", None)}
    trainer = Trainer(prepare(preset(name).with_changes(settings), data, data, places, None, {}), Team(device))
    batches = list(islice(trainer.batches(), steps + steps // 4))
    for step, rows in enumerate(batches[steps:]):
        trainer.step(rows, step)
    trainer.seconds_on_data = 0
    spent = sum(seconds(trainer.step, rows, step) for step, rows in enumerate(batches[:steps]))
    windows = [trainer.setup.windows.take(rows) for rows in batches[:steps]]
    show(f"training {name}", sum(len(each.pairs) for each in windows) / spent, "questions/s")
    show("  waiting for data", 100 * trainer.seconds_on_data / spent, "%", most=5 if name == "kar-small" else None)
    if name != "kar":
        return

    pairs = trainer.setup.collator.examples.pairs
    passage_tokens = sum(each.lengths.sum() for each in windows)
    question_tokens = sum(len(pairs[i].question) for each in windows for i in each.pairs)
    weights = {key: value.numel() for key, value in trainer.model.named_parameters() if "table" not in key}
    shared = sum(size for key, size in weights.items() if key.startswith(("lexical", "context", "enhancement")))
    operations = 6 * (sum(weights.values()) * passage_tokens + shared * question_tokens)
    square = torch.randn(4096, 4096, device=device, dtype=torch.bfloat16 if uses_bfloat16(device) else torch.float32)
    peak = 2 * 4096**3 / min(seconds(lambda: (square @ square)[0, 0].item()) for _ in range(5))
    show(f"  of the matrix-product rate ({peak / 1e9:.0f} GFLOP/s)", 100 * operations / spent / peak, "%", least=40)


def data_path(files: dict[str, Path], scratch: Path) -> Path:
    """Returns a file of vectors as wide as GloVe's, which has a word for each of dev's."""
    from kar_reader.config import MINILM, preset
    from kar_reader.data.collate import Collator, shuffled_batches
    from kar_reader.data.examples import Examples
    from kar_reader.data.lexicon import Lexicon
    from kar_reader.data.vectors import load_vectors

    config, random = preset("kar-small"), np.random.default_rng(0)
    timed("load_vectors: MiniLM", call(load_vectors, MINILM))
    for name in ("manual", "long", "train", "dev"):
        pairs = list(
            wnenrich.Annotator(max_distance=config.window).annotate_records(wnenrich.read_records(files[name]))
        )
        timed(f"pairs to arrays: {name}", call(Examples, pairs, 3))
        examples = Examples(pairs, 3)
        windows = examples.training_windows(config.window, 0)[0]
        collator = Collator(examples, Lexicon(config, load_vectors(MINILM), None, None))
        batches = shuffled_batches(windows.lengths, config.batch_size, random)
        timed(f"{len(batches):,} batches: {name}", call(map, collator, map(windows.take, batches)))

    path, rows = scratch / "vectors.txt", [" ".join(f"{x:.5f}" for x in row) for row in random.normal(size=(999, 300))]
    words = [*examples.words, *map("word{}".format, range(200_000 - len(examples.words)))]
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{word} {rows[i % len(rows)]}\n" for i, word in enumerate(words))
    timed("load_vectors: 200,000 lines of 300 numbers", call(load_vectors, str(path)))
    timed("load_vectors: the same, for dev's words only", call(load_vectors, str(path), examples.words))
    return path


def main(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    for model in ("kar-small", "kar-encoder"):
        run = process(sys.executable, "-c", FIRST_STEP, files["train"], files["dev"], scratch / model, model, repeats=1)
        show(f"{model}'s first step, from raw JSON ({run.megabytes:.0f} MB)", run.seconds, "s", most=20)
    vectors, tenth = data_path(files, scratch), write_sample(files["dev"], 10, scratch / "tenth.json")
    training("kar-small", files["dev"], 80)
    training("kar-encoder", tenth, 16)
    if options.spacy:
        training("kar", tenth, 8, vectors=str(vectors), spacy=options.spacy)
