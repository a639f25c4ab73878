"""Phi(w): the synsets that the link rule gives each token."""

from functools import partial
from itertools import compress

import numpy as np

from wnenrich.arrays import Array, Ragged, number, offsets_of
from wnenrich.memo import Memo
from wnenrich.settings import Settings
from wnenrich.text.tokens import Tokens
from wnenrich.wordnet.index import CLASSES
from wnenrich.wordnet.lexicon import WordNet

_CLASS_OF_TAG = {"NN": 0, "VB": 1, "JJ": 2, "RB": 3, "RP": 3}
_CLOSED_CLASS = len(CLASSES)


class Senses:
    def __init__(self, wordnet: WordNet, settings: Settings) -> None:
        self._wordnet = wordnet
        self._stop_words = frozenset(settings.stop_words)
        self._by_class = [Memo(partial(self.of_word, word_class)) for word_class in CLASSES]

    def of_word(self, word_class: str, word: str) -> bytes:
        """Phi of a word of an open class, as packed int32."""
        word = word.lower()
        if word in self._stop_words:
            return b""
        return self._wordnet.packed_senses(word, word_class) or self._wordnet.packed_senses(word, CLASSES)

    def of_tokens(self, tokens: Tokens) -> tuple[list[bytes], Array]:
        """The distinct sets of synsets, of which the first is empty, and each token's index among them."""
        classes = np.array([_CLASS_OF_TAG.get(tag[:2], _CLOSED_CLASS) for tag in tokens.tags], np.intp)
        cells = (classes * len(tokens.words)).take(tokens.tag_ids) + tokens.word_ids
        table = np.zeros((_CLOSED_CLASS + 1, len(tokens.words)), np.int32)
        table.put(cells, 1)
        table[_CLOSED_CLASS] = 0
        found = [b""]
        for memo, row in zip(self._by_class, table, strict=False):
            found += map(memo.__getitem__, compress(tokens.words, row.tolist()))
        sets, ids = number(found)
        table[table != 0] = ids[1:]
        return sets, table.take(cells)


def unpack_sets(sets: list[bytes]) -> Ragged:
    return Ragged(offsets_of(list(map(len, sets))) // 4, np.frombuffer(bytearray().join(sets), np.int32))
