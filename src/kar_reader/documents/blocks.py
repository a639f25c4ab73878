"""The blocks of a document, and finding them in plain text, Markdown and reStructuredText."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

HEADING, PARAGRAPH, ITEM, CODE, HEADER_ROW, ROW = range(6)

Range = tuple[int, int]


class Block(NamedTuple):
    """The characters `start` to `end` of its document. A heading has a `level`, and a table's row has `cells`."""

    kind: int
    start: int
    end: int
    level: int = 0
    cells: tuple[Range, ...] = ()


_LINE = re.compile(r"[^\n\r\f]*(?:\r\n|[\n\r\f])|[^\n\r\f]+")
_HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+(.*\S)")
_RULE = re.compile(r"""\s*([-=~^"'`#*+_])\1{2,}\s*""")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)]|#\.)[ \t]+(?:\[[ xX]\] )?")
_TABLE_RULE = re.compile(r"\s*[|+]?(?:\s*:?[-=]+:?\s*[|+])+(?:\s*:?[-=]+:?)?\s*")
_COLUMN_RULE = re.compile(r"\s*=+(?: +=+)+\s*")
_CELL = re.compile(r"(?:\\\||[^|\r\n])+|(?<=\|)(?<!\\\|)(?=\|)")  # Two pipes together hold an empty one.
# A link's definition, a directive's first line, or an option under one.
_NOT_TEXT = re.compile(r"\s*(?:\[[^\]^]+\]:\s+\S+.*|\.\. (?:(?:code|code-block)::.*|[\w-]+::)|\s:[\w-]+:(?: \S*)?)")
# A target, a substitution or an image, with all that is indented under it.
_NOT_TEXT_BELOW = re.compile(r"\s*\.\. (?:[_|]|image::)")


def text_blocks(text: str, is_markup: bool) -> list[Block]:
    return list(_Splitter(text, is_markup).blocks())


class _Splitter:
    """Plain text has paragraphs and lists. Markup also has headings, fences and tables."""

    def __init__(self, text: str, is_markup: bool) -> None:
        self._text, self._is_markup = text, is_markup
        self._lines = [line.span() for line in _LINE.finditer(text)]
        self._underlines: dict[str, int] = {}  # reStructuredText ranks them as they first occur.

    def _line(self, number: int) -> str:
        return self._text[slice(*self._lines[number])].rstrip() if number < len(self._lines) else ""

    def blocks(self) -> Iterator[Block]:
        number = 0
        while number < len(self._lines):
            if not self._line(number):
                number += 1
                continue
            found, number = (self._markup(number) if self._is_markup else None) or self._prose(number)
            yield from found

    def _prose(self, first: int) -> tuple[list[Block], int]:
        bullet, after = _BULLET.match(self._line(first)), first + 1
        while (line := self._line(after)) and not self._interrupts(line, after, bullet is not None):
            after += 1
        start = self._lines[first][0] + (bullet.end() if bullet else 0)
        return [self._trimmed(ITEM if bullet else PARAGRAPH, start, self._lines[after - 1][1])], after

    def _interrupts(self, line: str, number: int, in_list: bool) -> bool:
        if self._text[self._lines[number - 1][1] - 1] == "\f":
            return True
        if bullet := _BULLET.match(line):  # A wrapped sentence may go on with "12. ", but hardly with "1. ".
            return in_list or not bullet[0].strip()[0].isdigit() or bullet[0].strip()[:-1] == "1"
        starts_block = _HASHES.match(line) or _FENCE.match(line) or _RULE.fullmatch(line) or line.lstrip()[0] == "|"
        return self._is_markup and bool(starts_block)

    def _markup(self, number: int) -> tuple[list[Block], int] | None:
        """The blocks that start at this line and the line after them, unless it starts prose."""
        line, following, start = self._line(number), self._line(number + 1), self._lines[number][0]
        if hashes := _HASHES.match(line):
            end = start + hashes.start(2) + len(re.sub(r" #+$", "", hashes[2]))
            return [Block(HEADING, start + hashes.start(2), end, len(hashes[1]))], number + 1
        if (fence := _FENCE.match(line)) and not line.lstrip().startswith("~~~~"):  # So many tildes are a rule.
            return self._fenced(number, fence[1])
        if _COLUMN_RULE.fullmatch(line):
            return self._table_of_columns(number)
        if _is_table_rule(line) or ("|" in line and (line.lstrip()[0] == "|" or _is_table_rule(following))):
            return self._table(number)
        if _NOT_TEXT_BELOW.match(line):
            while self._line(number + 1)[:1].isspace():
                number += 1
            return [], number + 1
        if _RULE.fullmatch(line) or _NOT_TEXT.fullmatch(line):
            return [], number + 1
        if (rule := _RULE.fullmatch(following)) and (rule[1] in "=-" or len(following) >= len(line)):
            level = self._underlines.setdefault(rule[1], len(self._underlines) + 1)
            return [self._trimmed(HEADING, *self._lines[number])._replace(level=level)], number + 2
        return None

    def _fenced(self, number: int, fence: str) -> tuple[list[Block], int]:
        later = range(number + 1, len(self._lines))
        closing = next((n for n in later if self._line(n).strip().startswith(fence)), len(self._lines))
        return [self._trimmed(CODE, self._lines[number][1], self._lines[closing - 1][1])], closing + 1

    def _table(self, number: int) -> tuple[list[Block], int]:
        rows: list[Block] = []
        while "|" in (line := self._line(number)) or _is_table_rule(line):
            if not _is_table_rule(line):
                row = self._trimmed(ROW, *self._lines[number])
                cells = (
                    self._trimmed(ROW, *cell.span())[1:3] for cell in _CELL.finditer(self._text, row.start, row.end)
                )
                rows.append(row._replace(cells=tuple(cells)))
            elif len(rows) == 1:
                rows[0] = rows[0]._replace(kind=HEADER_ROW)
            number += 1
        return rows, number

    def _table_of_columns(self, number: int) -> tuple[list[Block], int]:
        """reStructuredText's simple table, whose rules mark its columns."""
        columns = [rule.start() for rule in re.finditer("=+", self._line(number))]
        rows: list[Block] = []
        while line := self._line(number := number + 1):
            start = self._lines[number][0]
            if not _COLUMN_RULE.fullmatch(line):
                edges = [start + min(column, len(line)) for column in [*columns, len(line)]]
                cells = tuple(self._trimmed(ROW, *cell)[1:3] for cell in pairwise(edges))
                rows.append(self._trimmed(ROW, start, start + len(line))._replace(cells=cells))
            elif len(rows) == 1:
                rows[0] = rows[0]._replace(kind=HEADER_ROW)
        return rows, number

    def _trimmed(self, kind: int, start: int, end: int) -> Block:
        text = self._text[start:end]
        start += len(text) - len(text.lstrip())
        return Block(kind, start, start + len(text.strip()))


def _is_table_rule(line: str) -> bool:
    return len(line) < 2000 and bool(_TABLE_RULE.fullmatch(line))
