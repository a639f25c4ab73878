"""A user's files and folders with their index, which may be kept in a file."""

import logging
import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from kar_reader.documents.files import Source, digest_of, find_sources, read_documents
from kar_reader.documents.index import PassageIndex
from wnenrich import InputError
from wnenrich.toolkit import FileKind, Output, PathLike, name_skipped

_log = logging.getLogger("kar_reader")


class Documents:
    """Files and folders, indexed once to be asked many times, from any thread. "-" is standard input.

    index: a file to keep the index in. It is used while the files are as they were, and else built again.
    """

    def __init__(
        self, paths: PathLike | Iterable[PathLike], *, index: PathLike | None = None, encoding: str = "utf-8"
    ) -> None:
        paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        sources, unknown = find_sources(paths, index)
        self.passages, skipped = _built(sources, encoding) if index is None else _kept(sources, encoding, index)
        name_skipped(unknown, "files of other kinds", _log.name)
        for reason in skipped:
            _log.warning(f"Skipped: {reason}")
        if not len(self.passages):
            raise InputError(f"There is no text to ask in {', '.join(map(str, paths)) or 'no files'}.")

    @property
    def files(self) -> list[str]:
        """Those that were read."""
        return [document.name for document in self.passages.documents]


def _built(sources: list[Source], encoding: str) -> tuple[PassageIndex, list[str]]:
    documents, skipped = read_documents(sources, encoding)
    return PassageIndex.of(documents), skipped


def _kept(sources: list[Source], encoding: str, index: PathLike) -> tuple[PassageIndex, list[str]]:
    if any(str(source.path) == "-" for source in sources):
        raise InputError("Standard input cannot be checked for changes, so it has no --index. Save it to a file.")
    if Path(index).is_dir():
        raise InputError(f"{index} is a folder. Name a file with --index.")
    output = Output(index, "", FileKind("an index of documents", _is_index))
    # PDF files that were skipped for want of their library are read once it is there.
    digest = digest_of(sources, f"{encoding} {find_spec('pypdf') is not None}")
    if output.path.is_file() and output.path.stat().st_size:
        passages, notes = PassageIndex.unpacked(output.path)
        if notes["digest"] == digest:
            return passages, notes["skipped"]
        _log.warning(f"The files have changed, so {index} is built again.")
    passages, skipped = _built(sources, encoding)
    if len(passages):
        output.write(passages.packed({"digest": digest, "skipped": skipped}))
    return passages, skipped


def _is_index(path: Path) -> bool:
    with path.open("rb") as file:
        return b"passage_index.npy" in file.read(100)
