"""Writing a file so that its name never holds half of one."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wnenrich.toolkit.errors import Error

PathLike = str | os.PathLike[str]
DATA = Path(__file__).parents[1] / "data"


def lasting(source: PathLike | None) -> str | None:
    """A name or a path, in a form that still holds after a change of directory."""
    if source is None:
        return None
    path = Path(source)
    return str(path.absolute()) if path.exists() or path.parent.is_file() else os.fspath(source)


def files_under(folder: Path) -> list[Path]:
    """In order of their names, and without hidden ones."""
    visible = (path for path in folder.rglob("*") if not any(p.startswith(".") for p in path.relative_to(folder).parts))
    return sorted(filter(Path.is_file, visible))


def _partial_prefix(target: Path) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}."


def remove_leftovers(target: Path) -> None:
    """Remove what killed writers of `target` left beside it."""
    for leftover in target.parent.glob(f"{_partial_prefix(target)}*.partial"):
        leftover.unlink(missing_ok=True)


@contextmanager
def write_whole(target: PathLike, *, inputs: tuple[PathLike, ...] = ()) -> Iterator[BinaryIO]:
    """Open a hidden file beside `target`, and rename it to `target` if the block succeeds.

    Refuses a target that is one of `inputs`, under any name.
    """
    try:
        path = Path(os.path.realpath(target))
        if path.exists():
            if not path.is_file():
                raise Error(f"Cannot write {target}: it is a folder or a device. Name a file.")
            if any(Path(source).exists() and path.samefile(source) for source in inputs):
                raise Error(f"Cannot write {target}: it is the input. Choose another name with -o.")
        partial = path.with_name(f"{_partial_prefix(path)}{os.urandom(4).hex()}.partial")
        file = partial.open("xb")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Error(
            f"Cannot write {target}: {error.strerror or error}. Choose a writable folder with room for it."
        ) from error
