"""The one input that every model takes, and its one output.

Edges are (2, e) tensors of sources and targets, sorted by source. Tokens in them are numbered
row by row: token j of row i is `i * length + j`, with the padded length.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor


class _Tensors:
    def to(self, device: torch.device) -> Self:
        moved = {name: value.to(device) for name, value in vars(self).items() if value is not None}
        this: Any = self
        return replace(this, **moved)


@dataclass(frozen=True)
class Words(_Tensors):
    """The batch's v distinct words. `vectors` has further rows, for words that are only synonyms."""

    vectors: Tensor  # (v + further, size); zeros for a word without one
    characters: Tensor  # (v, longest), padded with 0
    synonyms: Tensor  # edges from words to rows of `vectors`


@dataclass(frozen=True)
class Texts(_Tensors):
    """Passages or questions. An empty text has one real token, so that no softmax is over nothing."""

    words: Tensor  # (rows, length), into `Words`
    tags: Tensor  # (rows, length)
    mask: Tensor  # (rows, length)
    dependents: Tensor  # edges from heads to their dependents
    links: Tensor  # edges to the tokens of the same row's passage
    hops: Tensor  # (e,)


@dataclass(frozen=True)
class Subwords(_Tensors):
    """A pretrained encoder's input. Tokens are numbered with the passage's n first, and then the question's m."""

    ids: Tensor  # (b, length)
    types: Tensor  # (b, length)
    mask: Tensor  # (b, length)
    owners: Tensor  # (b, length): the token that each subword is part of, or n + m
    edges: Tensor  # (b, n + m, 2): each token's first and last subword


@dataclass(frozen=True)
class Batch(_Tensors):
    """b passage windows, each with a question.

    Work that does not depend on the question runs on `distinct_passages`, and `spread` then gives it b rows.
    """

    words: Words
    passage: Texts
    question: Texts
    passage_features: Tensor | None  # (b, n, N_FEATURES)
    question_features: Tensor | None  # (b, m, N_FEATURES)
    distinct_passages: Texts
    passage_rows: Tensor | None  # (b,), into `distinct_passages`; None if those are `passage`
    subwords: Subwords | None

    def spread(self, values: Tensor) -> Tensor:
        return values if self.passage_rows is None else values.index_select(0, self.passage_rows)


class Output(NamedTuple):
    """Logits. Those of padding mean nothing."""

    start: Tensor  # (b, n)
    end: Tensor  # (b, n)
    no_answer: Tensor  # (b,)
    similarity: Tensor | None  # (b, n, m)


def padded_size(size: int) -> int:
    """The next of a short list of sizes. The CPU's math library compiles, and keeps, kernels for each shape."""
    step = max(16, 1 << max(0, int(size).bit_length() - 4))
    return max(step, -(-int(size) // step) * step)
