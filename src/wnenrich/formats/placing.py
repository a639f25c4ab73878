"""Finding an answer in its passage when its offset is wrong or missing."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from wnenrich.formats.records import Answer, Question, Record
from wnenrich.formats.report import Report, excerpt
from wnenrich.toolkit.errors import LimitError

MAX_SEARCH = 2_000_000_000  # A passage's characters, times its answers that must be searched for.

# A word, with numbers such as 1,000.5 whole; or any other character. Han has no spaces, so each is a piece.
_LETTER = r"(?:[^\W_\u2e80-\u9fff]|[\u0300-\u036f])"
_PIECE = re.compile(rf"{_LETTER}++(?:(?<=\d)[.,](?=\d){_LETTER}++)*+|.", re.DOTALL)
_ZERO_FRACTION = re.compile(r"(?<=\d)\.0+$")
_CLEAR_BEFORE = re.compile(r"""(?<![^\s("“])""")
_CLEAR_AFTER = re.compile(r"""[\s)"”;:?!]|[.,](?!\d)|$""")
_GAP = "\ud800"  # Lone surrogates are gone from the texts by now.


class _Found(NamedTuple):
    start: int
    end: int
    is_guess: bool


class _Words:
    """A passage with a mark between its pieces, so that a plain search finds whole words only, in linear time."""

    def __init__(self, passage: str, loosely: bool) -> None:
        self._loosely = loosely
        pieces = _PIECE.findall(passage)
        self._bounds = [0, *accumulate(map(len, pieces))]
        marked = self._marked(pieces)
        self._marks = [0, *accumulate(map(len, marked))]
        self._text = "".join(marked) + _GAP
        self._backward = self._text[::-1]  # `rfind` can take quadratic time.

    def _marked(self, pieces: list[str]) -> list[str]:
        if not self._loosely:
            return [_GAP + piece for piece in pieces]
        return ["" if piece.isspace() else _GAP + _ZERO_FRACTION.sub("", piece.casefold()) for piece in pieces]

    def nearest(self, text: str, offset: int) -> _Found | None:
        wanted = "".join(self._marked(_PIECE.findall(text))) + _GAP
        piece = min(bisect_left(self._bounds, offset), len(self._marks) - 1)
        places, is_guess = _around(self._text, self._backward, wanted, self._marks[piece])
        spans = [self._span(place, place + len(wanted) - 1) for place in places]
        return _Found(*min(spans, key=lambda span: abs(span[0] - offset)), is_guess) if spans else None

    def _span(self, start: int, end: int) -> tuple[int, int]:
        # Whitespace that was left out shares its mark with the piece after it.
        return self._bounds[bisect_left(self._marks, start + 1) - 1], self._bounds[bisect_left(self._marks, end)]


def _around(text: str, backward: str, wanted: str, position: int) -> tuple[list[int], bool]:
    """The last occurrence before the position and the first from it on, and whether there are several at all."""
    if (first := text.find(wanted)) < 0:
        return [], False
    if text.find(wanted, first + 1) < 0:
        return [first], False
    places = []
    if first < position:
        last_start = len(text) - len(wanted)
        places.append(last_start - backward.find(wanted[::-1], max(0, last_start - position + 1)))
    if (later := text.find(wanted, position)) >= 0:
        places.append(later)
    return places, True


class _Passage:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _exactly(self) -> _Words:
        return _Words(self.text, loosely=False)

    @cached_property
    def _loosely(self) -> _Words:
        return _Words(self.text, loosely=True)

    @cached_property
    def _backward(self) -> str:
        return self.text[::-1]

    def whole_words(self, text: str, offset: int | None) -> _Found | None:
        """The nearest occurrence: as written or else in another case, spacing or spelling of a number."""
        if offset is not None and self.text[offset : offset + len(text)].casefold() == text.casefold():
            return _Found(offset, offset + len(text), False)
        start = self.text.find(text)
        if start >= 0 and offset is None and self._is_clear(start, start + len(text)):
            return _Found(start, start + len(text), self._occurs_again(text, start))
        exact = self._exactly.nearest(text, offset or 0) if start >= 0 else None
        if exact and (offset is None or exact.start <= offset < exact.end):
            return exact
        loose = self._loosely.nearest(text, offset or 0)
        if loose and loose.start == offset:
            return loose._replace(is_guess=False)
        return exact or loose

    def _is_clear(self, start: int, end: int) -> bool:
        """A quick test that passes most whole words, so that most passages need not be cut into pieces."""
        return bool(_CLEAR_BEFORE.match(self.text, start) and _CLEAR_AFTER.match(self.text, end))

    def _occurs_again(self, text: str, start: int) -> bool:
        if (later := self.text.find(text, start + 1)) < 0:
            return False
        if self._is_clear(later, later + len(text)):
            return True
        found = self._exactly.nearest(text, 0)
        return found is not None and found.is_guess

    def inside_word(self, text: str, offset: int | None) -> _Found | None:
        places, several = _around(self.text, self._backward, text, offset or 0)
        start = min(places, key=lambda place: abs(place - (offset or 0)), default=None)
        return None if start is None else _Found(start, start + len(text), several or offset is None)


def verifies(answer: Answer, passage: str) -> bool:
    start = answer.answer_start
    return start is not None and start >= 0 and passage.startswith(answer.text, start)


def place_answers(record: Record, report: Report) -> None:
    """Leave each answer with its text at its offset, or with no offset."""
    lost = [
        (question, answer)
        for question in record.questions
        for answer in question.answers or ()
        if not verifies(answer, record.context)
    ]
    if len(lost) * len(record.context) > MAX_SEARCH:
        raise LimitError(
            f"the passage {excerpt(record.context)} has {len(lost):,} answers without a right offset, and the limit on "
            f"those times its length is {MAX_SEARCH:,}. Give their offsets, or split the passage"
        )
    passage, left = _Passage(record.context), []
    for question, answer in lost:
        given = answer.answer_start if answer.answer_start is not None and answer.answer_start >= 0 else None
        answer.answer_start = None
        if answer.text.strip() and (found := passage.whole_words(answer.text, given)):
            _move(answer, found, given, record, question, report)
        else:
            left.append((question, answer, given))
    fitted = {id(q): any(a.answer_start is not None for a in q.answers or ()) for q in record.questions} if left else {}
    for question, answer, given in left:
        may_guess = answer.text.strip() and (given is not None or not fitted[id(question)])
        if may_guess and (found := passage.inside_word(answer.text, given)):
            _move(answer, found, given, record, question, report)
        else:
            report.note("unplaced", f"{excerpt(answer.text)} of question {excerpt(question.id)} is not in its passage")


def _move(answer: Answer, found: _Found, given: int | None, record: Record, question: Question, report: Report) -> None:
    written = record.context[found.start : found.end]
    kinds = ["respelled"] * (written != answer.text) + ["moved"] * (found.start != given) + ["guessed"] * found.is_guess
    for kind in kinds:
        example = ""
        if kind not in report.examples:
            place = f"is at {found.start}, " + ("and had no offset" if given is None else f"not {given}")
            what = f"is {excerpt(written)} there" if kind == "respelled" else place
            example = f"{excerpt(answer.text)} of question {excerpt(question.id)} {what}"
        report.note(kind, example)
    answer.text, answer.answer_start = written, found.start
