"""Choosing among the answers of several passages, and saying where in its file each is."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kar_reader.decoding.answers import Answer, Candidates, Decision
from kar_reader.documents.rendering import Rendered, html_text

if TYPE_CHECKING:
    from kar_reader.documents.index import Hit


@dataclass(frozen=True)
class DocumentAnswer(Answer):
    """The offsets count characters of `file`'s own text. A PDF has a `page` and any other file a `line`, from 1.

    An HTML file's `text` and `sentence` are without their tags.
    """

    file: str | None = None
    line: int | None = None
    page: int | None = None


def best_across(read: list[tuple["Hit", Candidates]], decide: Decision, alternatives: int) -> DocumentAnswer:
    """There is no answer if the reader abstains on every passage. Its best guesses are then the alternatives."""

    def merit(entry: tuple["Hit", Candidates]) -> tuple[bool, float]:
        hit, found = entry
        return not decide.abstains(found), hit.relevance + found.evidence

    ranked = sorted(((hit, found) for hit, found in read if found.spans), key=merit, reverse=True)
    places: dict[tuple[str | None, int], DocumentAnswer] = {}
    for hit, found in ranked:
        if len(places) <= alternatives:
            answer = _located(hit.passage, decide.of_span(found.spans[0], found))
            places.setdefault((answer.file, answer.sentence_start), answer)  # Passages can share a heading.
    answers = tuple(places.values())
    if ranked and not decide.abstains(ranked[0][1]):
        return dataclasses.replace(answers[0], alternatives=answers[1:])
    surest = min((decide.answer(found).score for _, found in read), default=1.0)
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
