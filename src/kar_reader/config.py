"""Every setting of a model and its training, and the presets."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from wnenrich import InputError, SettingsError

Size = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0)]
Rate = Annotated[float, Meta(ge=0, lt=1)]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The defaults are the KAR paper's. docs/training.md describes each field."""

    model: str = "kar"

    encoder: str | None = None
    vectors: str | None = None
    vocabulary: Literal["training", "open"] = "training"
    word_embedding: bool = True
    character_embedding: bool = True
    dependency_embedding: bool = True
    synonymy_embedding: bool = True
    character_size: Size = 150
    max_characters: Size = 40
    max_synonyms: Count = 0
    forgetting: Rate = 0.7
    word_size: Count = 0

    hidden_size: Size = 300
    attention_size: Size = 600
    fusion: Literal["highway", "projection"] = "highway"
    features: bool = False
    dropout: Rate = 0.2

    chi: Count | None = None
    links: Literal["wordnet", "none", "identical", "random"] = "wordnet"
    window: Annotated[int, Meta(ge=8)] = 800
    limit_answers: bool = False

    epochs: Size = 30
    batch_size: Size = 40
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: Positive = 5e-4
    weight_decay: Rate = 0.0
    schedule: Literal["constant", "cycle", "decay"] = "constant"
    clip: Positive = 2.0
    average: Rate = 0.999
    patience: Count = 5
    fraction: Annotated[float, Meta(gt=0, le=1)] = 1.0
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    evaluate_every: Count = 0
    save_every: Size = 200
    minutes: Positive | None = None

    def with_changes(self, changes: Mapping[str, Any]) -> "Config":
        check_names(changes)
        try:
            return msgspec.convert(msgspec.structs.asdict(self) | dict(changes), Config, strict=False)
        except msgspec.ValidationError as error:
            problem = str(error).replace("`$.", "`")
            raise SettingsError(f"Bad setting: {problem}. docs/training.md lists the settings.") from None

    def differences(self, other: "Config") -> list[str]:
        return [name for name in self.__struct_fields__ if getattr(self, name) != getattr(other, name)]


# What a trained model's weights depend on. The rest may change when it is fine-tuned.
ARCHITECTURE = Config.__struct_fields__[: Config.__struct_fields__.index("dropout")]

_LAPTOP = Config(
    vectors=MINILM,
    vocabulary="open",
    dependency_embedding=False,
    synonymy_embedding=False,
    window=400,
    limit_answers=True,
    batch_size=32,
    optimizer="muon",
    learning_rate=3e-3,
    weight_decay=0.05,
    schedule="cycle",
    average=0.998,
    patience=0,
)
_BASELINE = replace(_LAPTOP, character_embedding=False, hidden_size=96, links="none", batch_size=48, epochs=1)
PRESETS = {
    "kar": Config(),
    "kar-small": replace(
        _LAPTOP,
        model="kar-small",
        character_size=16,
        max_characters=16,
        max_synonyms=8,
        word_size=128,
        hidden_size=64,
        attention_size=64,
        fusion="projection",
        features=True,
        dropout=0.15,
        epochs=10,
    ),
    "kar-encoder": replace(
        _LAPTOP,
        model="kar-encoder",
        encoder=MINILM,
        vectors=None,
        word_embedding=False,
        character_embedding=False,
        features=True,
        dropout=0.0,
        window=320,
        epochs=1,
        batch_size=16,
        optimizer="adam",
        learning_rate=2e-4,
        weight_decay=0.01,
    ),
    "mpcm": replace(_BASELINE, model="mpcm", dropout=0.15),
    "bidaf-gru": replace(_BASELINE, model="bidaf-gru", dropout=0.25),
    "bidaf-lstm": replace(_BASELINE, model="bidaf-lstm", dropout=0.25, schedule="decay", learning_rate=4e-3),
}
DEFAULT_MODEL = "kar-small"
# On top of the settings of the run that is fine-tuned, with a quarter of its preset's learning rate.
FINE_TUNING: dict[str, Any] = {
    "epochs": 4,
    "batch_size": 16,
    "schedule": "cycle",
    "fraction": 1.0,
    "evaluate_every": 0,
    "minutes": None,
}


def check_names(settings: Mapping[str, Any]) -> None:
    if unknown := settings.keys() - Config.__struct_fields__:
        raise SettingsError(
            f"There is no setting {min(unknown)!r}. Choose from: {', '.join(Config.__struct_fields__)}."
        )


def preset(model: str) -> Config:
    if not isinstance(model, str) or model not in PRESETS:
        raise SettingsError(f"There is no model {model!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[model]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}. It should be TOML, in UTF-8.") from None
