"""A whole input, read once and checked before any of it is annotated."""

import copy
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from wnenrich.formats.chunks import Chunk, chunks_of, unpack
from wnenrich.formats.ids import UniqueIds
from wnenrich.formats.offsets import CODE_POINTS, best_unit, to_code_points
from wnenrich.formats.placing import place_answers
from wnenrich.formats.records import Record
from wnenrich.formats.report import Report, excerpt
from wnenrich.toolkit.errors import Error, LimitError

_SPOOL_BYTES = 32 << 20


class Corpus:
    """Records with unique ids, verified offsets in code points, and one record for each run of the same passage.

    The offsets' unit, the ids and the meaning of an empty answer list all depend on the whole input, so
    records wait in a temporary file until it has been seen. Iterate as often as you like; `report`
    describes the latest pass.
    """

    def __init__(self, records: Iterable[Record], name: str = "the input") -> None:
        report = Report()
        self._fill(chunks_of(records, report), name, report)

    @classmethod
    def of_chunks(cls, chunks: Iterable[Chunk], name: str, report: Report) -> "Corpus":
        """`report` is one that making `chunks` fills in."""
        corpus = cls.__new__(cls)
        corpus._fill(chunks, name, report)
        return corpus

    def _fill(self, chunks: Iterable[Chunk], name: str, report: Report) -> None:
        self.name = name
        self.kept_types: dict[str, Any] = {}  # The Arrow type of each field that is carried through.
        self.report = self._read = report
        self._spool = tempfile.SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._lock = threading.Lock()
        self._sizes: list[int] = []
        self._to_repair: list[list[int]] = []
        self.has_answers = unit_in_doubt = False
        hashes = array("q")  # A set of the ids themselves would outgrow everything else in memory.
        for chunk in chunks:
            self._store(chunk)
            hashes.extend(map(hash, chunk.ids))
            unit_in_doubt |= chunk.unit_in_doubt
        self._ids = np.sort(np.frombuffer(hashes, np.int64))
        if unit_in_doubt:
            report.offsets = best_unit(chain.from_iterable(self._stored_chunks()))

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

    def _store(self, chunk: Chunk) -> None:
        if chunk.has_kept:
            from wnenrich.formats.kept import widen_types

            widen_types(self.kept_types, [question for record in unpack(chunk.packed) for question in record.questions])
        try:
            self._spool.write(chunk.packed)
            self._spool.flush()
        except OSError as error:
            raise Error(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR at a disk with room.") from None
        self._sizes.append(len(chunk.packed))
        self._to_repair.append(chunk.to_repair)
        self.has_answers |= chunk.has_answers

    def _stored_chunks(self) -> Iterator[list[Record]]:
        place = 0
        for size in self._sizes:
            with self._lock:
                self._spool.seek(place)
                packed = self._spool.read(size)
            place += size
            yield unpack(packed)
