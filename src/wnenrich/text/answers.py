"""Finding each answer in its passage, and the tokens that cover it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from wnenrich.formats.records import Answer, Record
from wnenrich.formats.report import Report, excerpt
from wnenrich.text.tokens import Tokens


def align_answers(records: list[Record], tokens: Tokens, report: Report) -> None:
    """Set the three positions of every answer. Text i of `tokens` is the passage of record i."""
    offsets = tokens.offsets.tolist()
    all_starts, all_ends = tokens.starts.data, tokens.ends.data
    for record, begin, end in zip(records, offsets, offsets[1:], strict=False):
        passage, starts, ends = record.context, all_starts[begin:end], all_ends[begin:end]
        for question in record.questions:
            for answer in question.answers or ():
                start = answer.answer_start
                if start is None or start < 0 or not passage.startswith(answer.text, start):
                    start = _repair(answer, passage, starts, ends, question.id, report)
                    if start is None:
                        answer.answer_start = answer.first_token = answer.last_token = None
                        continue
                # Tokens hold no whitespace, so whitespace at the answer's edges selects none.
                first, last = bisect_right(ends, start), bisect_left(starts, start + len(answer.text)) - 1
                if first <= last:
                    answer.answer_start, answer.first_token, answer.last_token = start, first, last
                else:
                    answer.answer_start = answer.first_token = answer.last_token = None
                    report.note("unplaced", f"{excerpt(answer.text)} of question {excerpt(question.id)} is blank")


def _repair(
    answer: Answer, passage: str, starts: Sequence[int], ends: Sequence[int], name: str | None, report: Report
) -> int | None:
    """The occurrence nearest to the given offset: whole tokens first, the earlier on a tie."""
    text, given = answer.text, answer.answer_start
    what = f"{excerpt(text)} of question {excerpt(name)}"
    places = []
    place = passage.find(text)
    while place >= 0:
        places.append(place)
        place = passage.find(text, place + 1)
    if not places:
        report.note("unplaced", f"{what} is not in its passage")
        return None

    def inside_token(position: int) -> bool:
        token = bisect_right(ends, position)
        return token < len(starts) and starts[token] < position

    whole = [place for place in places if not inside_token(place) and not inside_token(place + len(text))]
    best = min(whole or places, key=lambda place: abs(place - (given or 0)))
    example = f"{what} is at {best}, " + ("and had no offset" if given is None else f"not {given}")
    report.note("moved", example)
    if len(whole or places) > 1:
        report.note("guessed", example)
    return best
