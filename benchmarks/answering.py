"""The readers' commands, and every model's speed beside DistilBERT's on the same questions."""

import statistics
import warnings
from argparse import Namespace
from pathlib import Path

import numpy as np

import kar_reader
import wnenrich
from measure import call, process, program, seconds, show, timed, write_sample

LEAST_SPEED_UP = {"kar-small": 20, "kar": 1.2, "kar-encoder": 3}  # Over DistilBERT through torch.
DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
LONGEST_ANSWER = 30


def distilbert(scratch: Path) -> dict:
    """By name, functions from a file to its answers, with none of our code: sorted batches, and the best precision."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    from kar_reader.backends.hardware import uses_bfloat16

    tokenizer = AutoTokenizer.from_pretrained(DISTILBERT)
    model = AutoModelForQuestionAnswering.from_pretrained(DISTILBERT).eval()
    example = tokenizer(["Who?", "Who is it?"], ["A.", "B."], padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask"]
    axes = {name: {0: "rows", 1: "length"} for name in names}
    with warnings.catch_warnings(action="ignore"):
        inputs = tuple(example[name] for name in names)
        torch.onnx.export(model, inputs, scratch / "float.onnx", input_names=names, dynamic_axes=axes, dynamo=False)
    quantize_dynamic(scratch / "float.onnx", scratch / "int8.onnx")
    session = onnxruntime.InferenceSession(scratch / "int8.onnx")
    model.to(torch.bfloat16 if uses_bfloat16(torch.device("cpu")) else torch.float32)

    @torch.inference_mode()
    def through_torch(batch: dict) -> list:
        return [logits.float().numpy() for logits in model(*(torch.from_numpy(batch[name]) for name in names))[:2]]

    def predict(path: Path, run, size: int, multiple: int) -> dict[str, str]:
        rows = [(q.id, q.text, record.context) for record in wnenrich.read_records(path) for q in record.questions]
        encoded = tokenizer(*list(zip(*rows, strict=True))[1:], truncation="only_second", max_length=512)
        order, answers = sorted(range(len(rows)), key=lambda i: len(encoded["input_ids"][i])), {}
        for batch in (order[start : start + size] for start in range(0, len(order), size)):
            ids = {"input_ids": [encoded["input_ids"][i] for i in batch]}
            padded = tokenizer.pad(ids, pad_to_multiple_of=multiple, return_tensors="np")
            for i, start, end in zip(batch, *run(dict(padded)), strict=True):
                passage = slice(encoded[i].sequence_ids.index(1), len(encoded[i]) - 1)
                scores = np.exp(start[passage, None] + end[None, passage])
                first, last = divmod(np.tril(np.triu(scores), LONGEST_ANSWER - 1).argmax(), len(scores))
                offsets = encoded[i].offsets[passage]
                answers[rows[i][0]] = rows[i][2][offsets[first][0] : offsets[last][1]]
        return answers

    return {
        "DistilBERT, torch": lambda path: predict(path, through_torch, 8, 16),
        "DistilBERT, int8 ONNX": lambda path: predict(path, lambda batch: session.run(None, batch), 2, 1),
    }


def rate(name: str, predict, path: Path, scored: bool = True) -> float:
    """In a second pass over the file, when each shape of batch has been met."""
    f1 = kar_reader.evaluate(path, answers := predict(path))["f1"]
    speed = len(answers) / seconds(predict, path)
    show(name + f" (F1 {f1:.1f})" * scored, speed, "questions/s")
    return speed


def untrained(model: str, data: Path, options: Namespace, scratch: Path) -> Path | None:
    """A run of one step, since speed does not depend on the weights."""
    from kar_reader.models import preset

    settings = {"model": model, "minutes": 1e-9}
    if preset(model).flat().get("dependency_embedding"):
        if not options.spacy:
            return None
        settings |= {"spacy": options.spacy, "vectors": "bundled"}
    kar_reader.train(data, data, scratch / model, **settings)
    return scratch / model


def commands(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    command, answers = program("kar_reader"), scratch / "answers.json"
    timed("kar_reader --help", process(command, "--help"))
    ask = timed("kar_reader ask", process(command, "ask", "--passage", "Otters eat fish.", "--question", "Eat what?"))
    show("ask, from a cold process", ask.seconds, "s", most=1)
    show("  its memory", ask.megabytes, "MB", most=400)
    for name in ("pair", "manual", "dev", "long"):
        run = timed(f"kar_reader predict: {name}", process(command, "predict", files[name], "-o", answers, repeats=1))
        timed(f"kar_reader evaluate: {name}", process(command, "evaluate", files[name], answers, repeats=1))
        if name == "dev" and options.released:
            theirs = timed(
                "  0.1.0's predict", process(*options.released, "predict", files[name], "-o", answers, repeats=1)
            )
            show("predict on dev, over 0.1.0", theirs.seconds / run.seconds, "times", least=1.2)
    show("predict's memory on long documents", run.megabytes, "MB", most=4000)
    bundled = Path(kar_reader.__file__).with_name("bundled")
    report = process(command, "report", bundled, "--dev", files["dev"], "-o", scratch / "page.html", repeats=1)
    timed("kar_reader report: dev", report)


def main(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    commands(files, options, scratch)
    sample = write_sample(files["dev"], 20, scratch / "sample.json")
    small = kar_reader.Reader.load()
    for name in ("dev", "manual"):
        texts = [(record.context, record.questions[0].text) for record in wnenrich.read_records(files[name])][:300]
        median = statistics.median(seconds(small.answer, *pair) for pair in texts)
        show(f"Reader.answer, warm, median: {name}", 1000 * median, "ms", most=3)
    alone = timed("Reader.answer_all: 300 pairs of the manual", call(small.answer_all, texts))
    timed("Ensemble of two: the same", call(kar_reader.Ensemble([small, small]).answer_all, texts), one=alone)

    from kar_reader.models import PRESETS

    peers = [rate(name, predict, sample) for name, predict in distilbert(scratch).items()]
    for model in PRESETS:
        if (run := untrained(model, files["pair"], options, scratch)) is None:
            continue
        through_torch = rate(f"{model}, torch", kar_reader.Reader.load(run).predict, sample, scored=False)
        kar_reader.export(run, precision="int8")
        exported = rate(f"{model}, int8 ONNX", kar_reader.Reader.load(run).predict, sample, scored=False)
        show(
            "  over DistilBERT, both through torch", through_torch / peers[0], "times", least=LEAST_SPEED_UP.get(model)
        )
        show("  over DistilBERT, both in int8", exported / peers[1], "times")
