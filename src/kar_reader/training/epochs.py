"""The examples of each epoch, drawn afresh."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kar_reader.data.batch import Batch
from kar_reader.data.batching import shuffled_batches
from kar_reader.data.collate import Collator
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.windows import NO_ANSWER, Windows, training_windows
from kar_reader.settings import TrainingSettings
from kar_reader.training.losses import Targets
from wnenrich import InputError
from wnenrich.toolkit import Array

_SHORTEST_ANSWER_LIMIT = 30


class TrainingSet:
    """The examples, and what follows from those that can be trained on."""

    def __init__(self, examples: Examples, settings: TrainingSettings, name: str) -> None:
        self.examples = examples
        windows, unusable = training_windows(examples, settings.window, np.random.default_rng(0))
        self.usable, self.n_windows = np.unique(windows.examples), len(windows.examples)
        left_out = "".join(f"; left out {count:,} {reason}" for reason, count in unusable.items())
        if not (answered := windows.first != NO_ANSWER).any():
            raise InputError(f"{name} has no answered question to train on{left_out}.")
        logging.getLogger("kar_reader").info(f"Training on {len(self.usable):,} questions{left_out}.")
        usual = int(np.quantile((windows.last - windows.first + 1)[answered], 0.995))
        self.longest_answer = max(_SHORTEST_ANSWER_LIMIT, usual) if settings.limit_answers else settings.window
        self.has_unanswerable = any(examples.asked[i].answers == [] for i in self.usable)

    def sample(self, size: int) -> Examples:
        return self.examples.take(np.sort(np.random.default_rng(0).permutation(self.usable)[:size]))


class Epoch(NamedTuple):
    collator: Collator
    windows: Windows

    def batch(self, rows: Array) -> tuple[Batch, Targets]:
        windows = self.windows.take(rows)
        return self.collator(windows), Targets(np.stack([windows.first, windows.last], 1))


class Epochs:
    """Each follows from the seed and its number alone, so a resumed run sees what an unbroken one would."""

    def __init__(self, data: TrainingSet, lexicon: Lexicon, settings: TrainingSettings) -> None:
        self._data, self._settings = data, settings
        self._collator = Collator(data.examples, lexicon)
        self.steps = -(-data.n_windows // settings.batch_size)  # In each.

    def draw(self, random: np.random.Generator) -> Epoch:
        return Epoch(self._collator, training_windows(self._data.examples, self._settings.window, random)[0])

    def batches(self, first_step: int = 0) -> Iterator[tuple[Epoch, Array]]:
        """Each step's epoch, and its rows in that."""
        first_epoch, skipped = divmod(first_step, self.steps)
        for number in range(first_epoch, self._settings.epochs):
            random = np.random.default_rng([self._settings.seed, number])
            epoch = self.draw(random)
            batches = shuffled_batches(epoch.collator.widths(epoch.windows), self._settings.batch_size, random)
            yield from ((epoch, rows) for rows in batches[skipped:])
            skipped = 0
