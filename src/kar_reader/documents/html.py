"""The blocks of an HTML page, at their places in its source."""

import re
from html.parser import HTMLParser

from kar_reader.documents.blocks import CODE, HEADER_ROW, HEADING, ITEM, PARAGRAPH, ROW, Block, Range

INLINE_TAGS = (
    "a abbr b bdi br cite code del dfn em font i img ins kbd mark q s samp small span strong sub sup time tt u var wbr"
)
_UNSEEN = ("script", "style", "template", "svg", "nav", "noscript")
_KINDS = {"li": ITEM, "pre": CODE, "title": HEADING} | {f"h{level}": HEADING for level in range(1, 7)}


def html_blocks(text: str) -> list[Block]:
    parser = _Parser(text)
    parser.feed(text)
    parser.close()
    parser.end_block()
    parser.end_row()
    return parser.blocks


class _Parser(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__(convert_charrefs=False)
        self.blocks: list[Block] = []
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._inline = set(INLINE_TAGS.split())
        self._unseen = 0
        self._tag = ""  # That of the block being read.
        self._range: Range | None = None
        self._cells: list[Range] | None = None
        self._is_header = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self._inline:
            return
        self._unseen += tag in _UNSEEN
        if self._cells is not None and tag not in ("td", "th", "tr", "table"):  # A cell stays one block.
            return
        self.end_block()
        self._tag = tag if tag in _KINDS or self._tag != "li" else "li"
        if tag in ("tr", "table"):
            self.end_row()
            self._cells = [] if tag == "tr" else None
            self._is_header = True
        elif tag in ("td", "th") and self._cells is not None:
            self._cells.append((self._offset(), self._offset()))
            self._is_header &= tag == "th"

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN))
        if tag not in self._inline and (self._cells is None or tag in ("td", "th", "tr", "table")):
            self.end_block()
            self._tag = ""
            if tag in ("tr", "table"):
                self.end_row()

    def handle_data(self, data: str) -> None:
        if not self._unseen and data.strip():
            start = self._offset() + len(data) - len(data.lstrip())
            self._range = (self._range[0] if self._range else start, start + len(data.strip()))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As browsers read "<![...>". The base class asserts that it knows the keyword."""
        return self.parse_bogus_comment(i)

    def handle_entityref(self, name: str) -> None:
        self._reference(f"&{name}")

    def handle_charref(self, name: str) -> None:
        self._reference(f"&#{name}")

    def _reference(self, written: str) -> None:
        self.handle_data(written + ";" * self._text.startswith(";", self._offset() + len(written)))

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def end_block(self) -> None:
        if self._range and self._cells:
            self._cells[-1] = self._range
        elif self._range:
            level = int(self._tag[1]) if re.fullmatch(r"h\d", self._tag) else 0
            self.blocks.append(Block(_KINDS.get(self._tag, PARAGRAPH), *self._range, level))
        self._range = None

    def end_row(self) -> None:
        if cells := self._cells:
            self.blocks.append(
                Block(HEADER_ROW if self._is_header else ROW, cells[0][0], cells[-1][1], 0, tuple(cells))
            )
        self._cells = None
