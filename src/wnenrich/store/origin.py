"""What an annotated file was made from, so that another source's file is never replaced by default."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import pyarrow.parquet as pq

from wnenrich.store import seal
from wnenrich.toolkit.files import STANDARD_STREAM, PathLike

KEY = "wnenrich.origin"


class Origin(msgspec.Struct):
    """`source` is relative to the annotated file's folder, so that the two can move together."""

    source: str
    fields: list[str]  # Those that the user named, as "context=text" or "keep=label".
    lacks: list[str] = []  # "question" and "answer", if the source gave none.

    @classmethod
    def of(cls, source: PathLike, target: Path, reading: Mapping[str, Any]) -> "Origin":
        named = [f"{field}={name}" for field, name in (reading.get("columns") or {}).items() if name is not None]
        named += [f"keep={name}" for name in reading.get("keep") or ()]
        if Path(source) == STANDARD_STREAM:
            return cls("-", sorted(named))
        relative = os.path.relpath(Path(source).parent.resolve() / Path(source).name, target.resolve().parent)
        return cls(os.fsencode(Path(relative).as_posix()).decode(errors="replace"), sorted(named))

    @classmethod
    def read(cls, file: pq.ParquetFile) -> "Origin | None":
        """None if the file does not say, or if another program has saved it since."""
        stored = (file.metadata.metadata or {}).get(KEY.encode())
        try:
            return msgspec.json.decode(stored, type=cls) if stored and seal.is_own(file) else None
        except (msgspec.DecodeError, UnicodeError):
            return None

    def footer(self) -> dict[str, str]:
        return {KEY: msgspec.json.encode(self).decode()}

    def path(self, annotated: Path) -> Path | None:
        return None if self.source == "-" else (annotated.resolve().parent / self.source).resolve()
