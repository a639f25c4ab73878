"""Phi(w): the synsets that the link rule gives each token."""

from functools import lru_cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from wnenrich.arrays import Array, Ragged, number, offsets_of, ranges
from wnenrich.memo import Memo
from wnenrich.settings import Settings
from wnenrich.text.tokens import Tokens
from wnenrich.wordnet.index import CLASSES
from wnenrich.wordnet.lexicon import WordNet, unpack_senses
from wnenrich.wordnet.phrases import PhraseFinder

_CLASS_OF_TAG = {"NN": 0, "VB": 1, "JJ": 2, "RB": 3, "RP": 3}
_CLOSED_CLASS = len(CLASSES)


class TokenSenses(NamedTuple):
    """Token t has the synsets `sets[ids[t]]`, of which `sets[own_ids[t]]` are not a phrase's. Set 0 is empty.

    Phrase i is the tokens `phrase_starts[i]` to `phrase_starts[i] + phrase_lengths[i]`.
    """

    sets: Ragged
    ids: Array
    own_ids: Array
    phrase_starts: Array = np.zeros(0, np.int32)
    phrase_lengths: Array = np.zeros(0, np.int32)


class Senses:
    def __init__(self, wordnet: WordNet, settings: Settings) -> None:
        self._wordnet, self._settings = wordnet, settings
        self._stop_words = frozenset(settings.stop_words)
        classes = CLASSES if settings.tag_filter else [CLASSES]
        self._by_class = [Memo(partial(self.of_word, word_class)) for word_class in classes]
        self._of_phrase = Memo(partial(self._look_up, CLASSES))
        self._phrases = _phrase_finder(wordnet) if settings.phrases else None

    def of_word(self, classes: str, word: str) -> bytes:
        """Phi of a word of an open class, as packed int32."""
        word = word.lower()
        if word in self._stop_words:
            return b""
        return self._look_up(classes, word) or self._look_up(CLASSES.replace(classes, ""), word)

    def _look_up(self, classes: str, word: str) -> bytes:
        if (most := self._settings.max_senses) is None:
            return self._wordnet.packed_senses(word, classes)
        # WordNet ranks senses only within a class.
        kept = (unpack_senses(self._wordnet.packed_senses(word, word_class))[:most] for word_class in classes)
        return np.array([synset for synsets in kept for synset in synsets], np.int32).tobytes()

    def of_tokens(self, tokens: Tokens) -> TokenSenses:
        filtered = self._settings.tag_filter
        tag_classes = [_CLASS_OF_TAG.get(tag[:2], _CLOSED_CLASS) if filtered else 0 for tag in tokens.tags]
        cells = (np.array(tag_classes, np.intp) * len(tokens.words)).take(tokens.tag_ids) + tokens.word_ids
        table = np.zeros((_CLOSED_CLASS + 1, len(tokens.words)), np.int32)
        table.put(cells, 1)
        table[_CLOSED_CLASS] = 0
        found = [b""]
        for memo, row in zip(self._by_class, table, strict=False):
            found += map(memo.__getitem__, compress(tokens.words, row.tolist()))
        sets, numbers = number(found)
        table[table != 0] = numbers[1:]
        own_ids = table.take(cells)
        if self._phrases is None:
            return TokenSenses(_unpacked(sets), own_ids, own_ids)

        starts, ends, forms = self._phrases.find(tokens)
        inside, forms = ranges(starts, ends - starts), forms.repeat(ends - starts)
        stopped = np.fromiter(map(self._stop_words.__contains__, map(str.lower, tokens.words)), np.bool_)
        content = (cells[inside] < _CLOSED_CLASS * len(tokens.words)) & ~stopped[tokens.word_ids[inside]]
        joined, numbers = np.unique((forms * len(sets) + own_ids[inside])[content], return_inverse=True)
        ids = own_ids.copy()
        ids[inside[content]] = len(sets) + numbers
        pairs = zip(*(column.tolist() for column in np.divmod(joined, len(sets))), strict=True)
        sets += [sets[own] + self._of_phrase[self._phrases.forms[form]] for form, own in pairs]
        return TokenSenses(_unpacked(sets), ids, own_ids, starts, ends - starts)


@lru_cache(maxsize=2)
def _phrase_finder(wordnet: WordNet) -> PhraseFinder:
    return PhraseFinder(wordnet.phrase_forms())


def _unpacked(sets: list[bytes]) -> Ragged:
    return Ragged(offsets_of(list(map(len, sets))) // 4, np.frombuffer(bytearray().join(sets), np.int32))
