"""The units that tools count answer offsets in."""

from collections.abc import Callable, Iterable

import numpy as np

from wnenrich.formats.records import Answer, Record, units_differ
from wnenrich.toolkit.arrays import Array

CODE_POINTS = "code points"

# The width of each of a passage's code points, in each unit.
_WIDTHS: dict[str, Callable[[Array], Array]] = {
    "UTF-16 units": lambda codes: 1 + (codes > 0xFFFF),
    "UTF-8 bytes": lambda codes: 1 + (codes > 0x7F) + (codes > 0x7FF) + (codes > 0xFFFF),
    "CRLF as one character": lambda codes: 1 - ((codes == ord("\n")) & (np.append(0, codes[:-1]) == ord("\r"))),
}


def _converted(record: Record, unit: str) -> list[tuple[Answer, int]]:
    """The answers that have an offset, each with that offset in code points."""
    answers = [a for q in record.questions for a in q.answers or () if a.answer_start and a.answer_start > 0]
    if not answers or not units_differ(record.context):
        return []
    ends = _WIDTHS[unit](np.frombuffer(record.context.encode("utf-32-le"), np.uint32)).cumsum()
    return list(zip(answers, ends.searchsorted([a.answer_start or 0 for a in answers], "right").tolist(), strict=True))


def best_unit(records: Iterable[Record]) -> str:
    """The unit in which most answers verify; code points win a tie."""
    lead = dict.fromkeys([CODE_POINTS, *_WIDTHS], 0)
    for record in records:
        is_at = record.context.startswith
        for unit in _WIDTHS if units_differ(record.context) else ():
            for answer, start in _converted(record, unit):
                lead[unit] += is_at(answer.text, start) - is_at(answer.text, answer.answer_start)
    return max(lead, key=lead.__getitem__)


def to_code_points(record: Record, unit: str) -> None:
    for answer, start in _converted(record, unit):
        answer.answer_start = start
