"""What is known of each word apart from its sentence: its vector, characters, shape and synonyms."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from kar_reader.data.batch import Inputs, Words
from kar_reader.data.subwords import EncoderConfig
from kar_reader.data.vectors import Vectors
from wnenrich import Ragged, WordNet
from wnenrich.toolkit import Array, number, offsets_of, owners_of

N_CHARACTERS = 1024
_OWN_ID = 0x250  # The Latin blocks end here; later characters share the remaining ids.
N_SHAPES = 4


@dataclass(frozen=True)
class WordTable:
    """Row i is word i of some examples, and the row after theirs is blank, for padding.

    Further rows of `vectors` are words that occur only as synonyms.
    """

    vectors: Array
    characters: Array
    shapes: Array
    lower_ids: Array
    synonyms: Ragged

    def for_batch(self, used: Array, padded_size: Callable[[int], int]) -> tuple[Words, Array]:
        """The words that a batch uses, and each word's row among them."""
        blank = len(self.characters) - 1

        def padded(rows: Array) -> Array:
            return np.append(rows, np.full(padded_size(len(rows)) - len(rows), blank))

        is_used = np.zeros(len(self.vectors), bool)
        is_used[used] = True
        used = padded(np.flatnonzero(is_used))
        synonyms = self.synonyms.take(used)
        rows = padded(np.append(used, np.unique(synonyms.values[~is_used[synonyms.values]])))
        local = np.empty(len(self.vectors), np.int64)
        local[rows] = np.arange(len(rows))
        local[blank] = len(used) - 1
        characters = self.characters[used]
        longest = characters.any(axis=0).cumsum().argmax() + 1
        edges = np.stack([owners_of(synonyms.offsets), local[synonyms.values]])
        return Words(self.vectors.take(rows, axis=0), characters[:, :longest].astype(np.int64), edges), local


@dataclass(frozen=True)
class Lexicon:
    """`vocabulary`, unless it is None, holds the only words that get their vectors."""

    inputs: Inputs
    vectors: Vectors | None = None
    vocabulary: Collection[str] | None = None
    wordnet: WordNet | None = None  # For synonyms.
    encoder: EncoderConfig | None = None

    @property
    def vector_size(self) -> int:
        return self.vectors.size if self.vectors else 0

    def table(self, words: list[str]) -> WordTable:
        words = [*words, ""]
        rows = {word: row for row, word in enumerate(words)}
        synonyms = [
            [rows.setdefault(other, len(rows)) for other in self._synonyms(word)] for word in words if self.wordnet
        ]
        vectors = self.vectors.look_up(list(rows)) if self.vectors else np.zeros((len(rows), 0), np.float32)
        if self.vocabulary is not None:
            vectors[[word not in self.vocabulary for word in rows]] = 0
        known = np.count_nonzero(vectors, axis=1) if synonyms else np.zeros(0)
        synonyms = [[row for row in own if known[row]] for own in synonyms]
        shapes = [(word[:1].isupper(), word.isupper(), word[:1].isdigit(), not word[:1].isalnum()) for word in words]
        return WordTable(
            vectors,
            self._characters(words),
            np.array(shapes, np.float32),
            number(map(str.lower, words))[1],
            Ragged(
                offsets_of(list(map(len, synonyms)) or [0] * len(words)),
                np.array([row for own in synonyms for row in own], int),
            ),
        )

    def _synonyms(self, word: str) -> list[str]:
        single = [other for other in self.wordnet.synonyms(word) if "_" not in other] if self.wordnet else []
        kept = [other for other in single if self.vocabulary is None or other in self.vocabulary]
        return kept[: self.inputs.max_synonyms or None]

    def _characters(self, words: list[str]) -> Array:
        """(len(words), max_characters), padded with 0. A longer word keeps its two ends."""
        most = self.inputs.max_characters
        cut = [word if len(word) <= most else word[: most // 2] + word[most // 2 - most :] for word in words]
        codes = np.array(cut, f"U{most}").view(np.uint32).reshape(-1, most)
        return np.where(codes < _OWN_ID, codes, _OWN_ID + codes % (N_CHARACTERS - _OWN_ID)).astype(np.int16)
