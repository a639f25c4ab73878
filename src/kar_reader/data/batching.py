"""Choosing the windows that share a batch."""

import numpy as np

from kar_reader.data.collate import Collator
from kar_reader.data.windows import Windows
from wnenrich.toolkit import Array

_BATCHES_SORTED_TOGETHER = 64
_NARROWEST = 32
_FEWEST_TOKENS = 256  # A smaller batch would not repay its thread.


def shuffled_batches(lengths: Array, size: int, random: np.random.Generator) -> list[Array]:
    """Rows of like length, sorted within random pools so that a batch seldom repeats a passage."""
    order = random.permutation(len(lengths))
    pools = np.split(order, range(size * _BATCHES_SORTED_TOGETHER, len(order), size * _BATCHES_SORTED_TOGETHER))
    order = np.concatenate([pool[lengths[pool].argsort(kind="stable")] for pool in pools])
    batches = np.split(order, range(size, len(order), size))
    return [batches[i] for i in random.permutation(len(batches))]


def sorted_batches(collator: Collator, windows: Windows, tokens: int, size: int | None = None) -> list[Array]:
    """Rows by falling length, with those of one passage together: `size` a batch, or else about `tokens` tokens."""
    if len(windows.examples) == 1:
        return [np.zeros(1, int)]
    widths = collator.widths(windows)
    order = np.lexsort((windows.starts, collator.examples.passages[windows.examples], -widths))
    # What would fill just one batch goes in two, to be read side by side.
    tokens = min(tokens, max(_FEWEST_TOKENS, len(widths) * widths.max(initial=0) // 2))
    batches = []
    while len(order):
        rows = size or max(1, tokens // max(_NARROWEST, widths[order[0]]))
        batches.append(order[:rows])
        order = order[rows:]
    return batches
