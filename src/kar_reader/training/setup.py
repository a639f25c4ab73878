"""From a user's files and options to all that a training run needs."""

import dataclasses
import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import wnenrich
from kar_reader.checkpoint import Card
from kar_reader.config import Config, preset
from kar_reader.data.collate import Collator
from kar_reader.data.encoder import Encoder
from kar_reader.data.examples import NO_ANSWER, Examples, Windows
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.sources import Source
from kar_reader.data.vectors import load_vectors
from kar_reader.models import KAR, MODELS
from kar_reader.training.validation import Validation
from wnenrich import Annotator, InputError, Pair, Settings, SettingsError
from wnenrich.toolkit import lasting

_SAMPLE_SIZE = 1000
_SHORTEST_ANSWER_LIMIT = 30
_log = logging.getLogger("kar_reader")


@dataclass(frozen=True)
class Setup:
    card: Card
    lexicon: Lexicon
    collator: Collator
    windows: Windows
    dev: Validation
    sample: Validation
    fingerprint: str  # Of the data, so that a run is never resumed on other data.


def prepare(
    config: Config,
    train: Path,
    dev: Path,
    places: Mapping[str, str | None],
    base: Card | None,
    reading: Mapping[str, Any],
) -> Setup:
    """`base` describes the model that is being fine-tuned, if there is one."""
    places = (base.sources if base else {}) | {name: lasting(place) for name, place in places.items() if place}
    source = Source(_settings(config, [train, dev], places, base), config.window, **places)
    config = config.with_changes(
        {"chi": source.settings.chi, "vectors": lasting(config.vectors), "encoder": lasting(config.encoder)}
    )
    uses_vectors = _check_embeddings(config, source.settings, train)
    encoder = _encoder(config, base)

    dev_pairs = [pair for pair in source.pairs(dev, **reading) if pair.answers is not None]
    if not dev_pairs:
        raise InputError(f"{dev} has no labelled questions to score the model on. Name a file with answers.")
    pairs = sample_passages(list(source.pairs(train, **reading)), config.fraction)
    examples = Examples(pairs, source.settings.chi)
    if config.dependency_embedding and examples.heads is None:
        raise _no_heads(train)
    windows, unusable = examples.training_windows(config.window, config.seed)
    usable = np.unique(windows.pairs)
    left_out = "".join(f"; left out {count:,} {reason}" for reason, count in unusable.items())
    if not (windows.first != NO_ANSWER).any():
        raise InputError(f"{train} has no answered question to train on{left_out}.")
    _log.info(f"Training on {len(usable):,} questions{left_out}.")

    vocabulary = base.vocabulary if base else sorted(examples.words) if config.vocabulary == "training" else None
    vectors = load_vectors(str(config.vectors), vocabulary) if uses_vectors else None
    if base and vectors:
        base.check_vectors(vectors.digest, config.vectors)
    lexicon = Lexicon.of(config, vectors, vocabulary, source, encoder)
    lengths = (windows.last - windows.first + 1)[windows.first != NO_ANSWER]
    longest = max(_SHORTEST_ANSWER_LIMIT, int(np.quantile(lengths, 0.995)))
    card = Card(
        config=config,
        settings=source.settings.to_dict(),
        vectors_digest=vectors.digest if vectors else None,
        vocabulary=vocabulary,
        sources=source.places,
        encoder=encoder.blueprint if encoder else None,
        notes={"dev_file": lasting(dev)},
        longest_answer=longest if config.limit_answers else config.window,
        threshold=0.0 if any(pairs[i].answers == [] for i in usable) else None,
    )
    if base and base.threshold is not None and card.threshold is None:
        _log.warning(f"{train} has no unanswerable questions, so the new reader will never abstain.")
    size = min(_SAMPLE_SIZE, len(dev_pairs))
    sample = [pairs[i] for i in np.sort(np.random.default_rng(0).permutation(usable)[:size])]
    fingerprint = hashlib.sha256(f"{card.vectors_digest}{examples.words}{[p.id for p in dev_pairs]}".encode())
    for array in (examples.word_ids, examples.z, *windows):
        fingerprint.update(array.tobytes())
    validations = (Validation(chosen, lexicon, source.settings.chi) for chosen in (dev_pairs, sample))
    return Setup(
        card,
        lexicon,
        Collator(examples, lexicon),
        windows,
        next(validations),
        next(validations),
        fingerprint.hexdigest(),
    )


def sample_passages(pairs: list[Pair], fraction: float) -> list[Pair]:
    """The questions of a share of the passages: the same for every seed, and a subset of any larger share."""
    passages = list(dict.fromkeys(pair.passage.text for pair in pairs))
    order = np.random.default_rng(0).permutation(len(passages))
    chosen = {passages[i] for i in order[: max(1, round(fraction * len(passages)))]}
    return [pair for pair in pairs if pair.passage.text in chosen]


def _settings(config: Config, files: list[Path], places: Mapping[str, Any], base: Card | None) -> Settings:
    """Those of the model being fine-tuned, else of the first annotated file, else the defaults."""
    if base:
        settings = Settings.from_dict(base.settings)
    elif annotated := [path for path in files if wnenrich.is_annotated(path)]:
        settings = wnenrich.read_settings(annotated[0])
    else:
        settings = Annotator(**places).settings
    return settings if config.chi is None else dataclasses.replace(settings, chi=config.chi)


def _encoder(config: Config, base: Card | None) -> Encoder | None:
    if config.encoder is None:
        return None
    encoder = Encoder(base.encoder) if base and base.encoder else Encoder.fetch(config.encoder)
    if config.window > (most := encoder.blueprint.positions * 3 // 4):
        raise SettingsError(
            f"{config.encoder} has {encoder.blueprint.positions} positions, too few for a question and a window of "
            f"{config.window} tokens. Pass --set window={most} or less."
        )
    return encoder


def _check_embeddings(config: Config, settings: Settings, train: Path) -> bool:
    """Refuse embeddings that cannot be had. Returns whether any needs word vectors."""
    if (config.encoder is None) == (config.model == "kar-encoder"):
        raise SettingsError("--encoder and --model kar-encoder go together. Give both, or neither.")
    if MODELS.get(config.model) is not KAR:
        for name in config.differences(preset(config.model)):
            if name.endswith("_embedding") or (config.encoder and name == "vectors"):
                raise SettingsError(f"{config.model} has no choice of {name}. Leave its embeddings as they are.")
    if config.encoder:
        return False
    if config.dependency_embedding and settings.tokenizer == Settings().tokenizer:
        raise _no_heads(train)
    uses_vectors = config.word_embedding or config.synonymy_embedding or config.dependency_embedding
    if not uses_vectors and not config.character_embedding:
        raise SettingsError("All four embeddings are switched off. Keep at least one.")
    if uses_vectors and config.vectors is None:
        raise SettingsError(
            f"{config.model} needs word vectors. Name a GloVe, word2vec or fastText file, a spaCy pipeline "
            "or a Hugging Face model with --vectors; the paper uses 300-dimensional GloVe."
        )
    return uses_vectors


def _no_heads(train: Path) -> InputError:
    return InputError(
        f"{train} has no dependency heads, which the dependency embedding needs. Either annotate with "
        "--spacy en_core_web_sm, or switch the embedding off with --set dependency_embedding=false."
    )
