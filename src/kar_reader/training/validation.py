"""Scoring a model on labelled questions while it trains."""

from typing import NamedTuple

import numpy as np
from torch import nn

from kar_reader import metrics
from kar_reader.answering import Questions, choose, doubts
from kar_reader.data.examples import NO_ANSWER
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.sources import Group
from kar_reader.spans import Distributions
from wnenrich import Pair


class Outcome(NamedTuple):
    scores: dict[str, float]  # Loss, EM and F1.
    threshold: float | None
    predictions: dict[str, str]


class Validation:
    def __init__(self, pairs: list[Pair], lexicon: Lexicon, chi: int) -> None:
        self._questions = Questions(Group.of(pairs), lexicon, chi, lexicon.config.window)
        self._gold = {str(i): [answer.text for answer in pair.answers or ()] for i, pair in enumerate(pairs)}

    def run(self, model: nn.Module, longest: int, abstains: bool, threshold: float | None = None) -> Outcome:
        """If the model abstains and no threshold is given, the best one is used."""
        distributions = self._questions.distributions(model, abstains)
        ranked = self._questions.ranked_spans(distributions, longest)
        if abstains and threshold is None:
            gains = [
                metrics.score_answer(spans[0].text if spans else "", answers, True)[1] - (not answers)
                for spans, answers in zip(ranked, self._gold.values(), strict=True)
            ]
            threshold = best_threshold(np.array(doubts(distributions, ranked)), np.array(gains))
        texts = [answer.text for answer in choose(distributions, ranked, threshold, 0)]
        found = metrics.score(self._gold, dict(zip(self._gold, texts, strict=True)))
        scores = {"loss": self._loss(distributions), "exact_match": found["exact_match"], "f1": found["f1"]}
        return Outcome(scores, threshold, dict(zip(self._questions.group.ids, texts, strict=True)))

    def _loss(self, distributions: Distributions) -> float:
        """-log p of the first answer, over the questions for which the model has such a probability."""
        windows = self._questions.windows
        held = windows.first != NO_ANSWER
        begins = distributions.offsets[:-1][held]
        found = (
            distributions.tokens[0, begins + windows.first[held]] + distributions.tokens[1, begins + windows.last[held]]
        )
        best = np.where([not answers for answers in self._gold.values()], distributions.none.sum(axis=0), -np.inf)
        np.maximum.at(best, distributions.owners[held], found)
        return float(-best[np.isfinite(best)].mean()) if np.isfinite(best).any() else 0.0


def best_threshold(doubt: np.ndarray, gains: np.ndarray) -> float:
    """The cut that maximises the summed gain of answering the questions whose doubt is not above it."""
    levels, level_of = np.unique(doubt, return_inverse=True)
    answered = int(np.concatenate([[0], np.bincount(level_of, gains).cumsum()]).argmax())
    edges = np.concatenate([[levels[0] - 2], levels, [levels[-1] + 2]])
    return float(edges[answered : answered + 2].mean())
