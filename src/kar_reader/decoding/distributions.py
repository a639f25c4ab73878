"""From the logits of windows to one distribution over each question's passage.

Logits are measured against "not in this window", which scores 0. Training on windows without the answer
is what makes those of different windows comparable.
"""

from typing import NamedTuple

import numpy as np

from kar_reader.data.questions import Questions
from kar_reader.data.windows import Windows
from wnenrich.toolkit import Array, offsets_of, ranges


class Distributions(NamedTuple):
    """Log probabilities of start and end: `tokens`, (2, all questions' tokens), and `none`, (2, questions).

    Question q has the tokens `offsets[q]` to `offsets[q + 1]`, at the characters `starts` to `ends` of its passage.
    """

    tokens: Array
    none: Array
    offsets: Array
    starts: Array
    ends: Array


def distributions_of(logits: Array, questions: Questions, windows: Windows, abstains: bool) -> Distributions:
    """`logits`, (2, tokens), has those of each window in turn."""
    examples = questions.examples
    tokens = ranges(windows.begins(examples), windows.lengths)
    window_owners = questions.owners[windows.examples]
    owners = window_owners.repeat(windows.lengths)
    shifts = questions.shifts[windows.examples].repeat(windows.lengths)
    starts, ends = examples.tokens["starts"][tokens] + shifts, examples.tokens["ends"][tokens] + shifts
    if (window_owners[1:] <= window_owners[:-1]).any():  # Some question has several windows.
        logits, kept = _merged(logits, owners.astype(np.int64) << 32 | starts, windows.lengths)
        owners, starts, ends = owners[kept], starts[kept], ends[kept]
    offsets = offsets_of(np.bincount(owners, minlength=len(questions.ids)))
    return Distributions(*_normalised(logits, offsets, abstains), offsets, starts, ends)


def _merged(logits: Array, keys: Array, lengths: Array) -> tuple[Array, Array]:
    """Each token's mean logits over its windows, weighted by the context it has in each; and one place where it is."""
    positions = ranges(np.zeros_like(lengths), lengths)
    weights = np.minimum(positions + 1, lengths.repeat(lengths) - positions)
    _, kept, token_of = np.unique(keys, return_index=True, return_inverse=True)
    sums = np.stack([np.bincount(token_of, side * weights) for side in logits])
    return (sums / np.bincount(token_of, weights)).astype(np.float32), kept


def _normalised(logits: Array, offsets: Array, abstains: bool) -> tuple[Array, Array]:
    lengths = offsets[1:] - offsets[:-1]
    read = lengths > 0
    totals = np.zeros((2, len(lengths)), np.float32)
    if read.any():
        peaks = np.maximum.reduceat(logits, offsets[:-1][read], axis=1)
        sums = np.add.reduceat(np.exp(logits - peaks.repeat(lengths[read], axis=1)), offsets[:-1][read], axis=1)
        totals[:, read] = np.logaddexp(peaks + np.log(sums), 0 if abstains else -np.inf)
    none = -totals if abstains else np.full_like(totals, -np.inf)
    return logits - totals.repeat(lengths, axis=1), none


def average(members: list[Distributions]) -> Distributions:
    """The mean of several models' probabilities for the same tokens."""
    if len(members) == 1:
        return members[0]

    def mean(log_probabilities: list[Array]) -> Array:
        return np.logaddexp.reduce(log_probabilities) - np.log(len(members))

    return members[0]._replace(tokens=mean([m.tokens for m in members]), none=mean([m.none for m in members]))
