"""Trained models that answer questions on raw text, alone or together."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import wnenrich
from kar_reader.backends.base import Backend, Reading
from kar_reader.backends.exported import OnnxBackend, read_export
from kar_reader.card import Card, load_checkpoint
from kar_reader.data.annotating import Annotating
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.pieces import TABLE_FILE, PieceVectors
from kar_reader.data.questions import Questions, grouped, grouped_examples
from kar_reader.data.repairs import report_reading
from kar_reader.data.vectors import BUNDLED
from kar_reader.decoding.answers import Answer, candidates_of, choose
from kar_reader.decoding.distributions import Distributions, average
from wnenrich import Error, InputError, Question, Record, SettingsError, require
from wnenrich.toolkit import PathLike

MOST_ALTERNATIVES = 1000


class Answerer(ABC):
    """What a reader and an ensemble both do."""

    @property
    @abstractmethod
    def members(self) -> Sequence["Reader"]: ...

    def answer(self, passage: str, question: str, *, alternatives: int = 0) -> Answer:
        """The likeliest answer, with as many of the next best spans as `alternatives` asks for."""
        return self.answer_all([(passage, question)], alternatives=alternatives)[0]

    def answer_all(self, pairs: Iterable[tuple[str, str]], *, alternatives: int = 0) -> list[Answer]:
        """As `answer` for each (passage, question), but in batches."""
        records: list[Record] = []
        for passage, question in pairs:
            if not isinstance(passage, str) or not isinstance(question, str):
                raise InputError("The passage and the question must be strings.")
            if not records or records[-1].context != passage:
                records.append(Record(passage, []))
            records[-1].questions.append(Question(question))
        return [answer for group in self._annotated(records) for answer in self._answers(group, alternatives)]

    def predict(
        self,
        path: PathLike,
        *,
        alternatives: int = 0,
        progress: Callable[[int, None], None] | None = None,
        **reading: Any,
    ) -> dict[str, Answer]:
        """The answer to each question of a file, by id. `reading` goes to `wnenrich.read_records`."""
        corpus = None if wnenrich.is_annotated(path) else wnenrich.read_records(path, **reading)
        found: dict[str, Answer] = {}
        for group in self._stored(path) if corpus is None else self._annotated(corpus):
            found.update(zip(group[0].ids, self._answers(group, alternatives), strict=True))
            if progress:
                progress(len(found), None)
        if corpus is not None:
            report_reading(corpus, needs_labels=False)
        if not found:
            raise InputError(f"{path} has no questions. Annotate its source again, with --question-column.")
        return found

    def _annotated(self, records: Iterable[Record]) -> Iterator[list[Questions]]:
        """Groups of questions, each as every member annotates them."""
        for group in grouped(records):
            yield [Questions.of_records(group, member.annotating) for member in self.members]

    def _stored(self, path: PathLike) -> Iterator[list[Questions]]:
        for chunks in zip(*(member.annotating.stored(path) for member in self.members), strict=True):
            whole = [
                Examples.of([chunk], m.annotating.settings.chi) for chunk, m in zip(chunks, self.members, strict=True)
            ]
            for group in zip(*map(grouped_examples, whole), strict=True):
                yield [Questions.of_examples(examples) for examples in group]

    def _answers(self, group: list[Questions], alternatives: int) -> list[Answer]:
        if not 0 <= alternatives <= MOST_ALTERNATIVES:
            raise SettingsError(f"alternatives must be from 0 to {MOST_ALTERNATIVES:,}, not {alternatives}.")
        cards = [member.card for member in self.members]
        thresholds = [card.threshold for card in cards if card.threshold is not None]
        threshold = float(np.mean(thresholds)) if thresholds else None
        mean = average([member.distributions(questions) for member, questions in zip(self.members, group, strict=True)])
        ranked = candidates_of(mean, group[0].passages, max(card.longest_answer for card in cards), 1 + alternatives)
        return [choose(candidates, threshold, alternatives) for candidates in ranked]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Reader(Answerer):
    """One trained model. Safe to share between threads.

    >>> Reader.load().answer("Otters eat fish. Cows eat grass.", "What do otters eat?").text
    'fish'
    """

    card: Card
    annotating: Annotating
    lexicon: Lexicon
    backend: Backend

    @property
    def members(self) -> Sequence["Reader"]:
        return [self]

    @classmethod
    def load(
        cls,
        run: PathLike | None = None,
        *,
        device: str | None = None,
        precision: str = "auto",
        exported: bool = True,
        batch_size: int | None = None,
        vectors: PathLike | None = None,
        spacy: PathLike | None = None,
        wordnet: PathLike | None = None,
    ) -> "Reader":
        """The reader in a run folder or, by default, the bundled one.

        An exported run answers through ONNX Runtime, unless `exported` is False or another device or a
        precision is named.
        batch_size: how many windows to read at a time. By default it follows from their length.
        vectors, spacy, wordnet: where what it was trained with is now, if that has moved.
        """
        if precision not in ("auto", "float32", "bfloat16"):
            raise SettingsError(f"precision must be auto, float32 or bfloat16, not {precision!r}.")
        if batch_size is not None and not 1 <= batch_size <= 10**6:
            raise SettingsError(f"The batch size must be from 1 to 1,000,000, not {batch_size}.")
        folder = run_folder(run)
        if exported and device in (None, "cpu") and precision == "auto" and (export := read_export(folder)):
            card, graph = export[0].card, export[1]
            has_table = vectors is None and (folder / TABLE_FILE).is_file()
            table = PieceVectors.unpacked(folder / TABLE_FILE) if has_table else card.vectors(vectors)
            annotating = card.annotating(spacy, wordnet)
            return cls(card, annotating, card.lexicon(table, annotating), OnnxBackend(graph, card, batch_size))

        weights, card = load_checkpoint(folder)
        require("torch", "reader")
        from kar_reader.backends.hardware import choose_device
        from kar_reader.backends.pytorch import TorchBackend, load_model

        annotating = card.annotating(spacy, wordnet)
        lexicon = card.lexicon(card.vectors(vectors), annotating)
        model = load_model(weights, card, lexicon, choose_device(device))
        return cls(card, annotating, lexicon, TorchBackend(model, lexicon, precision, batch_size))

    def distributions(self, questions: Questions) -> Distributions:
        try:
            return Reading(questions, self.lexicon, self.backend).distributions(self.card.threshold is not None)
        except FloatingPointError:
            raise Error("This reader's scores are not finite, so its training diverged. Train it again.") from None


class Ensemble(Answerer):
    """Readers that answer together, by the mean of their start and end probabilities."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        if not readers:
            raise SettingsError("An ensemble needs at least one reader.")
        if len(tokenizers := {reader.annotating.settings.tokenizer for reader in readers}) > 1:
            raise InputError(
                f"These runs split text into different tokens ({', '.join(sorted(tokenizers))}), so their "
                "probabilities cannot be averaged. Choose runs that were trained with the same tokeniser."
            )
        self._readers = list(readers)

    @property
    def members(self) -> Sequence[Reader]:
        return self._readers


def run_folder(run: PathLike | None) -> Path:
    """None is the bundled reader, and so is "bundled" unless there is such a folder."""
    return BUNDLED if run is None or (str(run) == BUNDLED.name and not Path(run).exists()) else Path(run)
