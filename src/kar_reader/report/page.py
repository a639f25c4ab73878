"""One self-contained page about one or more runs."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import torch

from kar_reader import metrics
from kar_reader.answering import Answer, Questions
from kar_reader.data.sources import Group
from kar_reader.models import KAR, KarEncoder
from kar_reader.reader import Place, Reader
from kar_reader.report import figures
from kar_reader.training.run_folder import RunFolder
from wnenrich import InputError, Pair
from wnenrich.toolkit import write_whole

_EXAMPLES = 2
_ERRORS = 15
_CONTEXT = 200  # Characters shown either side of a wrong answer.


def report(
    runs: Sequence[Place],
    out: Place,
    *,
    dev: Place | None = None,
    ids: Collection[str] = (),
    reading: dict[str, Any] | None = None,
    **options: Any,
) -> None:
    """Write the page. `dev` is by default the first run's; `ids` choose the similarity matrices.

    reading: the options of `wnenrich.read_records`, for `dev`.
    options: those of `Reader.load`.
    """
    short = len({Path(run).resolve().name for run in runs}) == len(runs)
    folders = {Path(run).resolve().name if short else str(run): Path(run) for run in runs}
    histories = {name: RunFolder(folder).load_metrics() for name, folder in folders.items()}
    readers = {name: Reader.load(folder, **options) for name, folder in folders.items()}
    dev = dev or next(iter(readers.values())).card.notes.get("dev_file", "")
    if not dev or not Path(dev).exists():
        raise InputError(f"Cannot find the questions to report on ({dev or 'none recorded'}). Name them with --dev.")

    sections, lengths, gold_lengths = [], {}, []
    for name, reader in readers.items():
        pairs = {str(pair.id): pair for pair in reader.source.pairs(dev, **reading or {}) if pair.answers is not None}
        if not pairs or (set(ids) - pairs.keys()):
            raise InputError(
                f"{dev} has no labelled question with the id {min(set(ids) - pairs.keys(), default='any')!r}."
            )
        gold = {key: [answer.text for answer in pair.answers or ()] for key, pair in pairs.items()}
        answers = reader.predict(dev, **reading or {})
        scores = metrics.score_each(gold, {key: answer.text for key, answer in answers.items()})
        lengths[name] = np.array([(len(answers[key].text.split()), *scores[key]) for key in gold])
        gold_lengths = [round(np.mean([len(text.split()) for text in texts or [""]])) for texts in gold.values()]
        worst = sorted(
            (key for key in gold if scores[key][1] < 1), key=lambda key: (scores[key][1], -answers[key].score)
        )
        readable = [key for key, pair in pairs.items() if len(pair.passage) and len(pair.question)]
        chosen = (
            ids
            or sorted(readable, key=lambda key: abs(len(pairs[key].passage) - 40))[:: len(readable) // 50 + 1][
                :_EXAMPLES
            ]
        )
        sections.append(
            {
                "name": name,
                "model": reader.card.config.model,
                "scores": metrics.mean(list(scores.values())),
                "matrices": [_matrix(reader, pairs[key], answers[key]) for key in chosen if key in readable],
                "errors": [_error(pairs[key], gold[key], answers[key]) for key in worst[:_ERRORS]],
            }
        )
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        dev=Path(dev).name,
        runs=sections,
        curves=figures.curves(histories),
        by_length=figures.by_length(lengths, np.array(gold_lengths)),
    )
    with write_whole(
        out, inputs=(dev, *(file for folder in folders.values() for file in folder.glob("*.safetensors")))
    ) as file:
        file.write(page.encode())


@torch.inference_mode()
def _matrix(reader: Reader, pair: Pair, answer: Answer) -> dict[str, Any]:
    """The window that holds the start of the answer, with similarities scaled to between 0 and 1."""
    questions = Questions(Group.of([pair]), reader.lexicon, reader.source.settings.chi, reader.card.config.window)
    token = pair.passage.ends.searchsorted(answer.start, "right")
    window = questions.windows.take(np.flatnonzero(questions.windows.starts <= token)[-1:])
    batch = questions.collator(window)
    values = reader.model(batch.to(next(reader.model.parameters()).device)).similarity.cpu().numpy()
    values = values[0, : window.lengths[0], : len(pair.question)]
    values = (values - values.min()) / max(np.ptp(values), 1e-9)
    used = zip(*batch.question.links.tolist(), batch.question.hops.tolist(), strict=True)
    links = {(j, i): hops for i, j, hops in used} if isinstance(reader.model, KAR | KarEncoder) else {}
    tokens = pair.passage.tokens[window.starts[0] :]
    return {
        "id": pair.id,
        "question": pair.question.text,
        "answer": answer.text,
        "passage_tokens": tokens[: len(values)],
        "rows": [
            (word, [(round(value, 2), links.get((j, i), "")) for j, value in enumerate(values[:, i].tolist())])
            for i, word in enumerate(pair.question.tokens)
        ],
    }


def _error(pair: Pair, gold: list[str], answer: Answer) -> dict[str, Any]:
    text = pair.passage.text
    return {
        "id": pair.id,
        "question": pair.question.text,
        "gold": list(dict.fromkeys(gold)),
        "answer": answer,
        "before": "…" * (answer.start > _CONTEXT) + text[max(0, answer.start - _CONTEXT) : answer.start],
        "after": text[answer.end : answer.end + _CONTEXT] + "…" * (answer.end + _CONTEXT < len(text)),
    }
