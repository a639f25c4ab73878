"""Penn tags from the weights of NLTK's averaged perceptron.

The weights have three decimals, so they are kept and summed as exact integers.
scripts/build_data.py lays out the tables; in each, row or id 0 stands for "unknown".
"""

import struct
from functools import cache

import numpy as np

from wnenrich.arrays import Array
from wnenrich.files import DATA
from wnenrich.jit import kernel
from wnenrich.memo import Memo

WIDTH = 48  # The 45 tags, padded to suit vector instructions.
PADDING = ("-START-", "-START2-", "-END-", "-END2-")

# What the kernel knows of a word.
_FIXED_TAG, _ENDS_SENTENCE, _SUFFIX, _INITIAL, _FORM, _FORM_SUFFIX = range(6)
_WORST = -(2**31)
_pack = struct.Struct("6i").pack


class Tagger:
    def __init__(self) -> None:
        with np.load(DATA / "tagger.npz") as archive:
            self.tags: list[str] = str(archive["tags"].data, "utf-8").split("\n")
            keys = str(archive["keys"].data, "utf-8").split("\n")
            self._ids = dict(zip(keys, range(1, len(keys) + 1), strict=True))
            self._fixed_tags = archive["fixed_tags"].tolist()
            self._key_rows, self._history_rows = archive["key_rows"], archive["history_rows"]
            self._pair_rows = np.zeros((len(keys) + 1, WIDTH), np.int32)
            self._pair_rows.put(archive["pair_places"], archive["pair_rows"])
            places = archive["weight_gaps"].cumsum(dtype=np.intp)
            self._weights = np.zeros((places[-1] // WIDTH + 1, WIDTH), np.int32)
            self._weights.put(places, archive["weights"])
        self._describe = Memo(self._description).__getitem__
        self._padding = [_pack(0, 0, 0, 0, self._ids.get(form, 0), self._ids.get(form[-3:], 0)) for form in PADDING]

    def _description(self, word: str) -> bytes:
        if "-" in word and word[0] != "-":
            form = "!HYPHEN"
        elif word[:1].isdigit():
            form = "!YEAR" if len(word) == 4 and word.isdigit() else "!DIGITS"
        else:
            form = word.lower()
        find = self._ids.get
        fixed = self._fixed_tags[find(word, 0)]
        ends = word in (".", "?", "!")
        return _pack(fixed, ends, find(word[-3:], 0), find(word[:1], 0), find(form, 0), find(form[-3:], 0))

    def tag(self, offsets: Array, words: list[str], word_ids: Array) -> Array:
        """Each token's index in `tags`."""
        known = np.frombuffer(b"".join([*map(self._describe, words), *self._padding]), np.int32).reshape(-1, 6)
        tag_ids = np.empty(len(word_ids), np.int32)
        tables = self._key_rows, self._pair_rows, self._history_rows, self._weights
        _tag(offsets, word_ids, known, *tables, len(self.tags), tag_ids)
        return tag_ids


@cache
def load_tagger() -> Tagger:
    return Tagger()


@kernel
def _tag(
    offsets: Array,
    word_ids: Array,
    known: Array,
    key_rows: Array,
    pair_rows: Array,
    history_rows: Array,
    weights: Array,
    n_tags: int,
    tag_ids: Array,
) -> None:
    padding = len(known) - len(PADDING)
    for text in range(len(offsets) - 1):
        start = offsets[text]
        while start < offsets[text + 1]:
            end = start + 1
            while end < offsets[text + 1] and not known[word_ids[end - 1], _ENDS_SENTENCE]:
                end += 1
            tag1, tag2 = n_tags, n_tags + 1  # The tags and the words one and two places back.
            back1, back2 = padding + 1, padding
            for i in range(start, end):
                word = word_ids[i]
                tag = known[word, _FIXED_TAG]
                if tag < 0:
                    next1 = word_ids[i + 1] if i + 1 < end else padding + 2
                    next2 = word_ids[i + 2] if i + 2 < end else padding + 4 + i - end
                    rows = (
                        history_rows[tag1, tag2, 0],
                        history_rows[tag1, tag2, 1],
                        history_rows[tag1, tag2, 2],
                        history_rows[tag1, tag2, 3],
                        pair_rows[known[word, _FORM], tag1],
                        key_rows[known[word, _SUFFIX], 0],
                        key_rows[known[word, _INITIAL], 1],
                        key_rows[known[word, _FORM], 2],
                        key_rows[known[back1, _FORM], 3],
                        key_rows[known[back1, _FORM_SUFFIX], 4],
                        key_rows[known[back2, _FORM], 5],
                        key_rows[known[next1, _FORM], 6],
                        key_rows[known[next1, _FORM_SUFFIX], 7],
                        key_rows[known[next2, _FORM], 8],
                    )
                    # One maximum finds the tag in the low bits. Ties go to the later tag, as in NLTK.
                    best = np.int32(_WORST)
                    for k in range(WIDTH):
                        score = 0
                        for row in rows:
                            score += weights[np.uint32(row), k]
                        best = max(best, np.int32(score * 64 + k if k < n_tags else _WORST))
                    tag = best & 63
                tag_ids[i] = tag
                tag1, tag2, back1, back2 = tag, tag1, word, back1
            start = end
