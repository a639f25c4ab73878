"""A run's folder: its best model, the state to resume from, and its metrics."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from kar_reader.backends.exported import GRAPH_FILE, MANIFEST_FILE
from kar_reader.card import HELD_OUT_FILE, MODEL_FILE, Card, Weights, load_checkpoint, save_checkpoint
from kar_reader.data.examples import Examples
from wnenrich import Error, InputError
from wnenrich.toolkit import write_whole

STATE_FILE = "state.safetensors"
METRICS_FILE = "metrics.jsonl"
TEACHER_FILE = "teacher.npz"
PREDICTIONS_FILE = "dev-predictions.json"


class FolderBusy(Error):
    """Another process holds the folder."""


class TrainingState(msgspec.Struct):
    """How far a run has come. Batches and dropout follow from the seed and `step`."""

    fingerprint: str
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = []
    dev_fingerprint: str | None = None  # Format 1 has one fingerprint for both sets.
    cycle: list[tuple[float, float]] = []  # The schedule's corners, if `epochs` has changed.

    @property
    def since_best(self) -> int:
        return self.since_best_at(1)

    def since_best_at(self, interval: int) -> int:
        """Among the evaluations at every `interval` steps, which leaves out those of pauses."""
        scores = [entry["dev"]["f1"] for entry in self.history if entry["step"] % interval == 0]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def has_state(self) -> bool:
        return (self.path / STATE_FILE).is_file()

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Hold the folder for one run. It must be empty, or hold the run that is being resumed."""
        if resume and not self.has_state:
            raise Error(f"{self.path} holds no run to resume. Check --out, or leave out --resume to start one.")
        if not resume and (self.path.is_file() or any(path.name != TEACHER_FILE for path in self.path.glob("[!.]*"))):
            raise Error(f"{self.path} is in use already. Continue that run with --resume, or choose another --out.")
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

    def load_state(self) -> tuple[Weights, Card, TrainingState]:
        weights, card = load_checkpoint(self.path / STATE_FILE)
        return weights, card, msgspec.convert(card.notes["progress"], TrainingState)

    def save_state(self, weights: Weights, card: Card, state: TrainingState) -> None:
        notes = card.notes | {"progress": state}
        save_checkpoint(self.path / STATE_FILE, weights, msgspec.structs.replace(card, notes=notes))

    def save_model(self, weights: Weights, card: Card, predictions: dict[str, str]) -> None:
        for name in (PREDICTIONS_FILE, MANIFEST_FILE, GRAPH_FILE):  # These would be another model's.
            (self.path / name).unlink(missing_ok=True)
        save_checkpoint(self.path / MODEL_FILE, weights, card)
        with write_whole(self.path / PREDICTIONS_FILE) as file:
            file.write(json.dumps(predictions).encode())

    def save_held_out(self, examples: Examples) -> None:
        """So that `report` and `export` can score on them too."""
        with write_whole(self.path / HELD_OUT_FILE) as file:
            for question, passage in zip(examples.asked, examples.passages, strict=True):
                answers = [{"text": a.text, "answer_start": a.answer_start} for a in question.answers or ()]
                row = {"id": question.id, "context": examples.texts[passage], "question": question.text}
                file.write(json.dumps(row | {"answers": answers, "is_impossible": not answers}).encode() + b"\n")

    def save_metrics(self, history: list[dict[str, Any]]) -> None:
        with write_whole(self.path / METRICS_FILE) as file:
            file.writelines(json.dumps(entry).encode() + b"\n" for entry in history)

    def load_metrics(self) -> list[dict[str, Any]]:
        try:
            return [json.loads(line) for line in (self.path / METRICS_FILE).read_bytes().splitlines()]
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the metrics of {self.path}: {error}. Name a run folder.") from None
