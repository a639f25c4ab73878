"""A reader on recast text and on the wrong paragraph, and how well its scores are calibrated.

python benchmarks/robustness.py DEV [--run RUN] [--every N] [--test FILE...]
"""

import argparse
import random
import textwrap
from collections import defaultdict

import numpy as np

import kar_reader
import wnenrich
from kar_reader import metrics
from measure import show

OTHER_PARAGRAPHS = 4
BINS = 10


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, scores - right)).sum() / len(scores)


def main(options: argparse.Namespace) -> None:
    reader, rng, articles = kar_reader.Reader.load(options.run), random.Random(0), defaultdict(list)
    records = list(wnenrich.read_records(options.dev))
    for record in records:
        articles[record.title].append(record.context)
    asked = [(record, question) for record in records[:: options.every] for question in record.questions]
    golds = [[answer.text for answer in question.answers] for _, question in asked]

    def answers(passages: list[str], always: bool = True) -> list[kar_reader.Answer]:
        order = sorted(range(len(asked)), key=passages.__getitem__)  # A passage's questions then share its work.
        found = reader.answer_all([(passages[i], asked[i][1].text) for i in order], always_answer=always)
        return [found[place] for place in np.argsort(order)]

    def scored(found: list[kar_reader.Answer]) -> np.ndarray:
        """Exact match and F1, (2, questions)."""
        return np.array([metrics.score_answer(a.text, gold, False) for a, gold in zip(found, golds, strict=True)]).T

    own = [record.context for record, _ in asked]
    exact, f1 = scored(on_own := answers(own))
    show("F1, always answering", 100 * f1.mean(), "", least=83)
    for name, recast, most in (("in capitals", str.upper, 3), ("wrapped", lambda text: textwrap.fill(text, 72), 1)):
        lost = f1.mean() - scored(answers(list(map(recast, own))))[1].mean()
        show(f"F1 lost {name}", 100 * lost, "", most=most)

    def lacking(record: wnenrich.Record, gold: list[str]) -> list[str]:
        others = [text for text in articles[record.title] if not any(a.lower() in text.lower() for a in gold)]
        return rng.choices(others or [""], k=OTHER_PARAGRAPHS)

    wrong = list(zip(*(lacking(record, gold) for (record, _), gold in zip(asked, golds, strict=True)), strict=True))
    on_wrong = np.array([[answer.score * bool(answer.text) for answer in answers(passages)] for passages in wrong])
    scores = np.array([answer.score for answer in on_own])
    show("abstains on its own paragraph", 100 * np.mean([not a.text for a in answers(own, False)]), "%", most=5)
    show("abstains on another paragraph", 100 * np.mean([not a.text for a in answers(wrong[0], False)]), "%", least=85)
    show("its own scores highest of five", 100 * np.mean(scores > on_wrong.max(axis=0)), "%", least=93)
    for name, right in (("an exact match", exact), ("half the words", f1 >= 0.5), ("its F1", f1)):
        error = calibration_error(np.append(scores, on_wrong[0]), np.append(right, 0 * exact))
        show(f"calibration error, if right means {name}", error, "", most=0.05)
    for path in options.test:
        has_unanswerable = not all(metrics.read_gold(path).values())
        found = kar_reader.evaluate(path, reader.predict(path, always_answer=not has_unanswerable))
        show(f"F1 on {path.rsplit('/')[-1]}", found.get("worst_case", found)["f1"], "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev")
    parser.add_argument("--run", help="[the bundled reader]")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth passage's questions")
    parser.add_argument("--test", nargs="+", default=[], help="further sets, which are only scored")
    main(parser.parse_args())
