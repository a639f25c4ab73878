"""The graded rule's kernel: the best chain from each word of a vocabulary to each other word.

A word holds nodes, each at a cost: its synsets, its senses, its lemmas and its spelling. A search spreads from the
nodes of one of those sorts, a hop at a time, and makes a link wherever it meets a node that some word holds.
grading.py defines costs, shapes and grades.

Scratch arrays that are as long as the graph are never cleared. What they point to is checked instead.
"""

from typing import NamedTuple

import numpy as np

from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.jit import kernel

TRAIL_IS_FULL, TABLE_IS_FULL = -1, -2

# The end of a chain. `before` is the same chain without its last hop, and `rival` an earlier one to the same node.
STOP = np.dtype([(name, np.int32) for name in ("node", "cost", "shape", "label", "before", "rival")])


class Automaton(NamedTuple):
    moves: Array  # The shape that follows each shape and label, or -1.
    costs: Array
    kinds: Array  # -1 for a shape that makes no link.
    antonym: int
    same: int


class Search(NamedTuple):
    """Node `first_node + i` has the edges `offsets[i]` to `offsets[i + 1]`, cheapest first."""

    first_node: int
    end_node: int
    offsets: Array
    edges: Array  # Rows of a node, a cost and a label.
    shape: int  # Of a chain with no hops.
    sense_percent: int  # How much of a holding's cost counts.
    max_hops: int
    max_cost: int
    finds_opposites: bool = False  # If so, the words that it meets are antonyms whatever their best chain.
    only_above: bool = False  # Whether to keep to synsets that have some word's synset below them.
    looks_ahead: bool = False  # Whether to drop chains by `Scratch.to_finish`.


class Vocabulary(NamedTuple):
    """Word i has the holdings `offsets[i]` to `offsets[i + 1]`. A node of -1 is none."""

    offsets: Array
    words: Array
    nodes: Array
    costs: Array


class Scratch(NamedTuple):
    trail: Array  # The stops of one word's chains.
    last_stop: Array  # At each node.
    last_holding: Array  # Of each node.
    earlier_holding: Array  # Of the same node as each holding, or -1.
    is_above: Array  # For each synset.
    to_finish: Array  # Row h: the least that it costs to end a chain within h more hops of each synset.
    # For each word, from the word at hand:
    grades: Array  # The best so far, or -1.
    stops: Array  # Where that chain ends.
    opposite_of: Array  # The last word that it was found to be an opposite of.
    met: Array  # The words that have a grade.


class Related(NamedTuple):
    """Word i links to `words[offsets[i]:offsets[i + 1]]`, at the parallel `grades`."""

    offsets: Array
    words: Array
    grades: Array


@kernel
def relate_words(
    vocabulary: Vocabulary,
    searches: tuple[Search, ...],
    automaton: Automaton,
    max_cost: int,
    scratch: Scratch,
    related: Related,
) -> int:
    """Fill `related` for as many words as it has rows. Returns its size, or says what is full.

    The first search must go up the hypernyms, and only the last may look ahead.
    The last word's chains stay in the trail.
    """
    for holding in range(len(vocabulary.nodes)):
        node = vocabulary.nodes[holding]
        if node >= 0:
            scratch.earlier_holding[holding] = _holding_of(node, vocabulary, scratch, holding)
            scratch.last_holding[node] = holding

    _look_ahead(searches[-1], vocabulary, scratch.to_finish)
    if not _mark_above(searches[0], vocabulary, automaton, scratch):
        return TRAIL_IS_FULL

    size = 0
    for word in range(len(related.offsets) - 1):
        n_stops = n_met = 0
        for search in searches:
            ring = first_stop = n_stops  # A ring is the stops that are a given number of hops out.
            n_stops = _start(search, vocabulary, vocabulary.offsets[word], vocabulary.offsets[word + 1], scratch, ring)
            for hops in range(search.max_hops + 1):
                if n_stops <= ring:
                    break
                n_met = _meet(search, word, hops, ring, n_stops, vocabulary, automaton, max_cost, scratch, n_met)
                if hops < search.max_hops:
                    hops_left = search.max_hops - hops - 1
                    ring, n_stops = n_stops, _hop(search, automaton, first_stop, ring, n_stops, hops_left, scratch)
            if n_stops == TRAIL_IS_FULL:
                return TRAIL_IS_FULL

        if size + n_met > len(related.words):
            return TABLE_IS_FULL
        for other in scratch.met[:n_met]:
            grade, scratch.grades[other] = scratch.grades[other], -1
            if scratch.opposite_of[other] == word and grade & 255 != automaton.same:
                grade = grade & ~255 | automaton.antonym
            related.words[size], related.grades[size] = other, grade
            size += 1
        related.offsets[word + 1] = size
    return size


@kernel
def _holding_of(node: int, vocabulary: Vocabulary, scratch: Scratch, n_holdings: int) -> int:
    """The node's last holding among the first `n_holdings`, or -1."""
    holding = scratch.last_holding[np.uint32(node)]
    return holding if 0 <= holding < n_holdings and vocabulary.nodes[holding] == node else -1


@kernel
def _look_ahead(search: Search, vocabulary: Vocabulary, to_finish: Array) -> None:
    """Fill both rows of `to_finish`, by going one hop back from each synset that is held. Edges go both ways."""
    for holding in range(len(vocabulary.nodes)):
        node, cost = vocabulary.nodes[holding], vocabulary.costs[holding] * search.sense_percent // 100
        if 0 <= node < search.end_node and cost < to_finish[0, node]:
            to_finish[0, node], to_finish[1, node] = cost, min(cost, to_finish[1, node])
            for other, edge_cost, _ in search.edges[search.offsets[node] : search.offsets[node + 1]]:
                to_finish[1, other] = min(cost + edge_cost, to_finish[1, other])


@kernel
def _mark_above(upward: Search, vocabulary: Vocabulary, automaton: Automaton, scratch: Scratch) -> bool:
    """Fill `is_above`, by going up from all the words at once. Returns False if the trail is too short."""
    ring = first = len(scratch.trail[:0])  # Zero, but not a literal, for which numba would compile the callees again.
    n_stops = _start(upward, vocabulary, vocabulary.offsets[0], vocabulary.offsets[-1], scratch, first)
    while n_stops > ring:
        ring, n_stops = n_stops, _hop(upward, automaton, first, ring, n_stops, upward.max_hops, scratch)
    for stop in range(n_stops):
        scratch.is_above[scratch.trail[stop].node] = True
    return n_stops != TRAIL_IS_FULL


@kernel
def _start(search: Search, vocabulary: Vocabulary, first: int, end: int, scratch: Scratch, n_stops: int) -> int:
    """Begin a chain at each of the holdings `first` to `end` that the search is for. Returns the number of stops."""
    first_stop = n_stops
    for holding in range(first, end):
        node, cost = vocabulary.nodes[holding], vocabulary.costs[holding] * search.sense_percent // 100
        if search.first_node <= node < search.end_node and cost <= search.max_cost:
            if n_stops == len(scratch.trail):
                return TRAIL_IS_FULL
            stop = scratch.trail[n_stops]
            stop.node, stop.cost, stop.shape, stop.before = node, cost, search.shape, -1
            n_stops += _is_new(scratch.trail, scratch.last_stop, first_stop, first_stop, n_stops)
    return n_stops


@kernel
def _hop(
    search: Search, automaton: Automaton, first_stop: int, ring: int, ring_end: int, hops_left: int, scratch: Scratch
) -> int:
    """Extend the chains that end at the stops `ring` to `ring_end`, the last so far. Returns the number of stops."""
    trail, edges, n_stops = scratch.trail, search.edges, ring_end
    looks_ahead = search.looks_ahead and hops_left < len(scratch.to_finish)
    to_finish = scratch.to_finish[hops_left if looks_ahead else 0]
    for before in range(ring, ring_end):
        row, cost, shape = trail[before].node - search.first_node, trail[before].cost, trail[before].shape
        spare = search.max_cost - cost
        for edge in range(np.uint32(search.offsets[row]), np.uint32(search.offsets[row + 1])):
            node, edge_cost, label = edges[edge, 0], edges[edge, 1], edges[edge, 2]
            if edge_cost + automaton.costs[shape] > spare:
                break
            if search.only_above and not scratch.is_above[np.uint32(node)]:
                continue
            next_shape, ahead = automaton.moves[shape, label], to_finish[np.uint32(node)] if looks_ahead else 0
            if next_shape < 0 or edge_cost + automaton.costs[next_shape] + ahead > spare:
                continue
            if n_stops == len(trail):
                return TRAIL_IS_FULL
            stop = trail[n_stops]
            stop.node, stop.cost, stop.shape, stop.label = node, cost + edge_cost, next_shape, label
            stop.before = before
            n_stops += _is_new(trail, scratch.last_stop, first_stop, ring_end, n_stops)
    return n_stops


@kernel
def _is_new(trail: Array, last_stop: Array, first_stop: int, ring: int, new: int) -> bool:
    """Whether to keep the stop `new`: not if a chain of its shape has reached its node as cheaply.

    If a dearer one has, in as many hops (from `ring` on), the new chain takes its place.
    """
    stop = trail[new]
    rival = last_stop[np.uint32(stop.node)]
    stop.rival = rival = rival if first_stop <= rival < new and trail[rival].node == stop.node else -1
    while rival >= 0 and trail[rival].shape != stop.shape:
        rival = trail[rival].rival
    if rival >= 0 and trail[rival].cost <= stop.cost:
        return False
    if rival >= ring:
        trail[rival].cost, trail[rival].label, trail[rival].before = stop.cost, stop.label, stop.before
        return False
    last_stop[np.uint32(stop.node)] = new
    return True


@kernel
def _meet(
    search: Search,
    word: int,
    hops: int,
    ring: int,
    ring_end: int,
    vocabulary: Vocabulary,
    automaton: Automaton,
    max_cost: int,
    scratch: Scratch,
    n_met: int,
) -> int:
    """Grade the words that hold the nodes of the stops `ring` to `ring_end`. Returns the number of words met."""
    for number in range(ring, ring_end):
        stop = scratch.trail[number]
        kind = automaton.kinds[stop.shape]
        holding = _holding_of(stop.node, vocabulary, scratch, len(vocabulary.nodes)) if kind >= 0 else -1
        while holding >= 0:
            other = vocabulary.words[holding]
            if search.finds_opposites:
                scratch.opposite_of[other] = word
            cost = stop.cost + automaton.costs[stop.shape] + vocabulary.costs[holding] * search.sense_percent // 100
            grade = cost << 16 | hops << 8 | kind
            if cost <= max_cost and not 0 <= scratch.grades[other] <= grade:
                if scratch.grades[other] < 0:
                    scratch.met[n_met] = other
                    n_met += 1
                scratch.grades[other], scratch.stops[other] = grade, number
            holding = scratch.earlier_holding[holding]
    return n_met
