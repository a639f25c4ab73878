"""Looking up many strings at once, by a 64-bit polynomial hash of their code points.

Dictionaries would do, but they hold the GIL and took a sixth of the run time.
A hash can be extended by further code points, which lets a kernel try endings without building strings.
"""

from typing import NamedTuple

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, offsets_of
from wnenrich.toolkit.jit import kernel

BASE = 0x5851F42D4C957F2D


def code_points(text: str) -> Array:
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.int32)


def spell(words: list[str]) -> Ragged:
    """Each word's code points."""
    return Ragged(offsets_of(np.fromiter(map(len, words), np.int32, len(words))), code_points("".join(words)))


def hash_slices(codes: Array, starts: Array, ends: Array) -> Array:
    hashes = np.empty(len(starts), np.int64)
    _hash_slices(codes, starts, ends, hashes)
    return hashes


def hashes_of(rows: Ragged, *, first: int | None = None, last: int | None = None) -> Array:
    """The hash of each row, or of its `first` or `last` few values."""
    starts, ends = rows.offsets[:-1], rows.offsets[1:]
    if first is not None:
        ends = np.minimum(ends, starts + first)
    if last is not None:
        starts = np.maximum(starts, ends - last)
    return hash_slices(rows.values, starts, ends)


class Table(NamedTuple):
    """An open hash table that numbers the distinct hashes it was made of from 1, in order of appearance."""

    slots: Array  # Each holds a number, or 0.
    hashes: Array  # By number.
    numbers: Array  # Of each hash given.

    @classmethod
    def of(cls, hashes: Array) -> "Table":
        size = len(hashes)
        table = cls(np.zeros(2 << size.bit_length(), np.int32), np.empty(size + 1, np.int64), np.empty(size, np.int32))
        _number(table, hashes, True, table.numbers)
        return table

    def find(self, hashes: Array) -> Array:
        """Each hash's number, or 0."""
        numbers = np.empty(len(hashes), np.int32)
        _number(self, hashes, False, numbers)
        return numbers

    def firsts(self) -> Array:
        """Where each distinct hash first appeared."""
        highest_yet = np.maximum.accumulate(self.numbers)
        return highest_yet.searchsorted(np.arange(1, highest_yet[-1:].sum() + 1, dtype=np.int32))


@kernel
def extend(digest: int, codes: Array, start: int, end: int) -> int:
    """The hash of a string whose hash is `digest`, followed by `codes[start:end]`."""
    for k in range(start, end):
        digest = digest * BASE + codes[np.uint32(k)] + 1
    return digest


@kernel
def number_of(table: Table, digest: int) -> int:
    """The hash's number, or 0."""
    return table.slots[_slot_of(table, digest)]


@kernel
def _slot_of(table: Table, digest: int) -> int:
    """The slot that holds the hash, or the empty one where it belongs."""
    last = len(table.slots) - 1
    slot = (digest * BASE >> 32) & last
    while table.slots[slot] and table.hashes[table.slots[slot]] != digest:
        slot = (slot + 1) & last
    return slot


@kernel
def _hash_slices(codes: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for i in range(len(hashes)):
        hashes[i] = extend(0, codes, starts[i], ends[i])


@kernel
def _number(table: Table, hashes: Array, insert: bool, numbers: Array) -> None:
    count = 0
    for i in range(len(hashes)):
        slot = _slot_of(table, hashes[i])
        if insert and not table.slots[slot]:
            count += 1
            table.slots[slot], table.hashes[count] = count, hashes[i]
        numbers[i] = table.slots[slot]
