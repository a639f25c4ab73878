"""Algorithm 1 as an intersection of closures.

A chain of at most chi hops has a synset in its middle that lies in the forward closure of its first
word and the backward closure of its last. For a block of passage words, each synset gets a bit mask of
the words whose backward closure holds it; OR-ing the masks over a word's forward closure gives its links.

A mask of a block is up to `LANES` 64-bit integers. A row of masks has one for each hop count, so its
column `hop * lanes + lane` is one integer.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wnenrich.links.words import Words
from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.jit import kernel
from wnenrich.wordnet.graph import Closures

BLOCK = 256
LANES = BLOCK // 64


class Scratch(NamedTuple):
    row_of: Array  # Each synset's row in `masks`, or 0 if no closure of the block holds it.
    masks: Array  # The block's words that are so many hops after a synset.
    hits: Array  # The rows of `masks` that one ring of a forward closure meets.
    reach: Array  # For each set of synsets, the block's words that are so many hops after it.
    reach_block: Array  # The block that a set's `reach` was last found for: its first word, plus 1.


class Found(NamedTuple):
    """For each link, its word, the passage position that it leads to, and its length."""

    words: Array
    positions: Array
    hops: Array


@kernel
def find_links(words: Words, forward: Closures, backward: Closures, scratch: Scratch, found: Found) -> int:
    """Fill `found`, with each word's links ascending. Returns their number, or -1 if they do not fit."""
    count = 0
    offsets, positions = words.offsets, words.positions
    for passage in range(len(words.question_offsets) - 1):
        begin, end = offsets[passage], offsets[passage + 1]
        asked = offsets[words.question_offsets[passage]], offsets[words.question_offsets[passage + 1]]
        near = near_end = begin  # The passage's words that are within `max_distance` of the block.
        for first in range(begin, end, BLOCK):
            last = min(first + BLOCK, end)
            lanes = (last - first + 63) // 64
            while positions[near] < positions[first] - words.max_distance:
                near += 1
            while near_end < end and positions[near_end] <= positions[last - 1] + words.max_distance:
                near_end += 1

            _mark(words.sets[first:last], lanes, backward, scratch)
            for start, stop, max_distance in ((near, near_end, words.max_distance), (asked[0], asked[1], 2**31)):
                for word in range(start, stop):
                    own = words.sets[word]
                    if scratch.reach_block[own] != first + 1:
                        scratch.reach_block[own] = first + 1
                        _intersect(own, lanes, forward, scratch)
                    count = _write_links(words, word, first, lanes, max_distance, scratch.reach[own], found, count)
                    if count < 0:
                        return -1
            _unmark(words.sets[first:last], backward, scratch)
    return count


@kernel
def _mark(block: Array, lanes: int, backward: Closures, scratch: Scratch) -> None:
    """Set each word's bit in the masks of the synsets in its backward closure."""
    n_rings, n_rows = backward.rings.shape[1] - 1, 1
    for word in range(len(block)):
        lane, bit = word >> 6, 1 << (word & 63)
        rings = backward.rings[block[word]]
        for hop in range(n_rings):
            for synset in backward.synsets[rings[hop] : rings[hop + 1]]:
                if scratch.row_of[synset] == 0:
                    scratch.row_of[synset] = n_rows
                    for column in range(n_rings * lanes):
                        scratch.masks[n_rows, column] = 0
                    n_rows += 1
                scratch.masks[scratch.row_of[synset], hop * lanes + lane] |= bit


@kernel
def _unmark(block: Array, backward: Closures, scratch: Scratch) -> None:
    for own in block:
        for synset in backward.synsets[backward.rings[own, 0] : backward.rings[own, -1]]:
            scratch.row_of[synset] = 0


@kernel
def _intersect(own: int, lanes: int, forward: Closures, scratch: Scratch) -> None:
    """Find `reach[own]`: a synset h hops ahead adds its masks, moved on by h hops."""
    reach, hits, masks = scratch.reach[own], scratch.hits, scratch.masks
    for column in range(len(reach)):
        reach[column] = 0
    for hop in range(forward.rings.shape[1] - 1):
        n_hits = np.uint64(0)
        for synset in forward.synsets[forward.rings[own, hop] : forward.rings[own, hop + 1]]:
            # Always write and sometimes advance: a branch here would be unpredictable.
            row = scratch.row_of[synset]
            hits[n_hits] = row
            n_hits += np.uint64(row != 0)
        for column in range(masks.shape[1] // LANES * lanes):
            bits = 0
            for k in range(n_hits):
                bits |= masks[hits[k], column]
            reach[hop * lanes + column] |= bits


@kernel
def _write_links(
    words: Words, word: int, first: int, lanes: int, max_distance: int, reach: Array, found: Found, count: int
) -> int:
    """Append the word's links into the block that starts at `first`. Returns the new count, or -1."""
    for lane in range(lanes):
        reached = 0
        for hop in range(len(reach) // LANES):
            reached |= reach[hop * lanes + lane]
        while reached:
            bit: int = trailing_zeros(reached)  # type: ignore[call-arg]
            reached &= reached - 1
            other = first + lane * 64 + bit
            too_far = abs(words.positions[other] - words.positions[word]) > max_distance
            if too_far or words.groups[other] == words.groups[word]:
                continue
            if count == len(found.words):
                return -1
            hop = 0
            while not reach[hop * lanes + lane] >> bit & 1:
                hop += 1
            found.words[count], found.positions[count], found.hops[count] = word, words.positions[other], hop
            count += 1
    return count


@kernel
def group_by_token(tokens: Array, found: Found, offsets: Array, z: Array, hops: Array) -> None:
    """A stable counting sort of the first `len(z)` links by token. `offsets` is zero, with one spare place."""
    for link in range(len(z)):
        offsets[tokens[found.words[link]] + 2] += 1
    for token in range(2, len(offsets)):
        offsets[token] += offsets[token - 1]
    for link in range(len(z)):
        cursor = tokens[found.words[link]] + 1
        z[offsets[cursor]], hops[offsets[cursor]] = found.positions[link], found.hops[link]
        offsets[cursor] += 1
