"""The lexical embedding layer (KAR, section 4.1)."""

from typing import Annotated

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional

from kar_reader.data.batch import Texts, Words
from kar_reader.data.lexicon import N_CHARACTERS
from kar_reader.models.layers.attention import Attention
from kar_reader.models.layers.basic import Dropout, Highway, lowered, precise
from kar_reader.settings import Count, Rate, Width, WordVectorSettings


class EmbeddingSettings(WordVectorSettings, frozen=True, kw_only=True):
    word_embedding: bool = True
    character_embedding: bool = True
    dependency_embedding: bool = True
    synonymy_embedding: bool = True
    character_size: Width = 150
    max_characters: Annotated[int, Meta(ge=1, le=256)] = 40
    max_synonyms: Count = 0
    forgetting: Rate = 0.7
    word_size: Annotated[int, Meta(ge=0, le=8192)] = 0

    @property
    def needs_vectors(self) -> bool:
        return self.word_embedding or self.synonymy_embedding or self.dependency_embedding


class WordVectors(nn.Module):
    """alpha: a fixed vector, or one trained vector for all words that have none. `size` projects them."""

    def __init__(self, vector_size: int, size: int = 0, normalise: bool = False) -> None:
        super().__init__()
        self.normalise, self.vector_size = normalise or size > 0, vector_size
        self.width = size or vector_size
        self.unknown = nn.Parameter(torch.zeros(self.width))
        self.project = nn.Linear(vector_size, size) if size else None

    def forward(self, words: Words) -> Tensor:
        vectors = words.vectors.to(self.unknown.dtype)
        unknown = vectors.abs().amax(1, keepdim=True) == 0
        if self.normalise:
            vectors = functional.layer_norm(vectors, (self.vector_size,))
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
        vectors = self.dropout(look_up(self.table.weight, characters)) * mask.unsqueeze(-1)
        steps = torch.arange(characters.shape[1], device=characters.device, dtype=self.table.weight.dtype)
        decay = self.forgetting ** (steps.unsqueeze(1) - steps).abs()
        return self.attention.pool(torch.cat([decay.tril() @ vectors, decay.triu() @ vectors], -1), mask)


class LexicalEmbedding(nn.Module):
    """A highway layer over [alpha; beta; mu; eta]: the word, character, synonymy and dependency embeddings.

    All that depends on the word alone is computed once for each distinct word of a batch.
    """

    def __init__(self, settings: EmbeddingSettings, vector_size: int, attention_size: int, dropout: float) -> None:
        super().__init__()
        self.settings = settings
        self.vectors = WordVectors(vector_size, settings.word_size) if vector_size else None
        size = self.vectors.width if self.vectors else 0
        hidden = min(size, attention_size)
        self.dropout = Dropout(dropout)
        self.width = size * (settings.word_embedding + settings.synonymy_embedding + settings.dependency_embedding)
        if settings.character_embedding:
            self.characters = CharacterEmbedding(settings.character_size, settings.forgetting, dropout)
            self.width += 2 * settings.character_size
        if settings.synonymy_embedding:
            self.synonymy = Attention(size, hidden)
        if settings.dependency_embedding:
            self.dependency = Attention(size, hidden)
        self.highway = Highway(self.width)

    def forward(self, words: Words, *sides: Texts) -> list[Tensor]:
        """(rows, length, width) for each side."""
        n_words = words.characters.shape[0]
        vectors = self.dropout(self.vectors(words)) if self.vectors else words.vectors
        parts = [vectors[:n_words]] if self.settings.word_embedding else []
        if self.settings.character_embedding:
            parts.append(self.characters(words.characters))
        if self.settings.synonymy_embedding:
            parts.append(self.synonymy.over_edges(vectors, words.synonyms, n_words))
        table = torch.cat([lowered(part) for part in parts or [vectors[:n_words, :0]]], -1)
        if not self.settings.dependency_embedding:
            table = self.highway(table)
            return [look_up(table, side.words) for side in sides]
        return [self.highway(torch.cat([look_up(table, s.words), self._dependents(vectors, s)], -1)) for s in sides]

    def _dependents(self, vectors: Tensor, side: Texts) -> Tensor:
        heads, dependents = side.dependents[0], side.dependents[1]
        rows, length = side.words.shape
        edges = torch.stack([heads, side.words.flatten()[dependents]])
        return self.dependency.over_edges(vectors, edges, rows * length).view(rows, length, -1)


def look_up(table: Tensor, ids: Tensor) -> Tensor:
    """A frequent row's gradient is a long sum, which bfloat16 would stop adding to."""
    rows = (precise(table) if table.requires_grad else lowered(table)).index_select(0, ids.flatten())
    return lowered(rows).view(*ids.shape, table.shape[1])
