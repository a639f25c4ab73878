"""The graded rule on one wordnet: its weighted graphs, and the links and chains among words."""

import threading
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wnenrich.settings import Settings
from wnenrich.toolkit.arrays import Array, Ragged, offsets_of, owners_of
from wnenrich.toolkit.errors import LimitError
from wnenrich.wordnet import grading
from wnenrich.wordnet.grading import INVERSES, KINDS, LABELS, MAX_COST, STEP_OF_LABEL, budget_of, cost_of
from wnenrich.wordnet.index import MAX_DEPTH
from wnenrich.wordnet.search import (
    STOP,
    TABLE_IS_FULL,
    TRAIL_IS_FULL,
    Automaton,
    Related,
    Scratch,
    Search,
    Vocabulary,
    relate_words,
)

MAX_RELATED = 12_000_000
_NODE_BITS, _COST_BITS, _LABEL_BITS = 22, 13, 5


class Edges(NamedTuple):
    sources: Array
    targets: Array
    labels: Array  # In `LABELS`.

    def where(self, kept: Array) -> "Edges":
        return Edges(*(column[kept] for column in self))

    def is_step(self, *steps: str) -> Array:
        return np.isin(STEP_OF_LABEL, [list(grading.STEPS).index(step) for step in steps]).take(self.labels)

    def both_ways(self) -> "Edges":
        """With their inverses, and without loops or repeats."""
        sources, targets, labels = self.where(self.sources != self.targets)
        widths = _NODE_BITS, _LABEL_BITS
        keys = np.append(_pack(widths, sources, targets, labels), _pack(widths, targets, sources, INVERSES[labels]))
        keys.sort()
        return Edges(*_unpack(widths, keys[np.diff(keys, prepend=-1) > 0]))


class Hierarchy(NamedTuple):
    """Each synset's place among the hypernyms."""

    depths: Array  # Its longest path to the top.
    sizes: Array  # The synsets below it, and itself.
    counts: Array  # How often it was tagged.
    is_concrete: Array


@dataclass(frozen=True)
class Relation:
    """What one word is to another, and their best chain, in which `relations[i]` leads on from `synsets[i]`."""

    kind: str
    strength: float
    synsets: tuple[str, ...]
    relations: tuple[str, ...]

    @property
    def hops(self) -> int:
        return len(self.relations)


class Grader:
    """Nodes are numbered in this order: synsets, senses, and `n_names` more that two forms of one word share.

    edges: between synsets. pointers: between senses.
    """

    def __init__(
        self, edges: Edges, pointers: Edges, hierarchy: Hierarchy, synset_of_sense: Array, n_names: int
    ) -> None:
        n_synsets, n_senses = len(hierarchy.depths), len(synset_of_sense)
        self._synset_of_sense, self._n_synsets = synset_of_sense, n_synsets
        self._n_nodes = n_synsets + n_senses + n_names
        if self._n_nodes >> _NODE_BITS:
            raise LimitError(f"The graded rule takes at most {1 << _NODE_BITS:,} synsets, senses and words in all.")
        self._automaton, self._local = _automaton(), threading.local()

        lifted = Edges(synset_of_sense[pointers.sources], synset_of_sense[pointers.targets], pointers.labels)
        edges = Edges(*map(np.append, edges, lifted)).both_ways()
        weights = grading.WEIGHTS
        hop_weights = [
            weights.close_hop if step in grading.CLOSE_STEPS else weights.loose_hop for step in grading.STEPS
        ]
        step_costs = cost_of(hop_weights)[STEP_OF_LABEL]
        costs = step_costs.take(edges.labels)
        for step, upper, lower in (("up", edges.targets, edges.sources), ("down", edges.sources, edges.targets)):
            kept = np.flatnonzero(edges.is_step(step))
            costs[kept] += _hierarchy_costs(hierarchy, upper.take(kept), lower.take(kept))

        def along(shape: str, *steps: str) -> Search:
            kept = np.flatnonzero(edges.is_step(*steps))
            return _search(shape, 0, n_synsets, edges.where(kept), costs[kept])

        self._up, self._down = along("line", "up"), along("line", "down")
        self._opposites = along("pole", "similar", "oppose")
        self._near = along("near", "similar")
        self._any = _search("synset", 0, n_synsets, edges, costs)
        pointers = pointers.where(pointers.is_step("derive", "oppose")).both_ways()
        self._pointers = _search("word", n_synsets, n_senses, pointers, step_costs[pointers.labels])
        self._same = self._pointers._replace(
            first_node=n_synsets + n_senses, end_node=self._n_nodes, shape=_shape("same lemma")
        )

    def searches(self, settings: Settings) -> tuple[Search, ...]:
        chi, budget = settings.chi, budget_of(settings.min_strength or 0)
        # Two searches ignore the budget: one must find all that lies above a word, and the other every opposite.
        return (
            self._up._replace(max_hops=MAX_DEPTH),
            self._down._replace(max_hops=MAX_DEPTH, max_cost=budget, only_above=True),
            self._opposites._replace(max_hops=chi, finds_opposites=True),
            self._pointers._replace(max_hops=min(chi, 1), max_cost=budget),
            self._same._replace(max_cost=budget),
            self._near._replace(max_hops=min(chi, 1), max_cost=budget),
            self._any._replace(max_hops=chi, max_cost=budget, looks_ahead=True),
        )

    def relate_all(self, holdings: Ragged, searches: tuple[Search, ...]) -> Related:
        """The links among words, each of which holds some rows of a node and a cost."""
        return self._relate(holdings, len(holdings), searches)[0]

    def relate(self, holdings: Ragged, searches: tuple[Search, ...], names: list[str]) -> Relation | None:
        """The link from the first of two words to the second. `names` are those of the synsets."""
        related, scratch = self._relate(holdings, 1, searches)
        grades = related.grades[related.words == 1]
        if not len(grades):
            return None
        link = {name: column.item() for name, column in grading.unpack_grades(grades).items()}
        stops = [scratch.trail[scratch.stops[1]]]
        while stops[0]["before"] >= 0:
            stops.insert(0, scratch.trail[stops[0]["before"]])
        nodes = [int(stop["node"]) for stop in stops]
        if nodes[0] >= self._same.first_node:  # A lemma is in no one synset, so show its likeliest.
            nodes = [_likeliest_shared(holdings[0], holdings[1], self._n_synsets)]
        synsets = [node if node < self._n_synsets else self._synset_of_sense[node - self._n_synsets] for node in nodes]
        return Relation(
            KINDS[link["kinds"]],
            link["strengths"],
            tuple(names[synset] for synset in synsets),
            tuple(LABELS[stop["label"]] for stop in stops[1:]),
        )

    def _relate(self, holdings: Ragged, n_sources: int, searches: tuple[Search, ...]) -> tuple[Related, Scratch]:
        vocabulary = Vocabulary(holdings.offsets, owners_of(holdings.offsets), *holdings.values.T.copy())
        n_words, local = len(holdings), self._local
        room = min(MAX_RELATED, n_sources * n_words)
        related = Related(np.zeros(n_sources + 1, np.int32), np.empty(room, np.int32), np.empty(room, np.int32))
        if not hasattr(local, "trail"):  # Kept, because making them would take longer than linking one pair.
            local.trail, local.by_node = np.empty(1 << 18, STOP), np.zeros((2, self._n_nodes), np.int32)
        while True:
            scratch = Scratch(
                local.trail,
                local.by_node[0],
                local.by_node[1],
                np.empty(len(vocabulary.nodes), np.int32),
                np.zeros(self._n_synsets, np.bool_),
                np.full((2, self._n_synsets), MAX_COST + 1, np.int16),
                *np.full((4, n_words), -1, np.int32),
            )
            size = relate_words(vocabulary, searches, self._automaton, searches[-1].max_cost, scratch, related)
            if size != TRAIL_IS_FULL:
                break
            local.trail = np.empty(4 * len(local.trail), STOP)
        if size == TABLE_IS_FULL:
            raise LimitError(f"over {MAX_RELATED:,} pairs of its words are related. Raise --min-strength, or split it")
        return Related(related.offsets, related.words[:size], related.grades[:size]), scratch


def _likeliest_shared(ours: Array, theirs: Array, n_synsets: int) -> int:
    """The cheapest of our synsets that they hold too or, if they hold none, of all ours."""
    synsets = ours[(ours[:, 0] >= 0) & (ours[:, 0] < n_synsets)]
    return int(synsets[np.lexsort([synsets[:, 1], ~np.isin(synsets[:, 0], theirs[:, 0])])[0], 0])


def _hierarchy_costs(hierarchy: Hierarchy, upper: Array, lower: Array) -> Array:
    """What it costs to hop between hypernyms and their hyponyms, beyond what any hop does."""
    depths, sizes, counts, is_concrete = hierarchy
    weights, levels = grading.WEIGHTS, depths.take(upper) + 1
    breadths = np.where(is_concrete.take(upper), weights.concrete_breadth, weights.abstract_breadth)
    return (
        cost_of(np.minimum(1, sizes.take(lower) / sizes.take(upper)), breadths)
        + cost_of(levels / (levels + 1), weights.height)
        + cost_of(1 / (1 + counts.take(upper)), weights.commonness)
    )


def _search(shape: str, first_node: int, n_nodes: int, edges: Edges, costs: Array) -> Search:
    widths = _COST_BITS, _NODE_BITS, _LABEL_BITS
    keys = _pack(widths, edges.sources, costs, edges.targets + first_node, edges.labels)
    keys.sort()
    _, costs, targets, labels = _unpack(widths, keys)
    offsets = offsets_of(np.bincount(edges.sources, minlength=n_nodes))
    rows = np.stack([targets, costs, labels], 1)
    power = grading.WEIGHTS.power if shape in ("line", "synset") else grading.WEIGHTS.direct_power
    return Search(first_node, first_node + n_nodes, offsets, rows, _shape(shape), round(100 * power), 0, MAX_COST)


def _pack(widths: tuple[int, ...], first: Array, *others: Array) -> Array:
    """Rows as 64-bit numbers, which sort many times faster. `widths` are the bits of each column but the first."""
    keys = first.astype(np.int64)
    for width, column in zip(widths, others, strict=True):
        keys <<= width
        keys |= column
    return keys


def _unpack(widths: tuple[int, ...], keys: Array) -> list[Array]:
    columns = []
    for width in reversed(widths):
        columns.append(keys.astype(np.int32) & (1 << width) - 1)
        keys >>= width
    return [keys.astype(np.int32), *reversed(columns)]


def _shape(name: str) -> int:
    return list(grading.SHAPES).index(name)


def _automaton() -> Automaton:
    kinds, weights, moves = zip(*grading.SHAPES.values(), strict=True)
    names = [[move.get(step, move.get("*")) for step in grading.STEPS] for move in moves]
    by_step = np.array([[_shape(name) if name else -1 for name in row] for row in names], np.int32)
    return Automaton(
        by_step.take(STEP_OF_LABEL, axis=1),
        cost_of([getattr(grading.WEIGHTS, name) if name else 1 for name in weights]),
        np.array([KINDS.index(kind) if kind else -1 for kind in kinds], np.int32),
        KINDS.index("antonym"),
        KINDS.index("same"),
    )
