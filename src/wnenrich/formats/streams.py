"""Reading text in pieces, so that one endless passage is refused before it fills the memory."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TextIO

from wnenrich.formats.records import MAX_CHARACTERS
from wnenrich.toolkit.errors import LimitError

_PIECE = 1 << 20
_JSON_QUOTE = re.compile(r'"(?<!\\")')
_BLANK_LINES = re.compile(r"\n\s*\n")


def too_long() -> LimitError:
    return LimitError(f"it has a text of over {MAX_CHARACTERS:,} characters, which is the limit. Split that")


def _line_blocks(file: TextIO) -> Iterator[str]:
    while block := file.read(_PIECE):
        rest = file.readline(MAX_CHARACTERS)
        if len(rest) == MAX_CHARACTERS:
            raise too_long()
        yield block + rest


def lines(file: TextIO) -> Iterator[str]:
    """With their own line ends."""
    return chain.from_iterable(io.StringIO(block, newline="") for block in _line_blocks(file))


def paragraphs(file: TextIO) -> Iterator[str]:
    """The runs of lines that are not blank."""
    begun: list[str] = []
    size = 0
    for block in _line_blocks(file):
        # Each block follows a line end, which is put back so that a blank line at its start is seen.
        first, *others = _BLANK_LINES.split("\n" + block)
        begun.append(first.removesuffix("\n"))
        if (size := size + len(first)) > MAX_CHARACTERS:
            raise too_long()
        if others:
            yield from filter(str.strip, [_paragraph(begun), *others[:-1]])
            begun, size = ["\n" + others[-1].removesuffix("\n")] * bool(others[-1]), len(others[-1])
    yield from filter(str.strip, [_paragraph(begun)])


def _paragraph(parts: list[str]) -> str:
    text = "".join(parts)[1:]
    before, _, last_line = text.rpartition("\n")
    return before if last_line.isspace() else text


def json_line(file: TextIO) -> str:
    """A line of JSON may be a whole data set, so the limit is on the strings in it."""
    line = file.readline(_PIECE)
    return line if len(line) < _PIECE or line.endswith("\n") else _gathered(line, file.readline, "\n")


def json_rest(begun: str, file: TextIO) -> str:
    return _gathered(begun, file.read, None)


def _gathered(begun: str, read: Callable[[int], str], end: str | None) -> str:
    pieces, since_quote = [begun], 0
    while piece := read(_PIECE):
        is_escaped = pieces[-1].endswith("\\")
        since_quote = 0 if _JSON_QUOTE.search(piece, is_escaped) else since_quote + len(piece)
        if since_quote > MAX_CHARACTERS:
            raise too_long()
        pieces.append(piece)
        if end and piece.endswith(end):
            break
    return "".join(pieces)
