"""From a file to its rows. Each container is read by its own library, and knows nothing of questions."""

import codecs
import csv
import gzip
import io
import json
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from wnenrich.formats import streams
from wnenrich.formats.names import Names
from wnenrich.formats.tables import HEADER_LINES, Rows, delimited_rows, sheet_rows, starts_as_table
from wnenrich.formats.values import FieldError, parse_json
from wnenrich.toolkit.errors import SettingsError
from wnenrich.toolkit.files import STANDARD_STREAM

LAYOUTS = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": None,  # Its first lines decide.
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
}
_PEEK = 1 << 16
_BATCH_ROWS = 1024


def split_name(path: Path) -> tuple[str, str]:
    """The file's name without its endings, and the ending that tells its layout."""
    inner = Path(path.stem) if path.suffix.lower() == ".gz" else path
    return inner.stem, inner.suffix.lower()


def unzipped_size(path: Path) -> int:
    """Roughly, for planning."""
    return path.stat().st_size * (4 if path.suffix.lower() == ".gz" else 1)


def is_saved_dataset(path: Path) -> bool:
    """Whether it is a folder from `Dataset.save_to_disk`."""
    return (path / "state.json").is_file() and (path / "dataset_info.json").is_file()


def read_rows(path: Path, layout: str | None, encoding: str, names: Names, part: range | None = None) -> Rows:
    """Each row's place, in words, and its value. `part` is the bytes to read as if they were the whole file."""
    if layout is not None and layout not in _TEXT_READERS | _BINARY_READERS:
        choices = ", ".join(_TEXT_READERS | _BINARY_READERS)
        raise SettingsError(f"There is no layout {layout!r}. Choose from: {choices}.")
    try:
        codec = codecs.lookup(encoding).name
        "".encode(codec)
    except LookupError:
        raise SettingsError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    try:
        if path.is_dir():
            yield from _dataset_rows(path, names)
            return
        with _opened(path, part) as file:
            ending = split_name(path)[1]
            if layout is None and path != STANDARD_STREAM and ending not in LAYOUTS:
                raise FieldError(
                    f"its name does not tell its layout. Give it one of the endings {' '.join(LAYOUTS)}, "
                    "or pass --layout"
                )
            layout = layout or LAYOUTS.get(ending)
            if layout in _BINARY_READERS:
                yield from _BINARY_READERS[layout](file, names)
            else:
                yield from _text_rows(file, layout, "utf-8-sig" if codec == "utf-8" else codec, names)
    except UnicodeError as error:
        raise FieldError(
            f"it is not {encoding.upper()} text ({getattr(error, 'reason', error)}). Save it as UTF-8, "
            "or name its encoding with --encoding (Windows programs write cp1252 or utf-16)"
            + ". If it is no text at all, pass --layout"
            * (path == STANDARD_STREAM)
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FieldError(f"it is cut short or is not gzipped ({error}). Copy it again") from None
    except OSError as error:
        raise FieldError(f"cannot read it: {error.strerror or error}. Check the path") from None


@contextmanager
def _opened(path: Path, part: range | None) -> Iterator[Any]:
    """As a file that can seek, which a pipe cannot."""
    if path == STANDARD_STREAM or path.is_fifo():
        with tempfile.TemporaryFile() as copy:
            with open(sys.stdin.fileno(), "rb", closefd=False) if path == STANDARD_STREAM else path.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            copy.seek(0)
            yield copy
    elif part is not None:
        with path.open("rb") as whole:
            whole.seek(part.start)
            yield io.BytesIO(whole.read(len(part)))
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file


def _text_rows(file: BinaryIO, layout: str | None, codec: str, names: Names) -> Rows:
    text = io.TextIOWrapper(file, codec)
    start = text.read(_PEEK)
    if "\0" in start[:4]:  # UTF-16 without a byte-order mark decodes as UTF-8, into nonsense.
        raise UnicodeError("it has null bytes")
    layout = layout or _layout_of(start, names)
    text.seek(0)
    # A line break inside a quoted cell is part of the passage, and answer offsets count it.
    text.reconfigure(newline="" if layout in ("csv", "raw-tsv") else None)
    return _TEXT_READERS[layout](text, names)


def _layout_of(start: str, names: Names) -> str:
    """For a .txt file and for standard input."""
    if "".join(start[:1000].split()).lstrip("[").startswith('{"'):
        return "json"
    return "csv" if names.named or starts_as_table(start.split("\n")[:HEADER_LINES], names) else "text"


def _json_rows(file: TextIO, names: Names) -> Rows:
    """One JSON document, or one on each line."""
    by_lines = False
    for number in count(1):
        if not (line := streams.json_line(file)):
            return
        line = line.removeprefix("\ufeff")  # Files joined with `cat` keep their marks.
        if not line or line.isspace():
            continue
        try:
            try:
                value, by_lines = parse_json(line), True
            except json.JSONDecodeError:
                if by_lines:
                    raise
                value = parse_json(streams.json_rest(line, file))
        except json.JSONDecodeError as error:
            place = f"line {number + (error.lineno - 1) * (not by_lines)}, column {error.colno}"
            raise FieldError(f"broken JSON at {place}: {error.msg}. Mend it there, or export it again") from None
        except UnicodeError:
            raise
        except ValueError as error:  # An integer of thousands of digits.
            raise FieldError(f"line {number}: {error}") from None
        del line
        yield f"line {number}" * by_lines, value


def _paragraph_rows(file: TextIO, names: Names) -> Rows:
    return (("", {names.named.get("context", "context"): text}) for text in streams.paragraphs(file))


def _parquet_batches(file: BinaryIO, names: Names) -> Iterator[Any]:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file, page_checksum_verification=True)
    return table.iter_batches(_BATCH_ROWS, columns=_wanted(table.schema_arrow.names, names), use_threads=False)


def _arrow_batches(file: BinaryIO, names: Names) -> Iterator[Any]:
    """Arrow has a format for files and one for streams, which `datasets` saves."""
    import pyarrow as pa

    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    reader = pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)
    for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
        batch.validate(full=True)  # There are no checksums, and a wrong offset would crash the process.
        wanted = batch.select(_wanted(batch.schema.names, names))
        yield from (wanted.slice(start, _BATCH_ROWS) for start in range(0, len(wanted), _BATCH_ROWS))


def _wanted(header: list[str], names: Names) -> list[str]:
    keys = names.of_row(header)
    return [name for name in header if keys.context is None or name in keys.read or name in keys.signature]


def _columnar_rows(file: BinaryIO, names: Names, batches: Callable[..., Iterator[Any]], kind: str) -> Rows:
    import pyarrow as pa

    try:
        rows = chain.from_iterable(batch.to_pylist() for batch in batches(file, names))
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise FieldError(f"it is damaged, or is not {kind} file ({error}). Copy it again") from None


def _dataset_rows(folder: Path, names: Names) -> Rows:
    if not is_saved_dataset(folder):
        raise FieldError("it is a folder. Name one file in it, or one split of a saved data set")
    try:
        state = json.loads((folder / "state.json").read_bytes())
        shards = [folder / entry["filename"] for entry in state["_data_files"]]
    except (ValueError, LookupError, TypeError):
        raise FieldError("its state.json is damaged. Save the data set again") from None
    for shard in shards:
        with shard.open("rb") as file:
            yield from ((f"{shard.name}, {place}", row) for place, row in _BINARY_READERS["arrow"](file, names))


_TEXT_READERS: dict[str, Callable[[TextIO, Names], Rows]] = {
    "json": _json_rows,
    "csv": delimited_rows,
    "raw-tsv": partial(delimited_rows, quoting=csv.QUOTE_NONE),
    "text": _paragraph_rows,
}
_BINARY_READERS: dict[str, Callable[[BinaryIO, Names], Rows]] = {
    "xlsx": sheet_rows,
    "parquet": partial(_columnar_rows, batches=_parquet_batches, kind="a Parquet"),
    "arrow": partial(_columnar_rows, batches=_arrow_batches, kind="an Arrow"),
}
