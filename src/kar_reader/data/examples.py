"""Annotated pairs as flat arrays, and the windows that a model reads them in."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from wnenrich import Pair, Text
from wnenrich.toolkit import Array, offsets_of

_OPEN_TAGS = "JJ JJR JJS NN NNP NNPS NNS RB RBR RBS RP VB VBD VBG VBN VBP VBZ"
_OTHER_TAGS = "CC CD DT EX FW IN LS MD PDT POS PRP PRP$ SYM TO UH WDT WP WP$ WRB , . : $"
PENN_TAGS = _OPEN_TAGS.split() + _OTHER_TAGS.split()
N_TAGS = len(PENN_TAGS) + 1
NO_ANSWER = -1

_EMPTY_WINDOWS = 2  # For each question on a long passage, how many windows without its answer are trained on.


class Windows(NamedTuple):
    """Window i is tokens `starts[i]` to `starts[i] + lengths[i]` of the passage of pair `pairs[i]`.

    `first` and `last` are the answer's tokens, counted from the window's start, or NO_ANSWER.
    """

    pairs: Array
    starts: Array
    lengths: Array
    first: Array
    last: Array

    def take(self, rows: Array) -> "Windows":
        return Windows(*(column[rows] for column in self))

    @classmethod
    def of(cls, rows: Sequence[tuple[int, ...]]) -> "Windows":
        return cls(*np.array(rows, np.int64).reshape(-1, len(cls._fields)).T)


class Examples:
    """Pair i has the texts `passages[i]` and `questions[i]`; text t has the tokens `offsets[t]` to `offsets[t + 1]`.

    Token k links to the passage positions `z[link_offsets[k]:link_offsets[k + 1]]`, within `chi` hops.
    """

    def __init__(self, pairs: Sequence[Pair], chi: int) -> None:
        self.pairs = pairs
        texts: dict[int, Text] = {id(text): text for pair in pairs for text in (pair.passage, pair.question)}
        numbers = dict(zip(texts, count()))
        self.passages = np.array([numbers[id(pair.passage)] for pair in pairs], np.int64)
        self.questions = np.array([numbers[id(pair.question)] for pair in pairs], np.int64)
        every = texts.values()
        self.offsets = offsets_of([len(text) for text in every])

        word_ids: dict[str, int] = defaultdict(count().__next__)
        self.word_ids = _ids(word_ids, (text.tokens for text in every))
        self.words = list(word_ids)
        self.tag_ids = _ids(defaultdict(int, zip(PENN_TAGS, count(1))), (text.tags for text in every))
        parsed = all(text.heads is not None for text in every)
        self.heads = _joined(text.heads for text in every) if parsed else None

        hops = _joined(text.hops.values for text in every)
        ends = offsets_of(_joined(text.z.offsets[1:] - text.z.offsets[:-1] for text in every))
        self.link_offsets = offsets_of(hops <= chi)[ends]
        self.z = _joined(text.z.values for text in every)[hops <= chi]
        self.hops = hops[hops <= chi].astype(np.uint8)

    def reading_windows(self, size: int) -> Windows:
        """Overlapping windows that cover each passage, in order, marked with the pair's first placed answer."""
        rows = []
        for i, pair in enumerate(self.pairs):
            length, (first, last) = min(size, len(pair.passage)), _span(pair)
            for start in window_starts(len(pair.passage), size):
                inside = start <= first and last < start + length
                rows.append((i, start, length, *((first - start, last - start) if inside else (NO_ANSWER,) * 2)))
        return Windows.of(rows)

    def training_windows(self, size: int, seed: int) -> tuple[Windows, Counter[str]]:
        """For each usable pair, a window with its answer and a few without. Also counts the unusable, by reason."""
        random = np.random.default_rng(seed)
        rows: list[tuple[int, ...]] = []
        unusable: Counter[str] = Counter()
        for i, pair in enumerate(self.pairs):
            total, (first, last) = len(pair.passage), _span(pair)
            length = min(size, total)
            if reason := _why_unusable(pair, first, last - first + 1 > size):
                unusable[reason] += 1
                continue
            if pair.answers:
                low, high = max(0, last + 1 - length), min(first, total - length)
                start = low if low == high else int(random.integers(low, high + 1))
                rows.append((i, start, length, first - start, last - start))
            empty = [start for start in window_starts(total, size) if last < start or start + length <= first]
            if len(empty) > _EMPTY_WINDOWS:
                empty = random.choice(empty, _EMPTY_WINDOWS, replace=False).tolist()
            rows += [(i, start, length, NO_ANSWER, NO_ANSWER) for start in empty]
        return Windows.of(rows), unusable


def window_starts(total: int, size: int) -> list[int]:
    """Evenly spread windows that overlap by at least a quarter."""
    if total <= size:
        return [0] if total else []
    steps = -(-(total - size) // (size * 3 // 4))
    return [(total - size) * step // steps for step in range(steps + 1)]


def _span(pair: Pair) -> tuple[int, int]:
    for answer in pair.answers or ():
        if answer.first_token is not None and answer.last_token is not None:
            return answer.first_token, answer.last_token
    return NO_ANSWER, NO_ANSWER


def _why_unusable(pair: Pair, first: int, too_long: bool) -> str | None:
    if pair.answers is None:
        return "unlabelled"
    if not len(pair.passage) or not len(pair.question):
        return "with an empty passage or question"
    if pair.answers and first == NO_ANSWER:
        return "whose answer is not in the passage"
    return "whose answer is longer than a window" if too_long else None


def _ids(numbers: dict[str, int], texts: Iterable[list[str]]) -> Array:
    return np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.int32)


def _joined(arrays: Iterable[Array | None]) -> Array:
    return np.concatenate([np.zeros(0, np.uint8), *(array for array in arrays if array is not None)])
