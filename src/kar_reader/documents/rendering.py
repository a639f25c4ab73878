"""A passage as the reader sees it, without markup, and the way back to its document's own characters."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from kar_reader.data.sentences import sentence_around, sentence_ends
from kar_reader.documents.files import Document
from kar_reader.documents.html import INLINE_TAGS
from kar_reader.documents.passages import CELL, LABEL, VERBATIM, Piece

_TAGS = r"<!--[\s\S]{0,5000}?-->|</?[a-zA-Z][\w-]*(?:\s[^<>]*)?/?>|&\#?\w{1,30};"
# What stands in a group named `kept...` stays, and the rest of a match goes.
_MARKUP = {
    "html": re.compile(r"<(?P<unseen>script|style|svg)\b[\s\S]{0,100000}?</(?P=unseen)\s*>|" + _TAGS, re.IGNORECASE),
    "markup": re.compile(
        r"""\[?!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])(?:\]\([^()]*\))?  # an image or a badge
          | (?::[\w:-]+:)?`(?P<kept_title>[^`<]*[^`<\s])\s+<[^`>]+>`_{0,2}  # reStructuredText's link
          | (?::[\w:-]+:)?(?P<ticks>`{1,3})(?P<kept_code>[^`]+)(?P=ticks)_{0,2}
          | <(?P<kept_address>\w+://[^\s<>]+|[^\s<>@]+@[^\s<>]+)>
          | \[(?=[^\[\]]*\][(\[]) | \](?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])  # around a link's text
          | (?<![\w*])(?:\*{1,3}|~~)(?=\S) | (?<=\S)(?:\*{1,3}|~~)(?![\w*])
          | (?<!\w)(?P<bars>_{1,2})(?P<kept_stressed>[^\s_][^_\n]*)(?P=bars)(?![\w]|\.\w)
          | \\(?P<kept_escaped>[^\w\s]) | ^[ ]*(?:>[ ]?)+ | ^\.\.[ ][\w-]+:: | (?<=:):$ |"""
        + _TAGS,
        re.VERBOSE | re.MULTILINE,
    ),
}

_TAG_NAME = re.compile(r"</?(\w+)")
_INLINE = frozenset(INLINE_TAGS.split())
_LONGEST_MARK = 6  # Characters of markup that may stand inside an answer.

Run = tuple[str, int, int]  # Text, and the characters of the document that it stands for.


def _runs(document: Document, piece: Piece) -> Iterator[Run]:
    text, done = document.text, piece.start
    markup = None if piece.role == VERBATIM and document.format != "html" else _MARKUP.get(document.format)
    for found in markup.finditer(text, piece.start, piece.end) if markup else ():
        yield text[done : found.start()], done, found.start()
        if kept := next((name for name, value in found.groupdict().items() if value and name[:4] == "kept"), None):
            yield found[kept], *found.span(kept)
        elif found[0][0] == "&":
            yield html.unescape(found[0]), *found.span()
        elif found[0].lower().startswith("<br"):
            yield "\n", *found.span()
        elif (tag := _TAG_NAME.match(found[0])) and tag[1].lower() not in _INLINE and document.format == "html":
            yield "\n\n", *found.span()
        done = found.end()
    yield text[done : piece.end], done, piece.end


def plain_text(document: Document, piece: Piece) -> str:
    return "".join(text for text, _, _ in _runs(document, piece))


def html_text(source: str) -> str:
    """As a browser shows it, on one line."""
    return " ".join(plain_text(Document("", "html", source), Piece(CELL, 0, len(source), 0, 0)).split())


def _without_half_marks(text: str, start: int, end: int, gaps: list[tuple[int, int]]) -> tuple[int, int]:
    """A span with one end inside a link or a piece of code keeps only that part, and none keeps a link's address.

    `gaps` are the ranges of markup inside the span.
    """
    opened = None  # Where the text of an unclosed link or piece of code starts.
    for first, after in gaps:
        if set(text[first:after]).isdisjoint("`[]") and after - first <= _LONGEST_MARK:
            continue
        if opened is None and (text[first - 1].isspace() or text[first - 1] in '("'):
            opened = after
        elif opened is None or after - first > _LONGEST_MARK:
            return opened or start, first
        else:
            opened = None
    return opened or start, end


class Rendered:
    """Blank lines part the pieces, so that no answer runs from one into the next."""

    def __init__(self, document: Document, pieces: Sequence[Piece]) -> None:
        self.document, self.pieces = document, pieces
        self._runs: list[tuple[Run, Piece]] = []
        self._places: list[int] = []  # Where each run starts in `text`.
        parts, size = [], 0
        for piece in pieces:
            for run in _runs(document, piece):
                if run[0]:
                    self._runs.append((run, piece))
                    self._places.append(size)
                    parts.append(run[0])
                    size += len(run[0])
            parts.append(": " if piece.role == LABEL else "\n\n")
            size += len(parts[-1])
        self.text = "".join(parts).rstrip()

    def locate(self, start: int, end: int) -> tuple[Piece, int, int]:
        """From characters of `text` to the document's.

        A span that runs from a label into its cell keeps the cell.
        """
        first, last = bisect_right(self._places, start) - 1, bisect_left(self._places, end) - 1
        piece = self._runs[last][1]
        while self._runs[first][1] is not piece:
            first += 1
        start, end = self._in_document(first, start, True), self._in_document(last, end, False)
        if self.document.format == "markup":
            gaps = [(self._runs[run][0][2], self._runs[run + 1][0][1]) for run in range(first, last)]
            start, end = _without_half_marks(self.document.text, start, end, gaps)
        return piece, start, end

    def _in_document(self, number: int, place: int, is_start: bool) -> int:
        text, start, end = self._runs[number][0]
        if len(text) != end - start:  # An entity is taken whole.
            return start if is_start else end
        return start + min(max(place - self._places[number], 0), len(text))

    def sentence(self, piece: Piece, start: int, end: int) -> tuple[int, int]:
        """Around these characters of the document. A table's row is one sentence."""
        if piece.role in (LABEL, CELL):
            return piece.block_start, piece.block_end
        block, shift = self.document.text[piece.block_start : piece.block_end], piece.block_start
        first, last = sentence_around(block, sentence_ends(block), start - shift, end - shift)
        return first + shift, last + shift
