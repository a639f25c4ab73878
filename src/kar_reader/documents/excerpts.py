"""The short cut: of a long passage, only the parts that a search finds for a question."""

import dataclasses
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from kar_reader.data.questions import check_lengths
from kar_reader.decoding.answers import Answer
from kar_reader.documents.blocks import Range
from kar_reader.documents.files import Document
from kar_reader.documents.index import PassageIndex
from wnenrich import Question, Record

_LONG_PASSAGE = 5000  # Characters, from which the short cut is taken.
_PARTS = 4
_GAP = "\n\n"  # No answer, and no sentence, crosses a blank line.


class Excerpt:
    """Ranges of a passage in their own order, as one text.

    Reading them together scores as well as reading the whole passage. Choosing among separate readings does not.
    """

    def __init__(self, passage: str, ranges: Iterable[Range]) -> None:
        self._ranges: list[Range] = []
        for start, end in sorted(ranges):
            if self._ranges and not passage[self._ranges[-1][1] : start].strip():  # They overlap, or are neighbours.
                start, previous_end = self._ranges.pop()
                end = max(end, previous_end)
            self._ranges.append((start, end))
        self._places = list(accumulate((end - start + len(_GAP) for start, end in self._ranges), initial=0))
        self.text = _GAP.join(passage[start:end] for start, end in self._ranges)

    def in_passage(self, answer: Answer) -> Answer:
        """With the passage's offsets in place of the excerpt's."""
        answer = dataclasses.replace(answer, alternatives=tuple(map(self.in_passage, answer.alternatives)))
        if not answer.text:
            return answer
        part = bisect_right(self._places, answer.start) - 1
        shift = self._ranges[part][0] - self._places[part]
        return dataclasses.replace(
            answer, start=answer.start + shift, end=answer.end + shift, sentence_start=answer.sentence_start + shift
        )


def excerpts_of(records: Iterable[Record]) -> Iterator[tuple[Question, Excerpt]]:
    """A short passage stays whole."""
    for record in records:
        check_lengths(record.questions)
        passage = record.context
        if len(passage) <= _LONG_PASSAGE:
            whole = Excerpt(passage, [(0, len(passage))])
            yield from ((question, whole) for question in record.questions)
        elif record.questions:
            index = PassageIndex.of([Document("", "text", passage)])
            for question in record.questions:
                pieces = (piece for hit in index.search(question.text, _PARTS) for piece in hit.passage.pieces)
                yield question, Excerpt(passage, ((piece.start, piece.end) for piece in pieces))
