"""Annotated pairs from files and raw text, under one set of settings."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import wnenrich
from wnenrich import Annotator, InputError, Pair, Question, Record, Settings, WordNet

_PIECE = 40_000  # The characters of a huge passage that are annotated at a time.
_PIECE_OVERLAP = 2_000
_GROUP = 8_000_000  # The passage characters, summed over questions, that are read at a time.


class Part(NamedTuple):
    """A question with one piece of its passage, which starts at the character `offset`."""

    question: int
    offset: int
    pair: Pair


class Group(NamedTuple):
    """Questions that are answered together: each one's id and whole passage, and their parts."""

    ids: list[str]
    passages: list[str]
    parts: list[Part]

    @classmethod
    def of(cls, pairs: list[Pair]) -> "Group":
        parts = [Part(i, 0, pair) for i, pair in enumerate(pairs)]
        return cls([str(pair.id) for pair in pairs], [pair.passage.text for pair in pairs], parts)


class Source:
    """`spacy` and `wordnet` say where the settings' pipeline and index are, if they are not built in."""

    def __init__(self, settings: Settings, window: int, spacy: str | None = None, wordnet: str | None = None) -> None:
        self.settings = settings
        self.places = {"spacy": spacy, "wordnet": wordnet}
        self._window = window

    @cached_property
    def annotator(self) -> Annotator:
        # No model sees a link that is longer than its window, and leaving those out keeps the time linear.
        distance = min(self.settings.max_distance or self._window, self._window)
        return Annotator.from_settings(dataclasses.replace(self.settings, max_distance=distance), **self.places)

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet.from_settings(self.settings, self.places["wordnet"])

    def pairs(self, path: str | PathLike[str], **reading: Any) -> Iterator[Pair]:
        """The questions of an annotated file, or of any other that wnenrich reads."""
        if wnenrich.is_annotated(path):
            self._check(path, wnenrich.read_settings(path))
            pairs = wnenrich.read(path)
        else:
            pairs = self.annotator.annotate_records(wnenrich.read_records(path, **reading))
        return (pair for pair in pairs if pair.id is not None)

    def file_groups(self, path: str | PathLike[str], **reading: Any) -> Iterator[Group]:
        if wnenrich.is_annotated(path):
            return map(Group.of, _grouped((pair, len(pair.passage.text)) for pair in self.pairs(path)))
        return self.record_groups(wnenrich.read_records(path, **reading))

    def record_groups(self, records: Iterable[Record]) -> Iterator[Group]:
        sized = ((record, len(record.context) * len(record.questions)) for record in records if record.questions)
        return map(self._group, _grouped(sized))

    def _group(self, records: list[Record]) -> Group:
        group, pieces, places = Group([], [], []), [], []
        for record in records:
            questions = [Question(question.text) for question in record.questions]
            for start, end in _pieces(record.context):
                pieces.append(Record(record.context[start:end], questions))
                places += [(len(group.ids) + i, start) for i in range(len(questions))]
            group.ids.extend(str(question.id) for question in record.questions)
            group.passages.extend([record.context] * len(questions))
        pairs = self.annotator.annotate_records(pieces, jobs=1)
        group.parts.extend(Part(*place, pair) for place, pair in zip(places, pairs, strict=True))
        return group

    def _check(self, path: str | PathLike[str], found: Settings) -> None:
        chi = self.settings.chi
        if found.chi < chi:
            raise InputError(
                f"{path} has links up to {found.chi} hops, but this run needs {chi}. "
                f"Annotate it again with --chi {chi}, or train with --chi {found.chi}."
            )
        if different := self.settings.differences(dataclasses.replace(found, chi=chi)):
            raise InputError(
                f"{path} was annotated with other settings than this run's: {', '.join(different)}. "
                "Annotate both with the same options, or pass the raw file."
            )


def _grouped(sized: Iterable[tuple[Any, int]]) -> Iterator[list[Any]]:
    group, total = [], 0
    for item, size in sized:
        group.append(item)
        total += size + 100
        if total >= _GROUP:
            yield group
            group, total = [], 0
    if group:
        yield group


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
