"""Checkpoints: safetensors files, which load without running code, with a description in their metadata."""

import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from kar_reader.config import Config
from kar_reader.data.encoder import Blueprint
from wnenrich import InputError
from wnenrich.toolkit import write_whole

FORMAT = 1
MODEL_FILE = "model.safetensors"
BUNDLED = Path(__file__).parent / "bundled"

Tensors = dict[str, torch.Tensor]


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """All that turns a model's weights into a reader."""

    config: Config
    settings: dict[str, Any]  # wnenrich's, to annotate raw text as the training data was.
    vectors_digest: str | None
    vocabulary: list[str] | None
    sources: dict[str, str | None]  # Where the spaCy pipeline and the WordNet index were, if not built in.
    longest_answer: int
    threshold: float | None  # Abstain if log p(no answer) - log p(best span) is above it. None: never.
    encoder: Blueprint | None = None
    notes: dict[str, Any] = {}

    def check_vectors(self, digest: str, name: str | None) -> None:
        if digest != self.vectors_digest:
            raise InputError(
                f"The vectors {name} are not those that the reader was trained with (hash {digest}, "
                f"not {self.vectors_digest}). Name the right ones with --vectors."
            )


def _checksum(tensors: Tensors, description: str) -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()[:16]


def save_checkpoint(path: Path, tensors: Tensors, card: Card) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    description = json.dumps(msgspec.to_builtins(card))
    metadata = {"format": str(FORMAT), "card": description, "checksum": _checksum(tensors, description)}
    with write_whole(path) as file:
        file.write(save(tensors, metadata))


def load_checkpoint(path: Path) -> tuple[Tensors, Card]:
    """`path` is a checkpoint, or a run folder."""
    if path.is_dir():
        path /= MODEL_FILE
    if not path.is_file():
        raise InputError(f"There is no checkpoint at {path}. Name a folder that `kar_reader train` has saved to.")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            if int(metadata["format"]) > FORMAT:
                raise InputError(
                    f"{path} has format {metadata['format']}, but this release reads {FORMAT}. Upgrade wnenrich."
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["checksum"] != _checksum(tensors, metadata["card"]):
            raise ValueError("its checksum is wrong")
        return tensors, msgspec.convert(json.loads(metadata["card"]), Card)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a kar_reader checkpoint ({error}). Copy it again.") from None
