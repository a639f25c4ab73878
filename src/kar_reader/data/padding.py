"""Runs of tokens as padded rows, with the edges that stay inside them."""

from typing import NamedTuple

import numpy as np

from kar_reader.data.examples import Examples
from wnenrich.toolkit import Array, ranges


class Rows:
    """Row i has the examples' tokens `begins[i]` to `begins[i] + lengths[i]`, padded to `width`."""

    def __init__(self, examples: Examples, begins: Array, lengths: Array, width: int) -> None:
        self.examples, self.lengths, self.width = examples, lengths, width
        # For each real token: its number among the examples', its row, and its number in the batch.
        self.tokens = ranges(begins, lengths)
        self.rows = np.arange(len(begins)).repeat(lengths)
        self.cells = self.tokens + (np.arange(len(begins)) * width - begins)[self.rows]
        self.mask = np.arange(width) < np.maximum(lengths, 1)[:, None]
        self.words = self.padded(examples.tokens["words"], len(examples.words))

    def padded(self, values: Array, padding: int = 0) -> Array:
        """(rows, width), from a value for each of the examples' tokens."""
        matrix = np.full(self.mask.shape, padding, np.int64)
        matrix.put(self.cells, values[self.tokens])
        return matrix


class RowLinks(NamedTuple):
    """Link i goes from the cell `sources[i]`, in the row `rows[i]`, to `positions[i]` in that row's window."""

    ids: Array  # Into the examples' links.
    sources: Array
    rows: Array
    positions: Array

    def take(self, kept: Array) -> "RowLinks":
        return RowLinks(*(column[kept] for column in self))

    def targets(self, passages: Rows) -> Array:
        return self.rows * passages.width + self.positions


def links_inside(side: Rows, passages: Rows, window_starts: Array) -> RowLinks:
    """The links from one side's tokens that end inside their row's window."""
    examples = side.examples
    firsts = examples.link_offsets[side.tokens]
    counts = examples.link_offsets[side.tokens + 1] - firsts
    ids, rows = ranges(firsts, counts), side.rows.repeat(counts)
    links = RowLinks(ids, side.cells.repeat(counts), rows, examples.links["z"][ids] - window_starts[rows])
    inside = (links.positions >= 0) & (links.positions < passages.lengths[rows])
    return links if inside.all() else links.take(inside)


def dependents_inside(side: Rows, first_tokens: Array) -> Array:
    """Edges from heads to dependents. `first_tokens` says where in its text each row starts."""
    heads = side.examples.tokens["heads"][side.tokens] - first_tokens[side.rows]
    inside = (heads >= 0) & (heads < side.lengths[side.rows])
    edges = np.stack([side.rows * side.width + heads, side.cells])[:, inside]
    return edges[:, edges[0].argsort(kind="stable")]
