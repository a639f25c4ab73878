"""How many links a person would accept. docs/method.md has the commands and the figures.

`sample` draws links between different words and prints them in context, shuffled, without their rule, kind or
strength. Its TSV file then needs a label on each line: 1 if the two words, as they are used there, are closely related
in meaning, and 0 if not. `score` reads that file.
"""

import argparse
import csv
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wnenrich
from measure import show

FIELDS = ("rule", "passage", "question", "token", "position", "word", "other", "label")
PASSAGE_SIDE = -1  # In place of a question's number.


def texts(annotator: wnenrich.Annotator, record: wnenrich.Record) -> dict[int, wnenrich.Text]:
    pairs = list(annotator.annotate_records([record], jobs=1))
    return {PASSAGE_SIDE: pairs[0].passage, **{number: pair.question for number, pair in enumerate(pairs)}}


def links_between_lemmas(records: list[wnenrich.Record], annotator: wnenrich.Annotator) -> Iterator[tuple[int, ...]]:
    same = wnenrich.Annotator(rule="graded", min_strength=1)
    for passage, record in enumerate(records):
        forms = texts(same, record)
        for question, text in texts(annotator, record).items():
            for token, z in enumerate(text.z.tolist()):
                yield from ((passage, question, token, j) for j in z if j not in forms[question].z[token])


def in_context(text: wnenrich.Text, token: int) -> str:
    return " ".join([*text.tokens[max(0, token - 4) : token], f"[{text.tokens[token]}]", *text.tokens[token + 1 :][:4]])


def sample(records: list[wnenrich.Record], options: argparse.Namespace) -> None:
    rng, drawn = random.Random(options.seed), []
    annotators = {
        "graded": wnenrich.Annotator(rule="graded", min_strength=options.min_strength),
        "paper": wnenrich.Annotator(),
    }
    for rule, annotator in annotators.items():
        drawn += [(rule, *link) for link in rng.sample(list(links_between_lemmas(records, annotator)), options.links)]
    rng.shuffle(drawn)
    with options.labels.open("x", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(FIELDS)
        for number, (rule, passage, question, token, position) in enumerate(drawn):
            found = texts(annotators["paper"], records[passage])
            ends = (found[question], token), (found[PASSAGE_SIDE], position)
            writer.writerow([rule, passage, question, token, position, *(text.tokens[i] for text, i in ends), ""])
            print(number, " | ".join(in_context(*end) for end in ends))


def labelled(records: list[wnenrich.Record], labels: Path) -> tuple[np.ndarray, ...]:
    """For each line: its rule, its label, and its graded strength, or 0."""
    annotator, rows = wnenrich.Annotator(rule="graded", min_strength=0.01), []
    for row in csv.DictReader(labels.read_text().splitlines(), delimiter="\t"):
        text, token = texts(annotator, records[int(row["passage"])])[int(row["question"])], int(row["token"])
        assert text.tokens[token] == row["word"], f"{labels} was drawn from another file"
        strength = text.strengths[token][text.z[token] == int(row["position"])].sum()
        rows.append((row["rule"], bool(int(row["label"])), strength))
    return tuple(map(np.array, zip(*rows, strict=True)))


def score(records: list[wnenrich.Record], options: argparse.Namespace) -> None:
    rules, sensible, strengths = labelled(records, options.labels)
    kept = strengths >= wnenrich.Settings(rule="graded", min_strength=options.min_strength).min_strength
    for name, hits, least in [
        ("Sensible, of the paper rule's links", sensible[rules == "paper"], None),
        ("Sensible, of the graded rule's links", sensible[(rules == "graded") & kept], 75),
        ("Kept, of the paper rule's sensible links", kept[(rules == "paper") & sensible], 60),
    ]:
        show(f"{name} ({hits.sum()} of {len(hits)})", 100 * hits.mean(), "%", least=least)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["sample", "score"])
    parser.add_argument("data", help="a question-answering file")
    parser.add_argument("labels", type=Path)
    parser.add_argument("--links", type=int, default=200, help="how many to draw from each rule")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth passage")
    parser.add_argument("--min-strength", type=float)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    {"sample": sample, "score": score}[options.action](
        list(wnenrich.read_records(options.data))[:: options.every], options
    )
