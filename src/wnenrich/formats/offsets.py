"""The units that tools count answer offsets in."""

from collections.abc import Callable

from wnenrich.formats.records import Record

CODE_POINTS = "code points"

Converter = Callable[[int], int]


def _encoded(text: str, encoding: str, unit: int) -> Converter | None:
    if text.isascii() or len(data := text.encode(encoding)) == len(text) * unit:
        return None
    return lambda offset: len(data[: offset * unit].decode(encoding, "ignore"))


def _crlf_as_one(text: str) -> Converter | None:
    if "\r" not in text:
        return None

    def convert(offset: int) -> int:
        found = text.find("\r\n")
        while 0 <= found < offset:
            offset += 1
            found = text.find("\r\n", found + 2)
        return offset

    return convert


# Each gives a passage's converter to code points, or None where the two agree.
CONVENTIONS: dict[str, Callable[[str], Converter | None]] = {
    CODE_POINTS: lambda text: None,
    "UTF-16 units": lambda text: _encoded(text, "utf-16-le", 2),
    "UTF-8 bytes": lambda text: _encoded(text, "utf-8", 1),
    "CRLF as one character": _crlf_as_one,
}


class Vote:
    """Finds the convention under which most answers verify; code points win a tie."""

    def __init__(self) -> None:
        self._lead = dict.fromkeys(CONVENTIONS, 0)

    def add(self, record: Record) -> None:
        text = record.context
        if text.isascii() and "\r" not in text:
            return
        for name, converter_for in CONVENTIONS.items():
            if convert := converter_for(text):
                for question in record.questions:
                    for answer in question.answers or ():
                        if (start := answer.answer_start) is not None and start > 0:
                            verifies = text.startswith(answer.text, convert(start))
                            self._lead[name] += verifies - text.startswith(answer.text, start)

    @property
    def winner(self) -> str:
        return max(self._lead, key=self._lead.__getitem__)


def to_code_points(record: Record, convention: str) -> None:
    if convert := CONVENTIONS[convention](record.context):
        for question in record.questions:
            for answer in question.answers or ():
                if answer.answer_start is not None and answer.answer_start > 0:
                    answer.answer_start = convert(answer.answer_start)
