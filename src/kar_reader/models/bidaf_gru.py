"""Attention flow on GRUs (Asavareongchai and Supaniratisai, section 3.2)."""

from torch import Tensor, nn

from kar_reader.data.batch import Batch, Output, Texts
from kar_reader.data.lexicon import Lexicon
from kar_reader.models.layers.basic import Highway
from kar_reader.models.layers.embeddings import WordVectors, look_up
from kar_reader.models.layers.flow import AttentionFlow
from kar_reader.models.layers.recurrent import BiRNN
from kar_reader.settings import BaselineSettings, Config, TrainingSettings

PRESETS = [Config("bidaf-gru", BaselineSettings(), None, TrainingSettings(dropout=0.25, epochs=1, batch_size=48))]


class BidafGRU(nn.Module):
    def __init__(
        self, config: Config, lexicon: Lexicon, cell: type[nn.LSTM | nn.GRU] = nn.GRU, joined: int = 0
    ) -> None:
        """`joined` is the width that `encode` adds to the recurrent layer's."""
        super().__init__()
        hidden, dropout, vector_size = config.architecture.hidden_size, config.training.dropout, lexicon.vector_size
        self.vectors = WordVectors(vector_size, normalise=True)
        self.highway = Highway(vector_size, nn.Tanh)
        self.encoder = BiRNN(vector_size, hidden, dropout, cell)
        self.flow = AttentionFlow(2 * hidden + joined, hidden, dropout, cell)

    def forward(self, batch: Batch) -> Output:
        vectors = self.vectors(batch.words)
        gated = self.highway(vectors)
        passage, question = (self.encode(vectors, gated, side) for side in (batch.distinct_passages, batch.question))
        return self.flow(batch.spread(passage), question, batch)

    def encode(self, vectors: Tensor, gated: Tensor, texts: Texts) -> Tensor:
        """H or U, from the batch's word vectors before and after the highway layer."""
        return self.encoder(look_up(gated, texts.words), texts.mask)


MODEL = BidafGRU
