"""The real examples, as the makers see them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from random import Random
from typing import NamedTuple

from kar_reader.data.examples import TAGS, Examples
from kar_reader.data.sentences import sentence_around, sentence_ends
from wnenrich import STOP_WORDS, Answer, Question, Record, WordNet

QUESTION_WORDS = frozenset(["what", "which", "who", "whom", "whose", "when", "where", "why", "how"])
FUNCTION_WORDS = frozenset(STOP_WORDS) | QUESTION_WORDS

_ENOUGH_ANSWERS = 8

Edit = tuple[int, int, str]  # The characters from a start to an end, and what takes their place.


class Token(NamedTuple):
    text: str
    tag: str
    start: int
    end: int


class Example(NamedTuple):
    row: int
    passage: str
    question: str
    answer: str
    answer_start: int
    title: str | None

    @property
    def answer_end(self) -> int:
        return self.answer_start + len(self.answer)

    @property
    def sentence(self) -> tuple[int, int]:
        """Where the answer's starts and ends."""
        return sentence_around(self.passage, sentence_ends(self.passage), self.answer_start, self.answer_end)

    def record(self) -> Record:
        return Record(self.passage, [Question(self.question, answers=[Answer(self.answer, self.answer_start)])])

    def edited(self, edits: Iterable[Edit]) -> "Example":
        """With changes to the passage. None may straddle an edge of the answer; an insertion at one falls outside."""
        edits = sorted(edits)
        start = self.answer_start + sum(len(new) - (b - a) for a, b, new in edits if b <= self.answer_start)
        end = self.answer_end + sum(len(new) - (b - a) for a, b, new in edits if a < self.answer_end)
        passage = applied(self.passage, edits)
        return self._replace(passage=passage, answer=passage[start:end], answer_start=start)


def applied(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for start, end, new in sorted(edits):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def without_answer(passage: str, question: str) -> Record:
    return Record(passage, [Question(question, answers=[], is_impossible=True)])


def names_in(tokens: list[Token]) -> Iterator[Token]:
    """Each run of proper nouns, as one token."""
    for is_name, run in groupby(tokens, lambda t: t.tag.startswith("NNP") and t.text.lower() not in FUNCTION_WORDS):
        if is_name:
            words = list(run)
            yield Token(" ".join(word.text for word in words), "NNP", words[0].start, words[-1].end)


class Pool:
    """The examples that have an answer in their passage."""

    def __init__(self, examples: Examples, wordnet: WordNet) -> None:
        self._examples, self.wordnet = examples, wordnet
        self.all: list[Example] = []
        self.by_title: dict[str | None, list[Example]] = defaultdict(list)
        for row, (question, text) in enumerate(zip(examples.asked, examples.passages, strict=True)):
            placed = [answer for answer in question.answers or () if answer.first_token is not None]
            if placed and question.text.strip():
                answer = placed[0].text
                start = (placed[0].answer_start or 0) + len(answer) - len(answer.lstrip())
                example = Example(
                    row, examples.texts[text], question.text, answer.strip(), start, examples.titles[text]
                )
                self.all.append(example)
                self.by_title[example.title].append(example)

    def __len__(self) -> int:
        return len(self.all)

    def draw(self, random: Random) -> Example:
        return random.choice(self.all)

    def question_tokens(self, example: Example) -> list[Token]:
        return self._tokens(self._examples.questions[example.row])

    def passage_tokens(self, example: Example) -> list[Token]:
        return self._tokens(self._examples.passages[example.row])

    def _tokens(self, text: int) -> list[Token]:
        words, span = self._examples.words, self._examples.span(text)
        columns = (self._examples.tokens[name][span].tolist() for name in ("words", "tags", "starts", "ends"))
        return [Token(words[word], TAGS[tag], start, end) for word, tag, start, end in zip(*columns, strict=True)]

    @cached_property
    def words_by_tag(self) -> dict[str, list[str]]:
        """The questions' content words, as often as they occur, and their whole names under "NNP"."""
        found = defaultdict(list)
        for example in self.all:
            tokens = self.question_tokens(example)
            for token in [*names_in(tokens), *(t for t in tokens if not t.tag.startswith("NNP"))]:
                if token.text.lower() not in FUNCTION_WORDS:
                    found[token.tag].append(token.text)
        return found

    @cached_property
    def _by_answer_type(self) -> dict[tuple[str, str], list[Example]]:
        found = defaultdict(list)
        for example in self.all:
            for kind in _answer_types(example):
                found[kind].append(example)
        return found

    def draw_like(self, example: Example, random: Random) -> Example:
        """One whose answer is of the same type."""
        groups = [self._by_answer_type[kind] for kind in _answer_types(example)]
        return random.choice(next((group for group in groups if len(group) >= _ENOUGH_ANSWERS), groups[-1]))


def _answer_types(example: Example) -> list[tuple[str, str]]:
    """From the narrowest to the widest: how the question asks, and how the answer looks."""
    words = example.question.lower().replace("?", " ").split()
    place = next((place for place, word in enumerate(words) if word in QUESTION_WORDS), 0)
    shape = _shape_of(example.answer) + (", long" if example.answer.count(" ") > 3 else "")
    return [(" ".join(words[place : place + size]), shape) for size in (2, 1, 0)] + [("", "")]


def _shape_of(answer: str) -> str:
    if len(answer) == 4 and answer.isdigit():
        return "year"
    if any(map(str.isdigit, answer)):
        return "number"
    return "name" if answer[0].isupper() else "words"
