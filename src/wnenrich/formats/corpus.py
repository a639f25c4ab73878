"""A whole input, read once and checked before any of it is annotated."""

import copy
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from wnenrich.formats.containers import read_rows
from wnenrich.formats.ids import SeenIds, UniqueIds
from wnenrich.formats.mapping import MAX_NESTING, Mapper
from wnenrich.formats.names import Names
from wnenrich.formats.offsets import CODE_POINTS, best_unit, to_code_points, units_differ
from wnenrich.formats.placing import place_answers
from wnenrich.formats.records import Record, without_surrogates
from wnenrich.formats.report import Report, excerpt
from wnenrich.formats.values import FieldError
from wnenrich.toolkit.errors import Error, InputError, LimitError
from wnenrich.toolkit.files import STANDARD_STREAM, PathLike

_CHUNK_CHARACTERS = 1_500_000
_SPOOL_BYTES = 32 << 20
_decode = msgspec.msgpack.Decoder(list[Record]).decode


class Corpus:
    """Records with unique ids, verified offsets in code points, and one record for each run of the same passage.

    The offsets' unit, the ids and the meaning of an empty answer list all depend on the whole input, so
    records wait in a temporary file until it has been seen. Iterate as often as you like; `report`
    describes the latest pass.
    """

    def __init__(self, records: Iterable[Record], name: str = "the input", report: Report | None = None) -> None:
        """`report` is one that reading `records` fills in."""
        self.name = name
        self.kept_types: dict[str, Any] = {}  # The Arrow type of each field that is carried through.
        self.report = self._read = report or Report()
        self._spool = tempfile.SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._lock = threading.Lock()
        self._sizes: list[int] = []
        self._to_repair: list[list[int]] = []  # For each chunk, its records with an offset that does not verify.
        self.has_answers = self._unit_in_doubt = False
        ids = SeenIds()
        for chunk in _chunks(_merged(records)):
            ids.add(chunk, self._read)
            self._survey(self._store(chunk))
        self._ids = ids.sorted()
        if self._unit_in_doubt:
            self._read.offsets = best_unit(chain.from_iterable(self._stored_chunks()))

    def __len__(self) -> int:
        return self._read.passages

    @property
    def n_chunks(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.chunks())

    def chunks(self, report: Report | None = None) -> Iterator[list[Record]]:
        """The records, in lists that take about equally long to annotate. `report` is filled in on the way."""
        self.report = report = report or Report()
        vars(report).update(vars(copy.deepcopy(self._read)))
        ids = UniqueIds(self._ids, report)
        for chunk, to_repair in zip(self._stored_chunks(), self._to_repair, strict=True):
            for record in chunk:
                self._settle(record, ids, report)
            for record in [chunk[i] for i in to_repair] if report.offsets == CODE_POINTS else chunk:
                if report.offsets != CODE_POINTS:
                    to_code_points(record, report.offsets)
                try:
                    place_answers(record, report)
                except LimitError as error:
                    raise LimitError(f"{self.name}: {error}.") from None
            yield chunk

    def _settle(self, record: Record, ids: UniqueIds, report: Report) -> None:
        if not record.questions and report.questions:
            report.note("unasked", excerpt(record.context))
        for question in record.questions:
            if ids.repeated:
                ids.assign(question)
            if not question.text or not record.context:
                report.note("empty", excerpt(question.id))
            if question.is_impossible or not question.answers:
                labelled = question.is_impossible or (question.answers is not None and self.has_answers)
                question.answers, question.is_impossible = [] if labelled else None, labelled
                report.note("unanswerable" if labelled else "unlabelled", excerpt(question.id))
        if self.kept_types:
            from wnenrich.formats.kept import conform

            for question in record.questions:
                conform(question, self.kept_types)

    def _survey(self, chunk: list[Record]) -> None:
        self._read.passages += len(chunk)
        to_repair = {}
        for number, record in enumerate(chunk):
            self._read.questions += len(record.questions)
            is_at = record.context.startswith
            for question in record.questions:
                for answer in question.answers or ():
                    self.has_answers = True
                    if (start := answer.answer_start) is None or start < 0:
                        to_repair[number] = True
                    elif not is_at(answer.text, start):
                        to_repair[number] = True
                        self._unit_in_doubt = self._unit_in_doubt or units_differ(record.context)
        self._to_repair.append(list(to_repair))

    def _stored_chunks(self) -> Iterator[list[Record]]:
        place = 0
        for size in self._sizes:
            with self._lock:
                self._spool.seek(place)
                packed = self._spool.read(size)
            place += size
            yield _decode(packed)

    def _store(self, chunk: list[Record]) -> list[Record]:
        if questions := [question for record in chunk for question in record.questions if question.kept]:
            from wnenrich.formats.kept import widen_types

            widen_types(self.kept_types, questions)
        try:
            packed = msgspec.msgpack.encode(chunk)
        except UnicodeEncodeError:
            return self._store(msgspec.convert(self._mended(msgspec.to_builtins(chunk)), list[Record]))
        try:
            self._spool.write(packed)
            self._spool.flush()
        except OSError as error:
            raise Error(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR at a disk with room.") from None
        self._sizes.append(len(packed))
        return chunk

    def _mended(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._mended(item) for item in value]
        if isinstance(value, dict):
            return {self._mended(key): self._mended(item) for key, item in value.items()}
        if isinstance(value, str) and (mended := without_surrogates(value)) != value:
            self._read.note("surrogate", f"a lone surrogate in {excerpt(value)}")
            return mended
        return value


def _merged(records: Iterable[Record]) -> Iterator[Record]:
    last = None
    for record in records:
        if last is not None and record.context == last.context and record.title == last.title:
            last.questions += record.questions
            continue
        if last is not None:
            yield last
        last = Record(record.context, list(record.questions), record.title)
    if last is not None:
        yield last


def _chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    weight = 0
    for record in records:
        chunk.append(record)
        size = len(record.context) + sum([len(question.text) + 1 for question in record.questions])
        weight += 20 + size + size * len(record.context) // 8000  # Links grow with the square of the length.
        if weight >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, weight = [], 0
    if chunk:
        yield chunk


def read_records(
    source: PathLike,
    *,
    layout: str | None = None,
    encoding: str = "utf-8",
    columns: Mapping[str, str | None] | None = None,
    keep: Iterable[str] = (),
    needs_passages: bool = True,
) -> Corpus:
    """Read any supported file, or "-" for standard input, without annotating it.

    layout: "json", "csv", "raw-tsv", "text", "xlsx", "parquet" or "arrow"; by default the file's ending decides.
    columns: the file's own names for "context", "question", "id", "title", "answer", "answer_start"
        and "answer_end".
    keep: further fields, to carry through to `Question.kept`.
    needs_passages: False lets a question come without one.
    """
    path, names, report = Path(source), Names(columns or {}, keep), Report()
    name = "standard input" if path == STANDARD_STREAM else str(source)
    try:
        rows = read_rows(path, layout, encoding, names)
        corpus = Corpus(Mapper(names, needs_passages).records(rows, report), name, report)
    except FieldError as error:
        raise InputError(f"{name}: {error}.") from None
    except LimitError as error:
        raise LimitError(f"{name}: {error}.") from None
    except RecursionError:
        raise InputError(f"{name} is nested over {MAX_NESTING} levels deep, which no known layout is.") from None
    if not len(corpus):
        raise InputError(f"{name} has no passages. Check that it is the right file, and that it is complete.")
    return corpus
