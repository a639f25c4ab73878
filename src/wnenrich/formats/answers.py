"""A row's answers, in whichever shape it has them."""

import re
from itertools import zip_longest
from typing import Any

from wnenrich.formats.cells import unpacked
from wnenrich.formats.names import Keys, Names, plain
from wnenrich.formats.records import Answer, scored_words
from wnenrich.formats.report import excerpt, listed
from wnenrich.formats.values import MISSING, FieldError, as_list, as_offset, as_text, transposed

NO_ANSWER_MARKS = ("CANNOTANSWER", "ANSWERNOTFOUND")
_RANGE = re.compile(r"(\d{1,9}):(\d{1,9})")


def read_answers(row: dict[str, Any], keys: Keys, passage: str, names: Names) -> list[Answer] | None:
    """None if the row is unlabelled, and an empty list if it says that there is no answer."""
    get: Any = row.get
    given, start, end = get(keys.answer), get(keys.answer_start), get(keys.answer_end)
    if keys.verdict is not None:
        if (verdict := row[keys.verdict]) in ("reject", "ignore"):
            return None
        if verdict != "accept" and "answer" not in names.named:  # The row only looks like Prodigy's.
            given = verdict
    if isinstance(given, str):
        if keys.ranges is not None and keys.ranges == keys.answer:
            return [_span(first, after, passage) for first, after in _RANGE.findall(given)] if given.strip() else None
        given = _cell(given, start, passage)
    if given is None and end is None:
        return None
    if type(given) is list and not given and keys.detected is None:
        return None if keys.task is not None else []  # Label Studio lists no annotations for a task that is not done.
    if type(given) is list and len(given) > 1 and start is None and _is_span(given):
        # Two numbers are a span in a field for one answer, and two answers in the field for several.
        given = given if len(given) == 2 and plain(str(keys.answer)) == "answers" else [given]
    answers = _answers(given, start, end, passage, names)
    if keys.detected is not None:
        _place_detected(answers, _detected_spans(unpacked(row[keys.detected]), names), passage)
    for answer in answers:
        if not answer.text.strip():
            return [answer for answer in answers if answer.text.strip()] or None
    return answers or ([] if isinstance(given, dict) or given == [] else None)


def _cell(cell: str, start: Any, passage: str) -> Any:
    """What a string stands for. The passage tells a list from the quotation "[12]", and a gap from the word "NA"."""
    stripped = cell.strip()
    if stripped in MISSING:
        return cell if re.search(rf"(?<!\w){re.escape(stripped)}(?!\w)", passage, re.I * (cell == "None")) else None
    if not stripped.startswith(("[", "{")):
        return cell
    start = unpacked(start)
    quoted = cell in passage and not isinstance(start, list) and (stripped != "[]" or as_offset(start) is not None)
    return cell if quoted else unpacked(cell)


def _answers(given: Any, start: Any, end: Any, passage: str, names: Names) -> list[Answer]:
    if type(given) is dict:
        return _from_object(given, passage, names)
    if type(given) is list and len(given) == 1 and type(given[0]) is dict:
        return _from_object(given[0], passage, names)
    starts, ends = as_list(unpacked(start)), as_list(unpacked(end))
    items = as_list(given) or [None] * len(ends)
    if len(items) == len(starts) == 1 and not ends:
        return _item(items[0], starts[0], None, passage, names)
    parallel = zip_longest(items, starts[: len(items)], ends[: len(items)])
    return [answer for item, start, end in parallel for answer in _item(item, start, end, passage, names)]


def _item(item: Any, start: Any, end: Any, passage: str, names: Names) -> list[Answer]:
    if isinstance(item, dict):
        return _from_object(item, passage, names)
    if isinstance(item, list):
        return [_span(item[0], item[1], passage)] if _is_span(item) else _answers(item, start, end, passage, names)
    text = item if type(item) is str else as_text(item, "answer")
    if not text and end is not None:
        return [_span(start, end, passage)]
    return [Answer(text, as_offset(start, passage, text))]


def _from_object(answer: dict[str, Any], passage: str, names: Names) -> list[Answer]:
    keys = names.of_answer(answer)
    get: Any = answer.get
    text, start = get(keys.answer), get(keys.answer_start)
    if type(text) is type(start) is list and len(text) == len(start) == 1 and keys.answer_end is None:
        text, start = text[0], start[0]
    if type(text) is str and type(start) is int and text and 0 <= start < 2**62:  # By far the commonest.
        return [Answer(text, start)]
    if keys.answer is not None or (keys.answer_start is not None and keys.answer_end is not None):
        return _answers("" if text is None else text, start, get(keys.answer_end), passage, names) or (
            [] if isinstance(text, list) or start == [] else [Answer("")]
        )
    if keys.children is not None:
        if get(keys.verdict):
            return []
        inner = [item for item in as_list(answer[keys.children]) if _may_hold_answers(item, names)]
        answers = _answers(inner, None, None, passage, names)
        # Typed text beside a marked span is a comment.
        return [found for found in answers if found.answer_start is not None] or answers
    if answer:
        raise FieldError(f"an answer has {listed(answer)}, but neither a 'text' nor a 'start' and an 'end'")
    return []


def _may_hold_answers(item: Any, names: Names) -> bool:
    """Label Studio keeps choices, ratings and relations among its spans."""
    if not isinstance(item, dict):
        return True
    keys = names.of_answer(item)
    return bool(keys.children or keys.answer or keys.answer_start)


def _is_span(item: list[Any]) -> bool:
    """[start, end], perhaps with a label after them."""
    labelled = len(item) == 3 and isinstance(item[2], str)
    return (len(item) == 2 or labelled) and type(item[0]) is type(item[1]) is int and item[0] < item[1]


def _span(start: Any, end: Any, passage: str) -> Answer:
    first, after = as_offset(start, passage), as_offset(end, passage)
    if first is None or after is None or max(first, after) < 0:
        return Answer("")
    if not 0 <= first <= after <= len(passage):
        raise FieldError(
            f"the span {first} to {after} is not inside its passage of {len(passage):,} characters. "
            "Spans count characters; give the answer's text if yours count something else"
        )
    return Answer(passage[first:after], first)


def _detected_spans(detected: Any, names: Names) -> list[tuple[str, int, int]]:
    """Each span's text, start and end. MRQA keeps them apart from the answers, and its ends are inclusive."""
    spans = []
    try:
        for entry in _objects(detected):
            keys = names.of_answer(entry)
            for span in _objects(entry[keys.spans]):
                own = names.of_answer(span) if isinstance(span, dict) else None
                start, end = (span[own.answer_start], span[own.answer_end]) if own else span
                spans.append((str(entry.get(keys.answer)), int(start), int(end) + 1))
    except (TypeError, ValueError, KeyError, OverflowError):
        raise FieldError(f"the detected answers, {excerpt(detected)}, need 'char_spans' of [start, end]") from None
    return spans


def _place_detected(answers: list[Answer], spans: list[tuple[str, int, int]], passage: str) -> None:
    """Each answer takes the first span that holds its text or, failing that, the first that was detected for it."""
    marked = [
        (text, Answer(passage[start:end], start)) for text, start, end in spans if 0 <= start < end <= len(passage)
    ]
    holding = {span.text: span for _, span in reversed(marked)}
    detected_for = {text.casefold(): span for text, span in reversed(marked)}
    is_placed = False
    for answer in answers:
        if (span := holding.get(answer.text) or detected_for.get(answer.text.casefold())) is None:
            continue
        answer.answer_start = span.answer_start
        if answer.text.casefold() in span.text.casefold():
            is_placed = True
        elif scored_words(span.text) == scored_words(answer.text):  # So no score changes.
            answer.text, is_placed = span.text, True
    if marked and not is_placed:
        answers.append(marked[0][1])


def _objects(value: Any) -> list[Any]:
    """Hugging Face turns a list of objects into an object of lists."""
    is_columns = isinstance(value, dict) and all(isinstance(column, list) for column in value.values())
    return transposed(value) if is_columns and value else as_list(value)
