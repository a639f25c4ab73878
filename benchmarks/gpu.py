"""The GPU checks: each model's agreement with the CPU and its throughput, and a full run of `kar`.

    python benchmarks/gpu.py pack TRAIN DEV PIPELINE VECTORS BUNDLE
    python benchmarks/gpu.py check BUNDLE OUT [--minutes 9] [--fraction 1]

`pack` annotates TRAIN and DEV with a spaCy pipeline, unless they are annotated already. `check` needs only the bundle:
no network, spaCy or NLTK. Run it again, and `kar` goes on for so many more minutes.
"""

import argparse
import dataclasses
import gzip
import json
import lzma
import shutil
import tempfile
from pathlib import Path

import numpy as np
import torch

import kar_reader
import wnenrich
from kar_reader.backends.hardware import autocast, choose_device
from kar_reader.backends.pytorch import to_tensors
from kar_reader.data.vectors import load_vectors
from kar_reader.process import tune_process
from kar_reader.settings import MINILM
from kar_reader.training.run_folder import RunFolder
from measure import show
from training import trainer_of, training
from wnenrich.text.tokens import tokens_from_rows

ENCODER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


def pack(train: Path, dev: Path, pipeline: str, vectors: str, bundle: Path, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    (bundle / "encoder").mkdir(parents=True, exist_ok=True)
    for name in ENCODER_FILES:  # Its weights would double the bundle, and neither check depends on them.
        shutil.copyfile(hf_hub_download(MINILM, name), bundle / "encoder" / name)
    if not wnenrich.is_annotated(train):
        for name, source in (("train", train), ("dev", dev)):
            wnenrich.annotate_file(source, folder / name, spacy=pipeline)
        train, dev = folder / "train", folder / "dev"
    analyses, words = {}, set()
    for name, path in (("train", train), ("dev", dev)):
        paragraphs = {}
        for pair in wnenrich.read(path):
            answers = [{"text": answer.text, "answer_start": answer.answer_start} for answer in pair.answers]
            question = {"id": pair.id, "question": pair.question.text, "answers": answers}
            paragraphs.setdefault(pair.passage.text, []).append(question)
            analyses |= {text.text: text for text in (pair.passage, pair.question)}
            words.update(pair.passage.tokens + pair.question.tokens if name == "train" else ())
        rows = [{"context": context, "qas": qas} for context, qas in paragraphs.items()]
        (bundle / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(rows).encode()))

    # In the order of the sorted texts, and as small differences, which compress well.
    texts = [analyses[text] for text in sorted(analyses)]
    tags, tag_ids = np.unique([tag for text in texts for tag in text.tags], return_inverse=True)
    np.savez_compressed(
        bundle / "tokens.npz",
        pipeline=wnenrich.read_settings(train).tokenizer,
        counts=[len(text) for text in texts],
        gaps=np.concatenate([text.starts - np.append(0, text.ends[:-1]) for text in texts]).astype(np.int16),
        lengths=np.concatenate([text.ends - text.starts for text in texts]).astype(np.int16),
        heads=np.concatenate([np.where(t.heads < 0, 0, t.heads - np.arange(len(t))) for t in texts]).astype(np.int16),
        tags=tags,
        tag_ids=tag_ids.astype(np.uint8),
    )
    table = load_vectors(vectors, words).look_up(sorted(words))
    scales = np.abs(table).max(axis=1) / 127
    known = scales > 0
    quantised = (table[known] / scales[known, None]).round().astype(np.int8)
    np.savez_compressed(bundle / "vectors.npz", values=quantised, scales=scales[known])
    (bundle / "words.xz").write_bytes(lzma.compress("\n".join(np.array(sorted(words), object)[known]).encode()))
    show("bundle", sum(path.stat().st_size for path in bundle.rglob("*")) / 2**20, "MiB")


def unpack(bundle: Path, folder: Path) -> None:
    """Write train.parquet, dev.parquet and vectors.txt. The stored analyses stand in for spaCy."""
    sources = {name: bundle / f"{name}.json.gz" for name in ("train", "dev")}
    records = [record for source in sources.values() for record in wnenrich.read_records(source)]
    texts = sorted({text for record in records for text in (record.context, *(q.text for q in record.questions))})
    stored = dict(np.load(bundle / "tokens.npz"))
    stored["tags"] = stored["tags"][stored["tag_ids"]]
    bounds = dict(zip(texts, zip(stored["counts"].cumsum(), stored["counts"], strict=True), strict=True))

    def rows(text: str) -> list:
        own = slice(bounds[text][0] - bounds[text][1], bounds[text][0])
        ends = (stored["gaps"][own] + stored["lengths"][own]).cumsum().tolist()
        columns = zip(ends, *(stored[name][own].tolist() for name in ("lengths", "tags", "heads")), strict=True)
        return [(text[end - n : end], tag, end - n, i + h if h else -1) for i, (end, n, tag, h) in enumerate(columns)]

    annotator, name = wnenrich.Annotator(), str(stored["pipeline"])
    annotator._pipeline = lambda batch, jobs: tokens_from_rows(list(map(rows, batch)), with_heads=True)
    annotator.settings = dataclasses.replace(annotator.settings, tokenizer=name, tagger=name)
    for split, source in sources.items():
        annotator.annotate_file(source, folder / f"{split}.parquet", jobs=1)

    vectors, words = np.load(bundle / "vectors.npz"), lzma.decompress((bundle / "words.xz").read_bytes())
    line = " %.4f" * vectors["values"].shape[1] + "\n"
    with (folder / "vectors.txt").open("w", encoding="utf-8") as file:
        for word, row in zip(words.decode().split("\n"), vectors["values"] * vectors["scales"][:, None], strict=True):
            file.write(word + line % tuple(row.tolist()))


def one_step(name: str, data: Path, device: torch.device, precision: str, settings: dict) -> tuple:
    """The start logits and the whole gradient on a new model's first batch, and the operations that ran."""
    trainer, epochs = trainer_of(name, data, device, precision=precision, dropout=0.0, batch_size=8, **settings)
    epoch, rows = next(epochs.batches())
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        trainer.backward(epoch, rows, 0)
    gradient = torch.cat([weight.grad.flatten().cpu() for weight in trainer.model.parameters() if weight.requires_grad])
    batch = to_tensors(epoch.batch(rows)[0], device)
    with torch.no_grad(), autocast(device, precision):
        start = trainer.model(batch).start.float()[batch.passage.mask].cpu()
    return start, gradient, {event.key for event in profile.key_averages()}


def agreement(name: str, data: Path, settings: dict) -> None:
    torch.backends.cudnn.allow_tf32 = False
    *expected, _ = one_step(name, data, torch.device("cpu"), "float32", settings)
    for precision, most in (("float32", 0.1), ("auto", 5)):
        *found, operations = one_step(name, data, choose_device(), precision, settings)
        for what, ours, theirs in zip(("logits", "gradient"), expected, found, strict=True):
            show(f"{name}, {precision}: gap in the {what}", 100 * (theirs - ours).norm() / ours.norm(), "%", most=most)
        if name != "kar-encoder":
            show(f"{name}, {precision}: its LSTMs run in cuDNN", "aten::_cudnn_rnn" in operations, "", least=1)
    torch.backends.cudnn.allow_tf32 = True


def check(bundle: Path, out: Path, minutes: float, fraction: float, folder: Path) -> None:
    import pyarrow.parquet as pq
    import transformers

    print("Device:", torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU, so this is a dry run")
    unpack(bundle, folder)
    train, dev, vectors = folder / "train.parquet", folder / "dev.parquet", str(folder / "vectors.txt")
    if fraction < 1:
        table = pq.read_table(dev)
        pq.write_table(table[: max(10, int(fraction * len(table)))], dev)
    run = RunFolder(out)
    if not run.has_state:
        encoder = shutil.copytree(bundle / "encoder", folder / "encoder")
        transformers.AutoModel.from_config(transformers.AutoConfig.from_pretrained(encoder)).save_pretrained(encoder)
        models = {"kar": {"vectors": vectors}, "kar-small": {"vectors": "bundled"}, "kar-encoder": {"encoder": encoder}}
        for name, settings in models.items():
            agreement(name, dev, settings)
            training(name, dev, max(2, int(100 * fraction)), **settings)

    minutes += run.load_state()[2].seconds / 60 if run.has_state else 0
    settings = {"model": "kar", "vectors": vectors, "minutes": minutes, "fraction": fraction, "save_every": 10**6}
    best = kar_reader.train(train, dev, out, resume=run.has_state, **settings)
    early = [entry["dev"]["f1"] for entry in run.load_metrics() if entry["seconds"] <= 180]
    show("dev F1 within 3 minutes", max(early, default=0), "", least=75)
    show(f"dev EM within {minutes:.0f} minutes", best["dev"]["exact_match"], "", least=72.4)
    show(f"dev F1 within {minutes:.0f} minutes", best["dev"]["f1"], "", least=81.1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    packing, checking = commands.add_parser("pack"), commands.add_parser("check")
    for name in ("train", "dev", "pipeline", "vectors", "bundle"):
        packing.add_argument(name, type=str if name in ("pipeline", "vectors") else Path)
    for name in ("bundle", "out"):
        checking.add_argument(name, type=Path)
    checking.add_argument("--minutes", type=float, default=9)
    checking.add_argument("--fraction", type=float, default=1, help="of train and dev, for a short trial")
    options = vars(parser.parse_args())
    tune_process()
    with tempfile.TemporaryDirectory() as scratch:
        {"pack": pack, "check": check}[options.pop("command")](**options, folder=Path(scratch))
