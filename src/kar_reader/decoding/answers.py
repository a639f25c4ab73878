"""Each question's answer, or the decision that it has none."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from kar_reader.decoding.boundaries import Boundaries
from kar_reader.decoding.calibration import Calibration
from kar_reader.decoding.distributions import Distributions
from kar_reader.decoding.spans import best_spans


@dataclass(frozen=True)
class Answer:
    """`text` is `passage[start:end]`, and empty for "no answer". `score` is the chance that it is right.

    `alternatives` holds the next best spans, if they were asked for. `sentence` starts at `sentence_start`.
    """

    text: str
    start: int
    end: int
    score: float
    alternatives: tuple["Answer", ...] = ()
    sentence: str = ""
    sentence_start: int = 0


class Span(NamedTuple):
    log_probability: float
    start: int
    end: int
    sentence: tuple[int, int]


class Candidates(NamedTuple):
    """One question's best spans, in order, and the log probability that it has no answer."""

    passage: str
    spans: list[Span]
    none: float

    @property
    def null_odds(self) -> float:
        """log p(no answer) - log p(best span)."""
        return self.none - self.spans[0].log_probability if self.spans else math.inf

    @property
    def evidence(self) -> float:
        """For the best span: its log odds against no answer, or its log probability if the model never abstains."""
        return -self.null_odds if self.none > -math.inf else self.spans[0].log_probability

    @property
    def best_text(self) -> str:
        return self.passage[self.spans[0].start : self.spans[0].end] if self.spans else ""


def candidates_of(distributions: Distributions, passages: list[str], longest: int, count: int = 1) -> list[Candidates]:
    found = []
    boundaries = None
    offsets, nones = distributions.offsets.tolist(), distributions.none.sum(axis=0).tolist()
    for passage, begin, end, none in zip(passages, offsets, offsets[1:], nones, strict=False):
        starts, ends = distributions.starts[begin:end], distributions.ends[begin:end]
        if boundaries is None or boundaries.passage is not passage:
            boundaries = Boundaries(passage, starts, ends)
        tokens = distributions.tokens[:, begin:end]
        spans = []
        for log_probability, first, last in best_spans(tokens[0], tokens[1], boundaries, longest, count):
            characters = int(starts[first]), int(ends[last])
            spans.append(Span(log_probability, *characters, boundaries.sentence(*characters)))
        found.append(Candidates(passage, spans, none))
    return found


class Decision(NamedTuple):
    """There is no answer if the null odds are above the threshold.

    Without a calibration, a score is the model's own probability.
    """

    threshold: float | None
    calibration: Calibration | None = None

    def among(self, passages: int) -> "Decision":
        """For the best of several passages. By chance, it has that many times the odds of a start, and of an end."""
        if self.threshold is None or not passages:
            return self
        return self._replace(threshold=self.threshold - 2 * math.log(passages))

    def abstains(self, candidates: Candidates) -> bool:
        return not candidates.spans or (self.threshold is not None and candidates.null_odds > self.threshold)

    def answer(self, candidates: Candidates, more: int = 0) -> Answer:
        """With `more` alternatives."""
        spans, calibration = candidates.spans, self.calibration
        if self.abstains(candidates):
            score = calibration.of_none(candidates.null_odds) if calibration else math.exp(candidates.none)
            return Answer("", 0, 0, score, tuple(self.of_span(span, candidates) for span in spans[:more]))
        alternatives = tuple(self.of_span(span, candidates) for span in spans[1 : 1 + more])
        return self.of_span(spans[0], candidates, alternatives)

    def of_span(self, span: Span, candidates: Candidates, alternatives: tuple[Answer, ...] = ()) -> Answer:
        text, sentence = (candidates.passage[start:end] for start, end in ((span.start, span.end), span.sentence))
        score = math.exp(min(0, span.log_probability))
        if self.calibration:
            score = self.calibration.of_span(span.log_probability, candidates.none)
        return Answer(text, span.start, span.end, score, alternatives, sentence, span.sentence[0])
