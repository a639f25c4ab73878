"""What the graded rule knows of a word: the nodes that it holds, each at a cost that rises with its rarity."""

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, owners_of
from wnenrich.toolkit.spelling import hashes_of
from wnenrich.wordnet import grading
from wnenrich.wordnet.morphy import N_CLASSES, Morphy

_SYNSET, _SENSE, _LEMMA, _SPELLING = _SORTS = range(4)


class Holdings:
    """Numbers nodes as `Grader` does. Its names are each lemma as a base form, and then each as a spelling."""

    def __init__(self, morphy: Morphy, n_synsets: int, tag_counts: Array) -> None:
        self._morphy, self._n_synsets = morphy, n_synsets
        entries = owners_of(morphy.synsets.offsets)
        ranks = np.arange(1, len(entries) + 1) - morphy.synsets.offsets.take(entries)
        self._tag_counts, self._frequencies = tag_counts, tag_counts + grading.WEIGHTS.prior / ranks
        self._lemma_of_sense = entries // N_CLASSES
        self._n_lemmas = len(morphy.lemmas.hashes)
        self.n_names = 2 * self._n_lemmas

    def of_words(self, words: Ragged, classes: Array, most: int | None = None, *, fall_back: bool = False) -> Ragged:
        """Rows of a node and a cost, where a node of -1 is none. The arguments are those of `Morphy.senses`."""
        offsets, senses, doubtful = self._morphy.senses(words, classes, most, fall_back=fall_back, repeats=True)
        owners, frequencies = owners_of(offsets), self._frequencies.take(senses)
        shares = frequencies / np.bincount(owners, frequencies).take(owners)
        word_counts = np.bincount(owners, self._tag_counts.take(senses)).take(owners)
        lemmas, spellings = self._lemma_of_sense.take(senses), self._morphy.lemmas.find(hashes_of(words)).take(owners)
        starts_word = np.arange(len(senses)) == offsets.take(owners)
        starts_lemma = starts_word.copy()
        starts_lemma[1:] |= lemmas[1:] != lemmas[:-1]
        first_name = self._n_synsets + len(self._frequencies)

        rows = np.zeros((len(senses), len(_SORTS), 2), np.int32)
        nodes, costs = rows[..., 0], rows[..., 1]
        nodes[:, _SYNSET] = self._morphy.synsets.values.take(senses)
        nodes[:, _SENSE] = self._n_synsets + senses
        nodes[:, _LEMMA] = np.where(starts_lemma & ~doubtful, first_name + lemmas, -1)
        nodes[:, _SPELLING] = np.where(starts_word & (spellings > 0), first_name + self._n_lemmas + spellings, -1)
        costs[:, _SYNSET] = costs[:, _SENSE] = grading.cost_of(
            shares / (1 + word_counts) ** grading.WEIGHTS.familiarity
        )
        return Ragged(offsets * len(_SORTS), rows.reshape(-1, 2))

    def likeliest_synsets(self, holdings: Ragged) -> Array:
        """Each word's cheapest synset, the first of equals, or -1."""
        synsets, costs = holdings.values[_SYNSET :: len(_SORTS)].T
        offsets = holdings.offsets // len(_SORTS)
        cheapest_first = np.argsort(owners_of(offsets).astype(np.int64) << 32 | costs, kind="stable")
        return np.where(np.diff(offsets) > 0, np.append(synsets[cheapest_first], -1)[offsets[:-1]], -1)
