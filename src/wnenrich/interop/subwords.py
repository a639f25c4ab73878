"""Links between the positions of a Hugging Face tokenizer's encoding.

Two subwords are linked if they overlap two linked tokens, at the fewest hops among those.
"""

from itertools import chain
from typing import Any

import numpy as np

from wnenrich.store.pairs import Pair, Text
from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.errors import InputError
from wnenrich.toolkit.jit import kernel

NO_LINK = -1
_SIDES = {0: 0, 1: 1, None: -1}


def subword_ranges(
    pair: Pair, encoding: Any, *, question_first: bool = True, is_split_into_words: bool = False
) -> tuple[Array, Array]:
    """For the passage and for the question, (tokens, 2): the positions that overlap each token, end excluded.

    A token outside the window gets (0, 0).

    encoding: one window, as in `tokenizer(question, passage)` or item i of a batch's encoding.
    question_first: False if the passage was the tokenizer's first text, or its only one.
    is_split_into_words: True if the tokenizer was given the pair's tokens, and not its texts.
    """
    encoding = _one_window(encoding)
    length = len(encoding)
    if is_split_into_words:  # Offsets then restart in each word, so positions count words, not characters.
        spans = np.array([(word or 0, (word or 0) + 1) for word in encoding.word_ids], np.int32).reshape(length, 2)
    else:
        spans = np.fromiter(chain.from_iterable(encoding.offsets), np.int32, 2 * length).reshape(length, 2)
    sides = np.fromiter(map(_SIDES.__getitem__, encoding.sequence_ids), np.int8, length)
    sides[np.frombuffer(bytes(encoding.attention_mask), np.uint8) == 0] = -1

    def covering(text: Text, side: int) -> Array:
        starts, ends, size = text.starts, text.ends, len(text.text)
        if is_split_into_words:
            starts, size = np.arange(len(text), dtype=np.int32), len(text)
            ends = starts + 1
        found = np.zeros((len(text), 2), np.int32)
        furthest = _cover(spans, sides, side, starts, ends, found)
        if furthest < 0:
            raise InputError(
                "This encoding's offsets restart. If it was made from tokens, pass is_split_into_words=True."
            )
        if furthest > size:
            raise InputError(
                "This encoding runs past the end of the pair's text. Encode the pair's own question and "
                f"passage; if their order is the other way round, pass question_first={not question_first}."
            )
        return found

    return covering(pair.passage, int(question_first)), covering(pair.question, int(not question_first))


def subword_matrix(
    pair: Pair, encoding: Any, *, question_first: bool = True, is_split_into_words: bool = False
) -> Array:
    """(length, length) int8: the hops from each position to each passage position, or -1 for no link.

    The arguments are those of `subword_ranges`.
    """
    encoding = _one_window(encoding)
    sides = subword_ranges(pair, encoding, question_first=question_first, is_split_into_words=is_split_into_words)
    matrix = np.full((len(encoding), len(encoding)), NO_LINK, np.int8)
    for text, sources in zip((pair.passage, pair.question), sides, strict=True):
        _connect(sources, sides[0], text.z.offsets, text.z.values, text.hops.values, matrix)
    return matrix


def subword_links(
    pair: Pair, encoding: Any, *, question_first: bool = True, is_split_into_words: bool = False
) -> tuple[Array, Array]:
    """As `subword_matrix`, but a (2, n_links) int64 edge list, sorted, and its hop counts."""
    matrix = subword_matrix(pair, encoding, question_first=question_first, is_split_into_words=is_split_into_words)
    cells = np.flatnonzero(matrix != NO_LINK)
    return np.array(np.divmod(cells, len(matrix))), matrix.take(cells).view(np.uint8)


def _one_window(encoding: Any) -> Any:
    windows = getattr(encoding, "encodings", [encoding])
    if not windows or not hasattr(windows[0], "offsets"):
        raise InputError("This encoding has no offsets. Pass what a fast tokenizer returns.")
    if len(windows) > 1:
        raise InputError(f"This encoding holds {len(windows)} windows. Pass one at a time, as encoding[i].")
    return windows[0]


@kernel
def _cover(spans: Array, sides: Array, side: int, starts: Array, ends: Array, covering: Array) -> int:
    """Set `covering[token]` to the range of the subwords that overlap it.

    Returns the last subword's end, or -1 if a later subword starts again from 0.
    """
    first = furthest = 0
    for subword in range(len(spans)):
        begin, end = spans[subword, 0], spans[subword, 1]
        if sides[subword] != side or begin == end:
            continue
        if begin == 0 and furthest > 1:  # The bytes of a first character all span (0, 1).
            return -1
        furthest = max(furthest, end)
        while first < len(ends) and ends[first] <= begin:
            first += 1
        token = first
        while token < len(starts) and starts[token] < end:
            if covering[token, 1] == 0:
                covering[token, 0] = subword
            covering[token, 1] = subword + 1
            token += 1
    return furthest


@kernel
def _connect(sources: Array, targets: Array, offsets: Array, z: Array, hops: Array, matrix: Array) -> None:
    for token in range(len(sources)):
        for i in range(sources[token, 0], sources[token, 1]):
            for link in range(offsets[token], offsets[token + 1]):
                for j in range(targets[z[link], 0], targets[z[link], 1]):
                    if i != j and (matrix[i, j] == NO_LINK or hops[link] < matrix[i, j]):
                        matrix[i, j] = hops[link]
