"""The readers' speed beside DistilBERT's, and how well training uses the machine.

    python benchmarks/readers.py DEV.json.gz [--kar RUN --spacy PIPELINE] [--covid COVIDQA.json]

The slower models are timed on every tenth passage.
"""

import argparse
import json
import statistics
import sys
import tempfile
from itertools import islice
from pathlib import Path

import kar_reader
import wnenrich
from kar_reader.process import tune_process
from measure import process, program, seconds, show

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"


def distilbert(path: Path):
    """A function from the file to its answers, at the best setting: bfloat16 if that gains, and sorted batches."""
    import torch
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    from kar_reader.hardware import uses_bfloat16
    from kar_reader.spans import best_spans

    dtype = torch.bfloat16 if uses_bfloat16(torch.device("cpu")) else torch.float32
    tokenizer = AutoTokenizer.from_pretrained(DISTILBERT)
    model = AutoModelForQuestionAnswering.from_pretrained(DISTILBERT, dtype=dtype).eval()

    @torch.inference_mode()
    def predict() -> dict[str, str]:
        rows = [(q.id, q.text, record.context) for record in wnenrich.read_records(path) for q in record.questions]
        encoded = tokenizer(*list(zip(*rows, strict=True))[1:], truncation="only_second", max_length=512)
        order, answers = sorted(range(len(rows)), key=lambda i: len(encoded["input_ids"][i])), {}
        for batch in (order[start : start + 8] for start in range(0, len(order), 8)):
            ids = {"input_ids": [encoded["input_ids"][i] for i in batch]}
            output = model(**tokenizer.pad(ids, pad_to_multiple_of=16, return_tensors="pt"))
            for i, *logits in zip(batch, output.start_logits.float(), output.end_logits.float(), strict=True):
                passage = slice(encoded[i].sequence_ids.index(1), len(encoded[i]) - 1)
                ((_, first, last),) = best_spans(*(values[passage].numpy() for values in logits), 30, 1)
                offsets = encoded[i].offsets[passage]
                answers[rows[i][0]] = rows[i][2][offsets[first][0] : offsets[last][1]]
        return answers

    return predict


def rate(name: str, predict, path: Path) -> float:
    answers = {}
    spent = seconds(lambda: answers.update(predict()))
    texts = {key: getattr(answer, "text", answer) for key, answer in answers.items()}
    show(f"{name} (F1 {kar_reader.evaluate(path, texts)['f1']:.1f})", len(answers) / spent, "questions/s")
    return len(answers) / spent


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


def main(dev: Path, kar: Path | None, spacy: str | None, covid: Path | None, scratch: Path) -> None:
    ask = [program("kar_reader"), "ask", "--passage", "Otters eat fish.", "--question", "What do otters eat?"]
    show("kar_reader ask, cold", process(*ask).seconds, "s", most=4)
    predict = [program("kar_reader"), "predict", "-o", scratch / "answers.json"]
    whole = process(*predict, dev, repeats=1)
    show(f"kar_reader predict on dev, whole process ({whole.megabytes:.0f} MB)", whole.seconds, "s")
    if covid:
        long = process(*predict, covid, repeats=1)
        show(f"kar_reader predict on COVID-QA ({long.seconds:.0f} s)", long.megabytes, "MB", most=4000)

    records, tenth = list(wnenrich.read_records(dev)), scratch / "tenth.json"
    paragraphs = [
        {
            "context": r.context,
            "qas": [{"id": q.id, "question": q.text, "answers": [a.text for a in q.answers]} for q in r.questions],
        }
        for r in records[::10]
    ]
    tenth.write_text(json.dumps(paragraphs))
    theirs = rate("DistilBERT", distilbert(tenth), tenth)
    small = kar_reader.Reader.load()
    show("  over DistilBERT", rate("kar-small", lambda: small.predict(dev), dev) / theirs, "times", least=20)
    times = [seconds(small.answer, record.context, record.questions[0].text) for record in records[:300]]
    show("Reader.answer, warm, median", 1000 * statistics.median(times), "ms", most=20)
    training("kar-small", dev, 80)
    if kar:
        large = kar_reader.Reader.load(kar, spacy=spacy)
        show("  over DistilBERT", rate("kar", lambda: large.predict(tenth), tenth) / theirs, "times", least=1.2)
        training("kar", tenth, 8, vectors=large.card.config.vectors, spacy=spacy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--kar", type=Path, help="a run of the full-size model")
    parser.add_argument("--spacy", default="en_core_web_sm", help="its pipeline")
    parser.add_argument("--covid", type=Path)
    tune_process()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(**vars(parser.parse_args()), scratch=Path(folder)))
