"""Exact match and F1, as SQuAD 1.1 and 2.0 define them."""

import json
import re
import string
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import wnenrich
from wnenrich import InputError

Gold = Mapping[str, list[str]]
Score = tuple[float, float]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_ADVERSARIAL = re.compile(r"(.+)-high-conf-turk\d+")


def words(answer: str) -> list[str]:
    return _ARTICLE.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _f1(predicted: list[str], gold: list[str]) -> float:
    shared = (Counter(predicted) & Counter(gold)).total()
    return 2 * shared / (len(predicted) + len(gold)) if shared else 0.0


def score_answer(prediction: str, answers: list[str], version_2: bool) -> Score:
    """Exact match and F1, from 0 to 1, against the best of the answers."""
    predicted, golds = words(prediction), [words(answer) for answer in answers]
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


def read_gold(path: str | PathLike[str], **reading: Any) -> dict[str, list[str]]:
    """The answers of each labelled question, in any file that wnenrich reads."""
    questions: Iterable[wnenrich.Pair | wnenrich.Question]
    if Path(path).is_dir():  # Of annotated files.
        questions = wnenrich.read(path)
    else:
        questions = (question for record in wnenrich.read_records(path, **reading) for question in record.questions)
    gold = {str(q.id): [answer.text for answer in q.answers] for q in questions if q.answers is not None}
    if not gold:
        raise InputError(f"{path} has no answers to score against. Name a labelled file first.")
    return gold


def read_predictions(path: str | PathLike[str]) -> dict[str, str]:
    shape = 'It should be JSON of the form {"id": "answer"}.'
    try:
        predictions = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the predictions in {path}: {error}. {shape}") from None
    if not isinstance(predictions, dict) or not all(isinstance(text, str) for text in predictions.values()):
        raise InputError(f"{path} does not hold predictions. {shape}")
    return predictions


def evaluate(
    gold: str | PathLike[str], predictions: str | PathLike[str] | Mapping[str, str], **reading: Any
) -> dict[str, Any]:
    """Score predictions, a file or a mapping from id to answer. `reading` goes to `wnenrich.read_records`."""
    if not isinstance(predictions, Mapping):
        predictions = read_predictions(predictions)
    return score(read_gold(gold, **reading), predictions)
