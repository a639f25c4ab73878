"""Scoring a model on labelled questions."""

from typing import NamedTuple

import numpy as np

from kar_reader import metrics
from kar_reader.backends.base import Backend, Reading
from kar_reader.data.examples import Examples
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.questions import Questions
from kar_reader.data.windows import NO_ANSWER, answer_tokens
from kar_reader.decoding.answers import Candidates, Decision, candidates_of
from kar_reader.decoding.distributions import Distributions
from wnenrich.toolkit import Array


class Outcome(NamedTuple):
    """What a model made of each question: its candidates, and the F1 of its best span."""

    loss: float
    ranked: list[Candidates]
    f1: Array
    is_unanswerable: Array


class Validation:
    def __init__(self, examples: Examples, lexicon: Lexicon, backend: Backend) -> None:
        self._questions = Questions.of_examples(examples)
        self._reading = Reading(self._questions, lexicon, backend)
        self._gold = {str(i): [answer.text for answer in q.answers or ()] for i, q in enumerate(examples.asked)}
        self.has_unanswerable = not all(self._gold.values())

    def run(self, longest: int, abstains: bool) -> Outcome:
        distributions = self._reading.distributions(abstains)
        ranked, gold = candidates_of(distributions, self._questions.passages, longest), list(self._gold.values())
        f1 = [metrics.score_answer(found.best_text, own, True)[1] for found, own in zip(ranked, gold, strict=True)]
        return Outcome(self._loss(distributions), ranked, np.array(f1), np.array([not own for own in gold]))

    def predictions(self, outcome: Outcome, threshold: float | None) -> dict[str, str]:
        return dict(
            zip(self._questions.ids, (Decision(threshold).answer(found).text for found in outcome.ranked), strict=True)
        )

    def scores(self, outcome: Outcome, threshold: float | None) -> dict[str, float]:
        """Loss, EM and F1. On questions that all have answers, the model is scored as always answering."""
        decide = Decision(threshold if self.has_unanswerable else None)
        texts = [decide.answer(found).text for found in outcome.ranked]
        found = metrics.score(self._gold, dict(zip(self._gold, texts, strict=True)))
        return {"loss": outcome.loss, "exact_match": found["exact_match"], "f1": found["f1"]}

    def _loss(self, distributions: Distributions) -> float:
        """-log p of the first answer, over the questions for which the model has such a probability."""
        first, last = np.array([answer_tokens(question) for question in self._questions.examples.asked]).T
        placed, begins = first != NO_ANSWER, distributions.offsets[:-1]
        spans = distributions.tokens[0, (begins + first)[placed]] + distributions.tokens[1, (begins + last)[placed]]
        none = distributions.none.sum(axis=0)[[not answers for answers in self._gold.values()]]
        found = np.append(spans, none[np.isfinite(none)])
        return float(-found.mean()) if len(found) else 0.0
