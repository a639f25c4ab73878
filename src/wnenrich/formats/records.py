"""What every input layout is read into."""

import re
import string
from typing import Any

from msgspec import Struct

MAX_CHARACTERS = 100_000_000  # In one passage with its questions.

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Answer(Struct, gc=False, array_like=True):
    """`answer_start` counts code points. Reading checks it, and annotating adds the tokens, both inclusive."""

    text: str
    answer_start: int | None = None
    first_token: int | None = None
    last_token: int | None = None


class Question(Struct, gc=False, array_like=True):
    """`answers` is None for an unlabelled question and empty for an unanswerable one.

    An empty list counts as unlabelled if no question of the input has an answer, unless `is_impossible`.
    `source_id` becomes the `id` that was given, unless it is set already; "" means that there was none.
    `kept` has the fields that were carried through from the input, by name.
    """

    text: str
    id: str | None = None
    answers: list[Answer] | None = None
    is_impossible: bool = False
    source_id: str | None = None
    kept: dict[str, Any] | None = None


class Record(Struct, gc=False, array_like=True):
    """A passage and its questions."""

    context: str
    questions: list[Question] = []
    title: str | None = None


def without_surrogates(text: str) -> str:
    """JSON can hold half of a UTF-16 pair, which UTF-8 cannot. U+FFFD takes its place."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def units_differ(passage: str) -> bool:
    """Whether tools can disagree on an offset in it."""
    return not passage.isascii() or "\r" in passage


def scored_words(answer: str) -> list[str]:
    """The words that SQuAD's scores compare: in lower case, without articles and ASCII punctuation."""
    return _ARTICLE.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split()
