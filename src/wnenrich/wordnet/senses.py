"""Phi(w): the synsets that the link rule gives each token."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wnenrich.settings import Settings
from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import Array, Ragged, ranges
from wnenrich.toolkit.spelling import Table, hashes_of, spell
from wnenrich.wordnet.index import CLASSES
from wnenrich.wordnet.lexicon import WordNet
from wnenrich.wordnet.morphy import ALL_CLASSES
from wnenrich.wordnet.phrases import Matches, PhraseFinder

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
        self._morphy, self._settings = wordnet.morphy, settings
        self._stop_words = Table(hashes_of(spell(list(settings.stop_words))))
        self._phrases = _phrase_finder(wordnet) if settings.phrases else None

    def of_tokens(self, tokens: Tokens) -> TokenSenses:
        lower, settings = spell(list(map(str.lower, tokens.words))), self._settings
        # One cell for each word in each class, of which those that occur and hold content words are looked up.
        classes = [_CLASS_OF_TAG.get(tag[:2], _CLOSED_CLASS) if settings.tag_filter else 0 for tag in tokens.tags]
        cells = (np.array(classes, np.intp) * len(lower)).take(tokens.tag_ids) + tokens.word_ids
        content = np.zeros((_CLOSED_CLASS + 1, len(lower)), np.bool_)
        content.put(cells, True)
        content[_CLOSED_CLASS] = False
        content &= self._stop_words.find(hashes_of(lower)) == 0
        used = np.flatnonzero(content)
        word_classes, words = np.divmod(used, max(1, len(lower)))
        masks = -(1 << word_classes) if settings.tag_filter else np.full(len(used), ALL_CLASSES)
        # The first row, in no class, makes the empty set the first.
        found = self._morphy.senses(
            lower + spell([""]), np.append(len(lower), words), np.append(0, masks), settings.max_senses
        )
        numbers = Table(hashes_of(found)).numbers - 1
        sets = found.take(np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1)))
        set_of_cell = np.zeros(content.size, np.int32)
        set_of_cell[used] = numbers[1:]
        own_ids = set_of_cell.take(cells)
        if self._phrases is None:
            return TokenSenses(sets, own_ids, own_ids)
        return self._with_phrases(self._phrases, self._phrases.find(tokens, lower), sets, own_ids, content.take(cells))

    def _with_phrases(
        self, finder: PhraseFinder, matches: Matches, sets: Ragged, own_ids: Array, is_content: Array
    ) -> TokenSenses:
        """Each content word of a phrase gets a new set: its own synsets, and then the phrase's."""
        starts, lengths = matches.starts, matches.ends - matches.starts
        inside, forms = ranges(starts, lengths), matches.form_ids.repeat(lengths)
        gains = is_content[inside]
        joined, ranks = np.unique((forms * len(sets) + own_ids[inside])[gains], return_inverse=True)
        ids = own_ids.copy()
        ids[inside[gains]] = len(sets) + ranks
        forms, owns = np.divmod(joined, len(sets))
        every_class = np.full(len(forms), ALL_CLASSES)
        added = self._morphy.senses(finder.forms, forms.copy(), every_class, self._settings.max_senses)
        halves = (sets + added).take(np.stack([owns, len(sets) + np.arange(len(forms))], 1).ravel())
        return TokenSenses(sets + Ragged(halves.offsets[::2], halves.values), ids, own_ids, starts, lengths)


@lru_cache(maxsize=2)
def _phrase_finder(wordnet: WordNet) -> PhraseFinder:
    return PhraseFinder(wordnet.morphy.phrase_forms())
