"""Looking up many strings at once, by a 64-bit polynomial hash of their code points.

Dictionaries would do, but they hold the GIL and took a sixth of the run time.
hash(a + b) is hash(a) * BASE ** len(b) + hash(b), which lets a kernel try endings without building strings.
"""

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, offsets_of
from wnenrich.toolkit.jit import kernel

BASE = 0x5851F42D4C957F2D


def spell(words: list[str]) -> Ragged:
    """Each word's code points."""
    codes = np.frombuffer(bytearray("".join(words), "utf-32-le", "surrogatepass"), np.int32)
    return Ragged(offsets_of(np.fromiter(map(len, words), np.int32, len(words))), codes)


def hashes_of(rows: Ragged, *, first: int | None = None, last: int | None = None) -> Array:
    """The hash of each row, or of its `first` or `last` few values."""
    starts, ends = rows.offsets[:-1], rows.offsets[1:]
    if first is not None:
        ends = np.minimum(ends, starts + first)
    if last is not None:
        starts = np.maximum(starts, ends - last)
    hashes = np.empty(len(rows), np.int64)
    _hash_slices(rows.values, starts, ends, hashes)
    return hashes


class Table:
    """Numbers the distinct hashes from 1, in order of appearance. `numbers` has that of each hash given."""

    def __init__(self, hashes: Array) -> None:
        self.slots = np.zeros((2 << len(hashes).bit_length(), 2), np.int64)  # A hash and its number.
        self.numbers = np.empty(len(hashes), np.int32)
        _number(self.slots, hashes, True, self.numbers)

    def find(self, hashes: Array) -> Array:
        """Each hash's number, or 0."""
        numbers = np.empty(len(hashes), np.int32)
        _number(self.slots, hashes, False, numbers)
        return numbers


@kernel
def extend(digest: int, codes: Array, start: int, end: int) -> int:
    for k in range(start, end):
        digest = digest * BASE + codes[np.uint32(k)] + 1
    return digest


@kernel
def slot_of(slots: Array, digest: int) -> int:
    """The slot that holds the hash, or the empty one where it belongs."""
    slot = (digest * BASE >> 32) & len(slots) - 1
    while slots[slot, 1] and slots[slot, 0] != digest:
        slot = (slot + 1) & len(slots) - 1
    return slot


@kernel
def _hash_slices(codes: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for i in range(len(hashes)):
        hashes[i] = extend(0, codes, starts[i], ends[i])


@kernel
def _number(slots: Array, hashes: Array, insert: bool, numbers: Array) -> None:
    count = 0
    for i in range(len(hashes)):
        slot = slot_of(slots, hashes[i])
        if insert and not slots[slot, 1]:
            count += 1
            slots[slot, 0], slots[slot, 1] = hashes[i], count
        numbers[i] = slots[slot, 1]
