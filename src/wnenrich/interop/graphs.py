"""A pair as a graph. Its nodes are the passage's tokens, numbered from 0, and then the question's."""

from typing import TYPE_CHECKING, Any

import numpy as np

from wnenrich.store.pairs import Pair
from wnenrich.toolkit.arrays import Array, owners_of
from wnenrich.wordnet.grading import KINDS

if TYPE_CHECKING:
    import networkx as nx


def edge_index(pair: Pair) -> Array:
    """(2, n_links) int64: each link's word, and the passage word in its Z_w."""
    passage, question = pair.passage.z, pair.question.z
    sources = np.concatenate([owners_of(passage.offsets), owners_of(question.offsets) + len(passage)])
    return np.stack([sources, _joined(pair, "z")], dtype=np.int64)


def edge_hops(pair: Pair) -> Array:
    """(n_links,): the hop count of each column of `edge_index`."""
    return _joined(pair, "hops")


def edge_kinds(pair: Pair) -> Array:
    """(n_links,): the number in `KINDS` of each column of `edge_index`, for a graded pair."""
    return _joined(pair, "kinds")


def edge_strengths(pair: Pair) -> Array:
    """(n_links,): the strength of each column of `edge_index`, for a graded pair."""
    return _joined(pair, "strengths")


def to_networkx(pair: Pair) -> "nx.DiGraph":
    """Nodes have `token`, `tag`, `side` and `position`, and edges have `hops`.

    Under the graded rule nodes also have `supersense`, and edges `kind` (by name) and `strength`.
    """
    import networkx as nx

    graph = nx.DiGraph()
    for side, text in (("passage", pair.passage), ("question", pair.question)):
        for position, (token, tag) in enumerate(zip(text.tokens, text.tags, strict=True)):
            graded = {} if text.supersenses is None else {"supersense": text.supersenses[position]}
            graph.add_node(len(graph), token=token, tag=tag, side=side, position=position, **graded)
    edges: list[dict[str, Any]] = [{"hops": hops} for hops in edge_hops(pair).tolist()]
    if pair.settings.is_graded:
        for edge, kind, strength in zip(edges, edge_kinds(pair).tolist(), edge_strengths(pair).tolist(), strict=True):
            edge.update(kind=KINDS[kind], strength=strength)
    graph.add_edges_from(zip(*edge_index(pair).tolist(), edges, strict=True))
    return graph


def _joined(pair: Pair, name: str) -> Array:
    return np.concatenate([text.column(name).values for text in (pair.passage, pair.question)])
