"""The final model of Asavareongchai and Supaniratisai (section 3.3): LSTMs, with word vectors joined to H and U."""

import torch
from torch import Tensor, nn

from kar_reader.config import Config
from kar_reader.data.batch import Texts
from kar_reader.layers.embeddings import look_up
from kar_reader.models.bidaf_gru import BidafGRU


class BidafLSTM(BidafGRU):
    def __init__(self, config: Config, vector_size: int) -> None:
        super().__init__(config, vector_size, nn.LSTM, vector_size)
        width = 2 * config.hidden_size + vector_size
        with torch.no_grad():  # Weights on h or u alone start at 0, and those on products small and positive.
            self.flow.similarity.weights[:2] = 0
            self.flow.similarity.weights[2] = 0.02
            self.flow.from_flow.weight[:, : 2 * width] = 0
            self.flow.from_flow.weight[:, 2 * width :] = 1e-4

    def encode(self, vectors: Tensor, gated: Tensor, texts: Texts) -> Tensor:
        return torch.cat([super().encode(vectors, gated, texts), look_up(vectors, texts.words)], -1)
