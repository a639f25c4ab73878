"""Additive attention, over rows or over edge lists, and the similarity of two texts."""

import torch
from torch import Tensor, nn

from kar_reader.models.layers.basic import Dropout, lowered, precise, weighted_sum


class Attention(nn.Module):
    """The score of a key u for a query q is v . tanh(W [q; u]). Without a query it is v . tanh(W u)."""

    def __init__(self, width: int, hidden: int, query_width: int = 0, dropout: float = 0.0) -> None:
        super().__init__()
        # W in two halves, so that each token is multiplied once, however many edges it has.
        self.key = nn.Linear(width, hidden, bias=False)
        self.query = nn.Linear(query_width, hidden, bias=False) if query_width else None
        self.vector = nn.Parameter(torch.empty(hidden).uniform_(-(hidden**-0.5), hidden**-0.5))
        self.dropout = Dropout(dropout)

    def scores(self, keys: Tensor, query: Tensor | None = None) -> Tensor:
        """keys: (rows, length, width); query: (rows, query_width). Returns (rows, length)."""
        hidden = self.key(self.dropout(keys))
        if self.query is not None:
            hidden = hidden + self.query(self.dropout(query)).unsqueeze(1)
        # Sums in bfloat16 would make near scores tie.
        with torch.autocast(keys.device.type, enabled=False):
            return precise(hidden.tanh()) @ self.vector

    def pool(self, keys: Tensor, mask: Tensor) -> Tensor:
        """U softmax(scores) for each row U of `keys`. Returns (rows, width)."""
        return weighted_sum(self.scores(keys), mask, keys)

    def over_edges(self, keys: Tensor, edges: Tensor, n_sources: int, queries: Tensor | None = None) -> Tensor:
        """U softmax(scores) for each source, where U holds the keys that its edges lead to.

        keys: (k, width); queries: (n_sources, query_width). Returns (n_sources, width).
        A source with no edges gets the zero vector.
        """
        sources, targets = edges[0], edges[1]
        keys = lowered(keys)
        if self.query is None:
            scores = self.scores(keys.unsqueeze(0))[0].index_select(0, targets)
        else:
            hidden = self.key(keys).index_select(0, targets) + self.query(queries).index_select(0, sources)
            # Not a matrix product, for which the CPU would compile a kernel for each number of edges.
            scores = precise((hidden.tanh() * lowered(self.vector)).sum(1))
        lowest = scores.new_zeros(n_sources) + torch.finfo(scores.dtype).min
        peaks = lowest.scatter_reduce(0, sources, scores.detach(), "amax")
        weights = (scores - peaks.index_select(0, sources)).exp()
        weights = weights / weights.new_zeros(n_sources).index_add(0, sources, weights).index_select(0, sources)
        weighted = keys.index_select(0, targets) * weights.to(keys.dtype).unsqueeze(1)
        return keys.new_zeros(n_sources, keys.shape[1]).index_add_(0, sources, weighted)

    def over_links(self, words: Tensor, passage: Tensor, links: Tensor) -> Tensor:
        """Each of `words`, (rows, length, width), attends to the tokens of `passage` in its Z_w."""
        queries = words.flatten(0, 1)
        return self.over_edges(passage.flatten(0, 1), links, queries.shape[0], queries).view(words.shape)


class Similarity(nn.Module):
    """A[i, j] = v . [p_i; q_j; p_i * q_j], without building the joined vectors."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.empty(3, width).uniform_(-(width**-0.5), width**-0.5))

    def forward(self, passage: Tensor, question: Tensor) -> Tensor:
        """(b, n, width) and (b, m, width) to (b, n, m)."""
        for_passage, for_question, for_product = lowered(self.weights)
        return passage @ (question * for_product + for_passage).transpose(1, 2) + (question @ for_question).unsqueeze(1)
