"""Annotations to Arrow batches and back.

Arrays are made from buffers: `pyarrow.array` imports pandas, which takes longer than annotating a small file.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from wnenrich.formats.records import Answer, Question, Record
from wnenrich.formats.values import transposed
from wnenrich.links.columns import LINK_COLUMNS, Links
from wnenrich.store.pairs import Annotations
from wnenrich.store.schema import ANSWER, kept_types, list_of
from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import Array, offsets_of
from wnenrich.toolkit.jit import kernel
from wnenrich.wordnet.supersenses import SUPERSENSES


def _array(kind: pa.DataType, length: int, present: Any, *buffers: Any, children: Any = None) -> pa.Array:
    mask = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(kind, length, [mask, *map(pa.py_buffer, buffers)], children=children)


def _present(values: Sequence[object]) -> Array | None:
    return np.array([value is not None for value in values]) if None in values else None


def _numbers(values: Array, present: Array | None = None) -> pa.Array:
    return _array(pa.from_numpy_dtype(values.dtype), len(values), present, values)


def _positions(values: list[int | None]) -> pa.Array:
    return _numbers(np.array([value or 0 for value in values], np.int32), _present(values))


def _utf8(values: Sequence[str | None]) -> tuple[Array, bytes]:
    texts: Any = values if all(values) else [value or "" for value in values]
    joined = "".join(texts)
    data = joined.encode()
    offsets = offsets_of(np.fromiter(map(len, texts), np.int32, len(texts)))
    if len(data) != len(joined):  # From code points to bytes: skip the bytes that continue a character.
        continuing = np.flatnonzero(np.frombuffer(data, np.uint8) >> 6 == 2)
        offsets += (continuing - np.arange(len(continuing))).searchsorted(offsets, "right").astype(np.int32)
    return offsets, data


def _strings(values: Sequence[str | None]) -> pa.Array:
    return _array(pa.string(), len(values), _present(values), *_utf8(values))


def _spelled(words: list[str], ids: Array, present: Array | None = None) -> pa.Array:
    word_offsets, spelling = _utf8(words)
    offsets = offsets_of(np.diff(word_offsets).take(ids))
    text = np.empty(offsets[-1], np.uint8)
    _spell(ids, word_offsets, np.frombuffer(spelling, np.uint8), text)
    return _array(pa.string(), len(ids), present, offsets, text)


@kernel
def _spell(ids: Array, offsets: Array, spelling: Array, out: Array) -> None:
    size = 0
    for word in ids:
        for k in range(np.uint32(offsets[word]), np.uint32(offsets[word + 1])):
            out[np.uint32(size)] = spelling[k]
            size += 1


def _lists(offsets: Array, values: pa.Array, present: Array | None = None) -> pa.Array:
    kind = list_of(values.type)
    return _array(kind, len(offsets) - 1, present, offsets, children=[values])


def _text_columns(annotations: Annotations) -> list[pa.Array]:
    """The schema's `text_columns`, with one row a text."""
    tokens, links, supersenses = annotations.tokens, annotations.links, annotations.supersenses
    by_token = [
        _spelled(tokens.words, tokens.word_ids),
        _spelled(tokens.tags, tokens.tag_ids),
        _numbers(tokens.starts),
        _numbers(tokens.ends),
        None if tokens.heads is None else _numbers(tokens.heads),
        *(_lists(links.offsets, _numbers(column)) for column in links.columns.values()),
    ]
    if supersenses is not None:
        by_token.append(_spelled(["", *SUPERSENSES], supersenses + np.int32(1), supersenses >= 0))
    no_heads = pa.nulls(len(tokens.offsets) - 1, list_of(pa.int32()))
    return [no_heads if column is None else _lists(tokens.offsets, column) for column in by_token]


def to_arrow(annotations: Annotations, schema: pa.Schema) -> pa.RecordBatch:
    records = annotations.records
    questions = [question for record in records for question in record.questions]
    answer_lists = [question.answers for question in questions]
    answers = [answer for answers in answer_lists for answer in answers or ()]
    columns = _text_columns(annotations)
    answer_columns = [
        _strings([answer.text for answer in answers]),
        _positions([answer.answer_start for answer in answers]),
        _positions([answer.first_token for answer in answers]),
        _positions([answer.last_token for answer in answers]),
    ]
    question_columns = [
        _strings([question.id for question in questions]),
        _strings([question.source_id for question in questions]),
        _strings([question.text for question in questions]),
        *(column[len(records) :] for column in columns),
        _lists(
            offsets_of([len(answers or ()) for answers in answer_lists]),
            _array(ANSWER, len(answers), None, children=answer_columns),
            _present(answer_lists),
        ),
        *(pa.array([(q.kept or {}).get(name) for q in questions], kind) for name, kind in kept_types(schema).items()),
    ]
    passage_columns = [
        _strings([record.title for record in records]),
        _strings([record.context for record in records]),
        *(column[: len(records)] for column in columns),
        _lists(
            offsets_of([len(record.questions) for record in records]),
            _array(schema.field("questions").type.value_type, len(questions), None, children=question_columns),
        ),
    ]
    return pa.RecordBatch.from_arrays(passage_columns, schema=schema)


def to_numpy(numbers: pa.Array) -> Array:
    return np.from_dlpack(numbers).copy()


def list_offsets(lists: pa.Array) -> Array:
    offsets = to_numpy(lists.offsets)
    return offsets - offsets[0]


def joined_column(batch: pa.RecordBatch, name: str) -> pa.Array:
    """One of a text's columns for all the passages and then all the questions."""
    return pa.concat_arrays([batch[f"context_{name}"], batch["questions"].flatten().field(f"question_{name}")])


def from_arrow(batch: pa.RecordBatch) -> Annotations:
    names = [name.removeprefix("context_") for name in batch.schema.names if name.startswith("context_")]
    column = {name: joined_column(batch, name) for name in names}
    words, tags = (column[name].flatten().dictionary_encode() for name in ("tokens", "tags"))
    tokens = Tokens(
        list_offsets(column["tokens"]),
        to_numpy(column["starts"].flatten()),
        to_numpy(column["ends"].flatten()),
        words.dictionary.to_pylist(),
        to_numpy(words.indices),
        tags.dictionary.to_pylist(),
        to_numpy(tags.indices),
        None if column["heads"].null_count else to_numpy(column["heads"].flatten()),
    )
    link_columns = {name: to_numpy(column[name].flatten().flatten()) for name in LINK_COLUMNS if name in column}
    links = Links(list_offsets(column["z"].flatten()), link_columns)
    supersenses = _supersense_numbers(column["supersenses"].flatten()) if "supersenses" in column else None

    asked = batch["questions"].flatten()
    fields = (asked.field(name).to_pylist() for name in ("question", "id", "answers", "source_id"))
    columns = {name: asked.field(name).to_pylist() for name in kept_types(batch.schema)}
    kept = transposed(columns) if columns else [None] * len(asked)
    questions = (
        Question(text, name, answers and [Answer(**answer) for answer in answers], answers == [], source_id, own)
        for text, name, answers, source_id, own in zip(*fields, kept, strict=True)
    )
    counts = np.diff(list_offsets(batch["questions"])).tolist()
    rows = zip(batch["context"].to_pylist(), counts, batch["title"].to_pylist(), strict=True)
    records = [Record(context, list(islice(questions, count)), title) for context, count, title in rows]
    return Annotations(records, tokens, links, supersenses)


def _supersense_numbers(names: pa.Array) -> Array:
    coded = names.dictionary_encode(null_encoding="encode")
    numbers = [SUPERSENSES.index(name) if name in SUPERSENSES else -1 for name in coded.dictionary.to_pylist()]
    return np.array(numbers, np.int32).take(to_numpy(coded.indices))
