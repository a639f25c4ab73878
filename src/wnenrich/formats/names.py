"""The names that fields go by, and the tools whose exports have names of their own."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from wnenrich.formats.report import excerpt, listed
from wnenrich.formats.values import FieldError
from wnenrich.toolkit.errors import SettingsError

RENAMABLE = ("context", "question", "id", "title", "answer", "answer_start", "answer_end")
_MOST_REMEMBERED = 1000

# Each field's names, best first. Case, spaces, dots, hyphens and underscores do not count.
ROW_NAMES = {
    "context": "context",
    "question": "question",
    "id": "id qid",
    "title": "title",
    "answer": "answers answer answer_text answers.text",
    "answer_start": "answer_start answer_starts answers.answer_start",
    "answer_end": "answer_end answer_ends answers.answer_end",
    "is_impossible": "is_impossible",
    "questions": "qas questions",
    "children": "data paragraphs",
}
ANSWER_NAMES = {
    "answer": "text texts span_text answer_text answer input_text",
    "answer_start": "answer_start answer_starts start span_start start_offset",
    "answer_end": "answer_end end span_end end_offset",
    "children": "result value",
    "verdict": "was_cancelled",
    "spans": "char_spans",
}


class Export(NamedTuple):
    """An object that has all the keys of `signature` takes `names` ahead of the usual ones."""

    signature: str
    names: dict[str, str]
    unused: str = ""  # Keys that are not worth telling the user about.


_TEXT_COLUMNS = "tokens tags starts ends heads z hops kinds strengths supersenses"
_OWN_FIELDS = {"id", "source_id", "question", "answers", *(f"question_{name}" for name in _TEXT_COLUMNS.split())}
_MRQA = {"id": "qid", "detected": "detected_answers"}  # Its `id` is the source data set's, and need not be unique.
EXPORTS = {
    "Label Studio JSON": Export("data annotations", {"answer": "annotations", "task": "data", "children": ""}),
    "Prodigy": Export("text spans answer", {"answer": "spans", "verdict": "answer"}),
    "Prodigy, with no span marked": Export("_task_hash answer", {"answer": "spans", "verdict": "answer"}),
    "NewsQA": Export("answer_char_ranges", {"answer": "answer_char_ranges", "ranges": "answer_char_ranges"}),
    "MRQA": Export("detected_answers", _MRQA, "question_tokens context_tokens"),
    "MRQA, without answers": Export("qid question_tokens", _MRQA, "question_tokens context_tokens"),
    "MRQA's passages": Export("context_tokens qas", {}, "context_tokens"),
    "wnenrich's passages": Export("context_z", {}, " ".join(f"context_{name}" for name in _TEXT_COLUMNS.split())),
    "wnenrich's questions": Export(
        "question_z source_id", {"source_id": "source_id"}, " ".join(f"question_{n}" for n in _TEXT_COLUMNS.split())
    ),
}


class Keys(Struct, gc=False):
    """The key that holds each field in one object, or None."""

    context: str | None = None
    question: str | None = None
    id: str | None = None
    title: str | None = None
    answer: str | None = None
    answer_start: str | None = None
    answer_end: str | None = None
    is_impossible: str | None = None
    questions: str | None = None  # A list of questions on one passage.
    children: str | None = None  # Articles or paragraphs; in an answer, the answers proper.
    task: str | None = None  # An object that holds the row's own fields.
    verdict: str | None = None  # Says whether the labels were thrown out.
    detected: str | None = None  # Spans that are kept apart from the answers.
    spans: str | None = None
    ranges: str | None = None  # Answers spelled "56:66|70:74".
    source_id: str | None = None
    kept: dict[str, str] = {}
    unread: tuple[str, ...] = ()
    signature: tuple[str, ...] = ()  # The keys by which the export was known, if its names depend on them.

    @property
    def read(self) -> list[str]:
        return list(dict.fromkeys([*(key for key in astuple(self) if isinstance(key, str)), *self.kept.values()]))


class Names:
    """Finds the fields among an object's keys, with the user's own names ahead of all others."""

    def __init__(self, columns: Mapping[str, str | None], keep: Iterable[str] = ()) -> None:
        if unknown := set(columns) - set(RENAMABLE):
            raise SettingsError(f"There is no field {min(unknown)!r}. Choose from: {', '.join(RENAMABLE)}.")
        self.named = {field: name for field, name in columns.items() if name is not None}
        asked = [keep] if isinstance(keep, str) else keep
        self.keep = {"kept_" * is_reserved(name) + name: name for name in asked}  # By the name that each will have.
        self.unread: dict[str, None] = {}
        self._rows: dict[tuple[str, ...], Keys] = {}
        self._answers: dict[tuple[str, ...], Keys] = {}

    def of_row(self, row: Iterable[str]) -> Keys:
        """For an article, a paragraph, a question or a table's header. Notes the keys that nothing reads."""
        if (found := self._rows.get(keys := tuple(row))) is None:
            found = self.match(keys)
            if len(self._rows) < _MOST_REMEMBERED:
                self._rows[keys] = found
                self.unread |= dict.fromkeys(found.unread)
        return found

    def of_answer(self, answer: Iterable[str]) -> Keys:
        if (found := self._answers.get(keys := tuple(answer))) is None:
            names = {field: names.split() for field, names in ANSWER_NAMES.items()}
            for field in self.named.keys() & {"answer_start", "answer_end"}:
                names[field].insert(0, self.named[field])
            found = Keys(**_find_all(_by_plain_name(keys), names))
            if len(self._answers) < _MOST_REMEMBERED:
                self._answers[keys] = found
        return found

    def match(self, keys: Iterable[str]) -> Keys:
        present = _by_plain_name(keys)
        exports = [e for e in EXPORTS.values() if all(plain(key) in present for key in e.signature.split())]
        names = {field: names.split() for field, names in ROW_NAMES.items()}
        for export in exports:
            names |= {field: own.split() for field, own in export.names.items()}
        # A column that the user gave to one field is no other's.
        taken = {plain(name) for name in self.named.values()}
        names = {
            field: [name for name in own if plain(name) not in taken or field in ("ranges", "questions")]
            for field, own in names.items()
        }
        found = Keys(**_find_all(present, names | {field: [name] for field, name in self.named.items()}))
        found.kept = {new: key for new, name in self.keep.items() if (key := _find(present, [name])) is not None}
        marks = {plain(key) for export in exports if export.names for key in export.signature.split()}
        found.signature = tuple(key for mark in marks for key in present[mark])
        unused = {plain(key) for export in exports for key in export.unused.split()} | {"", "version", "header"}
        others = [key for name, own in present.items() if name not in unused for key in own if key not in found.read]
        if found.source_id is not None:  # A file of ours has no other fields than those that were kept.
            found.kept |= {key: key for key in others}
        else:
            found.unread = tuple(others)
        return found

    def missing(self, field: str, keys: Iterable[str]) -> FieldError:
        return FieldError(
            f"found {listed(keys) or 'nothing'}, but no {self.named.get(field, field)!r}. "
            f"If it has another name, give that with {option_for(field)}"
        )


def is_reserved(name: str) -> bool:
    """Whether an annotated question has a field of its own by this name."""
    return name in _OWN_FIELDS


def option_for(field: str) -> str:
    return f"--{field.replace('_', '-')}-column"


def plain(name: str) -> str:
    return re.sub(r"[\s_.\-\ufeff]", "", name).casefold()


def _by_plain_name(keys: Iterable[str]) -> dict[str, list[str]]:
    present: dict[str, list[str]] = {}
    for key in keys:
        present.setdefault(plain(key), []).append(key)
    return present


def _find_all(present: dict[str, list[str]], names: dict[str, list[str]]) -> dict:
    return {field: _find(present, own) for field, own in names.items()}


def _find(present: dict[str, list[str]], names: list[str]) -> str | None:
    for name in names:
        matches = present.get(plain(name), [])
        if len(matches) > 1:  # As with "id" and "_id": the one that is spelled as asked wins.
            matches = [key for key in matches if key == name] or matches
        if len(matches) > 1:
            raise FieldError(f"both {excerpt(matches[0])} and {excerpt(matches[1])} name one field. Rename one")
        if matches:
            return matches[0]
    return None
