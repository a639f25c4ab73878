"""Writing a file so that its name never holds half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wnenrich.errors import Error

PathLike = str | os.PathLike[str]
DATA = Path(__file__).parent / "data"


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
        partial = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.partial")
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
