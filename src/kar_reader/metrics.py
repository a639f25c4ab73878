"""Exact match and F1, as SQuAD 1.1 and 2.0 define them."""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import wnenrich
from kar_reader.data.repairs import read_corpus, report_reading
from wnenrich import InputError, scored_words
from wnenrich.toolkit import PathLike

Gold = Mapping[str, list[str]]
Score = tuple[float, float]

_SHAPE = 'It should be JSON of the form {"id": "answer"}.'
_ADVERSARIAL = re.compile(r"(.+)-high-conf-turk\d+")


def _f1(predicted: list[str], gold: list[str]) -> float:
    shared = (Counter(predicted) & Counter(gold)).total()
    return 2 * shared / (len(predicted) + len(gold)) if shared else 0.0


def score_answer(prediction: str, answers: list[str], version_2: bool) -> Score:
    """Exact match and F1, from 0 to 1, against the best of the answers."""
    predicted, golds = scored_words(prediction), [scored_words(answer) for answer in answers]
    if version_2:
        golds = [gold for gold in golds if gold]
        if not golds:
            return float(not predicted), float(not predicted)
    return float(predicted in golds), max(_f1(predicted, gold) for gold in golds)


def score_each(gold: Gold, predictions: Mapping[str, str]) -> dict[str, Score]:
    """The rules are those of 2.0 if any question is unanswerable. A missing prediction scores 0."""
    version_2 = not all(gold.values())
    return {
        name: score_answer(predictions[name], answers, version_2) if name in predictions else (0.0, 0.0)
        for name, answers in gold.items()
    }


def worst_cases(scores: Mapping[str, Score]) -> dict[str, Score]:
    """Each question's lowest-F1 adversarial version or, if it has none, the question itself."""
    versions: dict[str, list[Score]] = {}
    for name, pair in scores.items():
        if match := _ADVERSARIAL.fullmatch(name):
            versions.setdefault(match[1], []).append(pair)
    originals = {name: pair for name, pair in scores.items() if not _ADVERSARIAL.fullmatch(name)}
    return originals | {name: min(pairs, key=lambda pair: pair[1]) for name, pairs in versions.items()}


def mean(scores: list[Score]) -> dict[str, Any]:
    exact, f1 = (100 * sum(column) / len(scores) for column in zip(*scores, strict=True))
    return {"exact_match": exact, "f1": f1, "questions": len(scores)}


def score(gold: Gold, predictions: Mapping[str, str]) -> dict[str, Any]:
    scores = score_each(gold, predictions)
    result = mean(list(scores.values()))
    result |= {"missing": len(gold.keys() - predictions), "extra": len(predictions.keys() - gold)}
    groups = {}
    if not all(gold.values()):
        groups["answerable"] = [scores[name] for name in gold if gold[name]]
        groups["unanswerable"] = [scores[name] for name in gold if not gold[name]]
    if any(map(_ADVERSARIAL.fullmatch, gold)):
        groups["original"] = [scores[name] for name in gold if not _ADVERSARIAL.fullmatch(name)]
        groups["worst_case"] = list(worst_cases(scores).values())
    return result | {name: mean(group) for name, group in groups.items() if group}


def read_gold(path: PathLike, **reading: Any) -> dict[str, list[str]]:
    """The answers of each labelled question, in any file that wnenrich reads. Says what reading it repaired."""
    return {name: [answer.text for answer in answers] for name, answers in _gold_answers(path, reading).items()}


def _gold_answers(path: PathLike, reading: Mapping[str, Any]) -> dict[str, list[wnenrich.Answer]]:
    records = list(corpus := read_corpus(path, reading))
    report_reading(corpus)
    gold = {str(q.id): q.answers for record in records for q in record.questions if q.answers is not None}
    if not gold:
        raise InputError(f"{path} has no answers to score against. Name a labelled file first.")
    return gold


def read_predictions(path: PathLike) -> dict[str, str]:
    """What `predict` writes, with or without details. "-" is standard input."""
    try:
        stored = json.loads(sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the predictions in {path}: {error}. {_SHAPE}") from None
    return answer_texts(stored, str(path))


def answer_texts(predictions: Any, name: str) -> dict[str, str]:
    """Each prediction is a text, an `Answer`, or an `Answer` as JSON."""
    if isinstance(predictions, Mapping):
        texts = {
            str(key): found.get("text") if isinstance(found, dict) else getattr(found, "text", found)
            for key, found in predictions.items()
        }
        if all(isinstance(text, str) for text in texts.values()):
            return texts  # type: ignore[return-value]
    raise InputError(f"{name} does not hold predictions. {_SHAPE}")


def evaluate(gold: PathLike, predictions: PathLike | Mapping[str, Any], **reading: Any) -> dict[str, Any]:
    """Score predictions, a file or a mapping from id to answer. `reading` goes to `wnenrich.read_records`."""
    texts = answer_texts(predictions, "This") if isinstance(predictions, Mapping) else read_predictions(predictions)
    answers = _gold_answers(gold, reading)
    if answers.keys().isdisjoint(texts):
        found = f"has {next(iter(texts))!r:.60}" if texts else "has none"
        raise InputError(
            f"The predictions share no id with {gold}: it has {next(iter(answers))!r:.60}, and the other {found}. "
            "Check that they are for this file, and that both commands got the same --id-column."
        )
    if lost := sum(answer.answer_start is None for own in answers.values() for answer in own):
        logging.getLogger("kar_reader").warning(
            f"Gold answers that are not in their passages: {lost:,}. They are scored all the same, though a reader "
            "can only quote its passage. If they are many, check --answer-column."
        )
    result = score({name: [answer.text for answer in own] for name, own in answers.items()}, texts)
    return result | {"answers_not_in_passage": lost}
