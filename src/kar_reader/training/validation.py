"""Scoring a model on labelled questions."""

from typing import NamedTuple

import numpy as np

from kar_reader import metrics
from kar_reader.backends.base import Backend, Reading
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.questions import Questions
from kar_reader.data.windows import NO_ANSWER, answer_tokens
from kar_reader.decoding.answers import candidates_of, choose
from kar_reader.decoding.distributions import Distributions
from wnenrich.toolkit import Array


class Outcome(NamedTuple):
    scores: dict[str, float]  # Loss, EM and F1.
    threshold: float | None
    predictions: dict[str, str]


class Validation:
    def __init__(self, examples: Examples, lexicon: Lexicon, backend: Backend) -> None:
        self._questions = Questions.of_examples(examples)
        self._reading = Reading(self._questions, lexicon, backend)
        self._gold = {str(i): [answer.text for answer in q.answers or ()] for i, q in enumerate(examples.asked)}

    def run(self, longest: int, abstains: bool, threshold: float | None = None) -> Outcome:
        """If the model abstains and no threshold is given, the best one is used."""
        distributions = self._reading.distributions(abstains)
        ranked = candidates_of(distributions, self._questions.passages, longest)
        if abstains and threshold is None:
            gains = [
                metrics.score_answer(candidates.best_text, answers, True)[1] - (not answers)
                for candidates, answers in zip(ranked, self._gold.values(), strict=True)
            ]
            threshold = best_threshold(np.array([candidates.null_odds for candidates in ranked]), np.array(gains))
        texts = [choose(candidates, threshold).text for candidates in ranked]
        found = metrics.score(self._gold, dict(zip(self._gold, texts, strict=True)))
        scores = {"loss": self._loss(distributions), "exact_match": found["exact_match"], "f1": found["f1"]}
        return Outcome(scores, threshold, dict(zip(self._questions.ids, texts, strict=True)))

    def _loss(self, distributions: Distributions) -> float:
        """-log p of the first answer, over the questions for which the model has such a probability."""
        first, last = np.array([answer_tokens(question) for question in self._questions.examples.asked]).T
        placed, begins = first != NO_ANSWER, distributions.offsets[:-1]
        spans = distributions.tokens[0, (begins + first)[placed]] + distributions.tokens[1, (begins + last)[placed]]
        none = distributions.none.sum(axis=0)[[not answers for answers in self._gold.values()]]
        found = np.append(spans, none[np.isfinite(none)])
        return float(-found.mean()) if len(found) else 0.0


def best_threshold(null_odds: Array, gains: Array) -> float:
    """The cut that maximises the summed gain of answering the questions whose null odds are not above it."""
    levels, level_of = np.unique(null_odds.clip(-1e3, 1e3), return_inverse=True)
    answered = int(np.concatenate([[0], np.bincount(level_of, gains).cumsum()]).argmax())
    edges = np.concatenate([[levels[0] - 2], levels, [levels[-1] + 2]])
    return float(edges[answered : answered + 2].mean())
