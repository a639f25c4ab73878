"""The final model of Asavareongchai and Supaniratisai (section 3.3): LSTMs, with word vectors joined to H and U."""

import torch
from torch import Tensor, nn

from kar_reader.data.batch import Texts
from kar_reader.data.lexicon import Lexicon
from kar_reader.models.bidaf_gru import BidafGRU
from kar_reader.models.layers.embeddings import look_up
from kar_reader.settings import BaselineSettings, Config, TrainingSettings

_TRAINING = TrainingSettings(dropout=0.25, epochs=1, batch_size=48, learning_rate=4e-3, schedule="decay")
PRESETS = [Config("bidaf-lstm", BaselineSettings(), None, _TRAINING)]


class BidafLSTM(BidafGRU):
    def __init__(self, config: Config, lexicon: Lexicon) -> None:
        super().__init__(config, lexicon, nn.LSTM, lexicon.vector_size)
        width = 2 * config.architecture.hidden_size + lexicon.vector_size
        with torch.no_grad():  # Weights on h or u alone start at 0, and those on products small and positive.
            self.flow.similarity.weights[:2] = 0
            self.flow.similarity.weights[2] = 0.02
            self.flow.from_flow.weight[:, : 2 * width] = 0
            self.flow.from_flow.weight[:, 2 * width :] = 1e-4

    def encode(self, vectors: Tensor, gated: Tensor, texts: Texts) -> Tensor:
        return torch.cat([super().encode(vectors, gated, texts), look_up(vectors, texts.words)], -1)


MODEL = BidafLSTM
