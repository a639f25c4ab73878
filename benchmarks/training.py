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


def trainer_of(name: str, data: Path, device: object, spacy: str | None = None, **settings: object) -> tuple:
    """A new model's trainer, and its epochs."""
    from kar_reader.training.assembly import assemble
    from kar_reader.training.distributed import World
    from kar_reader.training.epochs import Epochs, TrainingSet
    from kar_reader.training.start import Start
    from kar_reader.training.trainer import Trainer

    start = Start.afresh({"model": name, **settings})
    annotating = start.annotating([data], {"spacy": spacy})
    examples = TrainingSet(annotating.read(data, {}), start.config.training, str(data))
    config, _, lexicon, model = assemble(start, examples, annotating)
    return Trainer(model, config.training, World(device), False), Epochs(examples, lexicon, config.training, annotating)


def training(name: str, data: Path, steps: int, **settings: object) -> None:
    """Prints the rate as a share of the machine's, at 6 operations for each weight and each token that it meets."""
    import torch

    from kar_reader.backends.hardware import choose_device, uses_bfloat16

    device = choose_device()
    trainer, epochs = trainer_of(name, data, device, **settings)
    batches = list(islice(epochs.batches(), steps + steps // 4))
    for step, (epoch, rows) in enumerate(batches[steps:]):
        trainer.step(epoch, rows, step, 0.1)
    trainer.seconds_on_data = 0
    spent = sum(seconds(trainer.step, epoch, rows, step, 0.1) for step, (epoch, rows) in enumerate(batches[:steps]))
    windows = [epoch.windows.take(rows) for epoch, rows in batches[:steps]]
    show(f"training {name}", sum(len(each.examples) for each in windows) / spent, "questions/s")
    show("  waiting for data", 100 * trainer.seconds_on_data / spent, "%", most=5 if name == "kar-small" else None)
    if name != "kar":
        return

    examples = batches[0][0].collator.examples
    passage_tokens = sum(each.lengths.sum() for each in windows)
    question_tokens = sum(examples.lengths(examples.questions[each.examples]).sum() for each in windows)
    weights = {key: value.numel() for key, value in trainer.model.named_parameters() if "table" not in key}
    shared = sum(size for key, size in weights.items() if key.startswith(("lexical", "context", "enhancement")))
    operations = 6 * (sum(weights.values()) * passage_tokens + shared * question_tokens)
    square = torch.randn(4096, 4096, device=device, dtype=torch.bfloat16 if uses_bfloat16(device) else torch.float32)
    peak = 2 * 4096**3 / min(seconds(lambda: (square @ square)[0, 0].item()) for _ in range(5))
    show(f"  of the matrix-product rate ({peak / 1e9:.0f} GFLOP/s)", 100 * operations / spent / peak, "%", least=40)


def data_path(files: dict[str, Path], scratch: Path) -> Path:
    """Returns a file of vectors as wide as GloVe's, which has a word for each of dev's."""
    from kar_reader.data.batch import Inputs
    from kar_reader.data.batching import shuffled_batches
    from kar_reader.data.collate import Collator
    from kar_reader.data.examples import Examples
    from kar_reader.data.lexicon import Lexicon
    from kar_reader.data.vectors import load_vectors
    from kar_reader.data.windows import training_windows
    from kar_reader.settings import MINILM

    inputs, random = Inputs(window=400, links="wordnet", features=True, max_characters=16), np.random.default_rng(0)
    timed("load_vectors: MiniLM", call(load_vectors, MINILM))
    for name in ("manual", "long", "train", "dev"):
        chunks = wnenrich.Annotator(max_distance=inputs.window).annotate_flat(wnenrich.read_records(files[name]))
        timed(f"joining chunks: {name}", call(Examples.of, chunks, 3))
        examples = Examples.of(chunks, 3)
        windows = training_windows(examples, inputs.window, random)[0]
        collator = Collator(examples, Lexicon(inputs, load_vectors(MINILM)))
        batches = shuffled_batches(windows.lengths, 32, random)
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
