"""Choosing among the answers of several passages, and saying where in its file each is."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kar_reader.decoding.answers import Answer, Candidates, Decision
from kar_reader.documents.rendering import Rendered, html_text

if TYPE_CHECKING:
    from kar_reader.documents.index import Hit, PassageIndex

_MOST_CONTENDERS = 5
_LARGEST_DEFICIT = 4.0  # In BM25 score. Reading passages that are further behind gains no F1 on held-out articles.


@dataclass(frozen=True)
class DocumentAnswer(Answer):
    """The offsets count characters of `file`'s own text. A PDF has a `page` and any other file a `line`, from 1.

    An HTML file's `text` and `sentence` are without their tags.
    """

    file: str | None = None
    line: int | None = None
    page: int | None = None


def passages_to_read(index: "PassageIndex", question: str, alternatives: int) -> list["Hit"]:
    hits = index.search(question, max(_MOST_CONTENDERS, 1 + alternatives))
    return hits[: max(_count_contenders(hits), 1 + alternatives)]


def _count_contenders(hits: list["Hit"]) -> int:
    """Only these first hits can give the answer, so that asking for alternatives does not change it."""
    return sum(hit.relevance >= hits[0].relevance - _LARGEST_DEFICIT for hit in hits[:_MOST_CONTENDERS])


def best_across(read: list[tuple["Hit", Candidates]], decide: Decision, alternatives: int) -> DocumentAnswer:
    """There is no answer if the reader abstains on every contender. Its best guesses are then the alternatives."""
    contenders = _count_contenders([hit for hit, _ in read])
    decide = decide.among(contenders)
    ranked = [
        (rank < contenders and not decide.abstains(found), hit.relevance + found.evidence, hit.passage, found)
        for rank, (hit, found) in enumerate(read)
        if found.spans
    ]
    ranked.sort(key=lambda entry: entry[:2], reverse=True)
    places: dict[tuple[str | None, int], DocumentAnswer] = {}
    for _, _, passage, found in ranked:
        if len(places) <= alternatives:
            answer = _located(passage, decide.of_span(found.spans[0], found))
            places.setdefault((answer.file, answer.sentence_start), answer)  # Passages can share a heading.
    answers = tuple(places.values())
    if ranked and ranked[0][0]:
        return dataclasses.replace(answers[0], alternatives=answers[1:])
    surest = min((decide.answer(found).score for _, found in read[:contenders]), default=1.0)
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
