"""A checksum of a whole file, kept in its footer.

Parquet's own checksums cover neither page headers nor the footer, and one flipped bit in those can
change what is read.
"""

import re
import zlib
from pathlib import Path
from typing import BinaryIO

import pyarrow.parquet as pq

KEY = "wnenrich.seal"
BLANK = "crc32:--------"

_SEAL = re.compile(re.escape(KEY.encode()) + rb"..crc32:(.{8})", re.DOTALL)


def _measure(file: BinaryIO) -> tuple[int, bytes, bytes] | None:
    """Where the seal's digits are, what they say, and what they should."""
    end = file.seek(-8, 2)
    left = footer_start = file.seek(max(0, end - int.from_bytes(file.read(4), "little")))
    footer = file.read()
    if not (seal := _SEAL.search(footer)):
        return None
    checksum = file.seek(0)
    while left > 0 and (block := file.read(min(left, 1 << 20))):
        checksum, left = zlib.crc32(block, checksum), left - len(block)
    checksum = zlib.crc32(footer[: seal.start(1)] + footer[seal.end(1) :], checksum)
    return footer_start + seal.start(1), seal[1], b"%08x" % checksum


def seal(path: Path) -> None:
    with path.open("r+b") as file:
        if found := _measure(file):
            file.seek(found[0])
            file.write(found[2])


def is_own(file: pq.ParquetFile) -> bool:
    """Whether it has a seal that was made for it.

    pyarrow copies a footer's keys into the schema of a table that it reads, so a seal in the schema is another file's.
    """
    return KEY.encode() in (file.metadata.metadata or {}) and KEY.encode() not in (file.schema_arrow.metadata or {})


def is_intact(path: Path) -> bool:
    with path.open("rb") as file:
        found = _measure(file)
    return found is None or found[1] == found[2]
