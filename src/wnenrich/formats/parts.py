"""Where a large file of JSON Lines can be cut, so that its parts read alone as they would together."""

from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from wnenrich.formats.mapping import Mapper
from wnenrich.formats.report import Report
from wnenrich.formats.values import parse_json
from wnenrich.toolkit.errors import Error

_PART_BYTES = 16 << 20
_SEARCHED_BYTES = 1 << 20


def parts_of(path: Path, mapper: Mapper) -> list[range]:
    """Ranges of bytes, cut where the passage changes. There are none if the file is small, or cannot be cut."""
    size = path.stat().st_size
    count = size // _PART_BYTES
    if count < 2:
        return []
    try:
        with path.open("rb") as file:
            _passages_of_line(file, mapper)  # Or else it is one document, on many lines.
            cuts = [_cut_after(size * number // count, file, mapper) for number in range(1, count)]
    except (Error, OSError, ValueError, RecursionError):  # Reading it whole will say what is wrong, if anything is.
        return []
    return [range(*ends) for ends in pairwise(sorted({0, *cuts, size}))]


def _cut_after(place: int, file: BinaryIO, mapper: Mapper) -> int:
    file.seek(place)
    _whole_line(file)
    last: list[str] = []
    while (start := file.tell()) < place + _SEARCHED_BYTES:
        passages = _passages_of_line(file, mapper)
        if passages and last and passages[0] != last[-1]:
            return start
        last = passages or last
    raise ValueError("the passage does not change")


def _passages_of_line(file: BinaryIO, mapper: Mapper) -> list[str]:
    line = _whole_line(file).decode("utf-8-sig")
    rows = [] if line.isspace() else [("", parse_json(line))]
    return [record.context for record in mapper.records(rows, Report())]


def _whole_line(file: BinaryIO) -> bytes:
    if not (line := file.readline(_SEARCHED_BYTES)).endswith(b"\n"):
        raise ValueError("the line is too long, or is the last")
    return line
