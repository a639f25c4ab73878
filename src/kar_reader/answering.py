"""Running a model over questions, and choosing their answers."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from kar_reader.data.collate import Collator, sorted_batches
from kar_reader.data.examples import Examples, Windows
from kar_reader.data.lexicon import Lexicon
from kar_reader.data.sources import Group
from kar_reader.hardware import autocast, run_side_by_side
from kar_reader.spans import Distributions, best_spans, normalise, relative_logits
from wnenrich.toolkit import Array, offsets_of, ranges

_GPU_TOKENS, _CPU_TOKENS = 65536, 4096  # In one batch.
_CPU_SUBWORDS = 2048  # With more, an encoder's attention scores outgrow the cache.


@dataclass(frozen=True)
class Answer:
    """`text` is `passage[start:end]`, and empty for "no answer". `score` is its probability.

    `alternatives` holds the next best spans, if they were asked for.
    """

    text: str
    start: int
    end: int
    score: float
    alternatives: tuple["Answer", ...] = ()


class Questions:
    """A group of questions, made ready for one model's input."""

    def __init__(self, group: Group, lexicon: Lexicon, chi: int, window: int) -> None:
        self.group = group
        self.precision = lexicon.config.precision
        self._cpu_tokens = _CPU_SUBWORDS if lexicon.encoder else _CPU_TOKENS
        self.collator = Collator(Examples([part.pair for part in group.parts], chi), lexicon)
        self.windows: Windows = self.collator.examples.reading_windows(window)

    def distributions(self, model: nn.Module, abstains: bool) -> Distributions:
        device = next(model.parameters()).device
        offsets = offsets_of(self.windows.lengths)
        logits = np.empty((2, offsets[-1]), np.float32)

        def read(rows: Array) -> None:
            batch = self.collator(self.windows.take(rows), share_passages=True).to(device)
            with torch.inference_mode(), autocast(device, self.precision):
                found = relative_logits(model(batch), batch.passage.mask, abstains).transpose(0, 1)
            logits[:, ranges(offsets[rows], self.windows.lengths[rows])] = found[:, batch.passage.mask].cpu().numpy()

        tokens = _GPU_TOKENS if device.type == "cuda" else self._cpu_tokens
        run_side_by_side(read, sorted_batches(self.collator, self.windows, tokens), device)
        owners = np.array([part.question for part in self.group.parts], np.int64)[self.windows.pairs]
        return normalise(logits, offsets, owners, len(self.group.ids), abstains)

    def ranked_spans(self, distributions: Distributions, longest: int, count: int = 1) -> list[list[Answer]]:
        """Each question's `count` likeliest spans over all its windows. An empty passage has none."""
        candidates: list[dict[tuple[int, int], float]] = [{} for _ in self.group.ids]
        bounds = distributions.offsets.tolist()
        for w, (row, shift) in enumerate(zip(self.windows.pairs.tolist(), self.windows.starts.tolist(), strict=True)):
            question, offset, pair = self.group.parts[row]
            start, end = distributions.tokens[:, bounds[w] : bounds[w + 1]]
            for score, first, last in best_spans(start, end, longest, count):
                span = (
                    offset + int(pair.passage.starts[shift + first]),
                    offset + int(pair.passage.ends[shift + last]),
                )
                candidates[question][span] = max(score, candidates[question].get(span, -math.inf))
        return [
            [
                Answer(passage[start:end], start, end, math.exp(found[start, end]))
                for start, end in sorted(found, key=found.__getitem__, reverse=True)[:count]
            ]
            for passage, found in zip(self.group.passages, candidates, strict=True)
        ]


def doubts(distributions: Distributions, ranked: list[list[Answer]]) -> list[float]:
    """log p(no answer) - log p(best span) for each question."""
    best = [math.log(max(spans[0].score if spans else 0, 1e-300)) for spans in ranked]
    return (distributions.none.sum(axis=0) - best).tolist()


def choose(
    distributions: Distributions, ranked: list[list[Answer]], threshold: float | None, more: int
) -> list[Answer]:
    """Each question's answer, with `more` alternatives."""
    answers = []
    for spans, doubt, none in zip(ranked, doubts(distributions, ranked), distributions.none.sum(axis=0), strict=True):
        if not spans or (threshold is not None and doubt > threshold):
            spans = [Answer("", 0, 0, math.exp(none)), *spans]
        best = spans[0]
        answers.append(Answer(best.text, best.start, best.end, best.score, tuple(spans[1 : 1 + more])))
    return answers
