"""What a reader and an ensemble both do: answer questions on passages, files and documents."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import TYPE_CHECKING, Any

from kar_reader.data.examples import Examples
from kar_reader.data.questions import Questions, check_lengths, grouped, grouped_examples
from kar_reader.data.repairs import note_unused_columns, read_corpus, report_reading
from kar_reader.decoding.answers import Answer, Candidates, Decision, candidates_of
from kar_reader.decoding.calibration import mean_calibration
from kar_reader.decoding.distributions import average
from kar_reader.documents.answers import DocumentAnswer, best_across, passages_to_read
from wnenrich import InputError, Question, Record, SettingsError
from wnenrich.toolkit import PathLike

if TYPE_CHECKING:
    from kar_reader.documents.collection import Documents
    from kar_reader.reader import Reader

MOST_ALTERNATIVES = 1000
_SEARCHED_TOGETHER = 500


class Answerer(ABC):
    """In each method, `alternatives` is how many of the next best spans to give as well, and `always_answer` gives
    the best span even where the reader would abstain.
    """

    @property
    @abstractmethod
    def members(self) -> Sequence["Reader"]: ...

    def answer(self, passage: str, question: str, *, alternatives: int = 0, always_answer: bool = False) -> Answer:
        """The likeliest answer."""
        return self.answer_all([(passage, question)], alternatives=alternatives, always_answer=always_answer)[0]

    def answer_all(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        alternatives: int = 0,
        always_answer: bool = False,
        longest: int | None = None,
    ) -> list[Answer]:
        """As `answer` for each (passage, question), but in batches. `longest` limits an answer's tokens."""
        decide = self._decision(always_answer)
        return [decide.answer(found, alternatives) for found in self._candidates_for(pairs, alternatives, longest)]

    def ask(
        self, documents: "Documents", question: str, *, alternatives: int = 0, always_answer: bool = False
    ) -> DocumentAnswer:
        """The likeliest answer anywhere in the documents. Alternatives are from other places."""
        return self.ask_all(documents, [question], alternatives=alternatives, always_answer=always_answer)[0]

    def ask_all(
        self, documents: "Documents", questions: Iterable[str], *, alternatives: int = 0, always_answer: bool = False
    ) -> list[DocumentAnswer]:
        """As `ask` for each question, but in batches."""
        if not hasattr(documents, "passages"):
            raise InputError("Index the files first, with kar_reader.Documents(paths).")
        _check_alternatives(alternatives)
        found = []
        for question in questions:
            if not isinstance(question, str):
                raise InputError("A question must be a string.")
            check_lengths([Question(question)])
            found.append((question, passages_to_read(documents.passages, question, alternatives)))
        pairs = [(hit.passage.text, question) for question, hits in found for hit in hits]
        read, decide = self._candidates_for(pairs, 0), self._decision(always_answer)
        return [best_across([(hit, next(read)) for hit in hits], decide, alternatives) for _, hits in found]

    def predict(
        self,
        path: PathLike,
        *,
        documents: "Documents | None" = None,
        shortcut: bool = False,
        alternatives: int = 0,
        always_answer: bool = False,
        progress: Callable[[int, None], None] | None = None,
        **reading: Any,
    ) -> dict[str, Answer]:
        """The answer to each question of a file, by id. `reading` goes to `wnenrich.read_records`.

        documents: answer from these, and ignore any passages in the file.
        shortcut: of a long passage, read only the parts that a search finds for each question.
        """
        has_links = not (documents or shortcut) and all(m.annotating.can_use_links(path) for m in self.members)
        corpus = None if has_links else read_corpus(path, reading | {"needs_passages": documents is None})
        if has_links:
            note_unused_columns(path, reading)
        parts: Iterable[tuple[list[str], Sequence[Answer]]]
        if corpus is not None and documents:
            parts = self._in_documents(corpus, documents, alternatives, always_answer)
        elif corpus is not None and shortcut:
            parts = self._in_excerpts(corpus, alternatives, always_answer)
        else:
            groups = self._stored(path) if corpus is None else self._annotated(corpus)
            decide = self._decision(always_answer)
            ranked = ((group[0].ids, self._candidates(group, alternatives)) for group in groups)
            parts = ((ids, [decide.answer(each, alternatives) for each in own]) for ids, own in ranked)
        found: dict[str, Answer] = {}
        for ids, answers in parts:
            found.update(zip(ids, answers, strict=True))
            if progress:
                progress(len(found), None)
        if corpus is not None and (documents is None or not found):
            report_reading(corpus, needs_labels=False)
        if not found:
            raise InputError(f"{path} has no questions. Annotate its source again, with --question-column.")
        return found

    def _in_documents(
        self, records: Iterable[Record], documents: "Documents", alternatives: int, always_answer: bool
    ) -> Iterator[tuple[list[str], Sequence[Answer]]]:
        questions = (question for record in records for question in record.questions)
        for group in batched(questions, _SEARCHED_TOGETHER):
            texts = [question.text for question in group]
            answers = self.ask_all(documents, texts, alternatives=alternatives, always_answer=always_answer)
            yield [str(question.id) for question in group], answers

    def _in_excerpts(
        self, records: Iterable[Record], alternatives: int, always_answer: bool
    ) -> Iterator[tuple[list[str], Sequence[Answer]]]:
        from kar_reader.documents.excerpts import excerpts_of

        for group in batched(excerpts_of(records), _SEARCHED_TOGETHER):
            pairs = [(excerpt.text, question.text) for question, excerpt in group]
            answers = self.answer_all(pairs, alternatives=alternatives, always_answer=always_answer)
            in_passages = [excerpt.in_passage(answer) for (_, excerpt), answer in zip(group, answers, strict=True)]
            yield [str(question.id) for question, _ in group], in_passages

    def _candidates_for(
        self, pairs: Iterable[tuple[str, str]], alternatives: int, longest: int | None = None
    ) -> Iterator[Candidates]:
        records: list[Record] = []
        for passage, question in pairs:
            if not isinstance(passage, str) or not isinstance(question, str):
                raise InputError("The passage and the question must be strings.")
            if not records or records[-1].context != passage:
                records.append(Record(passage, []))
            records[-1].questions.append(Question(question))
        for group in self._annotated(records):
            yield from self._candidates(group, alternatives, longest)

    def _annotated(self, records: Iterable[Record]) -> Iterator[list[Questions]]:
        """Groups of questions, each as every member annotates them."""
        for group in grouped(records):
            yield [Questions.of_records(group, member.annotating) for member in self.members]

    def _stored(self, path: PathLike) -> Iterator[list[Questions]]:
        for chunks in zip(*(member.annotating.stored(path) for member in self.members), strict=True):
            whole = [
                Examples.of([chunk], m.annotating.settings.chi) for chunk, m in zip(chunks, self.members, strict=True)
            ]
            for group in zip(*map(grouped_examples, whole), strict=True):
                yield [Questions.of_examples(examples) for examples in group]

    def _candidates(self, group: list[Questions], alternatives: int, longest: int | None = None) -> list[Candidates]:
        _check_alternatives(alternatives)
        mean = average([member.distributions(questions) for member, questions in zip(self.members, group, strict=True)])
        longest = longest or max(member.card.longest_answer for member in self.members)
        return candidates_of(mean, group[0].passages, longest, 1 + alternatives)

    def _decision(self, always_answer: bool) -> Decision:
        cards = [member.card for member in self.members]
        thresholds = [card.threshold for card in cards if card.threshold is not None]
        threshold = sum(thresholds) / len(thresholds) if thresholds and not always_answer else None
        return Decision(threshold, mean_calibration([card.calibration for card in cards]))


def _check_alternatives(alternatives: int) -> None:
    if not 0 <= alternatives <= MOST_ALTERNATIVES:
        raise SettingsError(f"alternatives must be from 0 to {MOST_ALTERNATIVES:,}, not {alternatives}.")
