"""Starting, resuming and fine-tuning runs."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from kar_reader.checkpoint import BUNDLED, Card, load_checkpoint
from kar_reader.config import ARCHITECTURE, DEFAULT_MODEL, FINE_TUNING, Config, preset
from kar_reader.hardware import choose_device
from kar_reader.reader import Place
from kar_reader.training.run_folder import Progress, RunFolder
from kar_reader.training.setup import prepare
from kar_reader.training.team import join_team
from kar_reader.training.trainer import Trainer
from wnenrich import InputError, SettingsError

# What does not shape the weights of any step. The vectors may move, and are checked by their hash.
_FREE_ON_RESUME = {"minutes", "save_every", "patience", "vectors", "epochs"}


def train(
    train: Place,
    dev: Place,
    out: Place,
    *,
    resume: bool = False,
    start_from: Place | None = None,
    device: str | None = None,
    spacy: str | None = None,
    wordnet: str | None = None,
    reading: Mapping[str, Any] | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train a reader into the folder `out`. Returns the metrics of its best evaluation.

    start_from: a run to fine-tune, or "bundled".
    reading: the options of `wnenrich.read_records`, for files that are not annotated.
    settings: `model`, and any changes to that preset.
    """
    folder = RunFolder(Path(out))
    with join_team(choose_device(device)) as team, folder.claimed(resume) if team.leads else nullcontext():
        team.agree(None)  # Nobody reads the folder before the leader has claimed it.
        weights = base = None
        if state := folder.load_state() if resume else None:
            base = state[1]
            config = _changed(base, settings, set(Config.__struct_fields__) - _FREE_ON_RESUME, "resumed")
        elif start_from is not None:
            weights, base = load_checkpoint(BUNDLED if start_from == "bundled" else Path(start_from))
            rate = {"learning_rate": preset(base.config.model).learning_rate / 4}
            config = _changed(base, FINE_TUNING | rate | settings, set(ARCHITECTURE) - {"vectors"}, "fine-tuned")
        else:
            config = preset(settings.get("model", DEFAULT_MODEL)).with_changes(settings)

        setup = prepare(config, Path(train), Path(dev), {"spacy": spacy, "wordnet": wordnet}, base, reading or {})
        trainer = Trainer(setup, team, weights)
        so_far = state[2] if state else Progress(setup.fingerprint)
        if so_far.fingerprint != setup.fingerprint:
            raise InputError(f"{out} was trained on other data. Resume with the same files, or choose another --out.")
        if state:
            trainer.optimizer.restore(state[0])
        trainer.run(folder, so_far, progress if progress and team.leads else lambda done, total: None)
        return team.agree(so_far.history[-1 - so_far.since_best] if team.leads else {})


def _changed(base: Card, settings: Mapping[str, Any], fixed: set[str], what: str) -> Config:
    config = base.config.with_changes(settings)
    for name in config.differences(base.config):
        if name in fixed:
            raise SettingsError(
                f"{name} cannot change when a run is {what}: it is {getattr(base.config, name)!r}, "
                f"not {getattr(config, name)!r}. Leave it out, or start a new run."
            )
    return config
