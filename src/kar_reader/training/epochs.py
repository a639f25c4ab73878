"""The examples of each epoch, drawn afresh."""

import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from kar_reader.data.annotating import Annotating
from kar_reader.data.augment import MAKERS, Pool, made_up
from kar_reader.data.batch import Batch
from kar_reader.data.batching import shuffled_batches
from kar_reader.data.collate import Collator
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.windows import NO_ANSWER, Windows, training_windows
from kar_reader.settings import TrainingSettings
from kar_reader.training.losses import Targets
from kar_reader.training.teacher import SoftTargets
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
    """The real examples come first in the collator's, and only they have a teacher's targets."""

    collator: Collator
    windows: Windows
    teacher: SoftTargets | None

    def batch(self, rows: Array) -> tuple[Batch, Targets]:
        windows = self.windows.take(rows)
        batch, answers = self.collator(windows), np.stack([windows.first, windows.last], 1)
        if self.teacher is None:
            return batch, Targets(answers)
        return batch, Targets(answers, *self.teacher.of_windows(windows, batch.passage.mask.shape[1]))


class Epochs:
    """Each follows from the seed and its number alone, so a resumed run sees what an unbroken one would."""

    def __init__(
        self,
        data: TrainingSet,
        lexicon: Lexicon,
        settings: TrainingSettings,
        annotating: Annotating,
        teacher: SoftTargets | None = None,
    ) -> None:
        self._examples, self._lexicon, self._settings = data.examples, lexicon, settings
        self._annotating, self._teacher = annotating, teacher
        self._shares = {maker: share for name, maker in MAKERS.items() if (share := getattr(settings, name))}
        self.steps = -(-round(data.n_windows * (1 + sum(self._shares.values()))) // settings.batch_size)  # In each.

    @cached_property
    def _pool(self) -> Pool:
        return Pool(self._examples, self._annotating.wordnet)

    @cached_property
    def _of_real_examples(self) -> Collator:
        return Collator(self._examples, self._lexicon)

    def draw(self, random: np.random.Generator) -> Epoch:
        if self._shares and (records := made_up(self._pool, self._shares, int(random.integers(2**32)))):
            collator = Collator(Examples.joined([self._examples, self._annotating.examples(records)]), self._lexicon)
        else:
            collator = self._of_real_examples
        return Epoch(collator, training_windows(collator.examples, self._settings.window, random)[0], self._teacher)

    def batches(self, first_step: int = 0) -> Iterator[tuple[Epoch, Array]]:
        """Each step's epoch, and its rows in that."""
        first_epoch, skipped = divmod(first_step, self.steps)
        for number in range(first_epoch, self._settings.epochs):
            random = np.random.default_rng([self._settings.seed, number])
            epoch = self.draw(random)
            batches = shuffled_batches(epoch.collator.widths(epoch.windows), self._settings.batch_size, random)
            # The made-up windows vary a little in number, and the schedule needs epochs of one length.
            yield from ((epoch, rows) for rows in islice(cycle(batches), skipped, self.steps))
            skipped = 0
