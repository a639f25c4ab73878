"""Grouping a document's blocks into the passages that are searched and read."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from kar_reader.data.sentences import sentence_ends
from kar_reader.documents.blocks import CODE, HEADER_ROW, HEADING, PARAGRAPH, ROW, Block
from kar_reader.documents.files import Document

_SHORT, _FULL, _LONGEST = 200, 700, 1600  # Characters: too few to stand alone, enough, and the most in one block.
_MOST_HEADINGS = 3
_LONGEST_CONTEXT = 300

PROSE, VERBATIM, CONTEXT, LABEL, CELL = range(5)


class Piece(NamedTuple):
    """Characters of a document, within the block from `block_start` to `block_end`. A label is a column's name."""

    role: int
    start: int
    end: int
    block_start: int
    block_end: int

    @classmethod
    def of(cls, block: Block, role: int) -> "Piece":
        end = min(block.end, block.start + _LONGEST_CONTEXT) if role == CONTEXT else block.end
        return cls(role, block.start, end, block.start, end)


def passages_of(document: Document) -> Iterator[list[Piece]]:
    """Each starts with its headings. A list, a table or code also follows the paragraph that leads into it."""
    headings: list[Block] = []
    lead: list[Piece] = []
    header: Block | None = None
    body: list[Piece] = []
    context: list[Piece] = []
    is_heading_read = True
    for block in (part for whole in _without_lone_headers(document.blocks()) for part in _cut(whole, document.text)):
        size = sum(piece.end - piece.start for piece in body)
        joins = size < _SHORT or (block.kind != PARAGRAPH and size < _FULL)
        if body and (
            block.kind in (HEADING, HEADER_ROW, ROW) or not joins or size + block.end - block.start > _LONGEST
        ):
            yield context + body
            body = []
        if block.kind == HEADING:
            if not is_heading_read and block.level <= headings[-1].level:
                yield [Piece.of(headings[-1], PROSE)]
            headings = [*(heading for heading in headings if heading.level < block.level), block]
            lead, header, is_heading_read = [], None, False
            continue
        if not body:
            context = [Piece.of(heading, CONTEXT) for heading in headings[-_MOST_HEADINGS:]]
            context += lead if block.kind != PARAGRAPH else []
        is_heading_read = True
        if block.kind == HEADER_ROW:
            header = block
        elif block.kind == ROW:
            yield context + _cells(block, header)
        else:
            header = None
            body.append(Piece.of(block, VERBATIM if block.kind == CODE else PROSE))
        if block.kind == PARAGRAPH:
            lead = [_last_sentence(block, document.text)] if document.text[block.end - 1] == ":" else []
    if body or not is_heading_read:
        yield context + body if body else [Piece.of(headings[-1], PROSE)]


def _without_lone_headers(blocks: list[Block]) -> Iterator[Block]:
    """A header is read only as the labels of its rows, so one that has none must be a row itself."""
    for block, following in zip_longest(blocks, blocks[1:]):
        is_lone = block.kind == HEADER_ROW and (following is None or following.kind != ROW)
        yield block._replace(kind=ROW) if is_lone else block


def _cells(row: Block, header: Block | None) -> list[Piece]:
    """Each after its column's name, as in a form."""
    pieces = []
    for cell, name in zip_longest(row.cells, header.cells[: len(row.cells)] if header else ()):
        if cell[0] < cell[1]:
            if header and name and name[0] < name[1]:
                pieces.append(Piece(LABEL, name[0], name[1], header.start, header.end))
            pieces.append(Piece(CELL, cell[0], cell[1], row.start, row.end))
    return pieces


def _last_sentence(block: Block, text: str) -> Piece:
    start = block.start + sentence_ends(text[block.start : block.end])[-2]
    return Piece.of(block._replace(start=max(start, block.end - _LONGEST_CONTEXT)), CONTEXT)


def _cut(block: Block, text: str) -> Iterator[Block]:
    """A long block in even parts, between sentences or else between lines or words."""
    start = block.start
    if block.cells and block.end - start > 2 * _LONGEST:  # Such a table lays out a page.
        yield from (part for cell in block.cells for part in _cut(Block(PARAGRAPH, *cell), text))
        return
    while (left := block.end - start) > _LONGEST and not block.cells:
        size = left // -(-left // _LONGEST)
        ahead = text[start : start + min(size + _SHORT, _LONGEST)]
        ends = [sentence_ends(ahead)[-2], ahead.rfind("\n"), ahead.rfind(" ")]
        cut = next((end for end in ends if end > size // 3), len(ahead))
        tag = ahead.rfind("<", 0, cut)
        end = start + (tag if tag > max(size // 3, ahead.rfind(">", 0, cut)) else cut)  # Never inside a tag.
        yield block._replace(start=start, end=end)
        start = end
    if start < block.end:
        yield block._replace(start=start)
