"""A run's card, its lexicon and its model before the first step."""

from typing import NamedTuple

import msgspec
import torch
from torch import nn

from kar_reader.backends.pytorch import as_tensors
from kar_reader.card import Card
from kar_reader.data.annotating import Annotating
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.vectors import Vectors, load_vectors
from kar_reader.models import build_model
from kar_reader.models.encoders import Pretrained, fetch_encoder
from kar_reader.settings import Config
from kar_reader.training.epochs import TrainingSet
from kar_reader.training.start import Start
from wnenrich import InputError, Settings, SettingsError
from wnenrich.toolkit import absolute_if_path

MOST_WEIGHTS = 500_000_000


class Assembly(NamedTuple):
    config: Config
    card: Card
    lexicon: Lexicon
    model: nn.Module


def check_embeddings(config: Config, settings: Settings) -> None:
    """Refuse embeddings that cannot be had, before any data is read."""
    values = config.flat()
    if values.get("dependency_embedding") and not settings.tokenizer.startswith("spacy:"):
        raise no_heads()
    if "vectors" in values and not config.architecture.needs_vectors and not values["character_embedding"]:
        raise SettingsError("All four embeddings are switched off. Keep at least one.")
    if "vectors" in values and config.architecture.needs_vectors and values["vectors"] is None:
        raise SettingsError(
            f"{config.model} needs word vectors. Name a GloVe, word2vec or fastText file, a spaCy pipeline "
            "or a Hugging Face model with --vectors; the paper uses 300-dimensional GloVe."
        )


def no_heads() -> InputError:
    return InputError(
        "The training data has no dependency heads, which the dependency embedding needs. Either pass "
        "--spacy en_core_web_sm when annotating, or switch the embedding off with --set dependency_embedding=false."
    )


def assemble(start: Start, data: TrainingSet, annotating: Annotating) -> Assembly:
    values = start.config.flat()
    settled = {name: absolute_if_path(values.get(name)) for name in ("vectors", "encoder", "teacher")}
    settled |= {name: getattr(annotating.settings, name) for name in ("chi", "rule")}
    config = start.config.with_changes({name: value for name, value in settled.items() if name in values})
    if values.get("dependency_embedding") and "heads" not in data.examples.tokens:
        raise no_heads()
    described = {
        "config": config.flat(),
        "settings": annotating.settings.to_dict(),
        "sources": annotating.places,
        "longest_answer": data.longest_answer,
        "threshold": 0.0 if data.has_unanswerable or config.training.unanswerable else None,
        "calibration": None,
        "notes": {},
    }
    pretrained = None
    if start.card:
        card = msgspec.structs.replace(start.card, **described)
        vectors = card.vectors()
    else:
        pretrained = fetch_encoder(config.architecture.encoder) if "encoder" in values else None
        card, vectors = _with_resources(Card(**described), config, data, pretrained)  # type: ignore[arg-type]
    _check_window(card)
    lexicon = card.lexicon(vectors, annotating)
    model = _new_model(config, lexicon)
    if pretrained:
        model.get_submodule("network").load_state_dict(pretrained.network.state_dict())
    elif start.weights and not start.state:
        model.load_state_dict(as_tensors(start.weights))
    return Assembly(config, card, lexicon, model)


def _with_resources(
    card: Card, config: Config, data: TrainingSet, pretrained: Pretrained | None
) -> tuple[Card, Vectors | None]:
    """The card of a new model, with the encoder or the word vectors that it is built on."""
    settings, replace = config.architecture, msgspec.structs.replace
    if pretrained:
        revisions = {settings.encoder: pretrained.revision} if pretrained.revision else {}
        return replace(card, encoder=pretrained.config, revisions=revisions), None
    vocabulary = sorted(data.examples.words) if settings.vocabulary == "training" else None
    if not settings.needs_vectors:
        return replace(card, vocabulary=vocabulary), None
    vectors = load_vectors(settings.vectors, vocabulary)
    revisions = {settings.vectors: vectors.revision} if vectors.revision else {}
    return replace(card, vocabulary=vocabulary, vectors_digest=vectors.digest, revisions=revisions), vectors


def _check_window(card: Card) -> None:
    if card.encoder and card.config["window"] > (most := card.encoder.positions * 3 // 4):
        raise SettingsError(
            f"{card.config['encoder']} has {card.encoder.positions} positions, too few for a question and a window of "
            f"{card.config['window']} tokens. Pass --set window={most} or less."
        )


def _new_model(config: Config, lexicon: Lexicon) -> nn.Module:
    if lexicon.encoder is None:
        with torch.device("meta"):
            size = sum(weight.numel() for weight in build_model(config, lexicon).parameters())
        if size > MOST_WEIGHTS:
            raise SettingsError(f"This model has {size:,} weights, and the limit is {MOST_WEIGHTS:,}. Narrow it.")
    torch.manual_seed(config.training.seed)
    return build_model(config, lexicon)
