"""Questions to answer, in groups that fit the memory, with huge passages cut into pieces."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kar_reader.data.annotating import Annotating
from kar_reader.data.examples import Examples
from kar_reader.data.windows import MAX_QUESTION_CHARACTERS
from wnenrich import LimitError, Question, Record
from wnenrich.toolkit import Array

_PIECE = 40_000  # The characters of a huge passage that are annotated at a time.
_PIECE_OVERLAP = 2_000
_GROUP = 4_000_000  # The passage characters, summed over questions, that are read at a time.


class Questions(NamedTuple):
    """Example i asks the question `owners[i]` of the piece of its passage that starts at the character `shifts[i]`."""

    ids: list[str]
    passages: list[str]  # Each question's, whole.
    examples: Examples
    owners: Array
    shifts: Array

    @classmethod
    def of_examples(cls, examples: Examples) -> "Questions":
        check_lengths(examples.asked)
        ids, passages = [str(q.id) for q in examples.asked], examples.passage_texts
        return cls(ids, passages, examples, np.arange(len(ids)), np.zeros(len(ids), int))

    @classmethod
    def of_records(cls, records: list[Record], annotating: Annotating) -> "Questions":
        ids: list[str] = []
        passages: list[str] = []
        pieces, places = [], []
        for record in records:
            questions = [Question(question.text) for question in record.questions]
            for start, end in _pieces(record.context):
                pieces.append(Record(record.context[start:end], questions))
                places += [(len(ids) + i, start) for i in range(len(questions))]
            ids += [str(question.id) for question in record.questions]
            passages += [record.context] * len(questions)
        owners, shifts = np.array(places).T
        return cls(ids, passages, annotating.examples(pieces), owners, shifts)


def grouped(records: Iterable[Record]) -> Iterator[list[Record]]:
    """A passage with more questions than fit in a group recurs in the next."""
    group: list[Record] = []
    room = _GROUP
    for record in records:
        check_lengths(record.questions)
        size, questions = len(record.context) + 100, record.questions
        while questions:
            fitting = max(1, room // size)
            group.append(Record(record.context, questions[:fitting]))
            room -= sum(size + len(question.text) for question in questions[:fitting])
            questions = questions[fitting:]
            if room <= 0:
                yield group
                group, room = [], _GROUP
    if group:
        yield group


def grouped_examples(examples: Examples) -> Iterator[Examples]:
    sizes = np.array([len(examples.texts[text]) + 100 for text in examples.passages], np.int64)
    groups = sizes.cumsum() // _GROUP
    return (examples.take(np.flatnonzero(groups == group)) for group in np.unique(groups))


def check_lengths(questions: list[Question]) -> None:
    for question in questions:
        if len(question.text) > MAX_QUESTION_CHARACTERS:
            raise LimitError(
                f"The question {question.text[:40]!r}... has {len(question.text):,} characters, and the limit is "
                f"{MAX_QUESTION_CHARACTERS:,}. Shorten it, or check that it is not a passage in the wrong column."
            )


def _pieces(passage: str) -> Iterator[tuple[int, int]]:
    """Overlapping ranges that cover the passage, cut between sentences or words where there are any."""

    def cut_before(place: int) -> int:
        found = (passage.rfind(gap, place - _PIECE_OVERLAP // 2, place) for gap in (". ", "\n", " "))
        return next((cut + 1 for cut in found if cut >= 0), place)

    start = 0
    while len(passage) - start > _PIECE:
        end = cut_before(start + _PIECE)
        yield start, end
        start = cut_before(end - _PIECE_OVERLAP)
    yield start, len(passage)
