"""The index file: a WordNet database as arrays in a NumPy archive. docs/format.md lists them."""

import io
import zipfile
import zlib
from pathlib import Path

import numpy as np

from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.errors import InputError
from wnenrich.toolkit.files import DATA, PathLike
from wnenrich.toolkit.outputs import FileKind

FORMAT = 1
BUNDLED = DATA / "wordnet-3.0.npz"
CLASSES = "nvar"


def pack_lines(lines: list[str]) -> Array:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def unpack_lines(packed: Array) -> list[str]:
    return str(packed.data, "utf-8").split("\n") if len(packed) else []


def packed_index(arrays: dict[str, Array]) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, allow_pickle=False, format=np.array(FORMAT, "<i4"), **arrays)
    return packed.getvalue()


def _is_index(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {"format.npy", "synset_names.npy"} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False


INDEX_FILE = FileKind("a WordNet index", _is_index)


class Index:
    """An index file, held in memory and inflated one array at a time: most jobs need few of them."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        try:
            self._bytes = Path(path).read_bytes()
        except OSError as error:
            raise InputError(
                f"Cannot read the index {path}: {error.strerror}. `wnenrich build-index` makes one."
            ) from error
        if (found := int(self["format"])) > FORMAT:
            raise InputError(f"{path} has index format {found}; this release reads {FORMAT}. Upgrade wnenrich.")

    def __getitem__(self, name: str) -> Array:
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(self._bytes)) as archive:
                return archive[name]
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"{self.path} is damaged, or is not a wnenrich index. Make one with `wnenrich build-index`."
            ) from error

    def lines(self, name: str) -> list[str]:
        return unpack_lines(self[name])
