"""The graded rule beside the paper's, and word similarity beside NLTK's."""

import random
import statistics
from argparse import Namespace
from itertools import islice, product
from pathlib import Path

import wnenrich
from measure import process, program, seconds, show, timed

NLTK_PAIRS = 3000
MATRIX_WORDS = 2000


def main(files: dict[str, Path], options: Namespace, scratch: Path) -> None:
    for name in ("pair", "manual", "long", "train"):
        annotate = program("wnenrich"), "annotate", files[name], "-o", scratch / name
        paper = timed(f"annotate: {name}", process(*annotate))
        graded = timed(f"annotate --rule graded: {name}", process(*annotate, "--rule", "graded"), paper=paper)
    show("graded over paper, on train", graded.seconds / paper.seconds, "times", most=2)
    show("graded, peak memory on train", graded.megabytes, "MB", most=700)
    timed("explain --rule graded", process(program("wnenrich"), "explain", "animal", "parrot", "--rule", "graded"))
    timed("similarity, as a command", process(program("wnenrich"), "similarity", "dog", "cat"))

    annotator = wnenrich.Annotator(rule="graded")
    records = list(islice(wnenrich.read_records(files["dev"]), 1000))
    texts = [(record.context, record.questions[0].text) for record in records]
    annotator.annotate(*texts[0])
    show("one graded pair, warm", 1e3 * statistics.median(seconds(annotator.annotate, *t) for t in texts), "ms", most=1)

    # Distinct nouns and verbs of running text.
    analysed = [pair.passage for pair in annotator.annotate_records(records)]
    rows = (row for text in analysed for row in zip(text.tokens, text.supersenses, strict=True))
    words = sorted({token.lower() for token, name in rows if name and name.startswith(("noun", "verb"))})
    time_similarity(annotator.wordnet, words)


def time_similarity(wordnet: wnenrich.WordNet, vocabulary: list[str]) -> None:
    from nltk.corpus import wordnet as nltk_wordnet

    def with_nltk(word: str, other: str) -> float | None:
        pairs = (pair for c in "nv" for pair in product(nltk_wordnet.synsets(word, c), nltk_wordnet.synsets(other, c)))
        return max((one.wup_similarity(two) for one, two in pairs), default=None)

    rng = random.Random(0)
    words, others = (rng.choices(vocabulary, k=NLTK_PAIRS) for _ in range(2))
    expected = list(map(with_nltk, words, others))  # This also warms NLTK's caches.
    found = wordnet.similarity(words, others).tolist()
    assert all(score is None or abs(score - ours) < 1e-9 for score, ours in zip(expected, found, strict=True))

    nltk_rate = NLTK_PAIRS / seconds(lambda: list(map(with_nltk, words, others)))
    rate = NLTK_PAIRS / statistics.median(seconds(wordnet.similarity, words, others) for _ in range(5))
    matrix = seconds(wordnet.similarity_matrix, words[:MATRIX_WORDS], others[:MATRIX_WORDS])
    show("NLTK's wup_similarity, warm", nltk_rate, "pairs/s")
    show(f"similarity of {NLTK_PAIRS:,} pairs, over NLTK", rate / nltk_rate, "times", least=300)
    show(
        f"similarity_matrix of {MATRIX_WORDS:,} squared, over NLTK",
        MATRIX_WORDS**2 / matrix / nltk_rate,
        "times",
        least=1000,
    )
    show("relate, warm", NLTK_PAIRS / seconds(lambda: list(map(wordnet.relate, words, others))), "pairs/s")
