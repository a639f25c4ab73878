"""Preparing the link kernel's arrays."""

from typing import NamedTuple

import numpy as np

from wnenrich.links.kernel import LANES, find_links, group_by_token
from wnenrich.toolkit.arrays import Array, Ragged, owners_of
from wnenrich.toolkit.errors import LimitError
from wnenrich.wordnet.graph import Graph, passable

MAX_LINKS = 25_000_000


class Links(NamedTuple):
    """Token t links to the passage positions `z[offsets[t]:offsets[t + 1]]`, at the parallel `hops`."""

    offsets: Array
    z: Array
    hops: Array


class Linker:
    def __init__(self, n_synsets: int, sources: Array, targets: Array, chi: int, max_distance: int | None) -> None:
        self._chi = chi
        self._max_distance = max_distance or 2**30
        # From two hops on, both closures move, so they can always meet at a synset that is no dead end.
        kept = passable(n_synsets, sources, targets) if chi >= 2 else np.ones(n_synsets, np.bool_)
        onward, back = kept[targets], kept[sources]
        self._forward = Graph.from_edges(n_synsets, sources[onward], targets[onward])
        self._backward = Graph.from_edges(n_synsets, targets[back], sources[back])

    def link(
        self, offsets: Array, question_offsets: Array, sets: Ragged, set_ids: Array, groups: Array | None = None
    ) -> Links:
        """Link every token to its passage.

        Text i has the tokens `offsets[i]` to `offsets[i + 1]`. Passages come first, and passage p has the texts
        `question_offsets[p]` to `question_offsets[p + 1]`. Token t has the synsets `sets[set_ids[t]]`; set 0 is empty.
        Tokens with the same entry in `groups` do not link to each other.
        """
        tokens = set_ids.nonzero()[0].astype(np.int32)
        word_offsets = tokens.searchsorted(offsets)
        positions = tokens - offsets[owners_of(word_offsets)]
        forward = self._forward.closures(sets, self._chi - self._chi // 2)
        backward = self._backward.closures(sets, self._chi // 2)

        # Room for every link that could exist; pages that stay untouched cost nothing.
        passage_words = np.diff(word_offsets[: len(question_offsets)])
        room = min(MAX_LINKS, int(passage_words @ (passage_words + np.diff(word_offsets[question_offsets]))))
        sources, targets, hops = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.uint8)
        n_synsets = self._forward.n_synsets
        count = find_links(
            word_offsets,
            question_offsets,
            set_ids.take(tokens),
            positions,
            tokens if groups is None else groups.take(tokens),
            self._max_distance,
            *forward,
            *backward,
            np.zeros(n_synsets, np.uint32),
            np.empty(n_synsets + 1, np.uint32),
            np.empty((min(n_synsets, len(backward.synsets)) + 1, (self._chi // 2 + 1) * LANES), np.int64),
            np.empty((len(sets), (self._chi + 1) * LANES), np.int64),
            np.zeros(len(sets), np.int32),
            sources,
            targets,
            hops,
        )
        if count < 0:
            raise LimitError(
                f"it has over {MAX_LINKS:,} links. Split it, or pass --max-distance N, "
                "which keeps a passage word's links to N tokens either side"
            )
        links = Links(np.zeros(len(set_ids) + 2, np.int32), np.empty(count, np.int32), np.empty(count, np.uint8))
        group_by_token(tokens, sources[:count], targets, hops, *links)
        return links._replace(offsets=links.offsets[:-1])
