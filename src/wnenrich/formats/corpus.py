"""A whole input, read once and checked before any of it is annotated."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from wnenrich.formats.fields import Fields
from wnenrich.formats.ids import GivenIds, IdMaker
from wnenrich.formats.layouts import read_layout
from wnenrich.formats.offsets import CODE_POINTS, Vote, to_code_points
from wnenrich.formats.records import Record, without_surrogates
from wnenrich.formats.report import Report, excerpt
from wnenrich.toolkit.errors import Error, InputError
from wnenrich.toolkit.files import PathLike

_CHUNK_CHARACTERS = 1_500_000
_SPOOL_BYTES = 32 << 20
_decode = msgspec.msgpack.Decoder(list[Record]).decode


class Corpus:
    """Records with unique ids, offsets in code points, and one record for each run of the same passage.

    The offsets' unit, the ids and the meaning of an empty answer list all depend on the whole input, so
    records wait in a temporary file until it has been seen. Iterate as often as you like; `report`
    describes the latest pass.
    """

    def __init__(self, records: Iterable[Record], name: str = "the input") -> None:
        self.name = name
        self._spool = tempfile.SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._lock = threading.Lock()
        self._sizes: list[int] = []
        self._read = Report()
        self._has_answers = False
        vote, ids = Vote(), GivenIds()
        for chunk in _chunks(_merged(records)):
            chunk = self._store(chunk)
            questions = [question for record in chunk for question in record.questions]
            ids.add(questions)
            self._read.passages += len(chunk)
            self._read.questions += len(questions)
            self._has_answers = self._has_answers or any(question.answers for question in questions)
            for record in chunk:
                vote.add(record)
        self._read.offsets = vote.winner
        self._ids = ids.sorted()
        self.report = self._read

    def __len__(self) -> int:
        return self._read.passages

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.chunks())

    def chunks(self, report: Report | None = None) -> Iterator[list[Record]]:
        """The records, in lists that take about equally long to annotate. `report` is filled in on the way."""
        self.report = report = report or Report()
        report.passages, report.questions, report.offsets = len(self), self._read.questions, self._read.offsets
        report.add(self._read)
        ids = IdMaker(self._ids, report)
        place = 0
        for size in self._sizes:
            with self._lock:
                self._spool.seek(place)
                chunk = _decode(self._spool.read(size))
            place += size
            for record in chunk:
                if report.offsets != CODE_POINTS:
                    to_code_points(record, report.offsets)
                for question in record.questions:
                    ids.assign(question)
                    if not question.text or not record.context:
                        report.note("empty", excerpt(question.id))
                    if question.is_impossible or not question.answers:
                        labelled = question.is_impossible or (question.answers is not None and self._has_answers)
                        question.answers = [] if labelled else None
                        report.note("unanswerable" if labelled else "unlabelled", excerpt(question.id))
            yield chunk

    def _store(self, chunk: list[Record]) -> list[Record]:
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
) -> Corpus:
    """Read any supported file without annotating it.

    layout: "json", "csv", "raw-tsv", "text" or "parquet"; by default the file's ending decides.
    columns: the file's own names for "context", "question", "id", "title", "answer" and "answer_start".
    """
    corpus = Corpus(read_layout(Path(source), layout, encoding, Fields(columns or {})), str(source))
    if not len(corpus):
        raise InputError(f"{source} has no passages. Check that it is the right file, and that it is complete.")
    return corpus
