"""Checkpoints: safetensors files, which load without running code, with a card that describes them."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from kar_reader.data.annotating import Annotating
from kar_reader.data.batch import Inputs
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.repairs import chosen_options
from kar_reader.data.subwords import EncoderConfig
from kar_reader.data.vectors import Vectors, load_vectors
from kar_reader.decoding.calibration import Calibration
from wnenrich import InputError, Settings
from wnenrich.toolkit import Array, PathLike, check_format, write_whole

FORMAT = 2
MODEL_FILE = "model.safetensors"
HELD_OUT_FILE = "held-out.jsonl"

Weights = dict[str, Array]


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """All that turns a model's weights into a reader."""

    config: dict[str, Any]  # The run's settings, by name.
    settings: dict[str, Any]  # wnenrich's, to annotate raw text as the training data was.
    vectors_digest: str | None = None
    vocabulary: list[str] | None = None
    sources: dict[str, str | None] = {}  # Where the spaCy pipeline and the WordNet index were, if not built in.
    revisions: dict[str, str] = {}  # The commit of each hub model that the run was made with.
    longest_answer: int
    threshold: float | None = None  # Abstain if the null odds are above it. None: never.
    calibration: Calibration | None = None
    encoder: EncoderConfig | None = None
    notes: dict[str, Any] = {}

    @property
    def inputs(self) -> Inputs:
        return msgspec.convert(self.config, Inputs)

    def dev_set(self, folder: Path, reading: Mapping[str, Any] | None) -> tuple[PathLike | None, dict[str, Any]]:
        """The dev file of the run in `folder`, and how to read it: as the run did, unless `reading` says otherwise."""
        if self.notes.get("held_out"):
            return folder / HELD_OUT_FILE, {}
        return self.notes.get("dev_file"), chosen_options(reading) or self.notes.get("reading", {})

    def annotating(self, spacy: PathLike | None = None, wordnet: PathLike | None = None) -> Annotating:
        """`spacy` and `wordnet` say where those are, if they have moved."""
        moved = {name: str(place) for name, place in {"spacy": spacy, "wordnet": wordnet}.items() if place}
        takes_stored = self.config["model"] != "pretrained"
        return Annotating(Settings.from_dict(self.settings), self.config["window"], self.sources | moved, takes_stored)

    def vectors(self, moved: PathLike | None = None) -> Vectors | None:
        if self.vectors_digest is None:
            return None
        name = str(moved or self.config["vectors"])
        vectors = load_vectors(name, self.vocabulary, self.revisions.get(name))
        if vectors.digest != self.vectors_digest:
            raise InputError(
                f"The vectors {name} are not those that the reader was trained with (hash {vectors.digest}, "
                f"not {self.vectors_digest}). Name the right ones with --vectors."
            )
        return vectors

    def lexicon(self, vectors: Vectors | None, annotating: Annotating) -> Lexicon:
        inputs = self.inputs
        vocabulary = None if self.vocabulary is None else frozenset(self.vocabulary)
        wordnet = annotating.wordnet if inputs.synonymy_embedding else None
        return Lexicon(inputs, vectors, vocabulary, wordnet, self.encoder)


def _checksum(weights: Weights, description: str) -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].tobytes())
    return digest.hexdigest()[:16]


def save_checkpoint(path: Path, weights: Weights, card: Card) -> None:
    description = json.dumps(msgspec.to_builtins(card))
    metadata = {"format": str(FORMAT), "card": description, "checksum": _checksum(weights, description)}
    with write_whole(path) as file:
        file.write(save(weights, metadata))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"There is no checkpoint at {path}. Name a folder that `kar_reader train` has saved to.")
    try:
        with safe_open(path, "numpy") as file:
            check_format(path, int(file.metadata()["format"]), FORMAT)
            yield file
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a kar_reader checkpoint ({error}). Copy it again.") from None


def load_checkpoint(path: Path) -> tuple[Weights, Card]:
    """`path` is a checkpoint, or a run folder. The weights are copies, so the file may be replaced."""
    with _opened(path / MODEL_FILE if path.is_dir() else path) as file:
        metadata = file.metadata()
        weights = {name: file.get_tensor(name).copy() for name in file.keys()}  # noqa: SIM118
        if metadata["checksum"] != _checksum(weights, metadata["card"]):
            raise ValueError("its checksum is wrong")
        return weights, msgspec.convert(json.loads(metadata["card"]), Card)


def stored_checksum(path: Path) -> str:
    with _opened(path) as file:
        return file.metadata()["checksum"]
