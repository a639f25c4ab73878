"""Choosing the examples to train on, and those to hold out."""

from collections.abc import Hashable, Sequence

import numpy as np

from kar_reader.data.examples import Examples
from wnenrich import InputError
from wnenrich.toolkit import Array, number

_FEWEST_ARTICLES = 20


def sample_passages(examples: Examples, fraction: float) -> Examples:
    """The questions of a share of the passages: the same for every seed, and a subset of any larger share."""
    return examples.take(np.flatnonzero(_share(examples.passage_texts, fraction, 0)))


def labelled(examples: Examples) -> Examples:
    return examples.take(np.flatnonzero([question.answers is not None for question in examples.asked]))


def hold_out(examples: Examples, share: float) -> tuple[Examples, Examples]:
    """Those to train on, and a share of the passages. Where there are enough titles, whole articles are held out."""
    passages = examples.passage_texts
    titles = [examples.titles[text] for text in examples.passages]
    held = _share(titles if all(titles) and len(set(titles)) >= _FEWEST_ARTICLES else passages, share, 1)
    if held.all():
        raise InputError("There are too few passages to hold any out. Name a file of other questions with --dev.")
    return examples.take(np.flatnonzero(~held)), examples.take(np.flatnonzero(held))


def _share(keys: Sequence[Hashable], share: float, seed: int) -> Array:
    """A mask of the items that have one of a random share of the distinct keys."""
    distinct, ids = number(keys)
    order = np.random.default_rng(seed).permutation(len(distinct))
    return np.isin(ids, order[: max(1, round(share * len(distinct)))])
