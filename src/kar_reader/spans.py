"""From a model's logits to a loss, and to answer spans.

Logits are measured against "not in this window", which scores 0, and are normalised over all the windows
of a question at once. Training on windows without the answer is what makes that comparison fair.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kar_reader.data.batch import Output
from kar_reader.layers.basic import masked, precise
from wnenrich.toolkit import Array, owners_of


def relative_logits(output: Output, mask: Tensor, abstains: bool) -> Tensor:
    """Start and end logits, (b, 2, n). Only a model that has learned to abstain has a no-answer logit to go by."""
    logits = precise(torch.stack([output.start, output.end], 1))
    return masked(logits - abstains * output.no_answer.view(-1, 1, 1), mask.unsqueeze(1))


def span_loss(logits: Tensor, answers: Tensor) -> Tensor:
    """-log p(start) - log p(end), (b,). `answers`, (b, 2), is -1 where the window does not hold one."""
    return functional.cross_entropy(functional.pad(logits, (1, 0)).mT, answers + 1, reduction="none").sum(1)


class Distributions(NamedTuple):
    """Log probabilities of start and end: `tokens`, (2, all windows' tokens), and `none`, (2, questions).

    Window w has the tokens `offsets[w]` to `offsets[w + 1]`, and belongs to the question `owners[w]`.
    """

    tokens: Array
    none: Array
    offsets: Array
    owners: Array


def normalise(logits: Array, offsets: Array, owners: Array, n_questions: int, abstains: bool) -> Distributions:
    totals = np.full((n_questions, 2), 0.0 if abstains else -np.inf)
    if len(owners):
        peaks = np.maximum.reduceat(logits, offsets[:-1], axis=1)
        sums = np.add.reduceat(np.exp(logits - peaks.repeat(np.diff(offsets), axis=1)), offsets[:-1], axis=1)
        np.logaddexp.at(totals, owners, (peaks + np.log(sums)).T)
    tokens = logits - totals.T.astype(np.float32).take(owners[owners_of(offsets)], axis=1)
    return Distributions(tokens, -totals.T if abstains else np.full((2, n_questions), -np.inf), offsets, owners)


def average(members: list[Distributions]) -> Distributions:
    """The mean of several models' probabilities for the same windows."""

    if len(members) == 1:
        return members[0]

    def mean(log_probabilities: list[Array]) -> Array:
        return np.logaddexp.reduce(log_probabilities) - np.log(len(members))

    return members[0]._replace(tokens=mean([m.tokens for m in members]), none=mean([m.none for m in members]))


def best_spans(start: Array, end: Array, longest: int, count: int) -> list[tuple[float, int, int]]:
    """The `count` spans with the highest start + end, of at most `longest` tokens, as (score, first, last)."""
    longest = min(longest, len(start))
    padded = np.concatenate([end, np.full(longest - 1, -np.inf, end.dtype)])
    scores = (start[:, None] + np.ndarray((len(start), longest), end.dtype, padded, 0, padded.strides * 2)).ravel()
    best = [int(scores.argmax())] if count == 1 else (-scores).argsort(kind="stable")[:count].tolist()
    return [(float(scores[i]), i // longest, i // longest + i % longest) for i in best if scores[i] > -np.inf]
