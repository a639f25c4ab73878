"""Training a grid of settings and seeds."""

import json
import logging
import re
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from kar_reader import metrics
from kar_reader.config import DEFAULT_MODEL, preset, read_toml
from kar_reader.reader import Reader
from kar_reader.training.launch import Place, train
from kar_reader.training.run_folder import PREDICTIONS_FILE, FolderBusy
from wnenrich import InputError
from wnenrich.toolkit import write_whole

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
            preset(settings.get("model", DEFAULT_MODEL)).with_changes(settings)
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


def run_sweep(grid: Grid, data: Place, tests: Mapping[str, Place], out: Path, **options: Any) -> list[Result]:
    """Train each run that has no result yet, and return all results. `tests["dev"]` also chooses checkpoints.

    Several processes may share one sweep: each skips the runs that another holds.
    """
    golds = {name: metrics.read_gold(path) for name, path in tests.items()}
    runs: list[tuple[Path, str, dict[str, Any]]] = [
        (out / f"{re.sub(r'[^0-9A-Za-z.=+-]+', '_', variant)}.seed{seed}", variant, settings | {"seed": seed})
        for seed in grid.seeds
        for variant, settings in grid.settings().items()
    ]
    files = {name: Path(path).name for name, path in [("train", data), *tests.items()]}
    for folder, variant, settings in runs:
        request = {"settings": settings, "files": files}
        if done := _stored(folder):
            if (done.variant, done.request) != (variant, request):
                raise InputError(
                    f"{folder} holds a run with other settings or files. Remove it, or choose another --out."
                )
            continue
        logging.getLogger("kar_reader").info(f"{variant}, seed {settings['seed']}:")
        # In full, so that a half-done run with other settings is refused and not continued.
        whole = msgspec.structs.asdict(preset(settings.get("model", DEFAULT_MODEL)).with_changes(settings))
        whole = {name: value for name, value in whole.items() if value is not None}
        try:
            best = train(data, tests["dev"], folder, resume=True, **options, **whole)
        except FolderBusy:
            continue
        reader, scores = Reader.load(folder, **options), {}
        for name, path in tests.items():
            if name == "dev" and (folder / PREDICTIONS_FILE).is_file():
                predictions = metrics.read_predictions(folder / PREDICTIONS_FILE)
            else:
                predictions = {key: found.text for key, found in reader.predict(path).items()}
            scores[name] = list(metrics.worst_cases(metrics.score_each(golds[name], predictions)).values())
        with write_whole(folder / _RESULT_FILE) as file:
            result = Result(variant, settings["seed"], request, best["seconds"], scores)
            file.write(json.dumps(msgspec.to_builtins(result)).encode())
    return [done for folder, _, _ in runs if (done := _stored(folder))]


def _stored(folder: Path) -> Result | None:
    path = folder / _RESULT_FILE
    return msgspec.json.decode(path.read_bytes(), type=Result) if path.is_file() else None
