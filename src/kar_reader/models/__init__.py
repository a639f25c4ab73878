"""The models. Each takes a `Batch` and returns an `Output`."""

from collections.abc import Callable

from torch import nn

from kar_reader.config import Config
from kar_reader.data.encoder import Encoder
from kar_reader.models.bidaf_gru import BidafGRU
from kar_reader.models.bidaf_lstm import BidafLSTM
from kar_reader.models.kar import KAR
from kar_reader.models.kar_encoder import KarEncoder
from kar_reader.models.mpcm import MPCM

MODELS: dict[str, Callable[[Config, int], nn.Module]] = {
    "kar": KAR,
    "kar-small": KAR,
    "mpcm": MPCM,
    "bidaf-gru": BidafGRU,
    "bidaf-lstm": BidafLSTM,
}


def build_model(config: Config, vector_size: int, encoder: Encoder | None = None) -> nn.Module:
    return KarEncoder(config, encoder) if encoder else MODELS[config.model](config, vector_size)
