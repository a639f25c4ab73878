"""Bidirectional attention flow with its decoder (Seo and others, 2016), which two baselines share."""

import torch
from torch import Tensor, nn

from kar_reader.data.batch import Batch, Output
from kar_reader.models.layers.attention import Similarity
from kar_reader.models.layers.basic import Dropout, masked, masked_softmax, weighted_sum
from kar_reader.models.layers.recurrent import BiRNN


class AttentionFlow(nn.Module):
    """G = [H; U~; U~ * H; H~ * H]. The start is linear in [G; M] and the end in [G; M2].

    M is two recurrent layers over G, and M2 is one more over M.
    """

    def __init__(self, width: int, hidden: int, dropout: float, cell: type[nn.LSTM | nn.GRU]) -> None:
        super().__init__()
        self.similarity = Similarity(width)
        self.decoders = nn.ModuleList(
            BiRNN(inputs, hidden, dropout, cell) for inputs in (4 * width, 2 * hidden, 2 * hidden)
        )
        self.dropout = Dropout(dropout)
        self.from_flow = nn.Linear(4 * width, 2, bias=False)
        self.start, self.end = nn.Linear(2 * hidden, 1), nn.Linear(2 * hidden, 1)
        self.no_answer = nn.Linear(2 * hidden, 1)

    def forward(self, passage: Tensor, question: Tensor, batch: Batch) -> Output:
        """H, (b, n, width), and U, (b, m, width)."""
        mask, question_mask = batch.passage.mask, batch.question.mask.unsqueeze(1)
        similarity = self.similarity(passage, question)
        attended = masked_softmax(similarity, question_mask) @ question
        focus = weighted_sum(masked(similarity, question_mask).amax(2), mask, passage).unsqueeze(1)
        flow = torch.cat([passage, attended, attended * passage, focus * passage], -1)

        decoded = self.decoders[1](self.decoders[0](flow, mask), mask)
        further = self.decoders[2](decoded, mask)
        start, end = self.from_flow(flow).unbind(-1)
        start = start + self.start(self.dropout(decoded)).squeeze(2)
        end = end + self.end(self.dropout(further)).squeeze(2)
        return Output(start, end, self.no_answer(weighted_sum(start, mask, decoded)).squeeze(1), similarity)
