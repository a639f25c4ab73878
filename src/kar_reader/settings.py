"""A run's settings, in three groups. Each model's file has its own group, and its presets."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import asdict

from wnenrich import InputError, SettingsError

Width = Annotated[int, Meta(ge=1, le=8192)]
Size = Annotated[int, Meta(ge=1, le=10**9)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
Rate = Annotated[float, Meta(ge=0, lt=1)]

Share = Annotated[float, Meta(ge=0, le=10)]
Rule = Literal["paper", "graded"] | None  # None: the annotated file's, or else the paper's.

# What `--augment` stands for.
AUGMENTATION = {"unanswerable": 0.3, "misleading": 0.3, "recast": 0.25}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Group(msgspec.Struct, frozen=True, kw_only=True):
    """Settings that belong together. docs/training.md describes each."""


class WordVectorSettings(Group, frozen=True, kw_only=True):
    """What the settings of each model with word vectors start from."""

    vectors: str | None = MINILM
    vocabulary: Literal["training", "open"] = "open"

    @property
    def needs_vectors(self) -> bool:
        return True


class BaselineSettings(WordVectorSettings, frozen=True, kw_only=True):
    """All three attention baselines have these."""

    hidden_size: Width = 96


class LinkSettings(Group, frozen=True, kw_only=True):
    """Which links a model gets, if it uses any."""

    chi: Annotated[int, Meta(ge=0, le=10)] | None = None
    links: Literal["wordnet", "none", "identical", "same", "random"] = "wordnet"


class TrainingSettings(Group, frozen=True, kw_only=True):
    """The defaults suit a small model on a CPU."""

    dropout: Rate = 0.15
    window: Annotated[int, Meta(ge=8, le=10**5)] = 400
    limit_answers: bool = True

    unanswerable: Share = 0.0
    misleading: Share = 0.0
    recast: Share = 0.0
    teacher: str | None = None
    teacher_weight: Annotated[float, Meta(ge=0, le=1)] = 0.7
    temperature: Annotated[float, Meta(ge=0.1, le=100)] = 2.0

    epochs: Size = 10
    batch_size: Size = 32
    optimizer: Literal["adam", "muon"] = "muon"
    learning_rate: Positive = 3e-3
    weight_decay: Rate = 0.05
    schedule: Literal["constant", "cycle", "decay"] = "cycle"
    clip: Positive = 2.0
    average: Rate = 0.998
    patience: Count = 0
    fraction: Annotated[float, Meta(gt=0, le=1)] = 1.0
    held_out: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    evaluate_every: Count = 0
    save_every: Size = 200
    minutes: Positive | None = None


class Config(NamedTuple):
    """`architecture` is what the weights depend on, so fine-tuning may change only the other two groups."""

    model: str
    architecture: Any
    links: LinkSettings | None
    training: TrainingSettings

    def flat(self) -> dict[str, Any]:
        groups = (group for group in self[1:] if group is not None)
        return {"model": self.model} | {name: value for group in groups for name, value in asdict(group).items()}

    def with_changes(self, changes: Mapping[str, Any]) -> "Config":
        values = self.flat()
        if unknown := changes.keys() - values.keys():
            raise SettingsError(f"{self.model} has no setting {min(unknown)!r}. Choose from: {', '.join(values)}.")
        values |= {name: _plain(value) for name, value in changes.items()}
        try:
            groups: list[Any] = [group and msgspec.convert(values, type(group), strict=False) for group in self[1:]]
        except msgspec.ValidationError as error:
            problem = str(error).replace("`$.", "`")
            raise SettingsError(f"Bad setting: {problem}. docs/training.md lists the settings.") from None
        return Config(values["model"], *groups)

    def differences(self, other: "Config") -> list[str]:
        theirs = other.flat()
        return [name for name, value in self.flat().items() if value != theirs.get(name)]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}. It should be TOML, in UTF-8.") from None
