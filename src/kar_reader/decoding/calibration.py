"""From a model's probabilities to the chance that it is right."""

import math
from typing import NamedTuple

import numpy as np

_MOST_ODDS = 20.0


class Calibration(NamedTuple):
    """The weights of two logistic regressions, on `span_features` and on `none_features`."""

    span: tuple[float, ...]
    none: tuple[float, ...]

    def of_span(self, log_probability: float, none: float) -> float:
        return _chance(self.span, span_features(log_probability, none))

    def of_none(self, null_odds: float) -> float:
        return _chance(self.none, none_features(null_odds))


def span_features(log_probability: float, none: float) -> tuple[float, ...]:
    """The span's log odds, and log p(there is an answer). `none` is the sum of two logs, for the start and the end."""
    return 1.0, _log_odds(log_probability), max(-_MOST_ODDS, _log_complement(none / 2))


def none_features(null_odds: float) -> tuple[float, ...]:
    return 1.0, max(-_MOST_ODDS, min(null_odds, _MOST_ODDS))


def mean_calibration(members: list[Calibration | None]) -> Calibration | None:
    """For an ensemble, if all its members have one."""
    known = [member for member in members if member is not None]
    if len(known) < len(members):
        return None
    if len(known) == 1:  # The usual case, and each answer would pay for NumPy.
        return known[0]
    return Calibration(*(tuple(np.mean(weights, axis=0).tolist()) for weights in zip(*known, strict=True)))


def _log_complement(log_probability: float) -> float:
    return math.log(max(-math.expm1(min(log_probability, 0)), 1e-9))


def _log_odds(log_probability: float) -> float:
    return max(-_MOST_ODDS, log_probability - _log_complement(log_probability))


def _chance(weights: tuple[float, ...], features: tuple[float, ...]) -> float:
    logit = sum(weight * feature for weight, feature in zip(weights, features, strict=True))
    return (1 + math.tanh(logit / 2)) / 2
