"""Finding files, and writing one so that its name never holds half of it."""

import logging
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wnenrich.toolkit.errors import Error

PathLike = str | os.PathLike[str]
STANDARD_STREAM = Path("-")
DATA = Path(__file__).parents[1] / "data"
_MOST_NAMED = 20


def absolute_if_path(source: PathLike | None) -> str | None:
    """A name or a path, in a form that still holds after a change of directory."""
    if source is None:
        return None
    path = Path(source)
    return str(path.absolute()) if path.exists() or path.parent.is_file() else os.fspath(source)


def files_under(folder: Path) -> list[Path]:
    """In order of their names, without hidden ones, and each once however many links lead to it."""
    found: dict[Path, Path] = {}
    visited: set[Path] = set()

    def visit(parent: Path) -> None:
        visited.add(parent.resolve())
        for path in sorted(parent.glob("[!.]*"), key=lambda path: (path.is_symlink(), path)):
            if path.is_file():
                found.setdefault(path.resolve(), path)
            elif path.is_dir() and path.resolve() not in visited:
                visit(path)

    visit(folder)
    return sorted(found.values())


def name_skipped(paths: Sequence[Path], why: str, logger: str = "wnenrich") -> None:
    if paths:
        more = f" and {len(paths) - _MOST_NAMED:,} more" * (len(paths) > _MOST_NAMED)
        logging.getLogger(logger).warning("Skipped %s: %s%s", why, ", ".join(map(str, paths[:_MOST_NAMED])), more)


def refuse_input(target: PathLike, inputs: Iterable[PathLike]) -> None:
    if Path(target).exists() and any(Path(source).exists() and Path(target).samefile(source) for source in inputs):
        raise Error(f"Cannot write {target}: it is the input. Choose another name with -o, or pass --force.")


def _partial_prefix(target: Path) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}."


def remove_leftovers(target: Path) -> None:
    """Remove what killed writers of `target` left beside it."""
    for leftover in target.parent.glob(f"{_partial_prefix(target)}*.partial"):
        leftover.unlink(missing_ok=True)


@contextmanager
def write_whole(target: PathLike, *, inputs: tuple[PathLike, ...] = ()) -> Iterator[BinaryIO]:
    """Open a hidden file beside `target`, and rename it to `target` if the block succeeds.

    A replaced file keeps its permissions. Refuses a target that is one of `inputs`, under any name.
    """
    try:
        path = Path(os.path.realpath(target))
        if path.exists() and not path.is_file():
            raise Error(f"Cannot write {target}: it is a folder or a device. Name a file.")
        refuse_input(target, inputs)
        partial = path.with_name(f"{_partial_prefix(path)}{os.urandom(4).hex()}.partial")
        file = partial.open("xb")
        try:
            with file:
                if path.exists():  # Private from the start, and writable until it is whole.
                    partial.chmod(path.stat().st_mode & 0o777 | 0o600)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Error(
            f"Cannot write {target}: {error.strerror or error}. Choose a writable folder with room for it."
        ) from error
