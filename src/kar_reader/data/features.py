"""Input features that say how a token matches the other text of its pair."""

import numpy as np

from kar_reader.data.batch import Inputs, Texts
from kar_reader.data.lexicon import N_SHAPES, WordTable
from wnenrich import KINDS
from wnenrich.toolkit import Array

N_HOP_COUNTS = 6  # 0 to 4, and 5 or more.
N_FEATURES = N_SHAPES + 5 + N_HOP_COUNTS
_N_BREAKS = 4
_ONE_HOT = np.eye(N_HOP_COUNTS + 1, N_HOP_COUNTS, dtype=np.float32)


def count_features(inputs: Inputs) -> int:
    return N_FEATURES + len(KINDS) * inputs.is_graded + _N_BREAKS * inputs.line_breaks


def kind_features(passage: Texts, question: Texts) -> list[Array]:
    """For each token of the passages and of the questions: the root of its strongest link of each kind across."""
    sides = []
    for texts, ends in zip((passage, question), question.links[::-1], strict=True):
        strongest = np.zeros((*texts.words.shape, len(KINDS)), np.float32)
        np.maximum.at(strongest.ravel(), ends * len(KINDS) + question.kinds, np.sqrt(question.strengths))
        sides.append(strongest)
    return sides


def break_features(breaks: Array) -> Array:
    """From the line breaks before each token, (rows, length): whether it starts or ends a line, and a paragraph."""
    after = np.zeros_like(breaks)
    after[:, :-1] = breaks[:, 1:]
    return np.stack([breaks > 0, breaks > 1, after > 0, after > 1], -1, dtype=np.float32)


def match_features(table: WordTable, passage: Texts, question: Texts) -> list[Array]:
    """The passages' features (b, n, N_FEATURES) and the questions'. Their words are numbered as in `table`.

    They are: the word's shape; whether the other text has the same word, as written and in lower case;
    one over the word's count in the passage, alone and where it matches; the same for its most selective
    link to the other text; and its fewest hops to the other text, one-hot.
    """
    real = passage.mask[:, :, None] & question.mask[:, None, :]
    written = (passage.words[:, :, None] == question.words[:, None, :]) & real
    lower = table.lower_ids[passage.words]
    same = (lower[:, :, None] == table.lower_ids[question.words][:, None, :]) & real
    word_in_row = np.where(passage.mask, lower, -1) * len(lower) + np.arange(len(lower))[:, None]
    _, inverse, counts = np.unique(word_in_row, return_inverse=True, return_counts=True)
    rarities = 1 / counts[inverse].reshape(lower.shape), 1 / np.maximum(same.sum(axis=1), 1)
    sources, targets = question.links
    selectivity = 1 / np.bincount(sources)[sources]
    hops = np.minimum(question.hops, N_HOP_COUNTS - 1).astype(int)

    sides = []
    for texts, rarity, across, ends in zip((passage, question), rarities, (2, 1), (targets, sources), strict=True):
        most_selective, nearest = np.zeros(texts.words.shape), np.full(texts.words.shape, N_HOP_COUNTS)
        np.maximum.at(most_selective.ravel(), ends, selectivity)
        np.minimum.at(nearest.ravel(), ends, hops)
        matched = same.any(axis=across)
        features = np.empty((*texts.words.shape, N_FEATURES), np.float32)
        features[..., :N_SHAPES] = table.shapes.take(texts.words, axis=0)
        for column, values in enumerate([written.any(axis=across), matched, rarity, rarity * matched, most_selective]):
            features[..., N_SHAPES + column] = values
        features[..., -N_HOP_COUNTS:] = _ONE_HOT.take(nearest, axis=0)
        sides.append(features)
    return sides
