"""The index file: a WordNet database as arrays in a NumPy archive. docs/format.md lists them."""

import io
import zipfile
from pathlib import Path

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, offsets_of
from wnenrich.toolkit.errors import InputError, check_format
from wnenrich.toolkit.files import DATA, PathLike
from wnenrich.toolkit.outputs import FileKind

FORMAT = 1
BUNDLED = DATA / "wordnet-3.0.npz"
CLASSES = "nvar"
MAX_DEPTH = 100

_MAX_ARRAY_BYTES = 1 << 28
# Release 0.1.0 wrote none of these, and the paper's rule needs none.
_LATER_ARRAYS = ("tag_counts", "supersenses", "depths", "hyponym_totals", "offset_gaps", "pointer_counts")


def pack_lines(lines: list[str]) -> Array:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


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


class IndexFile:
    """An index, held in memory and inflated one array at a time: most jobs need few of them.

    Kernels do not check bounds, so each array is checked here against what its reader expects.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = path
        try:
            self._bytes = Path(path).read_bytes()
        except OSError as error:
            raise InputError(
                f"Cannot read the index {path}: {error.strerror}. `wnenrich build-index` makes one."
            ) from error
        found = self._array("format")
        self.check(found.ndim == 0, "format")
        check_format(path, found.item(), FORMAT)
        with zipfile.ZipFile(io.BytesIO(self._bytes)) as archive:
            self.is_complete = any(f"{name}.npy" in archive.namelist() for name in _LATER_ARRAYS)

    def numbers(self, name: str, length: int | None = None, below: int = 2**31) -> Array:
        """An array of `length` numbers from 0 to `below`, as int32."""
        if name in _LATER_ARRAYS and not self.is_complete:
            raise InputError(
                f"{self.path} was made by an earlier release, and serves only the paper's rule. "
                f"Make it again with: wnenrich build-index DATABASE -o {self.path}"
            )
        values = self._array(name)
        self.check(values.ndim == 1 and length in (None, len(values)), name)
        self.check(not len(values) or 0 <= int(values.min()) <= int(values.max()) < below, name)
        return values.astype(np.int32, copy=False)

    def rows(self, counts: str, values: str, length: int | None = None, below: int | None = None) -> Ragged:
        """`length` rows of numbers under `below`, which by default is the number of rows."""
        lengths = self.numbers(counts, length)
        found = self.numbers(values, int(lengths.sum(dtype=np.int64)), len(lengths) if below is None else below)
        return Ragged(offsets_of(lengths), found)

    def text(self, name: str) -> str:
        try:
            return self._array(name).tobytes().decode()
        except UnicodeError:
            raise self._damaged(name) from None

    def lines(self, name: str, length: int | None = None) -> list[str]:
        lines = text.split("\n") if (text := self.text(name)) else []
        self.check(length in (None, len(lines)), name)
        return lines

    def check(self, is_sound: bool, name: str) -> None:
        if not is_sound:
            raise self._damaged(name)

    def _array(self, name: str) -> Array:
        try:
            with zipfile.ZipFile(io.BytesIO(self._bytes)) as archive, archive.open(f"{name}.npy") as member:
                # Reading to the end verifies the checksum.
                values = np.lib.format.read_array(io.BytesIO(member.read(_MAX_ARRAY_BYTES)))
        except Exception as error:  # Between them, zipfile and NumPy raise a dozen kinds on bad bytes.
            raise self._damaged(name) from error
        self.check(values.dtype.kind in "iu", name)
        return values

    def _damaged(self, name: str) -> InputError:
        return InputError(
            f"{self.path} is damaged, or is not a wnenrich index: its array {name!r} is missing or wrong. "
            "Make one with `wnenrich build-index`."
        )
