"""The tokens that cover each answer."""

from bisect import bisect_left, bisect_right

from wnenrich.formats.records import Record
from wnenrich.formats.report import Report, excerpt
from wnenrich.text.tokens import Tokens


def align_answers(records: list[Record], tokens: Tokens, report: Report) -> None:
    """Set the tokens of every answer that has an offset. Text i of `tokens` is the passage of record i."""
    offsets = tokens.offsets.tolist()
    all_starts, all_ends = tokens.starts.data, tokens.ends.data
    for record, begin, end in zip(records, offsets, offsets[1:], strict=False):
        starts, ends = all_starts[begin:end], all_ends[begin:end]
        for question in record.questions:
            for answer in question.answers or ():
                if (start := answer.answer_start) is None:
                    continue
                # Tokens hold no whitespace, so whitespace at the answer's edges selects none.
                first, last = bisect_right(ends, start), bisect_left(starts, start + len(answer.text)) - 1
                if first <= last:
                    answer.first_token, answer.last_token = first, last
                else:
                    answer.answer_start = None
                    report.note("unplaced", f"{excerpt(answer.text)} of question {excerpt(question.id)} is blank")
