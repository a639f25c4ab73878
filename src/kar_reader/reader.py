"""Trained models that answer questions on raw text, alone or together."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from kar_reader.answering import Answerer
from kar_reader.backends.base import Backend, Reading
from kar_reader.backends.exported import OnnxBackend, read_export
from kar_reader.card import Card, load_checkpoint
from kar_reader.data.annotating import Annotating
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.pieces import TABLE_FILE, PieceVectors
from kar_reader.data.questions import Questions
from kar_reader.data.vectors import BUNDLED
from kar_reader.decoding.distributions import Distributions
from kar_reader.pretrained import export_folder, is_pretrained, weights_stamp
from wnenrich import Error, InputError, SettingsError, require
from wnenrich.toolkit import PathLike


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
        """The reader in a run folder, a Hugging Face question-answering model or, by default, the bundled reader.

        An exported run answers through ONNX Runtime, unless `exported` is False or another device or a
        precision is named.
        batch_size: how many windows to read at a time. By default it follows from their length.
        vectors, spacy, wordnet: where what it was trained with is now, if that has moved.
        """
        if precision not in ("auto", "float32", "bfloat16"):
            raise SettingsError(f"precision must be auto, float32 or bfloat16, not {precision!r}.")
        if batch_size is not None and not 1 <= batch_size <= 10**6:
            raise SettingsError(f"The batch size must be from 1 to 1,000,000, not {batch_size}.")
        pretrained = run is not None and is_pretrained(run_folder(run))
        folder = export_folder(str(run)) if pretrained else run_folder(run)
        if (
            exported
            and device in (None, "cpu")
            and precision == "auto"
            and (export := read_export(folder, weights_stamp(str(run)) if pretrained else None))
        ):
            card, graph = export[0].card, export[1]
            has_table = vectors is None and (folder / TABLE_FILE).is_file()
            table = PieceVectors.unpacked(folder / TABLE_FILE) if has_table else card.vectors(vectors)
            annotating = card.annotating(spacy, wordnet)
            return cls(card, annotating, card.lexicon(table, annotating), OnnxBackend(graph, card, batch_size))

        stored = None if pretrained else load_checkpoint(folder)
        try:
            require("torch", "encoder" if pretrained else "reader")
        except Error as error:
            if Path(run or BUNDLED).exists() or not pretrained:
                raise
            raise InputError(f"There is no run at {run}, so it was taken for a Hugging Face model. {error}") from None
        from kar_reader.backends.hardware import choose_device
        from kar_reader.backends.pytorch import TorchBackend, load_model
        from kar_reader.models.pretrained import load_pretrained

        weights, card = stored or load_pretrained(str(run))
        annotating = card.annotating(spacy, wordnet)
        lexicon = card.lexicon(card.vectors(vectors), annotating)
        model = load_model(weights, card, lexicon, choose_device(device))
        return cls(card, annotating, lexicon, TorchBackend(model, lexicon, precision, batch_size))

    def distributions(self, questions: Questions) -> Distributions:
        try:
            return Reading(questions, self.lexicon, self.backend).distributions(self.card.threshold is not None)
        except FloatingPointError:
            raise Error(
                "This reader's scores are huge or not finite, so its training diverged. Train it again."
            ) from None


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
