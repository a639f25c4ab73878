"""Annotations as flat arrays, for programs that build batches and have no use for an object for each pair."""

from collections.abc import Iterator

import msgspec

from wnenrich.annotator import Annotator
from wnenrich.formats.corpus import Corpus
from wnenrich.formats.records import Record, without_surrogates
from wnenrich.formats.report import Report
from wnenrich.store.pairs import Annotations


def annotate_flat(annotator: Annotator, records: Corpus | list[Record]) -> list[Annotations]:
    """A `Corpus` is annotated on every core. A list is taken as it is: its ids and offsets are not checked."""
    if isinstance(records, Corpus):
        return list(annotator._run(records, lambda annotations: annotations, Report(), None))
    replace = msgspec.structs.replace
    mended = [
        Record(
            without_surrogates(r.context), [replace(q, text=without_surrogates(q.text)) for q in r.questions], r.title
        )
        for r in records
    ]
    return annotator._annotate(mended, Report())


def read_flat(source) -> Iterator[Annotations]:  # type: ignore[no-untyped-def]
    from wnenrich.store.arrow import from_arrow
    from wnenrich.store.parquet import _batches, _files_to_read, read_settings

    files = _files_to_read(source)
    read_settings(files)
    seen: set[str] = set()
    for number, path in enumerate(files, 1):
        for annotations in map(from_arrow, _batches(path)):
            for question in (q for record in annotations.records for q in record.questions) if len(files) > 1 else ():
                while question.id in seen:
                    question.id += f"@{number}"
                seen.add(str(question.id))
            yield annotations
