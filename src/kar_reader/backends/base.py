"""What every backend does, and reading questions through one."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from kar_reader.data.batch import Batch
from kar_reader.data.batching import sorted_batches
from kar_reader.data.collate import Collator
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.questions import Questions
from kar_reader.data.windows import reading_windows
from kar_reader.decoding.distributions import Distributions, distributions_of
from wnenrich.toolkit import Array, offsets_of, ranges

_LARGEST_LOGIT = 1e4  # Only a model that has diverged comes near it, and float32 then loses the probabilities.
MOST_WORKERS = 8  # More would wait for the GIL.


class Backend(Protocol):
    batch_tokens: int  # How many it reads fastest at a time.
    batch_size: int | None  # The windows to read at a time instead, if the user has said.

    def padded_size(self, size: int) -> int: ...

    def run(self, batch: Batch) -> tuple[Array, Array, Array]:
        """The start, end and no-answer logits, in float32."""

    def for_each(self, work: Callable[[Array], None], batches: Sequence[Array]) -> None:
        """Do the work for each batch, side by side if that is faster."""


class Reading:
    """Questions in the batches that one backend wants. Its model may change between calls, as in training."""

    def __init__(self, questions: Questions, lexicon: Lexicon, backend: Backend) -> None:
        self.questions, self._backend = questions, backend
        self.collator = Collator(questions.examples, lexicon, backend.padded_size)
        self.windows = reading_windows(questions.examples, lexicon.inputs.window)

    def distributions(self, abstains: bool) -> Distributions:
        """Only a model that has learned to abstain has a no-answer logit to go by."""
        backend, windows = self._backend, self.windows
        offsets = offsets_of(windows.lengths)
        logits = np.empty((2, offsets[-1]), np.float32)

        def read(rows: Array) -> None:
            batch = self.collator(windows.take(rows), share_passages=True)
            start, end, no_answer = backend.run(batch)
            relative = np.stack([start, end]) - abstains * no_answer[:, None]
            logits[:, ranges(offsets[rows], windows.lengths[rows])] = relative[:, batch.passage.mask]

        backend.for_each(read, sorted_batches(self.collator, windows, backend.batch_tokens, backend.batch_size))
        if not (np.abs(logits) < _LARGEST_LOGIT).all():
            raise FloatingPointError
        return distributions_of(logits, self.questions, windows, abstains)
