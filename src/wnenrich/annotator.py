"""From records to links: the one path that a single pair and a whole file both take."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from wnenrich.formats.corpus import Corpus
from wnenrich.formats.mapping import tidied
from wnenrich.formats.records import MAX_CHARACTERS, Question, Record, without_surrogates
from wnenrich.formats.report import Report, excerpt
from wnenrich.links.linker import Linker
from wnenrich.settings import BUILTIN, GIVEN, Settings
from wnenrich.store.pairs import Annotations, Pair
from wnenrich.text.answers import align_answers
from wnenrich.text.given import given_tokens
from wnenrich.text.pipelines import BuiltinPipeline, Pipeline
from wnenrich.text.spacy_pipeline import SpacyPipeline
from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import offsets_of
from wnenrich.toolkit.errors import InputError, LimitError, SettingsError
from wnenrich.toolkit.files import PathLike, absolute_if_path
from wnenrich.toolkit.threads import ordered_map
from wnenrich.wordnet.lexicon import open_wordnet
from wnenrich.wordnet.senses import Senses
from wnenrich.writing import FileJob, Progress

if TYPE_CHECKING:
    import pyarrow as pa


_DERIVED = ("wordnet", "tokenizer", "tagger")
_MANY_CHUNKS = 12  # Enough for half as many to keep the cores busy.


class Annotator:
    """Finds the links of passages and questions. Picklable, and safe to share between threads.

    spacy: a pipeline's name or folder, to take tokens, tags and dependency heads from.
    wordnet: an index made by `build_index`, in place of WordNet 3.0.
    options: any other field of `Settings`, such as rule="graded".

    >>> pair = Annotator(chi=3).annotate("Parrots talk.", "What has keratin?")
    >>> pair.question.z[2], pair.question.hops[2]
    (array([0], dtype=int32), array([3], dtype=uint8))
    """

    def __init__(
        self, chi: int = 3, *, spacy: PathLike | None = None, wordnet: PathLike | None = None, **options: Any
    ) -> None:
        if fixed := options.keys() & {"tokenizer", "tagger"}:
            raise SettingsError(f"The {min(fixed)} follows from the option `spacy`. Leave it out.")
        settings = Settings.from_dict({"chi": chi, **options})
        self._sources: dict[str, Any] = {"spacy": absolute_if_path(spacy), "wordnet": absolute_if_path(wordnet)}
        self.wordnet = open_wordnet(wordnet)
        self._pipeline: Pipeline = SpacyPipeline(spacy) if spacy else BuiltinPipeline(plainly=settings.is_graded)
        name = self._pipeline.name
        self.settings = dataclasses.replace(settings, wordnet=self.wordnet.source, tokenizer=name, tagger=name)
        self._senses = Senses(self.wordnet, settings)
        self._linker = Linker(self.wordnet, settings)

    @classmethod
    def from_settings(
        cls, settings: Settings, *, spacy: PathLike | None = None, wordnet: PathLike | None = None
    ) -> "Annotator":
        """The annotator that gives exactly these settings. `spacy` and `wordnet` say where those are now."""
        if not settings.tokenizer.startswith("spacy:"):
            spacy = None
        elif spacy is None:
            spacy = settings.tokenizer.split(":")[1]
        options = {name: value for name, value in settings.to_dict().items() if name not in _DERIVED}
        annotator = cls(spacy=spacy, wordnet=wordnet, **options)
        for name in settings.differences(annotator.settings):
            raise SettingsError(
                f"These settings need the {name} {getattr(settings, name)}, but found "
                f"{getattr(annotator.settings, name)}. Name the right one with "
                + ("--wordnet." if name == "wordnet" else "--spacy.")
            )
        return annotator

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self).from_settings, **self._sources), (self.settings,)

    def annotate(self, passage: str, question: str = "") -> Pair:
        """Link one passage and one question."""
        if not isinstance(passage, str) or not isinstance(question, str):
            raise InputError(
                f"The passage and the question must be strings, not {excerpt(passage)} and {excerpt(question)}."
            )
        return next(self.annotate_flat([Record(passage, [Question(question)])])[0].pairs(self.settings))

    def annotate_tokens(
        self,
        passage: Sequence[str],
        question: Sequence[str] = (),
        *,
        passage_tags: Sequence[str] | None = None,
        question_tags: Sequence[str] | None = None,
        passage_starts: Sequence[int] | None = None,
    ) -> Pair:
        """Link tokens as they are given. Tags are Penn tags; the built-in tagger finds those left out.

        The texts are the tokens with a space between, or placed at `passage_starts`.
        """
        given = [(passage, passage_tags, passage_starts), (question, question_tags, None)]
        texts, tokens = given_tokens(given, plainly=self.settings.is_graded)
        tagger = BUILTIN if passage_tags is None and question_tags is None else GIVEN
        try:
            annotations = self._link([Record(texts[0], [Question(texts[1])])], tokens, Report())
        except LimitError as error:
            raise _refusal(texts[0], "the input", error) from None
        return next(annotations.pairs(self._given_settings[tagger]))

    @cached_property
    def _given_settings(self) -> dict[str, Settings]:
        return {name: dataclasses.replace(self.settings, tokenizer=GIVEN, tagger=name) for name in (BUILTIN, GIVEN)}

    def annotate_records(self, records: Iterable[Record], *, jobs: int | None = None) -> Iterator[Pair]:
        """Link many records on `jobs` threads (by default, one a core), and yield their pairs in order."""
        for annotations in self.map_chunks(_corpus(records), lambda annotations: annotations, Report(), jobs):
            yield from annotations.pairs(self.settings)

    def annotate_flat(self, records: Corpus | list[Record], *, jobs: int | None = None) -> list[Annotations]:
        """As `annotate_records`, but as flat arrays. A list is taken as it is: its ids and offsets are not checked."""
        if isinstance(records, Corpus):
            return list(self.map_chunks(records, lambda annotations: annotations, Report(), jobs))
        return self._annotate(list(map(_encodable, records)), Report())

    def annotate_batches(
        self, records: Iterable[Record], *, jobs: int | None = None, report: Report | None = None
    ) -> Iterator["pa.RecordBatch"]:
        """As `annotate_records`, but yield the rows of a Parquet file. `report` is filled in on the way."""
        from wnenrich.store.arrow import to_arrow
        from wnenrich.store.schema import schema_with

        corpus = _corpus(records)
        finish = partial(to_arrow, schema=schema_with(self.settings, corpus.kept_types))
        return self.map_chunks(corpus, finish, report or Report(), jobs)

    def annotate_file(
        self,
        source: PathLike,
        target: PathLike | None = None,
        *,
        jobs: int | None = None,
        strict: bool = False,
        force: bool = False,
        progress: Progress | None = None,
        **reading: Any,
    ) -> Report:
        """Annotate any supported file into Parquet. `target` appears only when it is whole.

        target: a file or a folder. By default it is NAME.chi3.parquet or NAME.graded.parquet, beside the source.
        strict: refuse an input that needs any repair.
        force: replace a file that is the source, that is not annotated, or whose default name hides another origin.
        progress: called with the number of passages done, and their total.
        reading: the options of `read_records`.
        """
        return FileJob(source, target, reading, jobs, strict, force, progress).run(self)

    def map_chunks[Result](
        self, corpus: Corpus, finish: Callable[[Annotations], Result], report: Report, jobs: int | None
    ) -> Iterator[Result]:
        """Annotate on `jobs` threads, each of which passes its own chunks to `finish`. Yields the results in order."""

        def work(chunk: list[Record]) -> tuple[list[Result], Report]:
            found = Report()
            return [finish(annotations) for annotations in self._annotate(chunk, found, corpus.name, jobs)], found

        chunks = corpus.chunks(report)
        if self.settings.is_graded and corpus.n_chunks >= _MANY_CHUNKS:
            # This rule searches once for each distinct word of a chunk, so larger chunks repeat less work.
            chunks = _joined_in_twos(chunks)
        for results, found in ordered_map(work, chunks, jobs):
            report.add(found)
            yield from results

    def _annotate(
        self, records: list[Record], report: Report, source: str = "the input", jobs: int | None = 1
    ) -> list[Annotations]:
        """Annotate the records together or, if that passes a limit, in halves."""
        texts = [record.context for record in records]
        texts += [question.text for record in records for question in record.questions]
        try:
            if sum(map(len, texts)) > MAX_CHARACTERS:
                raise LimitError(f"it has over {MAX_CHARACTERS:,} characters. Split it")
            return [self._link(records, self._pipeline(texts, jobs), report)]
        except LimitError as error:
            if len(records) == 1:
                raise _refusal(texts[0], source, error) from None
        half = len(records) // 2
        return [
            found for part in (records[:half], records[half:]) for found in self._annotate(part, report, source, jobs)
        ]

    def _link(self, records: list[Record], tokens: Tokens, report: Report) -> Annotations:
        senses = self._senses.of_tokens(tokens)
        question_offsets = offsets_of([len(record.questions) for record in records]) + len(records)
        links = self._linker.link(tokens.offsets, question_offsets, senses)
        align_answers(records, tokens, report)
        n_words, n_links = int(np.count_nonzero(senses.ids)), int(links.offsets[-1])
        report.add(Report(tokens=len(senses.ids), wordnet_tokens=n_words, links=n_links))
        return Annotations(records, tokens, links, self._senses.supersenses(senses))


def _joined_in_twos(chunks: Iterator[list[Record]]) -> Iterator[list[Record]]:
    for chunk in chunks:
        yield chunk + next(chunks, [])


def _encodable(record: Record) -> Record:
    questions = [replace(question, text=without_surrogates(question.text)) for question in record.questions]
    return Record(without_surrogates(record.context), questions, record.title)


def _refusal(passage: str, source: str, reason: LimitError) -> LimitError:
    return LimitError(f"Cannot annotate the passage {excerpt(passage)} of {source}: {reason}.")


def _corpus(records: Iterable[Record]) -> Corpus:
    return records if isinstance(records, Corpus) else Corpus(map(tidied, records))
