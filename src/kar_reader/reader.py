"""Trained models that answer questions on raw text, alone or together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kar_reader.answering import Answer, Questions, choose
from kar_reader.checkpoint import BUNDLED, Card, Tensors, load_checkpoint
from kar_reader.data.encoder import Encoder
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.sources import Group, Source
from kar_reader.data.vectors import load_vectors
from kar_reader.hardware import choose_device
from kar_reader.models import build_model
from kar_reader.spans import average
from wnenrich import InputError, Question, Record, Settings, SettingsError

Place = str | PathLike[str]


class Ensemble:
    """Readers that answer together, by the mean of their start and end probabilities."""

    def __init__(self, readers: Sequence["Reader"]) -> None:
        if not readers:
            raise SettingsError("An ensemble needs at least one reader.")
        if len(tokenizers := {reader.source.settings.tokenizer for reader in readers}) > 1:
            raise InputError(
                f"These runs split text into different tokens ({', '.join(sorted(tokenizers))}), so their "
                "probabilities cannot be averaged. Choose runs that were trained with the same tokeniser."
            )
        self._readers = readers

    def answer(self, passage: str, question: str, *, alternatives: int = 0) -> Answer:
        """The likeliest answer, with as many of the next best spans as `alternatives` asks for."""
        return self.answer_all([(passage, question)], alternatives=alternatives)[0]

    def answer_all(self, pairs: Iterable[tuple[str, str]], *, alternatives: int = 0) -> list[Answer]:
        """As `answer` for each (passage, question), but in batches."""
        records = []
        for passage, question in pairs:
            if not isinstance(passage, str) or not isinstance(question, str):
                raise InputError("The passage and the question must be strings.")
            records.append(Record(passage, [Question(question)]))
        groups = self._read(lambda source: source.record_groups(records), alternatives)
        return [answer for _, answers in groups for answer in answers]

    def predict(
        self, path: Place, *, alternatives: int = 0, progress: Callable[[int, None], None] | None = None, **reading: Any
    ) -> dict[str, Answer]:
        """The answer to each question of a file, by id. `reading` goes to `wnenrich.read_records`."""
        found: dict[str, Answer] = {}
        for ids, answers in self._read(lambda source: source.file_groups(path, **reading), alternatives):
            found.update(zip(ids, answers, strict=True))
            if progress:
                progress(len(found), None)
        if not found:
            raise InputError(f"{path} has no questions. If their field has another name, pass --question-column.")
        return found

    def _read(
        self, groups_of: Callable[[Source], Iterator[Group]], alternatives: int
    ) -> Iterator[tuple[list[str], list[Answer]]]:
        if alternatives < 0:
            raise SettingsError(f"alternatives must be 0 or more, not {alternatives}.")
        cards = [reader.card for reader in self._readers]
        window, longest = min(card.config.window for card in cards), max(card.longest_answer for card in cards)
        thresholds = [card.threshold for card in cards if card.threshold is not None]
        threshold = float(np.mean(thresholds)) if thresholds else None
        for groups in zip(*(groups_of(reader.source) for reader in self._readers), strict=True):
            members = []
            for reader, group in zip(self._readers, groups, strict=True):
                questions = Questions(group, reader.lexicon, reader.source.settings.chi, window)
                members.append(questions.distributions(reader.model, reader.card.threshold is not None))
            distributions = average(members)
            ranked = questions.ranked_spans(distributions, longest, 1 + alternatives)
            yield groups[0].ids, choose(distributions, ranked, threshold, alternatives)


class Reader(Ensemble):
    """One trained model.

    >>> Reader.load().answer("Otters eat fish. Cows eat grass.", "What do otters eat?").text
    'fish'
    """

    def __init__(self, card: Card, weights: Tensors, source: Source, lexicon: Lexicon, device: torch.device) -> None:
        self.card, self.source, self.lexicon = card, source, lexicon
        with torch.device("meta"):
            self.model = build_model(card.config, lexicon.vector_size, lexicon.encoder)
        self.model.load_state_dict(weights, assign=True)
        self.model.to(device, torch.float32).eval()  # `to` also packs recurrent weights as cuDNN wants them.
        super().__init__([self])

    @classmethod
    def load(
        cls,
        run: Place | None = None,
        *,
        device: str | None = None,
        precision: str = "auto",
        vectors: Place | None = None,
        spacy: Place | None = None,
        wordnet: Place | None = None,
    ) -> "Reader":
        """The reader in a run folder or, by default, the bundled one.

        `vectors`, `spacy` and `wordnet` say where what it was trained with is now, if that has moved.
        """
        weights, card = load_checkpoint(BUNDLED if run is None else Path(run))
        moved = {name: str(place) for name, place in {"spacy": spacy, "wordnet": wordnet}.items() if place}
        source = Source(Settings.from_dict(card.settings), card.config.window, **card.sources | moved)
        config = card.config.with_changes({"precision": precision} | ({"vectors": str(vectors)} if vectors else {}))
        table = load_vectors(str(config.vectors), card.vocabulary) if card.vectors_digest else None
        if table:
            card.check_vectors(table.digest, config.vectors)
        lexicon = Lexicon.of(config, table, card.vocabulary, source, Encoder(card.encoder) if card.encoder else None)
        return cls(card, weights, source, lexicon, choose_device(device))
