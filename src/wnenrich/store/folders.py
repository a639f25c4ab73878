"""Which files of a folder are annotated, and whether any of them doubles another."""

import logging
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from wnenrich.formats.containers import is_saved_dataset, split_name
from wnenrich.store.origin import Origin
from wnenrich.store.schema import METADATA_KEY
from wnenrich.toolkit.files import files_under, name_skipped
from wnenrich.toolkit.outputs import FileKind

UNREADABLE = (pa.ArrowException, OSError, UnicodeError)
_log = logging.getLogger("wnenrich")


def _schema(path: Path) -> pa.Schema | None:
    try:
        return pq.read_schema(path) if path.is_file() else None
    except UNREADABLE:
        return None


def has_links(path: Path) -> bool:
    """Whatever its name, and even if another program has saved it since."""
    return (schema := _schema(path)) is not None and "context_z" in schema.names


def _has_settings(path: Path) -> bool:
    return (schema := _schema(path)) is not None and METADATA_KEY in (schema.metadata or {})


ANNOTATED_FILE = FileKind("an annotated Parquet file", _has_settings)


def annotated_under(folder: Path) -> list[Path]:
    """A Parquet file that is too damaged to tell counts as annotated, so that reading it fails aloud."""
    return [
        path
        for path in files_under(folder)
        if has_links(path) or (path.suffix.lower() == ".parquet" and _schema(path) is None)
    ]


def source_of(path: Path) -> Path | None:
    try:
        with pq.ParquetFile(path) as file:
            origin = Origin.read(file)
    except UNREADABLE:
        return None
    return origin.path(path) if origin else None


def first_passage(path: Path) -> str | None:
    try:
        with pq.ParquetFile(path) as file:
            return next((batch[0][0].as_py() for batch in file.iter_batches(1, columns=["context"])), None)
    except (*UNREADABLE, IndexError):
        return None


def name_unread(folder: Path, annotated: list[Path]) -> None:
    """Name the folder's files that are neither annotated nor the source of a file that is."""
    known = {path.resolve() for path in annotated} | set(map(source_of, annotated))
    stems = {(path.parent, path.name.rsplit(".", 2)[0]) for path in annotated if source_of(path) is None}
    others = [
        path
        for path in files_under(folder)
        if path.resolve() not in known
        and (path.parent, split_name(path)[0]) not in stems
        and not (is_saved_dataset(path.parent) and path.parent.resolve() in known)
    ]
    name_skipped(others, "files that are not annotated")


def warn_of_doubles(files: list[Path]) -> None:
    """A renamed or replaced source leaves its old output behind, which would be read beside the new one."""
    if len(files) < 2:
        return
    sources = {path: source_of(path) for path in files}
    gone = [path for path, source in sources.items() if source is not None and not source.exists()]
    if len(gone) < len(files):  # If all have gone, the folder has only been moved.
        for path in gone:
            _log.warning(f"{path} was made from {sources[path]}, which has gone. Remove it if it has a successor.")
    earlier: dict[object, Path] = {}
    for path in files:
        marks = [mark for mark in (sources[path], first_passage(path)) if mark is not None]
        if twin := next((earlier[mark] for mark in marks if mark in earlier), None):
            _log.warning(f"{path} has the source or the first passage of {twin}. If it repeats that file, remove one.")
        earlier |= dict.fromkeys(marks, path)
