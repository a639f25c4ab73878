"""Directed graphs over synsets, and the closures of sets of synsets in them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, offsets_of
from wnenrich.toolkit.errors import LimitError
from wnenrich.toolkit.jit import kernel

MAX_CLOSURE_SIZE = 48_000_000


class Closures(NamedTuple):
    """Set i reaches `synsets[rings[i, h]:rings[i, h + 1]]` in h hops and no fewer."""

    rings: Array
    synsets: Array


@dataclass(frozen=True)
class Graph:
    """Synset i has an edge to each of `targets[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    targets: Array

    @classmethod
    def from_edges(cls, n_synsets: int, sources: Array, targets: Array) -> "Graph":
        edges = np.sort(sources.astype(np.int64) << 32 | targets)
        return cls(offsets_of(np.bincount(sources, minlength=n_synsets)), edges.astype(np.uint32))

    @property
    def n_synsets(self) -> int:
        return len(self.offsets) - 1

    def closures(self, sets: Ragged, hops: int) -> Closures:
        rings = np.empty((len(sets), hops + 2), np.int32)
        # Pages that the kernel never reaches cost nothing.
        room = min(MAX_CLOSURE_SIZE, (len(sets) + 1) * (self.n_synsets + 1))
        synsets = np.empty(room, np.uint32)
        seen_by = np.zeros(self.n_synsets, np.int32)
        size = _expand(self.offsets, self.targets, sets.offsets, sets.values, seen_by, rings, synsets)
        if size < 0:
            raise LimitError(f"its words reach over {MAX_CLOSURE_SIZE:,} synsets in all. Lower --chi, or split it")
        return Closures(rings, synsets[:size])


def passable(n_synsets: int, sources: Array, targets: Array) -> Array:
    """A mask of the synsets that remain when dead ends go: those that hang from one better-connected synset.

    A dead end can start or finish a shortest path but never lie inside one, and most synsets are dead ends.
    """
    ends, others = np.concatenate([sources, targets]), np.concatenate([targets, sources])
    neighbour = np.arange(n_synsets, dtype=np.int32)
    neighbour[ends] = others
    several = np.zeros(n_synsets, np.bool_)
    several[ends[others != neighbour[ends]]] = True
    return several | ~several[neighbour]


@kernel
def _expand(
    offsets: Array,
    targets: Array,
    set_offsets: Array,
    members: Array,
    seen_by: Array,
    rings: Array,
    out: Array,
) -> int:
    """Breadth-first search from each set. Returns how much of `out` it filled, or -1 if that is too short."""
    size = 0
    for i in range(len(rings)):
        if size + len(offsets) > len(out):
            return -1
        mark = i + 1
        rings[i, 0] = size
        for k in range(set_offsets[i], set_offsets[i + 1]):
            out[size] = members[k]
            size += seen_by[members[k]] != mark
            seen_by[members[k]] = mark
        rings[i, 1] = size
        for hop in range(1, rings.shape[1] - 1):
            for k in range(rings[i, hop - 1], rings[i, hop]):
                synset = out[k]
                for edge in range(np.uint32(offsets[synset]), np.uint32(offsets[synset + 1])):
                    other = targets[edge]
                    # Always write and sometimes advance: a branch here would be unpredictable.
                    out[np.uint32(size)] = other
                    size += seen_by[other] != mark
                    seen_by[other] = mark
            rings[i, hop + 1] = size
    return size
