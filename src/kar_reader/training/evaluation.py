"""Scoring a model while it trains, on dev and on a sample of its training set."""

from typing import NamedTuple

import msgspec
from torch import nn

from kar_reader.backends.pytorch import TorchBackend
from kar_reader.card import Card
from kar_reader.data.annotating import Annotating
from kar_reader.data.augment import Pool, made_up, wrong_paragraph
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.training.abstaining import calibrate, choose_threshold
from kar_reader.training.epochs import TrainingSet
from kar_reader.training.validation import Validation

_SAMPLE_SIZE = 1000
_HIGHEST_LOSS = 1000  # Guessing scores about 10.


class Evaluation(NamedTuple):
    scores: dict[str, dict[str, float]]  # For "train" and "dev".
    card: Card  # With the threshold and the calibration that suit dev.
    predictions: dict[str, str]


class Evaluator:
    def __init__(
        self, model: nn.Module, card: Card, lexicon: Lexicon, data: TrainingSet, dev: Examples, annotating: Annotating
    ) -> None:
        self.model, self.card = model, card
        backend = TorchBackend(model, lexicon, card.config["precision"])
        if backend.device.type != "cpu":  # What fits in training fits here, with no gradients to keep.
            backend.batch_size = 2 * card.config["batch_size"]
        self._dev = Validation(dev, lexicon, backend)
        self._misplaced = None
        if card.threshold is not None and not self._dev.has_unanswerable:
            # A threshold needs questions of both kinds, so dev's are asked of other paragraphs too.
            records = made_up(Pool(dev, annotating.wordnet), {wrong_paragraph: 1.0}, 0)
            self._misplaced = Validation(annotating.examples(records), lexicon, backend) if records else None
        self._sample = Validation(data.sample(min(_SAMPLE_SIZE, len(dev))), lexicon, backend)

    def __call__(self) -> Evaluation | None:
        """None if the model has diverged."""
        longest, abstains = self.card.longest_answer, self.card.threshold is not None
        try:
            train, dev = self._sample.run(longest, abstains), self._dev.run(longest, abstains)
            misplaced = self._misplaced.run(longest, abstains) if self._misplaced else None
        except FloatingPointError:
            return None
        if not train.loss < _HIGHEST_LOSS:
            return None
        card = self.card
        if abstains:
            calibration = calibrate([dev, misplaced] if misplaced else [dev])
            card = msgspec.structs.replace(card, threshold=choose_threshold(dev, misplaced), calibration=calibration)
        scores = {"train": self._sample.scores(train, card.threshold), "dev": self._dev.scores(dev, card.threshold)}
        return Evaluation(scores, card, self._dev.predictions(dev, card.threshold))
