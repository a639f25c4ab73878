"""The paper's rule: preparing its kernel's arrays."""

import numpy as np

from wnenrich.links.columns import Links
from wnenrich.links.kernel import LANES, Found, Scratch, find_links, group_by_token
from wnenrich.links.words import Words, too_many_links
from wnenrich.toolkit.arrays import Array, Ragged
from wnenrich.wordnet.graph import Graph, passable


class PaperLinker:
    def __init__(self, n_synsets: int, sources: Array, targets: Array, chi: int, max_distance: int | None) -> None:
        self._chi, self._max_distance = chi, max_distance
        # From two hops on, both closures move, so they can always meet at a synset that is no dead end.
        kept = passable(n_synsets, sources, targets) if chi >= 2 else np.ones(n_synsets, np.bool_)
        onward, back = kept[targets], kept[sources]
        self._forward = Graph.from_edges(n_synsets, sources[onward], targets[onward])
        self._backward = Graph.from_edges(n_synsets, targets[back], sources[back])

    def link(
        self, offsets: Array, question_offsets: Array, sets: Ragged, set_ids: Array, groups: Array | None = None
    ) -> Links:
        words = Words.among(offsets, question_offsets, set_ids, groups, self._max_distance)
        hops_back, n_synsets = self._chi // 2, self._forward.n_synsets
        forward = self._forward.closures(sets, self._chi - hops_back)
        backward = self._backward.closures(sets, hops_back)
        scratch = Scratch(
            row_of=np.zeros(n_synsets, np.uint32),
            masks=np.empty((min(n_synsets, len(backward.synsets)) + 1, (hops_back + 1) * LANES), np.int64),
            hits=np.empty(n_synsets + 1, np.uint32),
            reach=np.empty((len(sets), (self._chi + 1) * LANES), np.int64),
            reach_block=np.zeros(len(sets), np.int32),
        )
        room = words.room()
        found = Found(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.uint8))
        count = find_links(words, forward, backward, scratch, found)
        if count < 0:
            raise too_many_links()
        bounds, z, hops = np.zeros(len(set_ids) + 2, np.int32), np.empty(count, np.int32), np.empty(count, np.uint8)
        group_by_token(words.tokens, found, bounds, z, hops)
        return Links(bounds[:-1], {"z": z, "hops": hops})
