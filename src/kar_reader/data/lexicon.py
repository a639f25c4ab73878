"""What is known of each word apart from its sentence: its vector, characters, shape and synonyms."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch

from kar_reader.config import Config
from kar_reader.data.encoder import Encoder
from kar_reader.data.sources import Source
from kar_reader.data.vectors import Vectors
from wnenrich import Ragged, WordNet
from wnenrich.toolkit import Array, number, offsets_of

N_CHARACTERS = 1024
_OWN_ID = 0x250  # The Latin blocks end here; later characters share the remaining ids.
N_SHAPES = 4


@dataclass(frozen=True)
class WordTable:
    """Row i is word i of some examples. Further rows of `vectors` are words that occur only as synonyms."""

    vectors: torch.Tensor
    characters: Array
    shapes: Array
    lower_ids: Array
    synonyms: Ragged


@dataclass(frozen=True)
class Lexicon:
    """`vocabulary`, unless it is None, holds the only words that get their vectors."""

    config: Config
    vectors: Vectors | None
    vocabulary: Collection[str] | None
    wordnet: WordNet | None
    encoder: Encoder | None = None

    @classmethod
    def of(
        cls,
        config: Config,
        vectors: Vectors | None,
        vocabulary: list[str] | None,
        source: Source,
        encoder: Encoder | None,
    ) -> "Lexicon":
        words = None if vocabulary is None else frozenset(vocabulary)
        return cls(config, vectors, words, source.wordnet if config.synonymy_embedding else None, encoder)

    @property
    def vector_size(self) -> int:
        return self.vectors.size if self.vectors else 0

    def table(self, words: list[str]) -> WordTable:
        rows = {word: row for row, word in enumerate(words)}
        synonyms = [[rows.setdefault(other, len(rows)) for other in self._synonyms(word)] for word in words]
        vectors = self.vectors.look_up(list(rows)) if self.vectors else torch.zeros(len(rows), 0)
        if self.vocabulary is not None:
            vectors[torch.tensor([word not in self.vocabulary for word in rows], dtype=torch.bool)] = 0
        if self.config.synonymy_embedding:
            known = vectors.any(dim=1).tolist()
            synonyms = [[row for row in row_list if known[row]] for row_list in synonyms]
        shapes = [(word[:1].isupper(), word.isupper(), word[:1].isdigit(), not word[:1].isalnum()) for word in words]
        return WordTable(
            vectors,
            self._characters(words),
            np.array(shapes, np.float32).reshape(-1, N_SHAPES),
            number(map(str.lower, words))[1],
            Ragged(
                offsets_of(list(map(len, synonyms))),
                np.array([row for rows in synonyms for row in rows], int),
            ),
        )

    def _synonyms(self, word: str) -> list[str]:
        if self.wordnet is None:
            return []
        single = [other for other in self.wordnet.synonyms(word) if "_" not in other]
        kept = [other for other in single if self.vocabulary is None or other in self.vocabulary]
        return kept[: self.config.max_synonyms or None]

    def _characters(self, words: list[str]) -> Array:
        """(len(words), max_characters), padded with 0. A longer word keeps its two ends."""
        most = self.config.max_characters
        cut = [word if len(word) <= most else word[: most // 2] + word[most // 2 - most :] for word in words]
        codes = np.array(cut, f"U{most}").view(np.uint32).reshape(-1, most)
        return np.where(codes < _OWN_ID, codes, _OWN_ID + codes % (N_CHARACTERS - _OWN_ID)).astype(np.int16)
