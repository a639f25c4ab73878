"""From rows to records, the same for every container."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from wnenrich.formats.answers import NO_ANSWER_MARKS, read_answers
from wnenrich.formats.cells import unpacked
from wnenrich.formats.names import Keys, Names, option_for
from wnenrich.formats.records import Answer, Question, Record
from wnenrich.formats.report import Report, excerpt, listed
from wnenrich.formats.values import FieldError, as_flag, as_list, as_offset, as_text, transposed
from wnenrich.toolkit.errors import InputError

MAX_NESTING = 100
_LIST_OF_OBJECTS = re.compile(r"""\[\{\s*['"]""")
_LIST_OF_TEXTS = re.compile(r"""\[\s*(\{\s*)?['"]""")

Row = dict[str, Any]


class Mapper:
    """`needs_passages` is False for a file of questions alone, whose records then have an empty passage."""

    def __init__(self, names: Names, needs_passages: bool = True) -> None:
        self.names, self._needs_passages = names, needs_passages
        self._unfilled, self._unkept = set(names.named), set(names.keep)

    def records(self, rows: Iterable[tuple[str, Any]], report: Report) -> Iterator[Record]:
        """`rows` has each row's place in its file, and its value."""
        for record in _joined(self._each(rows), report):
            if self._unfilled:
                self._unfilled -= _filled_fields(record)
            if self._unkept:
                self._unkept -= {name for q in record.questions for name, v in (q.kept or {}).items() if v is not None}
            yield record

    def add(self, later: "Mapper") -> None:
        """Take in what another has seen of a later part of the input."""
        self._unfilled &= later._unfilled
        self._unkept &= later._unkept
        self.names.unread |= later.names.unread

    def finish(self, report: Report) -> None:
        """After the last row, report the fields that were not read, and refuse any that were named but not found."""
        report.unread = list(self.names.unread)
        others = f" Not read: {listed(self.names.unread)}." if self.names.unread else ""
        for field in sorted(self._unfilled):
            name = self.names.named[field]
            if field == "answer_start" and "answer_end" not in self.names.named:
                others += " A start needs the answer's text, or --answer-end-column."
            raise FieldError(f"it has no {name!r}, or nothing in it.{others} Check {option_for(field)}")
        for name in sorted(self._unkept):
            raise FieldError(f"no question has a value for {self.names.keep[name]!r}.{others} Check --keep")

    def _each(self, rows: Iterable[tuple[str, Any]]) -> Iterator[tuple[Record, bool]]:
        for place, value in rows:
            try:
                yield from self._walk(value, None, {}, 0)
            except FieldError as error:
                raise FieldError(f"{place}, {error}" if place else str(error)) from None

    def _walk(self, value: Any, title: str | None, kept: Row, depth: int) -> Iterator[tuple[Record, bool]]:
        """The records in a row, an article or a list of them, each with whether it is a row of one question."""
        if depth > MAX_NESTING:
            raise RecursionError
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                try:
                    yield from self._walk(item, title, kept, depth + 1)
                except FieldError as error:
                    raise FieldError(f"item {number}, {error}") from None
            return
        if not isinstance(value, dict):
            if value is not None:
                raise FieldError(f"found {excerpt(value)} where an object with a 'context' should be")
            return
        keys = self.names.of_row(value)
        if keys.task is not None and isinstance(task := value[keys.task], dict):
            own = {keys.task: None} | ({keys.answer: value[keys.answer]} if keys.answer else {})
            keys = self.names.of_row(value := value | task | own)
        is_plain = keys.context is not None and type(value[keys.context]) is str
        if not is_plain and (rows := _rows_of_table(value, keys, self.names)) is not None:
            yield from self._walk(rows, title, kept, depth + 1)
            return
        if keys.title is not None:
            title = as_text(value[keys.title], "title") or title
        if keys.context is not None:
            yield from self._passages(value, keys, title, kept)
        elif keys.children is not None:
            yield from self._walk(unpacked(value[keys.children]), title, kept | _kept(value, keys), depth + 1)
        elif not self._needs_passages and (keys.question is not None or keys.questions is not None):
            yield self._record(value, keys, "", title, kept)
        elif list(value) != ["header"]:  # MRQA files open with a header.
            raise self.names.missing("context" if self._needs_passages else "question", value)

    def _passages(self, row: Row, keys: Keys, title: str | None, kept: Row) -> list[tuple[Record, bool]]:
        context = row[str(keys.context)]
        if isinstance(context, str) and context.endswith("}]") and _LIST_OF_OBJECTS.match(context):
            context = _retrieved_or_text(context, self.names)
        if not isinstance(context, list):
            return [self._record(row, keys, as_text(context, "context"), title, kept)]
        if not _are_retrieved(context, self.names):
            raise FieldError(
                "the context is a list, but must be text. Join its items, or give each a row of its own; "
                "or name another field with --context-column"
            )
        records = []
        for passage in context:
            own_title = as_text(passage.get(self.names.match(passage).title), "title")
            text = as_text(passage[self.names.of_answer(passage).answer], "context")
            records.append(self._record(row, keys, text, own_title or title, kept))
        return records

    def _record(self, row: Row, keys: Keys, passage: str, title: str | None, kept: Row) -> tuple[Record, bool]:
        asked = keys.question
        if keys.questions is not None and (asked is None or keys.questions == "qas"):
            asked = keys.questions
        if asked is None:
            if keys.answer is not None or "question" in self.names.named:
                raise self.names.missing("question", row)
            return Record(passage, [], title), False
        value = row[asked]
        if asked == keys.questions or (isinstance(value, str) and value.endswith("]") and _LIST_OF_TEXTS.match(value)):
            value = unpacked(value)
        if asked != keys.questions and not isinstance(value, list | dict):
            return Record(passage, [self._question(row, keys, value, passage, kept)], title), True
        if isinstance(value, dict) and any(isinstance(column, list) for column in value.values()):
            value = transposed(value) if isinstance(value.get(self.names.of_row(value).question), list) else value
        return Record(passage, self._listed(as_list(value), row, keys, passage, kept), title), False

    def _listed(self, items: list[Any], row: Row, keys: Keys, passage: str, kept: Row) -> list[Question]:
        """Questions in a list: objects with fields of their own, or texts with the row's other lists beside them."""
        beside = _parallel_values(row, keys, len(items)) if len(row) > 2 or not self._needs_passages else {}
        if keys.kept:
            kept = kept | _kept(row, keys)
        questions = []
        for number, item in enumerate(items):
            if not isinstance(item, dict):
                item = {self.names.named.get("question", "question"): item}
            if beside:
                item = {key: values[number] for key, values in beside.items()} | item
            own = self.names.of_row(item)
            if own.question is None:
                raise self.names.missing("question", item)
            questions.append(self._question(item, own, item[own.question], passage, kept))
        return questions

    def _question(self, row: Row, keys: Keys, text: Any, passage: str, kept: Row) -> Question:
        name = None if keys.id is None else row[keys.id]
        if type(text) is not str or type(name) is not str:
            text, name = as_text(text, "question"), as_text(name, "id")
        question = Question(text, name or None)
        if kept or keys.kept:
            question.kept = kept | _kept(row, keys)
        if keys.is_impossible is not None and as_flag(row[keys.is_impossible]):
            question.answers, question.is_impossible = [], True
        else:
            question.answers = answers = read_answers(row, keys, passage, self.names)
            for answer in answers or ():
                if answer.text in NO_ANSWER_MARKS:
                    question.answers = [other for other in answers or () if other.text not in NO_ANSWER_MARKS]
                    question.is_impossible = not question.answers
                    break
        if keys.source_id is not None:  # Our own files say what their ids first were, and mean their empty lists.
            question.source_id = as_text(row[keys.source_id], "source_id")
            question.is_impossible = question.answers == []
        return question


def _rows_of_table(value: Row, keys: Keys, names: Names) -> list[Any] | None:
    """The rows of a table that was saved as one object, by columns or by index, or else None."""
    anchor = keys.context or keys.question
    if anchor is not None and isinstance(value[anchor], str):
        return None
    columns = list(value.values())
    if anchor is not None:
        if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
            return None if _are_retrieved(value[anchor], names) and value[anchor] else transposed(value)
        if all(isinstance(column, dict) for column in columns):
            index = dict.fromkeys(label for column in columns for label in column)
            return [{key: column.get(label) for key, column in value.items()} for label in index]
    elif isinstance(header := value.get("columns"), list) and isinstance(cells := value.get("data"), list):
        if all(isinstance(row, list) and len(row) == len(header) for row in cells):
            return [dict(zip(map(str, header), row, strict=True)) for row in cells]
    elif keys.children is None and all(isinstance(row, dict) and names.match(row).context for row in columns[:9]):
        for label in keys.unread:
            names.unread.pop(label, None)
        return columns or None
    return None


def _are_retrieved(passages: list[Any], names: Names) -> bool:
    """Whether they are objects with a text, as a retriever lists them."""
    return bool(passages) and all(isinstance(item, dict) and names.of_answer(item).answer for item in passages)


def _retrieved_or_text(context: str, names: Names) -> Any:
    try:
        passages = unpacked(context)
    except FieldError:
        return context
    return passages if isinstance(passages, list) and _are_retrieved(passages, names) else context


def _parallel_values(row: Row, keys: Keys, count: int) -> dict[str, list[Any]]:
    """The row's fields that have a value for each of its `count` questions."""
    found = {}
    for key in (keys.answer, keys.answer_start, keys.answer_end, keys.is_impossible):
        if key is None or (value := unpacked(row[key])) is None or value == "":
            continue
        if count == 1 and (not isinstance(value, list) or len(value) != 1):
            value = [value]
        elif isinstance(value, dict) and any(isinstance(column, list) for column in value.values()):
            value = transposed(value)
        if not isinstance(value, list) or len(value) != count:
            raise FieldError(
                f"there are {count} questions, but {len(as_list(value))} values under {excerpt(key)}. "
                "Give each question one, or a list of its own"
            )
        found[key] = value
    for key in (keys.id, *keys.kept.values()):  # These may be the passage's own instead.
        if key is not None and isinstance(row[key], list | str):
            value = unpacked(row[key]) if key == keys.id else row[key]
            if isinstance(value, list) and len(value) == count and key != keys.questions:
                found[key] = value
    return found


def _kept(row: Row, keys: Keys) -> Row:
    return {name: None if row[key] == "" else row[key] for name, key in keys.kept.items()}


def _joined(records: Iterable[tuple[Record, bool]], report: Report) -> Iterator[Record]:
    """Makes one question of consecutive rows that differ only in their answers."""
    last, last_is_row = None, False
    for record, is_row in records:
        if last is not None and is_row and last_is_row and record.context == last.context:
            before, question = last.questions[-1], record.questions[0]
            if question.text == before.text and question.id in (None, before.id) and question.kept == before.kept:
                if question.answers is not None:
                    before.answers = before.answers or []
                    before.answers += question.answers
                    before.is_impossible = not before.answers and (before.is_impossible or question.is_impossible)
                report.note("joined", excerpt(question.text))
                continue
        if last is not None:
            yield last
        last, last_is_row = record, is_row
    if last is not None:
        yield last


def _filled_fields(record: Record) -> set[str]:
    answers = [answer for question in record.questions for answer in question.answers or ()]
    filled = {
        "context": record.context,
        "title": record.title,
        "question": any(question.text for question in record.questions),
        "id": any(question.id for question in record.questions),
        "answer": answers or any(question.is_impossible for question in record.questions),
        "answer_end": answers,
        "answer_start": any(answer.answer_start is not None for answer in answers),
    }
    return {field for field, value in filled.items() if value}


def tidied(record: Record) -> Record:
    """A caller's own record, with its values read as a file's are: NumPy's scalars, or numbers for ids."""
    if not isinstance(record, Record) or not all(isinstance(question, Question) for question in record.questions):
        raise InputError(f"Expected a wnenrich.Record with a list of wnenrich.Question, not {excerpt(record)}.")
    questions = [
        Question(
            as_text(q.text, "question"),
            as_text(q.id, "id") or None,
            None
            if q.answers is None
            else [Answer(as_text(a.text, "answer"), as_offset(a.answer_start)) for a in q.answers],
            bool(q.is_impossible),
            None if q.source_id is None else as_text(q.source_id, "source_id"),
            q.kept,
        )
        for q in record.questions
    ]
    return Record(as_text(record.context, "context"), questions, as_text(record.title, "title") or None)
