"""What a run starts from: a preset, a run to fine-tune, or its own saved state."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import wnenrich
from kar_reader.card import Card, Weights, load_checkpoint
from kar_reader.data.annotating import Annotating
from kar_reader.models import configure, preset, stored_config
from kar_reader.reader import run_folder
from kar_reader.settings import Config
from kar_reader.training.run_folder import RunFolder, TrainingState
from wnenrich import Annotator, Settings, SettingsError
from wnenrich.toolkit import PathLike, absolute_if_path

# What does not shape the weights of any step taken. The vectors may move, and are checked by their hash.
_FREE_ON_RESUME = {"minutes", "save_every", "patience", "epochs", "vectors"}
# On top of the settings of the run that is fine-tuned, with a quarter of its preset's learning rate.
_FINE_TUNING = {
    "epochs": 4,
    "batch_size": 16,
    "schedule": "cycle",
    "fraction": 1.0,
    "evaluate_every": 0,
    "minutes": None,
    "teacher": None,
}


class Start(NamedTuple):
    """`weights` are a model's for fine-tuning, and all of the optimiser's if there is a `state` to resume."""

    config: Config
    card: Card | None = None
    weights: Weights | None = None
    state: TrainingState | None = None

    @classmethod
    def afresh(cls, settings: Mapping[str, Any]) -> "Start":
        return cls(configure(settings))

    @classmethod
    def fine_tuning(cls, run: PathLike, settings: Mapping[str, Any]) -> "Start":
        weights, card = load_checkpoint(run_folder(run))
        base = stored_config(card.config)
        rate = {"learning_rate": preset(base.model).training.learning_rate / 4}
        fixed = {"model", *base.architecture.__struct_fields__} - {"vectors"}
        return cls(_changed(base, _FINE_TUNING | rate | dict(settings), fixed, "fine-tuned"), card, weights)

    @classmethod
    def resuming(cls, folder: RunFolder, settings: Mapping[str, Any]) -> "Start":
        weights, card, state = folder.load_state()
        base = stored_config(card.config)
        return cls(_changed(base, settings, base.flat().keys() - _FREE_ON_RESUME, "resumed"), card, weights, state)

    def annotating(self, files: list[PathLike], places: Mapping[str, PathLike | None]) -> Annotating:
        """Under the settings of the model that it starts from, else of the first annotated file, else the defaults."""
        named = {name: absolute_if_path(place) for name, place in places.items() if place}
        known: dict[str, Any] = (self.card.sources if self.card else {}) | named
        if self.card:
            settings = Settings.from_dict(self.card.settings)
        elif annotated := [path for path in files if wnenrich.is_annotated(path)]:
            settings = wnenrich.read_settings(annotated[0])
        else:
            settings = Annotator(**known).settings
        if (rule := self.config.flat().get("rule")) and rule != settings.rule:
            settings = dataclasses.replace(settings, rule=rule, relations=("default",), min_strength=None)
        if self.config.links and self.config.links.links == "same" and not settings.is_graded:
            raise SettingsError("Only graded links have kinds. With links=same, pass --set rule=graded too.")
        if self.config.links and self.config.links.chi is not None:
            settings = dataclasses.replace(settings, chi=self.config.links.chi)
        return Annotating(settings, self.config.training.window, known)


def _changed(base: Config, settings: Mapping[str, Any], fixed: set[str], what: str) -> Config:
    config = configure(settings, base)
    for name in config.differences(base):
        if name in fixed and _as_stored(config.flat()[name]) != base.flat()[name]:
            raise SettingsError(
                f"{name} cannot change when a run is {what}: it is {base.flat()[name]!r}, "
                f"not {config.flat()[name]!r}. Leave it out, or start a new run."
            )
    return config


def _as_stored(value: Any) -> Any:
    """A card holds a folder by its absolute path."""
    return absolute_if_path(value) if isinstance(value, str) else value
