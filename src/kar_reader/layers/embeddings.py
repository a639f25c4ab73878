"""The lexical embedding layer (KAR, section 4.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kar_reader.config import Config
from kar_reader.data.batch import Texts, Words
from kar_reader.data.lexicon import N_CHARACTERS
from kar_reader.layers.attention import Attention
from kar_reader.layers.basic import Dropout, Highway, lowered


class WordVectors(nn.Module):
    """alpha: a fixed vector, or one trained vector for all words that have none. `size` projects them."""

    def __init__(self, vector_size: int, size: int = 0, normalise: bool = False) -> None:
        super().__init__()
        self.normalise = normalise or size > 0
        self.width = size or vector_size
        self.unknown = nn.Parameter(torch.zeros(self.width))
        self.project = nn.Linear(vector_size, size) if size else None

    def forward(self, words: Words) -> Tensor:
        vectors = words.vectors.to(self.unknown.dtype)
        unknown = vectors.abs().amax(1, keepdim=True) == 0
        if self.normalise:
            vectors = functional.layer_norm(vectors, vectors.shape[1:])
        if self.project is not None:
            vectors = self.project(vectors)
        return torch.where(unknown, lowered(self.unknown), lowered(vectors))


class CharacterEmbedding(nn.Module):
    """beta: attention over the bidirectional FOFE code of a word's characters.

    FOFE is z_t = forgetting * z_(t-1) + e_t, which unrolls into one triangular matrix for each direction.
    """

    def __init__(self, size: int, forgetting: float, dropout: float) -> None:
        super().__init__()
        self.table = nn.Embedding(N_CHARACTERS, size)
        nn.init.normal_(self.table.weight, std=0.3)
        self.forgetting = forgetting
        self.dropout = Dropout(dropout)
        self.attention = Attention(2 * size, 2 * size)

    def forward(self, characters: Tensor) -> Tensor:
        """(v, length), padded with 0, to (v, 2 * size)."""
        mask = characters != 0
        vectors = self.dropout(look_up(lowered(self.table.weight), characters)) * mask.unsqueeze(-1)
        steps = torch.arange(characters.shape[1], device=characters.device, dtype=self.table.weight.dtype)
        decay = self.forgetting ** (steps.unsqueeze(1) - steps).abs()
        return self.attention.pool(torch.cat([decay.tril() @ vectors, decay.triu() @ vectors], -1), mask)


class LexicalEmbedding(nn.Module):
    """A highway layer over [alpha; beta; mu; eta]: the word, character, synonymy and dependency embeddings.

    All that depends on the word alone is computed once for each distinct word of a batch.
    """

    def __init__(self, config: Config, vector_size: int) -> None:
        super().__init__()
        self.config = config
        self.vectors = WordVectors(vector_size, config.word_size) if vector_size else None
        size = self.vectors.width if self.vectors else 0
        hidden = min(size, config.attention_size)
        self.dropout = Dropout(config.dropout)
        self.width = size * (config.word_embedding + config.synonymy_embedding + config.dependency_embedding)
        if config.character_embedding:
            self.characters = CharacterEmbedding(config.character_size, config.forgetting, config.dropout)
            self.width += 2 * config.character_size
        if config.synonymy_embedding:
            self.synonymy = Attention(size, hidden)
        if config.dependency_embedding:
            self.dependency = Attention(size, hidden)
        self.highway = Highway(self.width)

    def forward(self, words: Words, *sides: Texts) -> list[Tensor]:
        """(rows, length, width) for each side."""
        n_words = len(words.characters)
        vectors = self.dropout(self.vectors(words)) if self.vectors else words.vectors
        parts = [vectors[:n_words, : None if self.config.word_embedding else 0]]
        if self.config.character_embedding:
            parts.append(self.characters(words.characters))
        if self.config.synonymy_embedding:
            parts.append(self.synonymy.over_edges(vectors, words.synonyms, n_words))
        table = torch.cat([lowered(part) for part in parts], -1)
        if not self.config.dependency_embedding:
            table = self.highway(table)
            return [look_up(table, side.words) for side in sides]
        return [self.highway(torch.cat([look_up(table, s.words), self._dependents(vectors, s)], -1)) for s in sides]

    def _dependents(self, vectors: Tensor, side: Texts) -> Tensor:
        heads, dependents = side.dependents
        edges = torch.stack([heads, side.words.flatten()[dependents]])
        return self.dependency.over_edges(vectors, edges, side.words.numel()).unflatten(0, side.words.shape)


def look_up(table: Tensor, ids: Tensor) -> Tensor:
    return table.index_select(0, ids.flatten()).unflatten(0, ids.shape)
