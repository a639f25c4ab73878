"""Hashes of a run's data, so that it is never resumed on other data."""

import hashlib
import json

import numpy as np

from kar_reader.card import Card
from kar_reader.data.examples import Examples
from kar_reader.data.windows import training_windows
from kar_reader.training.run_folder import TrainingState
from wnenrich import InputError


def fingerprint(examples: Examples) -> str:
    answers = [None if q.answers is None else [(a.text, a.answer_start) for a in q.answers] for q in examples.asked]
    digest = hashlib.sha256(json.dumps([examples.texts, answers]).encode())
    digest.update(examples.passages.astype("<i8").tobytes())
    return digest.hexdigest()


def check_same_data(state: TrainingState, card: Card, train: Examples, dev: Examples, name: str) -> None:
    """Also brings a state of format 1 up to date."""
    if state.dev_fingerprint is None and state.fingerprint in _format_1_fingerprints(card, train, dev):
        state.fingerprint, state.dev_fingerprint = fingerprint(train), fingerprint(dev)
    if state.fingerprint != fingerprint(train):
        raise InputError(f"{name} was trained on other data. Resume with the same files, or choose another --out.")
    if state.dev_fingerprint != fingerprint(dev):
        raise InputError(
            f"{name} was scored on another dev set, so its best score would not compare. "
            "Resume with the same --dev, or fine-tune it into another --out with --from."
        )


def _format_1_fingerprints(card: Card, train: Examples, dev: Examples) -> list[str]:
    """With the dev set's ids as they are, and with those that were generated as format 1's release numbered them."""
    windows, _ = training_windows(train, card.config["window"], np.random.default_rng(card.config["seed"]))
    numbered = [q.id if q.source_id else f"q{number}" for number, q in enumerate(dev.asked, 1)]
    found = []
    for ids in ([question.id for question in dev.asked], numbered):
        digest = hashlib.sha256(f"{card.vectors_digest}{train.words}{ids}".encode())
        for array in (train.tokens["words"], train.links["z"].astype(np.int32), *windows):
            digest.update(array.tobytes())
        found.append(digest.hexdigest())
    return found
