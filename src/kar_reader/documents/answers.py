"""Choosing among the answers of several passages, and saying where in its file each is."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

from kar_reader.decoding.answers import Answer
from kar_reader.documents.rendering import Rendered, html_text

# Of a passage's BM25 score, against the log of its answer's. From 0.1 to 0.7 did as well on held-out articles.
RELEVANCE_WEIGHT = 0.3

Candidate = tuple[Rendered, float, Answer]  # A passage, its BM25 score, and what the reader made of it.


@dataclass(frozen=True)
class DocumentAnswer(Answer):
    """The offsets count characters of `file`'s own text. A PDF has a `page` and any other file a `line`, from 1.

    An HTML file's `text` and `sentence` are without their tags.
    """

    file: str | None = None
    line: int | None = None
    page: int | None = None


def best_across(candidates: list[Candidate], alternatives: int) -> DocumentAnswer:
    """There is no answer if the reader abstains on every passage. Its best guesses are then the alternatives."""
    ranked = []
    for passage, relevance, answer in candidates:
        if span := answer if answer.text else next(iter(answer.alternatives), None):
            merit = RELEVANCE_WEIGHT * relevance + math.log(max(span.score, 1e-30))
            ranked.append((bool(answer.text), merit, passage, span))
    ranked.sort(key=lambda entry: entry[:2], reverse=True)
    places: dict[tuple[str | None, int], DocumentAnswer] = {}
    for _, _, passage, span in ranked:
        if len(places) <= alternatives:
            found = _located(passage, span)
            places.setdefault((found.file, found.sentence_start), found)  # Passages can share a heading.
    answers = tuple(places.values())
    if ranked and ranked[0][0]:
        return dataclasses.replace(answers[0], alternatives=answers[1:])
    surest = min((answer.score for _, _, answer in candidates), default=1.0)
    return DocumentAnswer("", 0, 0, surest, answers[:alternatives])


def _located(passage: Rendered, span: Answer) -> DocumentAnswer:
    document = passage.document
    piece, start, end = passage.locate(span.start, span.end)
    sentence = passage.sentence(piece, start, end)

    def text(first: int, last: int) -> str:
        own = document.text[first:last]
        return html_text(own) if document.format == "html" else own

    line = page = None
    if document.format == "pdf":
        page = document.text.count("\f", 0, start) + 1
    else:
        line = (document.text.count("\n", 0, start) or document.text.count("\r", 0, start)) + 1
    return DocumentAnswer(
        text(start, end), start, end, span.score, (), text(*sentence), sentence[0], document.name, line, page
    )


def plain(answer: Answer) -> Answer:
    """Without a file."""
    fields: dict[str, Any] = {field.name: getattr(answer, field.name) for field in dataclasses.fields(Answer)}
    fields["alternatives"] = tuple(map(plain, answer.alternatives))
    return Answer(**fields)
