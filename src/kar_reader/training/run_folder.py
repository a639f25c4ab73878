"""A run's folder: its best model, the state to resume from, and its metrics."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from kar_reader.checkpoint import MODEL_FILE, Card, Tensors, load_checkpoint, save_checkpoint
from wnenrich import Error, InputError
from wnenrich.toolkit import write_whole

STATE_FILE = "state.safetensors"
METRICS_FILE = "metrics.jsonl"
PREDICTIONS_FILE = "dev-predictions.json"


class FolderBusy(Error):
    """Another process holds the folder."""


class Progress(msgspec.Struct):
    """How far a run has come. Batches and dropout follow from the seed and `step`."""

    fingerprint: str
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = []

    @property
    def since_best(self) -> int:
        scores = [entry["dev"]["f1"] for entry in self.history]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Hold the folder for one run. It must be empty, or hold the run that is being resumed."""
        taken = self.path.is_file() or any(self.path.glob("[!.]*"))
        if taken and not (resume and (self.path / STATE_FILE).is_file()):
            way_out = "It has no state to resume from" if resume else "Continue that run with --resume"
            raise Error(f"{self.path} is in use already. {way_out}; or choose another --out.")
        lock = FileLock(self.path / ".lock")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise FolderBusy(f"Another process is training in {self.path}. Stop it, or choose another --out.") from None
        except OSError as error:
            raise Error(f"Cannot write {self.path}: {error.strerror}. Choose another --out.") from None
        try:
            for leftover in self.path.glob(".*.partial"):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def load_state(self) -> tuple[Tensors, Card, Progress] | None:
        if not (self.path / STATE_FILE).is_file():
            return None
        tensors, card = load_checkpoint(self.path / STATE_FILE)
        return tensors, card, msgspec.convert(card.notes["progress"], Progress)

    def save_state(self, tensors: Tensors, card: Card, progress: Progress) -> None:
        notes = card.notes | {"progress": progress}
        save_checkpoint(self.path / STATE_FILE, tensors, msgspec.structs.replace(card, notes=notes))

    def save_model(self, weights: Tensors, card: Card, predictions: dict[str, str]) -> None:
        (self.path / PREDICTIONS_FILE).unlink(missing_ok=True)  # A kill must not leave another model's.
        save_checkpoint(self.path / MODEL_FILE, weights, card)
        with write_whole(self.path / PREDICTIONS_FILE) as file:
            file.write(json.dumps(predictions).encode())

    def save_metrics(self, history: list[dict[str, Any]]) -> None:
        with write_whole(self.path / METRICS_FILE) as file:
            file.writelines(json.dumps(entry).encode() + b"\n" for entry in history)

    def load_metrics(self) -> list[dict[str, Any]]:
        try:
            return [json.loads(line) for line in (self.path / METRICS_FILE).read_bytes().splitlines()]
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the metrics of {self.path}: {error}. Name a run folder.") from None
