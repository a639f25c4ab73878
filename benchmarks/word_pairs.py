"""The graded rule against people's judgements of word pairs. docs/method.md has the command and the figures."""

import argparse
from pathlib import Path

import numpy as np

import wnenrich
from measure import show


def rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()]


def spearman(one: list[float], other: list[float]) -> float:
    def ranks(values: list[float]) -> np.ndarray:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        return (counts.cumsum() - (counts - 1) / 2)[places]

    return np.corrcoef(ranks(one), ranks(other))[0, 1]


def figures(folder: Path, wordnet: wnenrich.WordNet, min_strength: float | None = None) -> dict[str, float]:
    def correlation(name: str, kinds: set[str]) -> float:
        pairs = rows(folder / name)[1:]
        found = [wordnet.relate(word, other, min_strength=0) for word, other, _ in pairs]
        strengths = [link.strength if link and link.kind in kinds else 0 for link in found]
        return spearman(strengths, [float(rating) for _, _, rating in pairs])

    def share(name: str, label: str, kind: str | None = None) -> float:
        pairs = [(word[:-2], other[:-2]) for word, other, _, own in rows(folder / name) if own == label]
        found = [wordnet.relate(*pair, min_strength=min_strength) for pair in pairs]
        return 100 * np.mean([link is not None and kind in (None, link.kind) for link in found])

    return {
        "SimLex-999, Spearman, antonyms as 0": correlation("simlex-999.tsv", set(wnenrich.KINDS) - {"antonym"}),
        "HyperLex, Spearman, hypernyms and synonyms": correlation("hyperlex.txt", {"hypernym", "synonym"}),
        "BLESS hypernyms found as such, %": share("bless.tsv", "hyper", "hypernym"),
        "BLESS random nouns linked, %": share("bless.tsv", "random-n"),
        "BLESS siblings linked, %": share("bless.tsv", "coord"),
        "EVALution antonyms found as such, %": share("evalution.tsv", "antonym", "antonym"),
        "EVALution synonyms linked, %": share("evalution.tsv", "synonym"),
        "EVALution synonyms taken for antonyms, %": share("evalution.tsv", "synonym", "antonym"),
    }


TARGETS = {"SimLex": {"least": 0.65}, "BLESS hypernyms": {"least": 70}, "BLESS random": {"most": 2}}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with simlex-999.tsv, hyperlex.txt, bless.tsv and evalution.tsv")
    for name, value in figures(parser.parse_args().folder, wnenrich.WordNet()).items():
        show(name, value, "", **next((target for start, target in TARGETS.items() if name.startswith(start)), {}))
