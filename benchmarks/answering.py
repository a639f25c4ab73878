"""The readers' commands, and their speed beside DistilBERT's. Some models get every tenth passage of dev."""

import statistics
from argparse import Namespace
from pathlib import Path

import kar_reader
import wnenrich
from measure import call, process, program, seconds, show, timed, write_sample

LEAST_SPEED_UP = {"kar-small": 20, "kar": 1.2, "kar-encoder": 3}
ON_ALL_OF_DEV = ("kar-small", "kar-encoder")
DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"


def distilbert():
    """A function from a file to its answers, at the best setting: bfloat16 if that gains, and sorted batches."""
    import torch
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    from kar_reader.hardware import uses_bfloat16
    from kar_reader.spans import best_spans

    dtype = torch.bfloat16 if uses_bfloat16(torch.device("cpu")) else torch.float32
    tokenizer = AutoTokenizer.from_pretrained(DISTILBERT)
    model = AutoModelForQuestionAnswering.from_pretrained(DISTILBERT, dtype=dtype).eval()

    @torch.inference_mode()
    def predict(path: Path) -> dict[str, str]:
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


def rate(name: str, predict, path: Path, pair: Path) -> float:
    predict(pair)  # Some parts load at the first question.
    answers = {}
    run = call(lambda: answers.update(predict(path)))
    texts = {key: getattr(answer, "text", answer) for key, answer in answers.items()}
    f1 = kar_reader.evaluate(path, texts)["f1"]
    show(f"{name} (F1 {f1:.1f}, {run.megabytes:.0f} MB)", len(answers) / run.seconds, "questions/s")
    return len(answers) / run.seconds


def commands(files: dict[str, Path], scratch: Path) -> None:
    command, answers = program("kar_reader"), scratch / "answers.json"
    timed("kar_reader --help", process(command, "--help"))
    ask = timed("kar_reader ask", process(command, "ask", "--passage", "Otters eat fish.", "--question", "Eat what?"))
    show("ask, from a cold process", ask.seconds, "s", most=4)
    for name in ("pair", "manual", "dev", "long"):
        run = timed(f"kar_reader predict: {name}", process(command, "predict", files[name], "-o", answers, repeats=1))
        timed(f"kar_reader evaluate: {name}", process(command, "evaluate", files[name], answers))
    show("predict's memory on long documents", run.megabytes, "MB", most=4000)
    bundled = Path(kar_reader.__file__).with_name("bundled")
    report = process(command, "report", bundled, "--dev", files["dev"], "-o", scratch / "page.html", repeats=1)
    timed("kar_reader report: dev", report)


def main(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    commands(files, scratch)
    dev, tenth = files["dev"], write_sample(files["dev"], 10, scratch / "tenth.json")
    small = kar_reader.Reader.load()
    for name in ("dev", "manual"):
        texts = [(record.context, record.questions[0].text) for record in wnenrich.read_records(files[name])][:300]
        median = statistics.median(seconds(small.answer, *pair) for pair in texts)
        show(f"Reader.answer, warm, median: {name}", 1000 * median, "ms", most=20)
    alone = timed("Reader.answer_all: 300 pairs of the manual", call(small.answer_all, texts))
    timed("Ensemble of two: the same", call(kar_reader.Ensemble([small, small]).answer_all, texts), one=alone)

    theirs = rate("DistilBERT", distilbert(), tenth, files["pair"])
    for reader in [small, *(kar_reader.Reader.load(run, spacy=options.spacy) for run in options.run)]:
        name = reader.card.config.model
        ours = rate(name, reader.predict, dev if name in ON_ALL_OF_DEV else tenth, files["pair"])
        show("  over DistilBERT", ours / theirs, "times", least=LEAST_SPEED_UP.get(name))
