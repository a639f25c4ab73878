"""Ragged data as flat arrays: row i is `values[offsets[i]:offsets[i + 1]]`."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def offsets_of(lengths: ArrayLike) -> Array:
    lengths = np.asarray(lengths, np.int32)
    offsets = np.zeros(len(lengths) + 1, np.int32)
    lengths.cumsum(out=offsets[1:])
    return offsets


def owners_of(offsets: Array) -> Array:
    """The row of each value."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def ranges(starts: Array, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, joined."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)


def number[Key: Hashable](items: Iterable[Key]) -> tuple[list[Key], Array]:
    """The distinct items in order of appearance, and each item's index among them."""
    seen: dict[Key, int] = {}
    ids = [seen.setdefault(item, len(seen)) for item in items]
    return list(seen), np.array(ids, np.int32)


class Ragged(Sequence[Array]):
    """A sequence of NumPy arrays that share one flat array, `values`, cut at `offsets`."""

    __slots__ = ("offsets", "values")

    def __init__(self, offsets: Array, values: Array) -> None:
        self.offsets = offsets
        self.values = values

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> list[Array]: ...
    def __getitem__(self, index: int | slice) -> Array | list[Array]:
        rows = range(len(self))[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        return self.values[self.offsets[rows] : self.offsets[rows + 1]]

    def __iter__(self) -> Iterator[Array]:
        bounds = self.offsets.tolist()
        return map(self.values.__getitem__, map(slice, bounds, bounds[1:]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ragged) and self.tolist() == other.tolist()

    def __repr__(self) -> str:
        return f"Ragged({self.tolist()})"

    def take(self, rows: Array) -> "Ragged":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return Ragged(offsets_of(lengths), self.values.take(ranges(self.offsets[rows], lengths), axis=0))

    def __add__(self, later: "Ragged") -> "Ragged":
        offsets = np.concatenate([self.offsets, later.offsets[1:] + self.offsets[-1]])
        return Ragged(offsets, np.concatenate([self.values, later.values]))

    def tolist(self) -> list[list[int]]:
        return [row.tolist() for row in self]
