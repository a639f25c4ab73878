"""From parsed JSON values and table rows to records."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

from wnenrich.formats.records import Answer, Question, Record
from wnenrich.formats.report import excerpt
from wnenrich.toolkit.errors import InputError, SettingsError

# The names that each field goes by, best first, as `_plain` spells them.
NAMES = {
    "context": ("context",),
    "question": ("question",),
    "id": ("id", "qid"),
    "title": ("title",),
    "answer": ("answers", "answer", "answertext", "answerstext"),
    "answer_start": ("answerstart", "answersanswerstart"),
    "source_id": ("sourceid",),
    "is_impossible": ("isimpossible",),
    "questions": ("qas", "questions"),
    "children": ("data", "paragraphs"),
    "detected": ("detectedanswers",),
}
RENAMABLE = ("context", "question", "id", "title", "answer", "answer_start")
MAX_NESTING = 100

_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")
_GROUPED = re.compile(r"\d{1,3}([,.'’\s]\d{3})+")
_NUMBER = re.compile(r"[-+]?\d{1,18}([.,]\d*)?([eE]\+?0?\d)?")
_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+)(\s+(?=[-'"\d]))?""")
_FLAGS = {
    "true": True,
    "yes": True,
    "1": True,
    "1.0": True,
    "false": False,
    "no": False,
    "0": False,
    "0.0": False,
}


class FieldError(InputError):
    """A value is not what its field needs. The layout's reader adds the file and the place."""


class Fields:
    """Finds each field among an object's keys, whatever their case and spacing."""

    def __init__(self, columns: Mapping[str, str | None]) -> None:
        if unknown := set(columns) - set(RENAMABLE):
            raise SettingsError(f"There is no field {min(unknown)!r}. Choose from: {', '.join(RENAMABLE)}.")
        self.named = {field: name for field, name in columns.items() if name is not None}
        self._names = NAMES | {field: (_plain(name),) for field, name in self.named.items()}
        self.never_found = set(self.named)
        self._found: dict[tuple[str, ...], dict[str, Any]] = {}

    def keys(self, keys: Iterable[str]) -> dict[str, Any]:
        """The key that holds each field, or None."""
        keys = tuple(keys)
        if (found := self._found.get(keys)) is None:
            found = {field: _find(keys, names) for field, names in self._names.items()}
            if "qid" in keys and "id" not in self.named and (found["detected"] or "question_tokens" in keys):
                found["id"] = "qid"  # MRQA's `id` is the source data set's, and need not be unique.
            self.never_found -= {field for field, key in found.items() if key is not None}
            if len(self._found) < 1000:
                self._found[keys] = found
        return found

    def check_header(self, header: list[str], needed: Iterable[str]) -> None:
        keys = self.keys(header)
        for field in [*needed, *self.named]:
            if keys[field] is None:
                raise self.missing(field, header)

    def missing(self, field: str, keys: Iterable[str]) -> FieldError:
        found = ", ".join(map(excerpt, list(keys)[:12])) or "nothing"
        return FieldError(
            f"found {found}, but no {self.named.get(field, field)!r}. "
            f"If it has another name, give that with --{field.replace('_', '-')}-column"
        )

    def records(self, value: Any, title: str | None = None, depth: int = 0, name: str = "item") -> Iterator[Record]:
        """The records in a SQuAD document, article or paragraph, a row, or a list of any of them."""
        if depth > MAX_NESTING:
            raise RecursionError
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                try:
                    yield from self.records(item, title, depth + 1)
                except FieldError as error:
                    raise FieldError(f"{name} {number}, {error}") from None
        elif isinstance(value, dict):
            keys = self.keys(value)
            if keys["context"] is not None:
                yield self.record(value, keys, title)
            elif keys["children"] is not None:
                title = _label(value.get(keys["title"]), "title") or title
                yield from self.records(value[keys["children"]], title, depth + 1, f"{keys['children']!r} item")
            elif list(value) != ["header"]:  # MRQA files open with a header.
                raise self.missing("context", value)
        elif value is not None:
            raise FieldError(f"found {excerpt(value)} where an object with a 'context' should be")

    def record(self, row: dict[str, Any], keys: dict[str, Any], title: str | None = None) -> Record:
        context = _text(row[keys["context"]], "context")
        if keys["questions"] is not None and (keys["question"] is None or keys["questions"] == "qas"):
            questions = [self._nested_question(item, context) for item in _items(row[keys["questions"]])]
        elif keys["question"] is not None:
            questions = [_question(row, keys, context)]
        elif keys["answer"] is not None or "question" in self.named:
            raise self.missing("question", row)
        else:
            questions = []
        own_title = row.get(keys["title"])
        return Record(context, questions, title if own_title is None else _label(own_title, "title"))

    def _nested_question(self, item: Any, context: str) -> Question:
        if not isinstance(item, dict):
            return Question(_text(item, "question"))
        keys = self.keys(item)
        if keys["question"] is None:
            raise self.missing("question", item)
        return _question(item, keys, context)


def tidied(record: Record) -> Record:
    """A caller's own record, with its values read as a file's are: NumPy's scalars, or numbers for ids."""
    if not isinstance(record, Record) or not all(isinstance(question, Question) for question in record.questions):
        raise InputError(f"Expected a wnenrich.Record with a list of wnenrich.Question, not {excerpt(record)}.")
    questions = [
        Question(
            _text(q.text, "question"),
            _label(q.id, "id"),
            None
            if q.answers is None
            else [Answer(_text(a.text, "answer"), _offset(a.answer_start)) for a in q.answers],
            bool(q.is_impossible),
            _label(q.source_id, "source_id"),
        )
        for q in record.questions
    ]
    return Record(_text(record.context, "context"), questions, _label(record.title, "title"))


def _plain(name: str) -> str:
    return re.sub(r"[\s_.\-\ufeff]", "", name).casefold()


def _find(keys: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    for name in names:
        matches = [key for key in keys if _plain(key) == name]
        if len(matches) > 1:  # As with "id" and "_id": the one that is spelled as documented wins.
            matches = [key for key in matches if re.fullmatch("[a-z]+(_[a-z]+)*", key)] or matches
        if len(matches) > 1:
            raise FieldError(f"both {excerpt(matches[0])} and {excerpt(matches[1])} name one field. Rename one")
        if matches:
            return matches[0]
    return None


def _question(item: dict[str, Any], keys: dict[str, Any], context: str) -> Question:
    text, name = item[keys["question"]], item.get(keys["id"])
    if type(text) is not str or type(name) is not str:
        text, name = _text(text, "question"), _text(name, "id")
    question = Question(text, name or None)
    if "question_z" in item and keys["source_id"] is not None:  # A file of ours, which says what its ids first were.
        question.source_id = _text(item[keys["source_id"]], "source_id")
    if keys["is_impossible"] is not None and _flag(item[keys["is_impossible"]]):
        question.is_impossible = True
        question.answers = []
    elif (given := item.get(keys["answer"])) is not None:
        answers = _answers(given, item.get(keys["answer_start"]))
        if keys["detected"] is not None:
            _place_detected(answers, _items(item[keys["detected"]]), context)
        question.answers = answers
        for answer in answers:
            if not answer.text.strip():  # A blank answer is no label, but an empty list says that there is no answer.
                question.answers = [answer for answer in answers if answer.text.strip()] or None
                break
    return question


def _answers(given: Any, start: Any) -> list[Answer]:
    if isinstance(given, dict):
        return _answers(_answer_text(given), given.get("answer_start")) if given else []
    answers: list[Answer] = []
    for item in given if isinstance(given, list) else (given,):
        if isinstance(item, dict):
            text, offset = _answer_text(item), item.get("answer_start")
        else:
            starts = _items(start)
            text, offset = item, starts[len(answers)] if len(answers) < len(starts) else None
        answers.append(Answer(text if type(text) is str else _text(text, "answer"), _offset(offset)))
    return answers


def _answer_text(answer: dict[str, Any]) -> Any:
    if "text" not in answer:
        raise FieldError(f"an answer has {', '.join(map(excerpt, answer)) or 'nothing'}, but no 'text'")
    return answer["text"]


def _place_detected(answers: list[Answer], detected: list[Any], context: str) -> None:
    """MRQA keeps inclusive spans apart from the answers, and some of them hold other text."""
    try:
        spans = [(int(start), int(end)) for entry in detected for start, end in entry["char_spans"]]
    except (TypeError, ValueError, KeyError, OverflowError):
        raise FieldError("each of 'detected_answers' needs 'char_spans', a list of [start, end]") from None
    for answer in answers:
        matches = (start for start, end in spans if start >= 0 and context[start : end + 1] == answer.text)
        answer.answer_start = next(matches, context.find(answer.text))


def cell_value(cell: str) -> Any:
    """The list or object that pandas or `datasets` printed into a table's cell, or else the cell's text."""
    if not re.fullmatch(r"""(\[\s*)?\{\s*['"].*[]}]|\[\s*(['"].*|[-\d\s,]*)\]""", cell.strip(), re.DOTALL):
        return cell
    # NumPy prints no commas, and Python would join the strings that then stand side by side.
    separated = _ITEM.sub(lambda item: item[1] + "," * bool(item[2]), cell.strip())
    try:
        return ast.literal_eval(_Unwrap().visit(ast.parse(separated, mode="eval")))
    except (SyntaxError, ValueError, TypeError, IndexError, MemoryError):
        raise FieldError(f"cannot read {excerpt(cell)} as a list of answers. Export the file as JSON Lines") from None


class _Unwrap(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:  # array([...], dtype=object)
        return node.args[0]


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any, field: str) -> str:
    if isinstance(value, str):
        return str(value)
    if value is None or (isinstance(value, Real) and value != value):  # pandas writes NaN for an empty cell.
        return ""
    if isinstance(value, Real) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    raise FieldError(f"the {field} is {excerpt(value)}, but must be text")


def _label(value: Any, field: str) -> str | None:
    return _text(value, field) or None


def _offset(value: Any) -> int | None:
    if type(value) is int and abs(value) < 2**62:
        return value
    text = _text(value, "answer_start").strip()
    if text.lower() in _NO_VALUE:
        return None
    if _GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text)
    if _NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return int(number)
    raise FieldError(f"the answer_start is {excerpt(value)}, but must be a whole number or be left out")


def _flag(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    text = _text(value, "is_impossible").strip().lower()
    if text not in _FLAGS and text not in _NO_VALUE:
        raise FieldError(f"is_impossible is {excerpt(value)}, but must be true or false")
    return _FLAGS.get(text, False)
