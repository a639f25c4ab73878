"""The models. Each takes a `Batch` and returns an `Output`, and its file has its settings and presets."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from kar_reader.data.lexicon import Lexicon
from kar_reader.models import bidaf_gru, bidaf_lstm, kar, kar_encoder, mpcm, pretrained
from kar_reader.settings import Config
from wnenrich import SettingsError

_FILES: list[Any] = [kar, kar_encoder, mpcm, bidaf_gru, bidaf_lstm]
PRESETS: dict[str, Config] = {config.model: config for file in _FILES for config in file.PRESETS}
_CLASSES = {config.model: file.MODEL for file in _FILES for config in file.PRESETS}
_CLASSES[pretrained.CONFIG.model] = pretrained.PretrainedReader
DEFAULT_MODEL = "kar-small"
_IN_FORMAT_1 = {"rule": "paper", "line_breaks": False}  # It has no such settings.


def preset(model: str) -> Config:
    if not isinstance(model, str) or model not in PRESETS:
        raise SettingsError(f"There is no model {model!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[model]


def configure(settings: Mapping[str, Any], base: Config | None = None) -> Config:
    """Changes to `base` or, by default, to the preset that they name."""
    base = base or preset(settings.get("model", DEFAULT_MODEL))
    for name in sorted(settings.keys() - base.flat().keys()):
        if users := [model for model, config in PRESETS.items() if name in config.flat()]:
            raise SettingsError(
                f"{base.model} does not use {name!r}. Leave it out, or pass --model {' or '.join(users)}."
            )
    return base.with_changes(settings)


def stored_config(values: Mapping[str, Any]) -> Config:
    """A card's settings. Format 1 stored those of all the models together."""
    base = pretrained.CONFIG if values["model"] == pretrained.CONFIG.model else preset(values["model"])
    known = _IN_FORMAT_1 | dict(values)
    return base.with_changes({name: value for name, value in known.items() if name in base.flat()})


def build_model(config: Config, lexicon: Lexicon) -> nn.Module:
    return _CLASSES[config.model](config, lexicon)
