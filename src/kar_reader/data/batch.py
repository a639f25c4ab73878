"""The one input that every model takes, and its one output. A backend turns the arrays into its own tensors.

Edges are (2, e) arrays of sources and targets, sorted by source. Tokens in them are numbered
row by row: token j of row i is `i * length + j`, with the padded length.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

Values = Any  # A NumPy array or, inside a model, a tensor.


class Inputs(msgspec.Struct, frozen=True, kw_only=True):
    """The settings that shape a model's batches. A model that lacks one has no use for what it describes."""

    window: int
    links: str = "none"
    rule: str | None = None
    features: bool = False
    line_breaks: bool = False
    dependency_embedding: bool = False
    synonymy_embedding: bool = False
    max_synonyms: int = 0
    max_characters: int = 1

    @property
    def is_graded(self) -> bool:
        return self.rule == "graded"


class Words(NamedTuple):
    """The batch's v distinct words. `vectors` has further rows, for words that are only synonyms."""

    vectors: Values  # (v + further, size); zeros for a word without one
    characters: Values  # (v, longest), padded with 0
    synonyms: Values  # edges from words to rows of `vectors`


class Texts(NamedTuple):
    """Passages or questions. An empty text has one real token, so that no softmax is over nothing."""

    words: Values  # (rows, length), into `Words`
    tags: Values  # (rows, length)
    mask: Values  # (rows, length)
    dependents: Values  # edges from heads to their dependents
    links: Values  # edges to the tokens of the same row's passage
    hops: Values  # (e,)
    features: Values = None  # (rows, length, features)
    # With graded links:
    kinds: Values = None  # (e,)
    strengths: Values = None  # (e,)
    supersenses: Values = None  # (rows, length)


class Subwords(NamedTuple):
    """A pretrained encoder's input. Tokens are numbered with the passage's n first, and then the question's m."""

    ids: Values  # (b, length)
    types: Values  # (b, length)
    mask: Values  # (b, length)
    owners: Values  # (b, length): the token that each subword is part of, or n + m
    edges: Values  # (b, n + m, 2): each token's first and last subword


class Batch(NamedTuple):
    """b passage windows, each with a question.

    Work that does not depend on the question runs on `distinct_passages`, and `spread` then gives it b rows.
    """

    words: Words
    passage: Texts
    question: Texts
    distinct_passages: Texts
    passage_rows: Values = None  # (b,), into `distinct_passages`; None if those are `passage`
    subwords: Subwords | None = None

    def spread(self, values: Values) -> Values:
        return values if self.passage_rows is None else values.index_select(0, self.passage_rows)

    def named(self) -> dict[str, Values]:
        """Each array, by a name such as "passage.mask"."""
        found: dict[str, Values] = {}
        for name, part in zip(self._fields, self, strict=True):
            if isinstance(part, Words | Texts | Subwords):
                found |= {f"{name}.{field}": values for field, values in zip(part._fields, part, strict=True)}
            else:
                found[name] = part
        return {name: values for name, values in found.items() if values is not None}

    @classmethod
    def from_named(cls, arrays: Mapping[str, Values]) -> "Batch":
        def part(name: str, kind: Any) -> Any:
            return kind(*(arrays.get(f"{name}.{field}") for field in kind._fields))

        texts = [part(name, Texts) for name in ("passage", "question", "distinct_passages")]
        subwords = part("subwords", Subwords) if "subwords.ids" in arrays else None
        return cls(part("words", Words), texts[0], texts[1], texts[2], arrays.get("passage_rows"), subwords)

    def converted(self, convert: Callable[[Values], Values]) -> "Batch":
        """An array that stands in two places is converted once."""
        arrays = self.named()
        distinct = {id(values): values for values in arrays.values()}
        done = {key: convert(values) for key, values in distinct.items()}
        return Batch.from_named({name: done[id(values)] for name, values in arrays.items()})


class Output(NamedTuple):
    """Logits. Those of padding mean nothing."""

    start: Values  # (b, n)
    end: Values  # (b, n)
    no_answer: Values  # (b,)
    similarity: Values  # (b, n, m)


def bucket_size(size: int) -> int:
    """The next of a short list of sizes. torch's math library for CPUs compiles, and keeps, kernels for each shape."""
    step = max(16, 1 << max(0, int(size).bit_length() - 4))
    return max(step, -(-int(size) // step) * step)


def exact_size(size: int) -> int:
    return max(1, int(size))
