"""The windows that a model reads passages in."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kar_reader.data.examples import Examples
from wnenrich import Question
from wnenrich.toolkit import Array

NO_ANSWER = -1
MAX_QUESTION_CHARACTERS = 10_000
_EMPTY_WINDOWS = 2  # For each question on a long passage, how many windows without its answer are trained on.


class Windows(NamedTuple):
    """Window i is tokens `starts[i]` to `starts[i] + lengths[i]` of the passage of example `examples[i]`.

    In training, `first` and `last` are the answer's tokens, counted from the window's start, or NO_ANSWER.
    """

    examples: Array
    starts: Array
    lengths: Array
    first: Array
    last: Array

    def take(self, rows: Array) -> "Windows":
        return Windows(*(column[rows] for column in self))

    def begins(self, examples: Examples) -> Array:
        """Where each starts among all the examples' tokens."""
        return examples.offsets[examples.passages[self.examples]] + self.starts

    @classmethod
    def of(cls, rows: Sequence[tuple[int, ...]]) -> "Windows":
        return cls(*np.array(rows, np.int64).reshape(-1, len(cls._fields)).T)


def window_starts(total: int, size: int) -> list[int]:
    """Evenly spread windows that overlap by at least a quarter."""
    if total <= size:
        return [0] if total else []
    steps = -(-(total - size) // (size * 3 // 4))
    return [(total - size) * step // steps for step in range(steps + 1)]


def reading_windows(examples: Examples, size: int) -> Windows:
    """Those that cover each passage, in order."""
    totals = examples.lengths(examples.passages).tolist()
    return Windows.of(
        [
            (example, start, min(size, total), NO_ANSWER, NO_ANSWER)
            for example, total in enumerate(totals)
            for start in window_starts(total, size)
        ]
    )


def training_windows(examples: Examples, size: int, random: np.random.Generator) -> tuple[Windows, Counter[str]]:
    """For each usable example, a window with its answer and a few without. Also counts the unusable, by reason."""
    rows: list[tuple[int, ...]] = []
    unusable: Counter[str] = Counter()
    totals, question_lengths = (examples.lengths(texts).tolist() for texts in (examples.passages, examples.questions))
    for i, (question, total) in enumerate(zip(examples.asked, totals, strict=True)):
        (first, last), length = answer_tokens(question), min(size, total)
        if reason := _why_unusable(question, not total or not question_lengths[i], first, last - first + 1 > size):
            unusable[reason] += 1
            continue
        if question.answers:
            low, high = max(0, last + 1 - length), min(first, total - length)
            start = low if low == high else int(random.integers(low, high + 1))
            rows.append((i, start, length, first - start, last - start))
        empty = [start for start in window_starts(total, size) if last < start or start + length <= first]
        if len(empty) > _EMPTY_WINDOWS:
            empty = random.choice(empty, _EMPTY_WINDOWS, replace=False).tolist()
        rows += [(i, start, length, NO_ANSWER, NO_ANSWER) for start in empty]
    return Windows.of(rows), unusable


def answer_tokens(question: Question) -> tuple[int, int]:
    """The first and the last token of the first answer that is in the passage."""
    for answer in question.answers or ():
        if answer.first_token is not None and answer.last_token is not None:
            return answer.first_token, answer.last_token
    return NO_ANSWER, NO_ANSWER


def _why_unusable(question: Question, is_empty: bool, first: int, too_long: bool) -> str | None:
    if question.answers is None:
        return "unlabelled"
    if is_empty:
        return "with an empty passage or question"
    if len(question.text) > MAX_QUESTION_CHARACTERS:
        return f"of over {MAX_QUESTION_CHARACTERS:,} characters"
    if question.answers and first == NO_ANSWER:
        return "whose answer is not in the passage"
    return "whose answer is longer than a window" if too_long else None
