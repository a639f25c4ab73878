"""Writing and reading annotated files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from wnenrich.settings import Settings
from wnenrich.store import seal
from wnenrich.store.arrow import from_arrow, to_arrow
from wnenrich.store.folders import UNREADABLE, annotated_under, has_links, name_unread, warn_of_doubles
from wnenrich.store.origin import Origin
from wnenrich.store.pairs import Annotations, Pair
from wnenrich.store.row_groups import join_files
from wnenrich.store.schema import kept_types, schema_with, settings_of
from wnenrich.toolkit.errors import InputError
from wnenrich.toolkit.files import PathLike

Annotated = PathLike | Sequence[PathLike]
_FEW_VALUES = ("tags", "strengths", "supersenses")


def _leaves(path: str, kind: pa.DataType) -> Iterator[tuple[str, pa.DataType]]:
    if pa.types.is_list(kind):
        yield from _leaves(f"{path}.list.element", kind.value_type)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(f"{path}.{field.name}".lstrip("."), field.type)
    else:
        yield path, kind


def row_group_encoder(schema: pa.Schema, origin: Origin) -> Callable[[Annotations], pa.Buffer]:
    """For `write_row_groups`, from any thread. The encodings are the fastest that keep the file small."""
    ours = schema_with(settings_of(schema, "the output"))  # Kept fields get Parquet's defaults.
    leaves = dict(_leaves("", pa.struct(ours)))
    numbers = [path for path, kind in leaves.items() if pa.types.is_integer(kind)]
    coded = [path for path in leaves if path not in numbers and any(f"_{name}." in path for name in _FEW_VALUES)]

    def encode(annotations: Annotations) -> pa.Buffer:
        with pq.ParquetWriter(
            sink := pa.BufferOutputStream(),
            schema,
            use_dictionary=coded,
            column_encoding=dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
            compression={path: "none" if path in numbers + coded else "snappy" for path in leaves},
            write_statistics=False,
            write_batch_size=65536,
            write_page_checksum=True,
        ) as writer:
            writer.write_batch(to_arrow(annotations, schema))
            writer.add_key_value_metadata(origin.footer() | {seal.KEY: seal.BLANK})
        return sink.getvalue()

    return encode


def write_row_groups(file: BinaryIO, groups: Iterable[pa.Buffer]) -> None:
    join_files(groups, file)
    file.flush()
    seal.seal(Path(file.name))


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[pq.ParquetFile, Settings]]:
    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file, settings_of(file.schema_arrow, str(path))
    except UNREADABLE as error:
        raise InputError(
            f"{path} is not an annotated file, or is damaged or cut short. If it is your input, run "
            f"`wnenrich annotate` on it first; otherwise copy it again. ({str(error).strip()})"
        ) from None


def annotated_files(source: Annotated) -> list[Path]:
    """A folder stands for all the annotated files under it."""
    files = [file for path in _paths(source) for file in (annotated_under(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"{source} holds no annotated files. Make them with `wnenrich annotate`.")
    return files


def _paths(source: Annotated) -> list[Path]:
    return [Path(path) for path in ([source] if isinstance(source, str | os.PathLike) else source)]


def _files_to_read(source: Annotated) -> list[Path]:
    """Also says what a folder holds besides, or twice."""
    files = annotated_files(source)
    for folder in filter(Path.is_dir, _paths(source)):
        inside = [file for file in files if file.is_relative_to(folder)]
        name_unread(folder, inside)
        warn_of_doubles(inside)
    return files


def is_annotated(path: PathLike) -> bool:
    """Whether it is a Parquet file with links or a folder of them, as opposed to input yet to be annotated."""
    return any(map(has_links, annotated_under(Path(path)) if Path(path).is_dir() else [Path(path)]))


def read_settings(source: Annotated) -> Settings:
    """The settings that an annotated file was made with. Several files must agree on them."""
    found = []
    for path in (files := annotated_files(source)):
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
    read_settings(files := _files_to_read(source))
    return (batch for path in files for batch in _batches(path))


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    with _opened(path) as (file, settings):
        if seal.is_own(file) and not seal.is_intact(path):
            raise OSError("its checksum is wrong")
        if missing := [name for name in schema_with(settings).names if name not in file.schema_arrow.names]:
            raise InputError(f"{path} has no column {missing[0]!r}. Annotate its source again.")
        schema = schema_with(settings, kept_types(file.schema_arrow))
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, schema.names)
            if not table.schema.equals(schema):  # Polars, for one, saves lists as large lists.
                table = table.cast(schema)
            batches = table.replace_schema_metadata(schema.metadata).to_batches()  # Without the footer's keys.
            yield from (batch for batch in batches if batch.num_rows)


def read(source: Annotated) -> Iterator[Pair]:
    """The pairs of an annotated file, a folder or a list of them, in order. A passage's pairs share its `Text`.

    An id that an earlier file has used gets "@N" added, where N counts the files from 1.
    """
    files = _files_to_read(source)
    settings = read_settings(files)
    return (pair for annotations in _annotations(files) for pair in annotations.pairs(settings))


def read_flat(source: Annotated) -> Iterator[Annotations]:
    """As `read`, but as flat arrays, for programs that build batches and have no use for an object for each pair."""
    read_settings(files := _files_to_read(source))
    return _annotations(files)


def _annotations(files: list[Path]) -> Iterator[Annotations]:
    seen: set[str | None] = set()
    for number, path in enumerate(files, 1):
        for annotations in map(from_arrow, _batches(path)):
            for question in (q for record in annotations.records for q in record.questions) if len(files) > 1 else ():
                while question.id in seen:
                    question.id = f"{question.id}@{number}"
                seen.add(question.id)
            yield annotations
