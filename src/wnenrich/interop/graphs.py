"""A pair as a graph. Its nodes are the passage's tokens, numbered from 0, and then the question's."""

from typing import TYPE_CHECKING

import numpy as np

from wnenrich.store.pairs import Pair
from wnenrich.toolkit.arrays import Array, owners_of

if TYPE_CHECKING:
    import networkx as nx


def edge_index(pair: Pair) -> Array:
    """(2, n_links) int64: each link's word, and the passage word in its Z_w."""
    passage, question = pair.passage.z, pair.question.z
    sources = np.concatenate([owners_of(passage.offsets), owners_of(question.offsets) + len(passage)])
    return np.stack([sources, np.concatenate([passage.values, question.values])], dtype=np.int64)


def edge_hops(pair: Pair) -> Array:
    """(n_links,): the hop count of each column of `edge_index`."""
    return np.concatenate([pair.passage.hops.values, pair.question.hops.values])


def to_networkx(pair: Pair) -> "nx.DiGraph":
    """Nodes have `token`, `tag`, `side` and `position`; edges have `hops`."""
    import networkx as nx

    graph = nx.DiGraph()
    for side, text in (("passage", pair.passage), ("question", pair.question)):
        for position, (token, tag) in enumerate(zip(text.tokens, text.tags, strict=True)):
            graph.add_node(len(graph), token=token, tag=tag, side=side, position=position)
    graph.add_weighted_edges_from(zip(*edge_index(pair).tolist(), edge_hops(pair).tolist(), strict=True), "hops")
    return graph
