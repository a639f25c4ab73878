"""What the link kernels of both rules see: the content words, which are the tokens that have synsets."""

from typing import NamedTuple

import numpy as np

from wnenrich.toolkit.arrays import Array, owners_of
from wnenrich.toolkit.errors import LimitError

MAX_LINKS = 25_000_000


class Words(NamedTuple):
    """Text i has the words `offsets[i]` to `offsets[i + 1]`.

    Passages come first, and passage p has the texts `question_offsets[p]` to `question_offsets[p + 1]`.
    """

    offsets: Array
    question_offsets: Array
    tokens: Array  # Each word's number among the tokens of all the texts.
    positions: Array  # And among those of its own.
    sets: Array  # Its set of synsets.
    groups: Array  # Words of one group do not link.
    max_distance: int  # Nor do two passage words that are further apart than this.

    @classmethod
    def among(
        cls, offsets: Array, question_offsets: Array, set_ids: Array, groups: Array | None, max_distance: int | None
    ) -> "Words":
        """From the same columns for tokens, in which set 0 is the empty one. By default each is a group."""
        tokens = set_ids.nonzero()[0].astype(np.int32)
        word_offsets = tokens.searchsorted(offsets)
        positions = tokens - offsets[owners_of(word_offsets)]
        groups = tokens if groups is None else groups.take(tokens)
        return cls(word_offsets, question_offsets, tokens, positions, set_ids[tokens], groups, max_distance or 2**30)

    def room(self) -> int:
        """How many links to make room for: all that could exist, since pages that stay untouched cost nothing."""
        in_passages = np.diff(self.offsets[: len(self.question_offsets)])
        in_questions = np.diff(self.offsets[self.question_offsets])
        return min(MAX_LINKS, int(in_passages @ (in_passages + in_questions)))


def too_many_links() -> LimitError:
    return LimitError(
        f"it has over {MAX_LINKS:,} links. Split it, or pass --max-distance N, "
        "which keeps a passage word's links to N tokens either side"
    )
