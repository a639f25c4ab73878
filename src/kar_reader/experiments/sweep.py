"""Training a grid of settings and seeds."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from kar_reader import metrics
from kar_reader.data.repairs import chosen_options
from kar_reader.models import configure
from kar_reader.reader import Reader
from kar_reader.settings import read_toml
from kar_reader.training.launch import train
from kar_reader.training.run_folder import PREDICTIONS_FILE, FolderBusy, RunFolder
from wnenrich import InputError, annotated_files, is_annotated
from wnenrich.toolkit import PathLike, files_under, write_whole

_RESULT_FILE = "result.json"


class Grid(msgspec.Struct, forbid_unknown_fields=True):
    """A sweep's TOML file. Each variant changes `base`; `grid` adds one for each combination of its values."""

    seeds: tuple[int, ...] = (0, 1)
    base: dict[str, Any] = {}
    variants: dict[str, dict[str, Any]] = {}
    grid: dict[str, list[Any]] = {}

    @classmethod
    def read(cls, path: Path) -> "Grid":
        try:
            grid = msgspec.convert(read_toml(path), cls)
        except msgspec.ValidationError as error:
            raise InputError(f"{path} is not a sweep: {error}. docs/experiments.md shows one.") from None
        if not grid.seeds or not grid.settings():
            raise InputError(f"{path} needs at least one seed, and a table [variants] or [grid].")
        for settings in grid.settings().values():  # Find mistakes now, not hours from now.
            configure(settings)
        return grid

    def settings(self) -> dict[str, dict[str, Any]]:
        points = [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]
        named = {", ".join(f"{key} = {value}" for key, value in point.items()): point for point in points if point}
        return {name: self.base | changes for name, changes in (self.variants | named).items()}


class Result(msgspec.Struct):
    """One finished run. `scores` has each test set's exact match and F1 for each question."""

    variant: str
    seed: int
    request: dict[str, Any]
    seconds: float
    scores: dict[str, list[metrics.Score]]


def run_sweep(
    grid: Grid,
    data: PathLike,
    tests: Mapping[str, PathLike],
    out: Path,
    reading: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Result]:
    """Train each run that has no result yet. `tests["dev"]` also chooses checkpoints.

    Several processes may share one sweep: each skips the runs that another holds. Returns all the results or,
    while another process is still at work on any, none.
    """
    reading = reading or {}
    golds = {name: metrics.read_gold(path, **reading) for name, path in tests.items()}
    runs: list[tuple[Path, str, dict[str, Any]]] = [
        (out / f"{re.sub(r'[^0-9A-Za-z.=+-]+', '_', variant)}.seed{seed}", variant, settings | {"seed": seed})
        for seed in grid.seeds
        for variant, settings in grid.settings().items()
    ]
    files = {"train": _digest(data, reading), "tests": {name: _digest(path, reading) for name, path in tests.items()}}
    for folder, variant, settings in runs:
        request = {"settings": settings, "files": files}
        if done := _stored(folder):
            if (done.variant, done.request["settings"]) != (variant, settings):
                raise InputError(f"{folder} holds a run with other settings. Remove it, or choose another --out.")
            if done.request == request:
                continue
        # With other files, resuming refuses other training or dev data, and the test sets are scored again.
        logging.getLogger("kar_reader").info(f"{variant}, seed {settings['seed']}:")
        # In full, so that a half-done run with other settings is refused and not continued.
        whole = {name: value for name, value in configure(settings).flat().items() if value is not None}
        try:
            resume = RunFolder(folder).has_state
            best = train(data, tests["dev"], folder, resume=resume, reading=reading, **options, **whole)
        except FolderBusy:
            continue
        reader, scores = Reader.load(folder, **options), {}
        for name, path in tests.items():
            always = all(golds[name].values())  # As in training, where no question is unanswerable.
            stored = (
                name == "dev" and not done and reader.card.threshold is None and (folder / PREDICTIONS_FILE).is_file()
            )
            texts = metrics.read_predictions(folder / PREDICTIONS_FILE) if stored else {}
            if not texts.keys() >= golds[name].keys():
                texts = {
                    key: found.text for key, found in reader.predict(path, always_answer=always, **reading).items()
                }
            scores[name] = list(metrics.worst_cases(metrics.score_each(golds[name], texts)).values())
        with write_whole(folder / _RESULT_FILE) as file:
            result = Result(variant, settings["seed"], request, best["seconds"], scores)
            file.write(json.dumps(msgspec.to_builtins(result)).encode())
    results = [done for folder, _, _ in runs if (done := _stored(folder)) and done.request["files"] == files]
    if len(results) < len(runs):
        waiting = len(runs) - len(results)
        logging.getLogger("kar_reader").warning(f"Runs held by other processes: {waiting}. The last writes the table.")
        return []
    return results


def _digest(source: PathLike, reading: Mapping[str, Any]) -> str:
    """Of a file's or a folder's content, and of the columns that are read from it."""
    if str(source) == "-":
        raise InputError("A sweep reads its files many times, so none can be standard input. Save it to a file.")
    path = Path(source)
    files = annotated_files(path) if is_annotated(path) else files_under(path) if path.is_dir() else [path]
    named = sorted(chosen_options(reading).get("columns", {}).items())
    digest = hashlib.sha256(repr(named).encode())
    try:
        for each in files:
            with each.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
    return digest.hexdigest()[:16]


def _stored(folder: Path) -> Result | None:
    path = folder / _RESULT_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Result) if path.is_file() else None
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}). Remove it, and that run is scored again.") from None
