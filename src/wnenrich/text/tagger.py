"""Penn tags from the weights of NLTK's averaged perceptron.

The weights have three decimals, so they are kept and summed as exact integers.
scripts/build_data.py lays out the tables; in each, row or id 0 stands for "unknown".
"""

from functools import cache

import numpy as np

from wnenrich.text.plain import SENTENCE_ENDS, plain_tokens
from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.files import DATA
from wnenrich.toolkit.jit import kernel
from wnenrich.toolkit.spelling import Table, hashes_of, spell

WIDTH = 48  # The 45 tags, padded to suit vector instructions.
PADDING = ("-START-", "-START2-", "-END-", "-END2-")

# What the kernel knows of a word.
_FIXED_TAG, _ENDS_SENTENCE, _SUFFIX, _INITIAL, _FORM, _FORM_SUFFIX = range(6)
_WORST = -(2**31)


class Tagger:
    def __init__(self) -> None:
        with np.load(DATA / "tagger.npz") as archive:
            self.tags: list[str] = str(archive["tags"].data, "utf-8").split("\n")
            keys = str(archive["keys"].data, "utf-8").split("\n")
            self._keys = Table.of(hashes_of(spell(keys)))
            self._fixed_tags = archive["fixed_tags"]
            self._key_rows, self._history_rows = archive["key_rows"], archive["history_rows"]
            self._pair_rows = np.zeros((len(keys) + 1, WIDTH), np.int32)
            self._pair_rows.put(archive["pair_places"], archive["pair_rows"])
            places = archive["weight_gaps"].cumsum(dtype=np.intp)
            self._weights = np.zeros((places[-1] // WIDTH + 1, WIDTH), np.int32)
            self._weights.put(places, archive["weights"])
        self._ends_sentence = np.zeros(len(keys) + 1, np.bool_)
        self._ends_sentence[self._keys.find(hashes_of(spell(list(SENTENCE_ENDS))))] = True

    def tag(self, offsets: Array, words: list[str], word_ids: Array, *, plainly: bool = False) -> Array:
        """Each token's index in `tags`. `plainly` tags the texts as if they were in plain spelling."""
        if plainly:
            words, word_ids = plain_tokens(offsets, words, word_ids)
        written = spell([*words, *PADDING])
        forms = spell([*[word.lower() if word.isalpha() else _form(word) for word in words], *PADDING])
        parts = [hashes_of(written), hashes_of(written, last=3), hashes_of(written, first=1)]
        ids = self._keys.find(np.concatenate([*parts, hashes_of(forms), hashes_of(forms, last=3)])).reshape(5, -1)
        known = np.stack([self._fixed_tags[ids[0]], self._ends_sentence[ids[0]], *ids[1:]], 1, dtype=np.int32)
        tag_ids = np.empty(len(word_ids), np.int32)
        tables = self._key_rows, self._pair_rows, self._history_rows, self._weights
        _tag(offsets, word_ids, known, *tables, len(self.tags), tag_ids)
        return tag_ids


def _form(word: str) -> str:
    if "-" in word and word[0] != "-":
        return "!HYPHEN"
    if word[:1].isdigit():
        return "!YEAR" if len(word) == 4 and word.isdigit() else "!DIGITS"
    return word.lower()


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
