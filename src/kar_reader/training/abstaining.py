"""Choosing, on held-out questions, when a model abstains and what its scores mean."""

import numpy as np

from kar_reader.decoding.calibration import Calibration, none_features, span_features
from kar_reader.training.validation import Outcome
from wnenrich.toolkit import Array

MOST_ABSTAINED = 0.035  # Of the questions that have an answer, when the others are made up.
_FEWEST_TO_CALIBRATE = 100
_NEWTON_STEPS = 25


def choose_threshold(dev: Outcome, misplaced: Outcome | None) -> float:
    """The one with the best F1. `misplaced` has made-up unanswerable questions, if dev has none of its own."""
    outcomes = [dev, misplaced] if misplaced else [dev]
    null_odds = np.array([found.null_odds for outcome in outcomes for found in outcome.ranked]).clip(-1e3, 1e3)
    best = best_threshold(null_odds, np.concatenate([outcome.f1 - outcome.is_unanswerable for outcome in outcomes]))
    # How many made-up questions there are says nothing of how many a user will ask.
    return max(best, float(np.quantile(null_odds[: len(dev.ranked)], 1 - MOST_ABSTAINED))) if misplaced else best


def best_threshold(null_odds: Array, gains: Array) -> float:
    """The cut that maximises the summed gain of answering the questions whose null odds are not above it."""
    levels, level_of = np.unique(null_odds, return_inverse=True)
    answered = int(np.concatenate([[0], np.bincount(level_of, gains).cumsum()]).argmax())
    edges = np.concatenate([[levels[0] - 2], levels, [levels[-1] + 2]])
    return float(edges[answered : answered + 2].mean())


def calibrate(outcomes: list[Outcome]) -> Calibration | None:
    """A span counts as right by its F1, since exact match with a single gold answer refuses many right ones."""
    rows = [row for outcome in outcomes for row in zip(*outcome[1:], strict=True) if row[0].spans]
    if len(rows) < _FEWEST_TO_CALIBRATE:
        return None
    ranked, f1, is_unanswerable = zip(*rows, strict=True)
    spans = [span_features(found.spans[0].log_probability, found.none) for found in ranked]
    nones = [none_features(found.null_odds) for found in ranked]
    # A span must not score less for being likelier, whatever a small sample suggests.
    bias, *slopes = logistic_fit(np.array(spans), np.array(f1) * ~np.array(is_unanswerable))
    return Calibration(
        (bias, max(slopes[0], 0.01), slopes[1]), logistic_fit(np.array(nones), np.array(is_unanswerable))
    )


def logistic_fit(features: Array, targets: Array) -> tuple[float, ...]:
    """By Newton's method, with a penalty that keeps the weights finite where the data can be separated."""
    weights, penalty = np.zeros(features.shape[1]), np.eye(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(features @ weights / 2)) / 2
        gradient = features.T @ (chances - targets) + penalty @ weights
        curvature = (features.T * (chances * (1 - chances))) @ features + penalty
        weights -= np.linalg.solve(curvature, gradient)
    return tuple(weights.tolist())
