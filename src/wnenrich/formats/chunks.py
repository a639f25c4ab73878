"""Records in packed lists that take about equally long to annotate, with what a corpus must know of each.

Nothing up to this step imports NumPy, so that a helper process starts sooner.
"""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

import msgspec

from wnenrich.formats.records import Record, units_differ, without_surrogates
from wnenrich.formats.report import Report, excerpt

_CHUNK_CHARACTERS = 1_500_000
unpack = msgspec.msgpack.Decoder(list[Record]).decode


class Chunk(msgspec.Struct):
    packed: bytes
    ids: list[str]
    to_repair: list[int] = []  # Its records with an offset that does not verify.
    has_answers: bool = False
    has_kept: bool = False
    unit_in_doubt: bool = False


def chunks_of(records: Iterable[Record], report: Report) -> Iterator[Chunk]:
    for group in _grouped(_merged(records)):
        _settle_ids(group, report)
        yield _packed(group, report)


def _settle_ids(records: list[Record], report: Report) -> None:
    """Sets each question's `source_id`. One without an id gets a hash of its passage and its text."""
    for record in records:
        passage = None
        for question in record.questions:
            question.source_id = question.id if question.source_id is None else question.source_id or None
            if question.id is None:
                passage = passage or blake2b(f"{len(record.context)}:{record.context}".encode("utf-8", "replace"))
                both = passage.copy()
                both.update(question.text.encode("utf-8", "replace"))
                question.id = "q" + both.hexdigest()[:16]
                report.note("missing_id", question.id)


def _packed(records: list[Record], report: Report) -> Chunk:
    questions = [question for record in records for question in record.questions]
    if kept := [question for question in questions if question.kept]:
        from wnenrich.formats.kept import plain_value

        for question in kept:
            question.kept = plain_value(question.kept)
    try:
        packed = msgspec.msgpack.encode(records)
    except UnicodeEncodeError:
        return _packed(msgspec.convert(_mended(msgspec.to_builtins(records), report), list[Record]), report)
    report.passages += len(records)
    report.questions += len(questions)
    chunk = Chunk(packed, [str(question.id) for question in questions], has_kept=bool(kept))
    _check_offsets(records, chunk)
    return chunk


def _check_offsets(records: list[Record], chunk: Chunk) -> None:
    to_repair = {}
    for number, record in enumerate(records):
        is_at = record.context.startswith
        for question in record.questions:
            for answer in question.answers or ():
                chunk.has_answers = True
                if (start := answer.answer_start) is None or start < 0:
                    to_repair[number] = True
                elif not is_at(answer.text, start):
                    to_repair[number] = True
                    chunk.unit_in_doubt = chunk.unit_in_doubt or units_differ(record.context)
    chunk.to_repair = list(to_repair)


def _mended(value: Any, report: Report) -> Any:
    if isinstance(value, list | tuple):
        return [_mended(item, report) for item in value]
    if isinstance(value, dict):
        return {_mended(key, report): _mended(item, report) for key, item in value.items()}
    if isinstance(value, str) and (mended := without_surrogates(value)) != value:
        report.note("surrogate", f"a lone surrogate in {excerpt(value)}")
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


def _grouped(records: Iterable[Record]) -> Iterator[list[Record]]:
    group: list[Record] = []
    weight = 0
    for record in records:
        group.append(record)
        size = len(record.context) + sum([len(question.text) + 1 for question in record.questions])
        weight += 20 + size + size * len(record.context) // 8000  # Links grow with the square of the length.
        if weight >= _CHUNK_CHARACTERS:
            yield group
            group, weight = [], 0
    if group:
        yield group
