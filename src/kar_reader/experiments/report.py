"""One self-contained page about one or more runs."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from kar_reader import metrics
from kar_reader.backends.pytorch import TorchBackend
from kar_reader.data.collate import Collator
from kar_reader.data.examples import Examples
from kar_reader.data.windows import reading_windows
from kar_reader.decoding.answers import Answer
from kar_reader.experiments import figures
from kar_reader.reader import Reader, run_folder
from kar_reader.training.run_folder import RunFolder
from kar_reader.training.splits import labelled
from wnenrich import InputError
from wnenrich.toolkit import Output, PathLike, text_with

_EXAMPLES = 2
_ERRORS = 15
_CONTEXT = 200  # Characters shown either side of a wrong answer.
_PAGE = text_with("a report", "<title>Reader report</title>")


def report(
    runs: Sequence[PathLike],
    out: PathLike,
    *,
    dev: PathLike | None = None,
    ids: Collection[str] = (),
    reading: dict[str, Any] | None = None,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write the page, and return its path. `dev` is by default the first run's; `ids` choose the similarity matrices.

    reading: the options of `wnenrich.read_records`, for `dev`.
    options: those of `Reader.load`.
    """
    short = len({Path(run).resolve().name for run in runs}) == len(runs)
    folders = {Path(run).resolve().name if short else str(run): run_folder(run) for run in runs}
    inputs = [*([dev] if dev else []), *(file for folder in folders.values() for file in folder.glob("*.safetensors"))]
    output = Output(out, "report.html", _PAGE, inputs=inputs, force=force)
    histories = {name: RunFolder(folder).load_metrics() for name, folder in folders.items()}
    # Through torch, since an export does not give the similarity matrix.
    readers = {name: Reader.load(folder, exported=False, **options) for name, folder in folders.items()}
    if dev is None:
        first = next(iter(folders))
        dev, reading = readers[first].card.dev_set(folders[first], reading)
    if not dev or not Path(dev).exists():
        raise InputError(f"Cannot find the questions to report on ({dev or 'none recorded'}). Name them with --dev.")

    sections = [_section(name, reader, histories[name], dev, ids, reading or {}) for name, reader in readers.items()]
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        dev=Path(dev).name,
        runs=sections,
        curves=figures.curves(histories),
        by_length=figures.by_length({run["name"]: run["by_length"] for run in sections}, sections[0]["gold_lengths"]),
    )
    output.write(page.encode(errors="replace"))
    return output.path


def _section(
    name: str, reader: Reader, history: list[dict[str, Any]], dev: PathLike, ids: Collection[str], reading: dict
) -> dict[str, Any]:
    examples = labelled(reader.annotating.read(dev, reading))
    rows = {str(question.id): row for row, question in enumerate(examples.asked)}
    if not rows or (set(ids) - rows.keys()):
        raise InputError(f"{dev} has no labelled question with the id {min(set(ids) - rows.keys(), default='any')!r}.")
    gold = {key: [answer.text for answer in examples.asked[row].answers or ()] for key, row in rows.items()}
    passages = {key: examples.texts[examples.passages[row]] for key, row in rows.items()}
    pairs = [(passages[key], examples.asked[row].text) for key, row in rows.items()]
    answers = dict(zip(rows, reader.answer_all(pairs, always_answer=all(gold.values())), strict=True))
    scores = metrics.score_each(gold, {key: answer.text for key, answer in answers.items()})

    def described(key: str) -> dict[str, Any]:
        question = examples.asked[rows[key]].text
        return {"id": key, "question": question, "gold": list(dict.fromkeys(gold[key])), "answer": answers[key]}

    lengths = examples.lengths(examples.passages)
    readable = [key for key, row in rows.items() if lengths[row] and examples.lengths(examples.questions[row])]
    near_forty_tokens = sorted(readable, key=lambda key: abs(lengths[rows[key]] - 40))
    stride = len(readable) // 50 + 1  # So that they are not all of one passage.
    shown = [key for key in ids if key in readable] if ids else near_forty_tokens[::stride][:_EXAMPLES]
    worst = sorted((key for key in gold if scores[key][1] < 1), key=lambda key: (scores[key][1], -answers[key].score))
    return {
        "name": name,
        "model": reader.card.config["model"],
        "scores": metrics.mean(list(scores.values())),
        "best": max(history, key=lambda entry: entry["dev"]["f1"]),
        "own_dev": Path(reader.card.notes.get("dev_file", "")).name or "its dev set",
        "by_length": np.array([(len(answers[key].text.split()), *scores[key]) for key in gold]),
        "gold_lengths": np.array([round(np.mean([len(t.split()) for t in texts or [""]])) for texts in gold.values()]),
        "matrices": [described(k) | _matrix(reader, examples.take(np.array([rows[k]])), answers[k]) for k in shown],
        "errors": [described(key) | _around(passages[key], answers[key]) for key in worst[:_ERRORS]],
    }


def _matrix(reader: Reader, example: Examples, answer: Answer) -> dict[str, Any]:
    """The window that holds the start of the answer, with similarities scaled to between 0 and 1."""
    assert isinstance(reader.backend, TorchBackend)
    passage, question = example.passages[0], example.token_texts(example.questions[0])
    windows = reading_windows(example, reader.lexicon.inputs.window)
    token = example.tokens["ends"][example.span(passage)].searchsorted(answer.start, "right")
    window = windows.take(np.flatnonzero(windows.starts <= token)[-1:])
    batch = Collator(example, reader.lexicon)(window)
    values = reader.backend.output(batch).similarity.float().cpu().numpy()[0, : window.lengths[0], : len(question)]
    scaled = (values - values.min()) / max(np.ptp(values), 1e-9)
    used = zip(*batch.question.links.tolist(), batch.question.hops.tolist(), strict=True)
    links = {(j, i): hops for i, j, hops in used}
    return {
        "lowest": f"{values.min():.3g}",
        "highest": f"{values.max():.3g}",
        "passage_tokens": example.token_texts(passage)[window.starts[0] :][: len(values)],
        "rows": [
            (word, [(round(value, 2), links.get((j, i), "")) for j, value in enumerate(scaled[:, i].tolist())])
            for i, word in enumerate(question)
        ],
    }


def _around(passage: str, answer: Answer) -> dict[str, str]:
    return {
        "before": "…" * (answer.start > _CONTEXT) + passage[max(0, answer.start - _CONTEXT) : answer.start],
        "after": passage[answer.end : answer.end + _CONTEXT] + "…" * (answer.end + _CONTEXT < len(passage)),
    }
