"""Windows of examples to batches."""

from typing import NamedTuple

import numpy as np
import torch

from kar_reader.data.batch import Batch, Texts, Words, padded_size
from kar_reader.data.examples import Examples, Windows
from kar_reader.data.features import match_features
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.subwords import encode_windows
from wnenrich.toolkit import Array, offsets_of, owners_of, ranges

_BATCHES_SORTED_TOGETHER = 64
_SPECIAL_TOKENS = 3


class _Side(NamedTuple):
    """`Texts` in NumPy, with words numbered as in the examples."""

    words: Array
    tags: Array
    mask: Array
    dependents: Array
    links: Array
    hops: Array


class Collator:
    def __init__(self, examples: Examples, lexicon: Lexicon) -> None:
        self.examples = examples
        self._config, self._encoder = lexicon.config, lexicon.encoder
        # The last word, which is blank, pads the rows.
        self._table = lexicon.table([*examples.words, ""])

    def widths(self, windows: Windows) -> Array:
        """About how long each window's row is, so that rows of like length can share a batch."""
        if self._encoder is None:
            return windows.lengths
        examples = self.examples
        encodings = self._encoder.tokenizer.encode_batch_fast(examples.words, add_special_tokens=False)
        before = offsets_of(np.array(list(map(len, encodings)), np.int32)[examples.word_ids])
        begins = examples.offsets[examples.passages[windows.pairs]] + windows.starts
        questions = np.diff(before[examples.offsets])[examples.questions[windows.pairs]]
        return before[begins + windows.lengths] - before[begins] + questions + _SPECIAL_TOKENS

    def __call__(self, windows: Windows, share_passages: bool = False) -> Batch:
        examples, table = self.examples, self._table
        passage_begins = examples.offsets[examples.passages[windows.pairs]] + windows.starts
        questions = examples.questions[windows.pairs]
        question_begins = examples.offsets[questions]
        question_lengths = examples.offsets[questions + 1] - question_begins

        def passages(rows: Array | slice) -> _Side:
            return self._side(passage_begins[rows], windows.lengths[rows], windows.starts[rows], None)

        passage = passages(slice(None))
        question = self._side(question_begins, question_lengths, windows.starts, passage)
        features: list[torch.Tensor | None] = [None, None]
        if self._config.features:
            sides = (passage.words, question.words), (passage.mask, question.mask)
            features[:] = map(torch.from_numpy, match_features(table, *sides, question.links, question.hops))

        used = np.unique(np.concatenate([passage.words.ravel(), question.words.ravel()]))
        used = np.pad(used, (0, padded_size(len(used)) - len(used)), constant_values=len(examples.words))
        synonyms = table.synonyms.take(used)
        rows = np.concatenate([used, np.setdiff1d(synonyms.values, used)])
        rows = np.pad(rows, (0, padded_size(len(rows)) - len(rows)), constant_values=len(examples.words))
        local = np.empty(len(table.vectors), np.int64)
        local[rows] = np.arange(len(rows))
        local[len(examples.words)] = len(used) - 1
        characters = table.characters[used]
        words = Words(
            table.vectors.index_select(0, torch.from_numpy(rows)),
            torch.from_numpy(characters[:, : max(1, int(characters.any(axis=0).cumsum().argmax()) + 1)]).long(),
            torch.from_numpy(np.stack([owners_of(synonyms.offsets), local[synonyms.values]])),
        )

        def texts(side: _Side) -> Texts:
            return Texts(*map(torch.from_numpy, side._replace(words=local[side.words])))

        distinct = every = texts(passage)
        passage_rows = None
        if share_passages:
            _, firsts, inverse = np.unique(passage_begins, return_index=True, return_inverse=True)
            if len(firsts) < len(inverse):
                distinct, passage_rows = texts(passages(firsts)), torch.from_numpy(inverse)
        subwords = None
        if self._encoder:
            pairs = [examples.pairs[i] for i in windows.pairs]
            subwords = encode_windows(self._encoder, pairs, windows, passage.mask.shape[1], question.mask.shape[1])
        return Batch(words, every, texts(question), features[0], features[1], distinct, passage_rows, subwords)

    def _side(self, begins: Array, lengths: Array, window_starts: Array, passage: _Side | None) -> _Side:
        """Questions on `passage` or, if that is None, passage windows."""
        examples = self.examples
        width = padded_size(lengths.max())
        tokens = ranges(begins, lengths)
        rows = np.arange(len(begins)).repeat(lengths)
        cells = rows * width + tokens - begins[rows]
        words, tags = (
            np.full((len(begins), width), len(examples.words)),
            np.zeros((len(begins), width), np.int64),
        )
        words.put(cells, examples.word_ids[tokens])
        tags.put(cells, examples.tag_ids[tokens])
        mask = np.arange(width) < np.maximum(lengths, 1)[:, None]

        dependents = np.zeros((2, 0), np.int64)
        if self._config.dependency_embedding and examples.heads is not None:
            heads = examples.heads[tokens] - (0 if passage else window_starts[rows])
            inside = (heads >= 0) & (heads < lengths[rows])
            dependents = np.stack([rows * width + heads, cells])[:, inside]
            dependents = dependents[:, dependents[0].argsort(kind="stable")]

        target_words, target_mask = (passage.words, passage.mask) if passage else (words, mask)
        counts = examples.link_offsets[tokens + 1] - examples.link_offsets[tokens]
        found = ranges(examples.link_offsets[tokens], counts)
        link_rows = rows.repeat(counts)
        positions, sizes = examples.z[found] - window_starts[link_rows], target_mask.sum(axis=1)[link_rows]
        kept = (positions >= 0) & (positions < sizes)
        sources, row_starts = cells.repeat(counts), link_rows * target_words.shape[1]
        if self._config.links != "wordnet":
            lower = self._table.lower_ids
            identical = lower[words.take(sources)] == lower[target_words.take(row_starts + positions * kept)]
            if self._config.links == "random":
                # A hash of the link, so that it points to the same place in any batch.
                scrambled = ((sources % width * 7919 + positions) * 1009 + sizes) * 2654435761 >> 13
                positions = np.where(identical, positions, scrambled % sizes)
            else:
                kept &= identical & (self._config.links == "identical")
        links = np.stack([sources[kept], (row_starts + positions)[kept]])
        return _Side(words, tags, mask, dependents, links, examples.hops[found[kept]])


def shuffled_batches(lengths: Array, size: int, random: np.random.Generator) -> list[Array]:
    """Rows of like length, sorted within random pools so that a batch seldom repeats a passage."""
    order = random.permutation(len(lengths))
    pools = np.split(order, range(size * _BATCHES_SORTED_TOGETHER, len(order), size * _BATCHES_SORTED_TOGETHER))
    order = np.concatenate([pool[lengths[pool].argsort(kind="stable")] for pool in pools])
    batches = np.split(order, range(size, len(order), size))
    return [batches[i] for i in random.permutation(len(batches))]


def sorted_batches(collator: Collator, windows: Windows, tokens: int) -> list[Array]:
    """Rows by falling length, with those of one passage together, and about `tokens` tokens a batch."""
    widths = collator.widths(windows)
    order = np.lexsort((windows.starts, collator.examples.passages[windows.pairs], -widths))
    batches = []
    while len(order):
        size = max(1, tokens // max(32, padded_size(widths[order[0]])))
        batches.append(order[:size])
        order = order[size:]
    return batches
