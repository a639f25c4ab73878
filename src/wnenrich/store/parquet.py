"""Writing and reading annotated files."""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from wnenrich.settings import Settings
from wnenrich.store import seal
from wnenrich.store.arrow import from_arrow
from wnenrich.store.pairs import Pair
from wnenrich.store.schema import SCHEMA, settings_of
from wnenrich.toolkit.errors import InputError
from wnenrich.toolkit.files import PathLike, files_under

Annotated = PathLike | Sequence[PathLike]
ANNOTATED_NAME = re.compile(r"\.chi\d+\.parquet$")


def _leaves(path: str, kind: pa.DataType) -> Iterator[tuple[str, pa.DataType]]:
    if pa.types.is_list(kind):
        yield from _leaves(f"{path}.list.element", kind.value_type)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(f"{path}.{field.name}".lstrip("."), field.type)
    else:
        yield path, kind


def write_batches(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """One row group a batch. The encodings are the fastest that keep the file small."""
    leaves = dict(_leaves("", pa.struct(schema)))
    numbers = [path for path, kind in leaves.items() if pa.types.is_integer(kind)]
    tags = [path for path in leaves if "_tags." in path]
    with (
        pa.OSFile(file.name, "w") as sink,  # Each write through the Python object would wait for the GIL.
        pq.ParquetWriter(
            sink,
            schema,
            use_dictionary=tags,
            column_encoding=dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
            compression={path: "none" if path in numbers + tags else "snappy" for path in leaves},
            write_statistics=False,
            write_batch_size=65536,
            write_page_checksum=True,
        ) as writer,
    ):
        for batch in batches:
            writer.write_batch(batch)
        writer.add_key_value_metadata({seal.KEY: seal.BLANK})
    seal.seal(Path(file.name))


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[pq.ParquetFile, Settings]]:
    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file, settings_of(file.schema_arrow, str(path))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{path} is not an annotated file, or is damaged or cut short. If it is your input, run "
            f"`wnenrich annotate` on it first; otherwise copy it again. ({str(error).strip()})"
        ) from None


def _files(source: Annotated) -> list[Path]:
    """A folder stands for its NAME.chiN.parquet files or, if it has none, for all its Parquet files."""
    files = []
    for path in map(Path, [source] if isinstance(source, str | os.PathLike) else source):
        inside = [file for file in files_under(path) if file.suffix == ".parquet"] if path.is_dir() else [path]
        files += [file for file in inside if ANNOTATED_NAME.search(file.name)] or inside
    if not files:
        raise InputError(f"{source} holds no annotated files. Make them with `wnenrich annotate`.")
    return files


def is_annotated(path: PathLike) -> bool:
    """Whether it is a Parquet file with links or a folder of them, as opposed to input yet to be annotated."""
    try:
        return "context_z" in pq.read_schema(_files(path)[0]).names
    except (InputError, pa.ArrowException, OSError, UnicodeError):
        return False


def read_settings(source: Annotated) -> Settings:
    """The settings that an annotated file was made with. Several files must agree on them."""
    found = []
    for path in (files := _files(source)):
        with _opened(path) as (_, settings):
            found.append(settings)
        if different := settings.differences(found[0]):
            raise InputError(
                f"{path} and {files[0]} differ in {', '.join(different)}, so they are not one data set. "
                "Annotate them with the same options, or keep them in separate folders."
            )
    return found[0]


def read_batches(source: Annotated) -> Iterator[pa.RecordBatch]:
    """The rows of an annotated file, a folder or a list of them, as Arrow batches with verified checksums."""
    read_settings(source)
    return (batch for path in _files(source) for batch in _batches(path))


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    with _opened(path) as (file, _):
        if not seal.is_intact(path):
            raise OSError("its checksum is wrong")
        if missing := [name for name in SCHEMA.names if name not in file.schema_arrow.names]:
            raise InputError(f"{path} has no column {missing[0]!r}. Annotate its source again.")
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, SCHEMA.names)
            if not table.schema.equals(SCHEMA):  # Polars, for one, saves lists as large lists.
                table = table.cast(SCHEMA)
            yield from (batch for batch in table.to_batches() if batch.num_rows)


def read(source: Annotated) -> Iterator[Pair]:
    """The pairs of an annotated file, a folder or a list of them, in order. A passage's pairs share its `Text`.

    An id that an earlier file has used gets "@N" added, where N counts the files from 1.
    """
    return _pairs(_files(source), read_settings(source))


def _pairs(files: list[Path], settings: Settings) -> Iterator[Pair]:
    seen: set[str] = set()
    for number, path in enumerate(files, 1):
        for pair in (pair for batch in _batches(path) for pair in from_arrow(batch).pairs(settings)):
            if len(files) > 1 and (name := pair.id) is not None:
                while name in seen:
                    name += f"@{number}"
                seen.add(name)
                pair = pair if name == pair.id else dataclasses.replace(pair, id=name)
            yield pair
