"""Writing and reading annotated files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from wnenrich.errors import InputError
from wnenrich.files import PathLike
from wnenrich.settings import Settings
from wnenrich.store.arrow import from_arrow
from wnenrich.store.pairs import Pair
from wnenrich.store.schema import SCHEMA, settings_of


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


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[pq.ParquetFile, Settings]]:
    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file, settings_of(file.schema_arrow, str(path))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{path} is damaged or cut short, or is not Parquet ({str(error).strip()}). "
            "Copy it again, or make it with `wnenrich annotate`."
        ) from None


def is_annotated(path: PathLike) -> bool:
    """Whether the file is Parquet with links in it, as opposed to an input that has yet to be annotated."""
    try:
        return "context_z" in pq.read_schema(path).names
    except (pa.ArrowException, OSError, UnicodeError):
        return False


def read_settings(path: PathLike) -> Settings:
    """The settings that an annotated file was made with."""
    with _opened(path) as (_, settings):
        return settings


def read_batches(path: PathLike) -> Iterator[pa.RecordBatch]:
    """The rows of an annotated file, as Arrow batches with verified checksums."""
    with _opened(path) as (file, _):
        if missing := [name for name in SCHEMA.names if name not in file.schema_arrow.names]:
            raise InputError(f"{path} has no column {missing[0]!r}. Annotate its source again.")
        rows = 0
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, SCHEMA.names)
            table.validate(full=True)
            if not table.schema.equals(SCHEMA):  # Polars, for one, saves lists as large lists.
                table = table.cast(SCHEMA)
            rows += table.num_rows
            yield from (batch for batch in table.to_batches() if batch.num_rows)
        if rows != file.metadata.num_rows:
            raise OSError("rows are missing")


def read(path: PathLike) -> Iterator[Pair]:
    """The pairs of an annotated file, in order. The pairs of one passage share its `Text`."""
    settings = read_settings(path)
    return (pair for batch in read_batches(path) for pair in from_arrow(batch).pairs(settings))
