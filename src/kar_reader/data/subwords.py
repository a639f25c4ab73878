"""Windows as a pretrained encoder reads them: the question and the passage in one row of subwords."""

import dataclasses

import numpy as np
import torch
from tokenizers import Encoding

from kar_reader.data.batch import Subwords, padded_size
from kar_reader.data.encoder import Encoder
from kar_reader.data.examples import Windows
from wnenrich import LimitError, Pair, subword_ranges
from wnenrich.toolkit import Array, ranges


def encode_windows(encoder: Encoder, pairs: list[Pair], windows: Windows, n: int, m: int) -> Subwords:
    """`pairs` has one pair for each window. `n` and `m` are the padded lengths of the passages and the questions."""
    cut = list(map(_cut, pairs, windows.starts.tolist(), windows.lengths.tolist()))
    rows = [
        _row(pair, encoder.tokenizer.encode(pair.question.text, pair.passage.text), n, m, encoder.blueprint.positions)
        for pair in cut
    ]
    width = min(padded_size(max(len(ids) for ids, *_ in rows)), encoder.blueprint.positions)
    ids, types = np.zeros((2, len(rows), width), np.int64)
    owners = np.full((len(rows), width), n + m)
    edges = np.zeros((len(rows), n + m, 2), np.int64)
    for i, row in enumerate(rows):
        length = len(row[0])
        ids[i, :length], types[i, :length], owners[i, :length], edges[i] = row
    mask = np.arange(width) < np.array([len(row[0]) for row in rows])[:, None]
    return Subwords(*map(torch.from_numpy, (ids, types, mask, owners, edges)))


def _cut(pair: Pair, start: int, length: int) -> Pair:
    """The pair with only one window of its passage's text and offsets."""
    passage, own = pair.passage, slice(start, start + length)
    starts, ends = passage.starts[own], passage.ends[own]
    window = dataclasses.replace(
        passage,
        text=passage.text[starts[0] : ends[-1]],
        tokens=passage.tokens[own],
        starts=starts - starts[0],
        ends=ends - starts[0],
    )
    return dataclasses.replace(pair, passage=window)


def _row(pair: Pair, encoding: Encoding, n: int, m: int, limit: int) -> tuple[Array, Array, Array, Array]:
    """One unpadded row of `Subwords`, without its mask."""
    spans = np.zeros((n + m, 2), np.int64)
    spans[: len(pair.passage)], spans[n : n + len(pair.question)] = subword_ranges(pair, encoding)
    sizes = spans[:, 1] - spans[:, 0]
    owners = np.full(len(encoding), n + m)
    owners[ranges(spans[:, 0], sizes)] = np.arange(n + m).repeat(sizes)
    kept = np.ones(len(encoding), bool)
    if len(encoding) > limit:
        # Every token is still read: subwords of whitespace go first, and then the tails of the longest tokens.
        depths = np.where(encoding.special_tokens_mask, 0, len(encoding))
        depths[ranges(spans[:, 0], sizes)] = ranges(np.zeros_like(sizes), sizes)
        dropped = depths.argsort(kind="stable")[limit:]
        if depths[dropped[0]] == 0:
            raise LimitError(
                f"The question {pair.question.text[:40]!r}... has {len(pair.question):,} tokens, and with a window "
                f"of {len(pair.passage)} that is more than the encoder's {limit} positions. "
                "Shorten it, or train with a smaller --set window."
            )
        kept[dropped] = False
        spans = np.concatenate([[0], kept.cumsum()])[spans]
    edges = np.maximum(spans - [0, 1], 0)  # A token that the tokenizer drops stands for the row's first subword.
    return np.array(encoding.ids)[kept], np.array(encoding.type_ids)[kept], owners[kept], edges
