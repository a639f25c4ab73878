"""Scoring a model while it trains, on dev and on a sample of its training set."""

from typing import NamedTuple

import msgspec
from torch import nn

from kar_reader.backends.pytorch import TorchBackend
from kar_reader.card import Card
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.training.epochs import TrainingSet
from kar_reader.training.validation import Validation

_SAMPLE_SIZE = 1000
_HIGHEST_LOSS = 1000  # Guessing scores about 10.


class Evaluation(NamedTuple):
    scores: dict[str, dict[str, float]]  # For "train" and "dev".
    card: Card  # With the threshold that is best on dev.
    predictions: dict[str, str]


class Evaluator:
    def __init__(self, model: nn.Module, card: Card, lexicon: Lexicon, data: TrainingSet, dev: Examples) -> None:
        self.model, self.card = model, card
        backend = TorchBackend(model, lexicon, card.config["precision"])
        if backend.device.type != "cpu":  # What fits in training fits here, with no gradients to keep.
            backend.batch_size = 2 * card.config["batch_size"]
        self._dev = Validation(dev, lexicon, backend)
        self._sample = Validation(data.sample(min(_SAMPLE_SIZE, len(dev))), lexicon, backend)

    def __call__(self) -> Evaluation | None:
        """None if the model has diverged."""
        longest, abstains = self.card.longest_answer, self.card.threshold is not None
        try:
            dev = self._dev.run(longest, abstains)
            train = self._sample.run(longest, abstains, dev.threshold)
        except FloatingPointError:
            return None
        if not train.scores["loss"] < _HIGHEST_LOSS:
            return None
        card = msgspec.structs.replace(self.card, threshold=dev.threshold)
        return Evaluation({"train": train.scores, "dev": dev.scores}, card, dev.predictions)
