"""Phi(w): the synsets that the link rule gives each token."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wnenrich.settings import Settings
from wnenrich.text.plain import plain_words
from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import Array, Ragged, ranges
from wnenrich.toolkit.spelling import Table, hashes_of, spell
from wnenrich.wordnet.lexicon import WordNet
from wnenrich.wordnet.morphy import ALL_CLASSES, N_CLASSES
from wnenrich.wordnet.phrases import PhraseFinder

_CLASS_OF_TAG = {"NN": 0, "VB": 1, "JJ": 2, "RB": 3, "RP": 3}
_CLOSED_CLASS = N_CLASSES


class TokenSenses(NamedTuple):
    """Token t has the set `sets[ids[t]]`, of which `sets[own_ids[t]]` is not a phrase's. Set 0 is empty.

    A set has synsets under the paper's rule, and the rows of `Holdings` under the graded one.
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
        self._look_up = wordnet.holdings.of_words if settings.is_graded else wordnet.morphy.synsets_of
        self._stop_words = Table.of(hashes_of(self._spell(list(settings.stop_words))))
        self._phrases = _phrase_finder(wordnet) if settings.phrases else None

    def of_tokens(self, tokens: Tokens) -> TokenSenses:
        spellings = self._spell(tokens.words)
        # Tokens of one word and one class have the same synsets, so each such cell is looked up once.
        class_of_tag = np.array([self._class_of(tag) for tag in tokens.tags], np.intp)
        cell_of_token = (class_of_tag * len(spellings)).take(tokens.tag_ids) + tokens.word_ids
        is_content = np.zeros((_CLOSED_CLASS + 1, len(spellings)), np.bool_)
        is_content.put(cell_of_token, True)
        is_content[_CLOSED_CLASS] = False
        is_content &= self._stop_words.find(hashes_of(spellings)) == 0

        word_classes, words = is_content.nonzero()
        masks = 1 << word_classes if self._settings.tag_filter else np.full(len(words), ALL_CLASSES)
        found = self._look_up(spellings.take(words), masks, self._settings.max_senses, fall_back=True)
        sets, set_ids = _distinct(found)
        set_of_cell = np.zeros(is_content.shape, np.int32)
        set_of_cell[word_classes, words] = set_ids
        own_ids = set_of_cell.take(cell_of_token)
        senses = TokenSenses(sets, own_ids, own_ids)
        if self._phrases is None:
            return senses
        return self._with_phrases(senses, self._phrases, tokens, spellings, is_content.take(cell_of_token))

    def supersenses(self, senses: TokenSenses) -> Array | None:
        """Under the graded rule, the number of each token's likeliest lexicographer file, or -1."""
        if not self._settings.is_graded:
            return None
        synsets = self._wordnet.holdings.likeliest_synsets(senses.sets)
        return np.where(synsets < 0, -1, self._wordnet.supersenses.take(synsets)).take(senses.ids)

    def _spell(self, words: list[str]) -> Ragged:
        return spell(list(map(str.lower, plain_words(words) if self._settings.is_graded else words)))

    def _class_of(self, tag: str) -> int:
        return _CLASS_OF_TAG.get(tag[:2], _CLOSED_CLASS) if self._settings.tag_filter else 0

    def _with_phrases(
        self, senses: TokenSenses, finder: PhraseFinder, tokens: Tokens, spellings: Ragged, is_content: Array
    ) -> TokenSenses:
        """Each content word of a phrase gets a new set: its own synsets, and then the phrase's."""
        sets, own_ids = senses.sets, senses.own_ids
        starts, ends, form_ids = finder.find(tokens, spellings)
        inside = ranges(starts, ends - starts)
        gaining, forms = inside[is_content[inside]], form_ids.repeat(ends - starts)[is_content[inside]]

        # One new set for each distinct pair of a phrase and an own set.
        pairs, pair_of_token = np.unique(forms * len(sets) + own_ids[gaining], return_inverse=True)
        forms, owns = np.divmod(pairs, len(sets))
        of_phrases = self._look_up(
            finder.forms.take(forms), np.full(len(forms), ALL_CLASSES), self._settings.max_senses
        )
        ids = own_ids.copy()
        ids[gaining] = len(sets) + pair_of_token
        return TokenSenses(sets + _side_by_side(sets.take(owns), of_phrases), ids, own_ids, starts, ends - starts)


def _distinct(rows: Ragged) -> tuple[Ragged, Array]:
    """The empty row and then the other distinct ones, and each row's number among them."""
    rows = Ragged(np.append(np.int32(0), rows.offsets), rows.values)
    width = rows.values.size // max(1, len(rows.values))
    table = Table.of(hashes_of(Ragged(rows.offsets * width, rows.values.ravel())))
    return rows.take(table.firsts()), table.numbers[1:] - 1


def _side_by_side(left: Ragged, right: Ragged) -> Ragged:
    """Each row of `left`, followed by the same row of `right`."""
    alternating = (left + right).take(np.arange(2 * len(left)).reshape(2, -1).T.ravel())
    return Ragged(alternating.offsets[::2], alternating.values)


@lru_cache(maxsize=2)
def _phrase_finder(wordnet: WordNet) -> PhraseFinder:
    return PhraseFinder(wordnet.morphy.phrase_forms())
