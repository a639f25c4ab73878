"""Windows as a pretrained encoder reads them: the question and the passage in one row of subwords."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from tokenizers import Tokenizer

from kar_reader.data.batch import Subwords
from kar_reader.data.examples import Examples
from kar_reader.data.windows import Windows
from wnenrich import LimitError
from wnenrich.toolkit import Array, offsets_of, ranges

_SPECIAL_TOKENS = 3


class EncoderConfig(msgspec.Struct, frozen=True, dict=True):
    """All of an encoder but its weights. Checkpoints hold it, so that they need nothing from the hub."""

    architecture: dict[str, Any]
    tokenizer: str
    positions: int  # The most subwords that it reads at once.
    takes_bias: bool = True

    @cached_property
    def loaded_tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A "[SEP]" in a passage is text.
        return tokenizer


def subword_counts(encoder: EncoderConfig, examples: Examples, windows: Windows) -> Array:
    """About how many subwords each window's row has."""
    encodings = encoder.loaded_tokenizer.encode_batch_fast(examples.words, add_special_tokens=False)
    before = offsets_of(np.array(list(map(len, encodings)), np.int32)[examples.tokens["words"]])
    begins = windows.begins(examples)
    questions = np.diff(before[examples.offsets])[examples.questions[windows.examples]]
    return np.minimum(
        before[begins + windows.lengths] - before[begins] + questions + _SPECIAL_TOKENS, encoder.positions
    )


def encode_windows(
    encoder: EncoderConfig, examples: Examples, windows: Windows, n: int, m: int, padded_size: Callable[[int], int]
) -> Subwords:
    """`n` and `m` are the padded lengths of the passages and the questions."""
    rows = [_row(encoder, examples, *window, n, m) for window in zip(*windows[:3], strict=True)]
    lengths = np.array([len(ids) for ids, *_ in rows])
    width = min(padded_size(lengths.max()), encoder.positions)
    ids, types = np.zeros((2, len(rows), width), np.int64)
    owners = np.full((len(rows), width), n + m)
    edges = np.zeros((len(rows), n + m, 2), np.int64)
    for i, (row, length) in enumerate(zip(rows, lengths, strict=True)):
        ids[i, :length], types[i, :length], owners[i, :length], edges[i] = row
    return Subwords(ids, types, np.arange(width) < lengths[:, None], owners, edges)


def _row(
    encoder: EncoderConfig, examples: Examples, example: int, start: int, length: int, n: int, m: int
) -> tuple[Array, Array, Array, Array]:
    """One unpadded row of `Subwords`, without its mask."""
    passage, question = examples.passages[example], examples.questions[example]
    starts, ends = examples.tokens["starts"], examples.tokens["ends"]
    window = slice(examples.offsets[passage] + start, examples.offsets[passage] + start + length)
    asked, shift = examples.span(question), starts[window.start]
    texts = examples.texts[question], examples.texts[passage][shift : ends[window.stop - 1]]
    encoding = encoder.loaded_tokenizer.encode(*texts)
    characters, sides = np.array(encoding.offsets), np.array(encoding.sequence_ids, float)

    spans = np.zeros((n + m, 2), np.int64)
    spans[:length] = _overlapping(characters, sides == 1, starts[window] - shift, ends[window] - shift)
    spans[n : n + asked.stop - asked.start] = _overlapping(characters, sides == 0, starts[asked], ends[asked])
    sizes = spans[:, 1] - spans[:, 0]
    owners = np.full(len(encoding), n + m)
    owners[ranges(spans[:, 0], sizes)] = np.arange(n + m).repeat(sizes)
    kept = np.ones(len(encoding), bool)
    if len(encoding) > encoder.positions:
        # Every token is still read: subwords of whitespace go first, and then the tails of the longest tokens.
        depths = np.where(encoding.special_tokens_mask, 0, len(encoding))
        depths[ranges(spans[:, 0], sizes)] = ranges(np.zeros_like(sizes), sizes)
        dropped = depths.argsort(kind="stable")[encoder.positions :]
        if depths[dropped[0]] == 0:
            raise LimitError(
                f"The question {texts[0][:40]!r}... has {asked.stop - asked.start:,} tokens, and with a window "
                f"of {length} that is more than the encoder's {encoder.positions} positions. "
                "Shorten it, or train with a smaller --set window."
            )
        kept[dropped] = False
        spans = np.concatenate([[0], kept.cumsum()])[spans]
    edges = np.maximum(spans - [0, 1], 0)  # A token that the tokenizer drops stands for the row's first subword.
    return np.array(encoding.ids)[kept], np.array(encoding.type_ids)[kept], owners[kept], edges


def _overlapping(characters: Array, on_side: Array, starts: Array, ends: Array) -> Array:
    """(tokens, 2): the range of one side's subwords that overlap each token, or (0, 0)."""
    subwords = np.flatnonzero(on_side & (characters[:, 0] < characters[:, 1]))
    first, after = characters[subwords, 1].searchsorted(starts, "right"), characters[subwords, 0].searchsorted(ends)
    spans, covered = np.zeros((len(starts), 2), np.int64), first < after
    spans[covered] = np.stack([subwords[first[covered]], subwords[after[covered] - 1] + 1], 1)
    return spans
