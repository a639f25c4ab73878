"""Algorithm 1 as an intersection of closures.

A chain of at most chi hops has a synset in its middle that lies in the forward closure of its first
word and the backward closure of its last. For a block of passage words, each synset gets a bit mask of
the words whose backward closure holds it; OR-ing the masks over a word's forward closure gives its links.

The kernels see only content words: the tokens that have synsets.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.jit import kernel

BLOCK = 256
LANES = BLOCK // 64


@kernel
def _mark(
    sets: Array, first: int, last: int, lanes: int, rings: Array, closures: Array, slots: Array, masks: Array
) -> None:
    """Set bit `word - first` in `masks[slots[synset], hop * lanes + lane]` for each word's backward closure."""
    used = 1  # Slot 0 means "in no closure".
    for word in range(first, last):
        lane, bit = (word - first) >> 6, 1 << ((word - first) & 63)
        own = sets[word]
        for hop in range(rings.shape[1] - 1):
            for k in range(np.uint32(rings[own, hop]), np.uint32(rings[own, hop + 1])):
                synset = closures[k]
                if slots[synset] == 0:
                    slots[synset] = used
                    for column in range((rings.shape[1] - 1) * lanes):
                        masks[used, column] = 0
                    used += 1
                masks[slots[synset], hop * lanes + lane] |= bit


@kernel
def _intersect(
    own: int,
    lanes: int,
    width: int,
    rings: Array,
    closures: Array,
    slots: Array,
    masks: Array,
    hits: Array,
    reach: Array,
) -> None:
    """Set `reach[hop * lanes + lane]` to the block's words that the set `own` reaches in `hop` hops."""
    for column in range(len(reach)):
        reach[column] = 0
    for hop in range(rings.shape[1] - 1):
        n_hits = np.uint64(0)
        for k in range(np.uint32(rings[own, hop]), np.uint32(rings[own, hop + 1])):
            slot = slots[closures[k]]
            hits[n_hits] = slot
            n_hits += np.uint64(slot != 0)
        for column in range(width):
            bits = 0
            for k in range(n_hits):
                bits |= masks[hits[k], column]
            reach[hop * lanes + column] |= bits


@kernel
def find_links(
    text_offsets: Array,
    question_offsets: Array,
    sets: Array,
    positions: Array,
    groups: Array,
    max_distance: int,
    forward_rings: Array,
    forward: Array,
    backward_rings: Array,
    backward: Array,
    slots: Array,
    hits: Array,
    masks: Array,
    reaches: Array,
    reach_blocks: Array,
    sources: Array,
    targets: Array,
    hops: Array,
) -> int:
    """Write each link's word, passage position and hop count. Returns their number, or -1 if they do not fit.

    Text i has the words `text_offsets[i]` to `text_offsets[i + 1]`. Passages come first, and passage p has
    the texts `question_offsets[p]` to `question_offsets[p + 1]` as its questions. A word has a set of synsets,
    a position in its text and a group; words of one group do not link. Each word's links come out ascending.
    """
    count = 0
    for passage in range(len(question_offsets) - 1):
        begin, end = text_offsets[passage], text_offsets[passage + 1]
        asked, asked_end = (
            text_offsets[question_offsets[passage]],
            text_offsets[question_offsets[passage + 1]],
        )
        near = near_end = begin
        for first in range(begin, end, BLOCK):
            last = min(first + BLOCK, end)
            lanes = (last - first + 63) >> 6
            width = (backward_rings.shape[1] - 1) * lanes
            _mark(sets, first, last, lanes, backward_rings, backward, slots, masks)
            while positions[near] < positions[first] - max_distance:
                near += 1
            while near_end < end and positions[near_end] <= positions[last - 1] + max_distance:
                near_end += 1

            for turn in range(near, near_end + asked_end - asked):
                in_passage = turn < near_end
                word = turn if in_passage else turn - near_end + asked
                reach = reaches[sets[word]]
                if reach_blocks[sets[word]] != first + 1:
                    reach_blocks[sets[word]] = first + 1
                    _intersect(sets[word], lanes, width, forward_rings, forward, slots, masks, hits, reach)
                for lane in range(lanes):
                    bits = 0
                    for hop in range(len(reach) // LANES):
                        bits |= reach[hop * lanes + lane]
                    while bits:
                        bit: int = trailing_zeros(bits)  # type: ignore[call-arg]
                        bits &= bits - 1
                        other = first + lane * 64 + bit
                        if groups[other] == groups[word]:
                            continue
                        if in_passage and abs(positions[other] - positions[word]) > max_distance:
                            continue
                        if count == len(sources):
                            return -1
                        hop = 0
                        while not reach[hop * lanes + lane] >> bit & 1:
                            hop += 1
                        sources[count], targets[count], hops[count] = word, positions[other], hop
                        count += 1

            for word in range(first, last):
                for k in range(np.uint32(backward_rings[sets[word], 0]), np.uint32(backward_rings[sets[word], -1])):
                    slots[backward[k]] = 0
    return count


@kernel
def group_by_token(
    tokens: Array, sources: Array, targets: Array, hops: Array, offsets: Array, z: Array, z_hops: Array
) -> None:
    """A stable counting sort of the links by `tokens[source]`. `offsets` is zero, with one spare place."""
    for word in sources:
        offsets[tokens[word] + 2] += 1
    for token in range(2, len(offsets)):
        offsets[token] += offsets[token - 1]
    for link in range(len(sources)):
        cursor = tokens[sources[link]] + 1
        z[offsets[cursor]], z_hops[offsets[cursor]] = targets[link], hops[link]
        offsets[cursor] += 1
