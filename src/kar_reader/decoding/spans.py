"""The likeliest spans of one passage."""

import numpy as np

from kar_reader.decoding.boundaries import Boundaries
from wnenrich.toolkit import Array

_MOST_CELLS = 1 << 20


def best_spans(
    start: Array, end: Array, boundaries: Boundaries, longest: int, count: int
) -> list[tuple[float, int, int]]:
    """Up to `count` spans of at most `longest` tokens, best first and without overlaps, as (log p, first, last)."""
    start, end = _pooled(start, end, boundaries.units)
    nearest, furthest = boundaries.nearest, boundaries.furthest
    if boundaries.units:  # A unit counts as one token, however many it has.
        counted = np.isfinite(start).cumsum()
        furthest = np.minimum(furthest, counted.searchsorted(counted + longest) - 1)
    else:
        furthest = np.minimum(furthest, np.arange(longest - 1, longest - 1 + len(start)))
    spans: list[tuple[float, int, int]] = []
    while len(spans) < count and (span := _best(start, end, nearest, furthest)):
        spans.append(span)
        if len(spans) < count:
            _, first, last = span
            furthest[: last + 1] = np.minimum(furthest[: last + 1], first - 1)
    return spans


def _pooled(start: Array, end: Array, units: list[tuple[int, int]]) -> tuple[Array, Array]:
    """A unit's first token takes the chance of starting anywhere in it, and its last that of ending there."""
    if units:
        start, end = start.copy(), end.copy()
    for first, after in units:
        starting, ending = np.logaddexp.reduce(start[first:after]), np.logaddexp.reduce(end[first:after])
        start[first:after] = end[first:after] = -np.inf
        start[first], end[after - 1] = starting, ending
    return start, end


def _best(start: Array, end: Array, nearest: Array, furthest: Array) -> tuple[float, int, int] | None:
    """Token i may start a span that ends from `nearest[i]` to `furthest[i]`."""
    if not len(start):
        return None
    first, last = int(start.argmax()), int(end.argmax())
    if nearest[first] <= last <= furthest[first]:
        return float(start[first] + end[last]), first, last

    # Starts in falling order, a block at a time, until none could beat the best span so far.
    best, likeliest_end = (-np.inf, 0, 0), end[last]
    candidates = np.flatnonzero(nearest <= furthest)
    candidates = candidates[(-start[candidates]).argsort(kind="stable")]
    size = 8
    while len(candidates) and start[candidates[0]] + likeliest_end > best[0]:
        block, candidates = candidates[:size], candidates[size:]
        width = int((furthest[block] - nearest[block]).max()) + 1
        lasts = np.minimum(nearest[block, None] + np.arange(width), furthest[block, None])
        scores = start[block, None] + end[lasts]
        row, column = divmod(int(scores.argmax()), width)
        if scores[row, column] > best[0]:
            best = float(scores[row, column]), int(block[row]), int(lasts[row, column])
        size = max(8, min(4 * size, _MOST_CELLS // width))
    return best if best[0] > -np.inf else None
