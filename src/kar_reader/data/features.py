"""Input features that say how a token matches the other text of its pair."""

import numpy as np

from kar_reader.data.lexicon import N_SHAPES, WordTable
from wnenrich.toolkit import Array

N_HOP_COUNTS = 6  # 0 to 4, and 5 or more.
N_FEATURES = N_SHAPES + 5 + N_HOP_COUNTS


def match_features(
    table: WordTable, words: tuple[Array, Array], masks: tuple[Array, Array], links: Array, hops: Array
) -> list[Array]:
    """The passages' features (b, n, N_FEATURES) and the questions'. `links` go from questions to passages.

    They are: the word's shape; whether the other text has the same word, as written and in lower case;
    one over the word's count in the passage, alone and where it matches; the same for its most selective
    link to the other text; and its fewest hops to the other text, one-hot.
    """
    passage, question = words
    real = masks[0][:, :, None] & masks[1][:, None, :]
    written = (passage[:, :, None] == question[:, None, :]) & real
    lower = table.lower_ids[passage]
    same = (lower[:, :, None] == table.lower_ids[question][:, None, :]) & real
    keys = np.where(masks[0], lower, -1) * len(lower) + np.arange(len(lower))[:, None]
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    rarities = 1 / counts[inverse].reshape(passage.shape), 1 / np.maximum(same.sum(axis=1), 1)
    fan_out = np.bincount(links[0], minlength=question.size)[links[0]]

    sides = []
    for ids, rarity, across, ends in zip(words, rarities, (2, 1), links[::-1], strict=True):
        matched = same.any(axis=across)
        selective = np.zeros(ids.size)
        np.maximum.at(selective, ends, 1 / fan_out)
        nearest = np.full(ids.size, N_HOP_COUNTS)
        np.minimum.at(nearest, ends, np.minimum(hops, N_HOP_COUNTS - 1).astype(int))
        columns = [written.any(axis=across), matched, rarity, rarity * matched, selective.reshape(ids.shape)]
        one_hot = np.eye(N_HOP_COUNTS + 1, N_HOP_COUNTS, dtype=np.float32).take(nearest.reshape(ids.shape), axis=0)
        sides.append(
            np.concatenate([table.shapes.take(ids, axis=0), np.stack(columns, -1), one_hot], -1, dtype=np.float32)
        )
    return sides
