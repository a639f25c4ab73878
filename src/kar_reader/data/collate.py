"""Putting a batch together from its parts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kar_reader.data.batch import Batch, Texts, bucket_size
from kar_reader.data.controls import controlled
from kar_reader.data.examples import Examples
from kar_reader.data.features import break_features, kind_features, match_features
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.padding import Rows, dependents_inside, links_inside
from kar_reader.data.subwords import encode_windows, subword_counts
from kar_reader.data.windows import Windows
from wnenrich.toolkit import Array

_NO_EDGES = np.zeros((2, 0), np.int64)
_LONG_QUESTION = 64


class Collator:
    def __init__(self, examples: Examples, lexicon: Lexicon, padded_size: Callable[[int], int] = bucket_size) -> None:
        self.examples, self._padded_size = examples, padded_size
        self._inputs, self._encoder = lexicon.inputs, lexicon.encoder
        self._table = lexicon.table(examples.words)
        self._breaks = examples.line_breaks() if self._inputs.line_breaks else None

    def widths(self, windows: Windows) -> Array:
        """About how long each window's row is, so that rows of like length can share a batch."""
        if self._encoder is not None:
            return subword_counts(self._encoder, self.examples, windows)
        questions = self.examples.lengths(self.examples.questions[windows.examples])
        return windows.lengths + questions * (questions > _LONG_QUESTION)

    def __call__(self, windows: Windows, share_passages: bool = False) -> Batch:
        examples = self.examples
        begins = windows.begins(examples)
        asked = examples.questions[windows.examples]
        passage_rows = self._rows(begins, windows.lengths)
        question_rows = self._rows(examples.offsets[asked], examples.lengths(asked))
        passage = distinct = self._texts(passage_rows, passage_rows, windows.starts)
        question = self._texts(question_rows, passage_rows, windows.starts)

        shared = None
        if share_passages:
            _, firsts, inverse = np.unique(begins, return_index=True, return_inverse=True)
            shared = np.arange(len(begins))
            if len(firsts) < len(begins):
                rows = self._rows(begins[firsts], windows.lengths[firsts])
                distinct, shared = self._texts(rows, rows, windows.starts[firsts]), inverse
        features = (
            self._features((passage, question), (passage_rows, question_rows)) if self._inputs.features else [None] * 2
        )
        words, local = self._table.for_batch(np.append(distinct.words, question.words), self._padded_size)
        sizes = passage_rows.width, question_rows.width
        return Batch(
            words,
            passage._replace(words=local[passage.words], features=features[0]),
            question._replace(words=local[question.words], features=features[1]),
            distinct._replace(words=local[distinct.words]),
            shared,
            encode_windows(self._encoder, examples, windows, *sizes, self._padded_size) if self._encoder else None,
        )

    def _features(self, texts: tuple[Texts, Texts], rows: tuple[Rows, Rows]) -> list[Any]:
        parts = [match_features(self._table, *texts)]
        if self._inputs.is_graded:
            parts.append(kind_features(*texts))
        if self._breaks is not None:
            parts.append([break_features(side.padded(self._breaks)) for side in rows])
        return parts[0] if len(parts) == 1 else [np.concatenate(side, -1) for side in zip(*parts, strict=True)]

    def _rows(self, begins: Array, lengths: Array) -> Rows:
        return Rows(self.examples, begins, lengths, self._padded_size(lengths.max()))

    def _texts(self, side: Rows, passages: Rows, window_starts: Array) -> Texts:
        """With words numbered as in the examples."""
        dependents = _NO_EDGES
        if self._inputs.dependency_embedding and "heads" in self.examples.tokens:
            dependents = dependents_inside(side, window_starts * (side is passages))
        links = links_inside(side, passages, window_starts)
        links = controlled(links, self._inputs.links, side, passages, self._table.lower_ids)
        edges = np.stack([links.sources, links.targets(passages)])
        known, tokens = self.examples.links, self.examples.tokens
        hops = known["hops"][links.ids].astype(np.int64)
        texts = Texts(side.words, side.padded(tokens["tags"]), side.mask, dependents, edges, hops)
        if not self._inputs.is_graded:
            return texts
        kinds, supersenses = known["kinds"][links.ids].astype(np.int64), side.padded(tokens["supersenses"])
        return texts._replace(kinds=kinds, strengths=known["strengths"][links.ids], supersenses=supersenses)
