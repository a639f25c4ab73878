"""Where a command's result goes, and which files it may replace."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from wnenrich.toolkit.errors import Error
from wnenrich.toolkit.files import STANDARD_STREAM, PathLike, refuse_input, write_whole
from wnenrich.toolkit.printing import printable


class FileKind(NamedTuple):
    """What a command writes. `recognises` says whether an existing file is one too."""

    description: str
    recognises: Callable[[Path], bool]
    is_text: bool = False


def text_with(description: str, mark: str) -> FileKind:
    """Text files that have `mark` near their start."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return mark.encode() in file.read(4096)

    return FileKind(description, recognises, is_text=True)


def names_folder(target: PathLike) -> bool:
    return os.fspath(target).endswith(("/", os.sep)) or Path(target).is_dir()


def make_folder(folder: PathLike) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"Cannot make the folder {folder}: {error.strerror}. Name a folder with -o.") from None


def check_target(target: PathLike, kind: FileKind, inputs: Iterable[PathLike] = (), force: bool = False) -> None:
    """Refuse to replace a file that is being read, or that is of another kind. An empty file holds nothing to lose."""
    path = Path(target)
    if path == STANDARD_STREAM:
        if not kind.is_text:
            raise Error(f"The result is {kind.description}, which cannot go to standard output. Name a file with -o.")
        return
    try:
        if force or not path.is_file():
            return
        refuse_input(target, inputs)
        is_ours = not path.stat().st_size or kind.recognises(path)
    except OSError as error:
        raise Error(f"Cannot write {target}: {error.strerror or error}. Choose another name with -o.") from None
    if not is_ours:
        raise Error(
            f"Cannot write {target}: it exists, and is not {kind.description}. "
            "Choose another name with -o, or pass --force to replace it."
        )


class Output:
    """A result's destination, checked before the work begins: a file, a folder to put `name` in, or "-"."""

    def __init__(
        self, target: PathLike, name: str, kind: FileKind, *, inputs: Iterable[PathLike] = (), force: bool = False
    ) -> None:
        self._in_folder, self._force = names_folder(target), force
        self.path = Path(target, name) if self._in_folder else Path(target)
        check_target(self.path, kind, inputs, force)
        if not self._in_folder and not self.path.parent.is_dir():
            raise Error(f"Cannot write {target}: there is no folder {self.path.parent}. Make it first.")

    @property
    def is_file(self) -> bool:
        return self.path != STANDARD_STREAM

    def write(self, content: bytes) -> None:
        if not self.is_file:
            sys.stdout.flush()
            sys.stdout.buffer.write(printable(content.decode()).encode() if sys.stdout.isatty() else content)
            sys.stdout.flush()
            return
        if self._in_folder:
            make_folder(self.path.parent)
            if not self._force and self.path.is_file() and self.path.read_bytes() not in (content, b""):
                raise Error(
                    f"Cannot write {self.path}: it holds a result from another source, or other settings. "
                    "Name a file with -o, or pass --force to replace it."
                )
        with write_whole(self.path) as file:
            file.write(content)
