"""Joining Parquet files into one, without decoding them, so that row groups can be encoded side by side.

pyarrow can join footers, but not move the offsets in them. A footer is a struct in Thrift's compact protocol.
"""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

_MAGIC = b"PAR1"
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
# Fields by their numbers in parquet.thrift, from the footer down: row groups, their columns, and a column's metadata.
_OFFSETS = {(4, 5), (4, 1, 2), (4, 1, 3, 9), (4, 1, 3, 11)}
_ORDINAL = (4, 7)

Field = tuple[int, ...]


def join_files(parts: Iterable[pa.Buffer], file: BinaryIO) -> None:
    """Each part is a whole file of one row group. The result has the first one's schema and keys."""
    joined, place = None, file.write(_MAGIC)
    for number, encoded in enumerate(parts):
        part = memoryview(encoded)
        footer_start = len(part) - 8 - int.from_bytes(part[-8:-4], "little")
        footer = bytes(part[footer_start:-8])
        if number:  # The first stays where it is.
            footer = b"".join(_moved(footer, place - len(_MAGIC), number))
        metadata = pq.read_metadata(pa.BufferReader(_MAGIC + footer + len(footer).to_bytes(4, "little") + _MAGIC))
        if joined is None:
            joined = metadata
        else:
            joined.append_row_groups(metadata)
        place += file.write(part[len(_MAGIC) : footer_start])
    assert joined is not None
    joined.write_metadata_file(ending := pa.BufferOutputStream())
    file.write(ending.getvalue()[len(_MAGIC) :])


def _moved(footer: bytes, distance: int, ordinal: int) -> Iterator[bytes]:
    """The pieces of the footer that its row group has as number `ordinal`, and `distance` bytes further on."""
    places: list[tuple[Field, int]] = []
    _skip(footer, 0, _STRUCT, (), places)
    done = 0
    for field, start in places:
        yield footer[done:start]
        doubled, done = _read_number(footer, start)  # The lowest bit is the sign.
        yield _written_number(2 * ordinal if field == _ORDINAL else doubled and doubled + 2 * distance)
    yield footer[done:]


def _skip(data: bytes, place: int, kind: int, field: Field, places: list[tuple[Field, int]]) -> int:
    """Returns where the value at `place` ends. Adds the places of the numbers in it that must change."""
    if kind in (_I16, _I32, _I64):
        if field in _OFFSETS or field == _ORDINAL:
            places.append((field, place))
        return _read_number(data, place)[1]
    if kind == _BINARY:
        return sum(_read_number(data, place))
    if kind == _LIST:
        count, item_kind = divmod(data[place], 16)
        count, place = _read_number(data, place + 1) if count == 15 else (count, place + 1)
        for _ in range(count):
            place = _skip(data, place, item_kind, field, places)
        return place
    if kind == _STRUCT:
        number = 0
        while data[place]:
            step, member_kind = divmod(data[place], 16)
            doubled, place = (2 * (number + step), place + 1) if step else _read_number(data, place + 1)
            number = doubled // 2
            place = _skip(data, place, member_kind, (*field, number), places)
        return place + 1
    return place + {_TRUE: 0, _FALSE: 0, _BYTE: 1, _DOUBLE: 8}[kind]


def _read_number(data: bytes, place: int) -> tuple[int, int]:
    """A number of seven bits a byte, and where it ends."""
    value = shift = 0
    while data[place] > 127:
        value, shift, place = value | (data[place] & 127) << shift, shift + 7, place + 1
    return value | data[place] << shift, place + 1


def _written_number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _written_number(value >> 7)
