"""Multi-perspective context matching, as simplified by Asavareongchai and Supaniratisai (section 3.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from kar_reader.data.batch import Batch, Output
from kar_reader.data.lexicon import Lexicon
from kar_reader.models.layers.basic import Dropout, masked, precise, weighted_sum
from kar_reader.models.layers.embeddings import WordVectors, look_up
from kar_reader.models.layers.recurrent import BiRNN, final_states
from kar_reader.settings import BaselineSettings, Config, TrainingSettings

PRESETS = [Config("mpcm", BaselineSettings(), None, TrainingSettings(epochs=1, batch_size=48))]
PERSPECTIVES = 48
_TINY = 1e-12


class Perspectives(nn.Module):
    """m_k = cosine(W_k * v1, W_k * v2), which is 0 if either is the zero vector."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(PERSPECTIVES, width) * 0.3)

    def forward(self, words: Tensor, summary: Tensor) -> Tensor:
        """(b, n, width) and (b, 1, width) to (b, n, PERSPECTIVES)."""
        squares = self.weights.square().transpose(0, 1)
        norms = precise(words.square() @ squares) * precise(summary.square() @ squares)
        return ((words * summary) @ squares) * (norms + _TINY).rsqrt()


class FullMatching(nn.Module):
    """One direction's m and m*, where m* matches v3 = v1 W1 + v2 W2 + b in place of v1."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.plain, self.mixed = Perspectives(width), Perspectives(width)
        self.words, self.summary = nn.Linear(width, width), nn.Linear(width, width, bias=False)

    def forward(self, words: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        return self.plain(words, summary), self.mixed(self.words(words) + self.summary(summary), summary)


class MPCM(nn.Module):
    def __init__(self, config: Config, lexicon: Lexicon) -> None:
        super().__init__()
        hidden, dropout, vector_size = config.architecture.hidden_size, config.training.dropout, lexicon.vector_size
        self.vectors = WordVectors(vector_size, normalise=True)
        self.passage = BiRNN(vector_size, hidden, dropout, nn.GRU)
        self.question = BiRNN(vector_size, hidden, dropout, nn.GRU)
        self.ahead, self.back = FullMatching(hidden), FullMatching(hidden)
        self.decoder = BiRNN(4 * PERSPECTIVES, hidden, dropout, nn.GRU)
        self.dropout = Dropout(dropout)
        self.ends = nn.Linear(2 * hidden, 2)
        self.no_answer = nn.Linear(2 * hidden, 1)

    def forward(self, batch: Batch) -> Output:
        mask, question_mask = batch.passage.mask, batch.question.mask
        vectors = self.vectors(batch.words)
        directions = functional.normalize(vectors, dim=-1, eps=1e-6)
        relevance = look_up(directions, batch.passage.words) @ look_up(directions, batch.question.words).transpose(1, 2)
        weights = masked(relevance, question_mask.unsqueeze(1)).amax(2, keepdim=True)

        passage = self.passage(weights * look_up(vectors, batch.passage.words), mask)
        question = self.question(look_up(vectors, batch.question.words), question_mask, final_states(passage, mask))
        passages = self.dropout(passage).chunk(2, -1)
        summaries = self.dropout(final_states(question, question_mask)).unsqueeze(1).chunk(2, -1)
        ahead, back = self.ahead(passages[0], summaries[0]), self.back(passages[1], summaries[1])
        decoded = self.dropout(self.decoder(torch.cat([ahead[0], back[0], ahead[1], back[1]], -1), mask))

        start, end = self.ends(decoded).unbind(-1)
        return Output(start, end, self.no_answer(weighted_sum(start, mask, decoded)).squeeze(1), relevance)


MODEL = MPCM
