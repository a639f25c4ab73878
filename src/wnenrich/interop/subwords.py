"""Links between the positions of a Hugging Face tokenizer's encoding.

Two subwords are linked if they overlap two linked tokens, by the best link among those: the one with the fewest
hops or, under the graded rule, the strongest.
"""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from wnenrich.interop.rows import texts_of
from wnenrich.store.pairs import Pair, Text
from wnenrich.text.plain import plain
from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.errors import InputError, SettingsError
from wnenrich.toolkit.jit import kernel

NO_LINK = -1
_SIDES = {0: 0, 1: 1, None: -1}
_DECISIVE_VOTES = 3

Linked = Pair | Mapping[str, Any]


def subword_ranges(
    pair: Linked, encoding: Any, *, question_first: bool = True, is_split_into_words: bool = False
) -> tuple[Array, Array]:
    """For the passage and for the question, (tokens, 2): the positions that overlap each token, end excluded.

    A token outside the window gets (0, 0).

    pair: a `Pair`, or a row that `LinkColumns` has added to.
    encoding: one window, as in `tokenizer(question, passage)` or item i of a batch's encoding.
    question_first: False if the passage was the tokenizer's first text, or its only one.
    is_split_into_words: True if the tokenizer was given the pair's tokens, and not its texts.
    """
    return _ranges(*_texts(pair), _one_window(encoding), question_first, is_split_into_words)


def subword_matrix(
    pair: Linked,
    encoding: Any,
    attribute: str = "hops",
    *,
    question_first: bool = True,
    is_split_into_words: bool = False,
) -> Array:
    """(length, length): an attribute of the link from each position to each passage position.

    attribute: "hops" or "kinds", as int8 with -1 for no link; or "strengths", as float32 with 0 for no link.

    The other arguments are those of `subword_ranges`.
    """
    best, values = _best_links(pair, encoding, attribute, question_first, is_split_into_words)
    no_link = np.float32(0) if attribute == "strengths" else np.int8(NO_LINK)
    matrix, cells = np.full(best.shape, no_link), np.flatnonzero(best != NO_LINK)
    matrix.put(cells, values.take(best.take(cells)))
    return matrix


def subword_links(
    pair: Linked,
    encoding: Any,
    attribute: str = "hops",
    *,
    question_first: bool = True,
    is_split_into_words: bool = False,
) -> tuple[Array, Array]:
    """As `subword_matrix`, but a (2, n_links) int64 edge list, sorted, and each edge's attribute."""
    best, values = _best_links(pair, encoding, attribute, question_first, is_split_into_words)
    cells = np.flatnonzero(best != NO_LINK)
    return np.array(np.divmod(cells, len(best))), values.take(best.take(cells))


def _texts(pair: Linked) -> tuple[Text, Text]:
    if isinstance(pair, Pair):
        return pair.passage, pair.question
    if isinstance(pair, Mapping):
        return texts_of(pair)
    raise InputError(f"Pass a Pair, or a row that `LinkColumns` has added to, and not a {type(pair).__name__}.")


def _best_links(pair: Linked, encoding: Any, attribute: str, *order: bool) -> tuple[Array, Array]:
    """(length, length): the number of the link between two positions, or -1. And each link's attribute."""
    texts, encoding = _texts(pair), _one_window(encoding)
    if attribute == "z":
        raise SettingsError("Choose the attribute hops, kinds or strengths.")
    values = np.concatenate([text.column(attribute).values for text in texts])
    sides = _ranges(*texts, encoding, *order)
    ranks = [text.hops.values if text.strengths is None else -text.strengths.values for text in texts]
    rank, best = np.concatenate(ranks, dtype=np.float32), np.full((len(encoding), len(encoding)), NO_LINK, np.int32)
    for text, sources, first in zip(texts, sides, (0, len(ranks[0])), strict=True):
        _connect(sources, sides[0], text.z.offsets, text.z.values, first, rank, best)
    return best, values


def _ranges(
    passage: Text, question: Text, encoding: Any, question_first: bool, is_split_into_words: bool
) -> tuple[Array, Array]:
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
            raise _mismatch("runs past the end of the pair's text", question_first)
        return found

    found = covering(passage, int(question_first)), covering(question, int(not question_first))
    texts = (question, passage) if question_first else (passage, question)
    if _is_swapped(encoding, sides, texts, is_split_into_words):
        raise _mismatch("has the pair's texts in the other order", question_first)
    return found


def _mismatch(what: str, question_first: bool) -> InputError:
    return InputError(
        f"This encoding {what}. Encode the pair's own question and passage; "
        f"if their order is the other way round, pass question_first={not question_first}."
    )


def _is_swapped(encoding: Any, sides: Array, texts: tuple[Text, Text], is_split_into_words: bool) -> bool:
    """Whether the subwords spell the texts better in the other order. A vote, as tokenizers respell some letters."""
    votes, subwords = 0, encoding.tokens
    for position in np.flatnonzero(sides >= 0).tolist():
        (start, end), side = encoding.token_to_chars(position), sides[position]
        for text, vote in ((texts[side], -1), (texts[1 - side], 1)):
            source = text.text
            if is_split_into_words:
                source = "".join(text.tokens[encoding.token_to_word(position) :][:1])
            piece = source[start:end].strip().lower()
            if piece and end <= len(source) and plain(piece) in plain(subwords[position].lower()):
                votes += vote
        if abs(votes) >= _DECISIVE_VOTES:
            break
    return votes > 0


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
def _connect(sources: Array, targets: Array, offsets: Array, z: Array, first: int, ranks: Array, best: Array) -> None:
    """Put the links of one text, numbered from `first`, in each cell of `best` that has none of a lower rank."""
    for token in range(len(sources)):
        for i in range(sources[token, 0], sources[token, 1]):
            for link in range(offsets[token], offsets[token + 1]):
                for j in range(targets[z[link], 0], targets[z[link], 1]):
                    if i != j and (best[i, j] == NO_LINK or ranks[first + link] < ranks[best[i, j]]):
                        best[i, j] = first + link
