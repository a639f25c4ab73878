"""One reader for each kind of input file."""

import codecs
import csv
import gzip
import json
import stat
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, TextIO

from wnenrich.formats.fields import MAX_NESTING, FieldError, Fields, cell_value
from wnenrich.formats.records import Record
from wnenrich.toolkit.errors import InputError, SettingsError

LAYOUTS = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "text",
    ".parquet": "parquet",
}
_HEADER_LINES = 50


def split_name(path: Path) -> tuple[str, str]:
    """The file's name without its endings, and the ending that tells its layout."""
    inner = Path(path.stem) if path.suffix.lower() == ".gz" else path
    return inner.stem, inner.suffix.lower()


def read_layout(path: Path, layout: str | None, encoding: str, fields: Fields) -> Iterator[Record]:
    if layout is not None and layout not in (*_TEXT_READERS, "parquet"):
        raise SettingsError(f"There is no layout {layout!r}. Choose from json, csv, raw-tsv, text and parquet.")
    try:
        codec = codecs.lookup(encoding).name
        "".encode(codec)
    except LookupError:
        raise SettingsError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            raise InputError(f"{path} is a folder. Name one file in it.")
        layout = layout or LAYOUTS.get(split_name(path)[1])
        if layout is None:
            raise InputError(
                f"Cannot tell the layout of {path} from its name. "
                f"Give it one of the endings {' '.join(LAYOUTS)}, or pass --layout."
            )
        if layout == "parquet":
            yield from _parquet(path, fields)
            return
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        # A line break inside a quoted cell is part of the passage, and answer offsets count it.
        newline = "" if layout in ("csv", "raw-tsv") else None
        with opener(path, "rt", encoding="utf-8-sig" if codec == "utf-8" else codec, newline=newline) as file:
            yield from _TEXT_READERS[layout](file, fields)
        for field in sorted(fields.never_found):
            raise FieldError(f"it has no {fields.named[field]!r} to take the {field} from. Check that name")
    except FieldError as error:
        raise InputError(f"{path}: {error}.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.upper()} text ({getattr(error, 'reason', error)}). Save it as UTF-8, "
            "or name its encoding with --encoding (Windows programs write cp1252 or utf-16)."
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested over {MAX_NESTING} levels deep, which no known layout is.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is cut short or is not gzipped ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None


def _lines(file: TextIO) -> Iterator[str]:
    first = file.readline()
    if "\0" in first[:4]:  # UTF-16 without a byte-order mark decodes as UTF-8, into nonsense.
        raise UnicodeError("it has null bytes")
    return chain([first], file)


def _json(file: TextIO, fields: Fields) -> Iterator[Record]:
    """One JSON document, or one on each line."""
    decode = json.JSONDecoder(strict=False).decode
    whole_lines = False
    for number, line in enumerate(_lines(file), 1):
        line = line.removeprefix("\ufeff")  # Files joined with `cat` keep their marks.
        if not line or line.isspace():
            continue
        try:
            try:
                value = decode(line)
                whole_lines = True
            except json.JSONDecodeError:
                if whole_lines:
                    raise
                value = decode(line + file.read())
            del line
            yield from fields.records(value)
        except json.JSONDecodeError as error:
            place = f"line {number + (error.lineno - 1) * (not whole_lines)}, column {error.colno}"
            raise FieldError(f"broken JSON at {place}: {error.msg}. Mend it there, or export it again") from None
        except ValueError as error:  # An integer of thousands of digits.
            raise FieldError(f"line {number}: {error}") from None
        except FieldError as error:
            raise FieldError(f"line {number}, {error}" if whole_lines else str(error)) from None


def _csv(file: TextIO, fields: Fields, quoting: Any = csv.QUOTE_MINIMAL) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    lines = _lines(file)
    head = list(islice(lines, _HEADER_LINES))
    above, delimiter, header = _find_header(head, fields)
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:]) and not header[0].startswith(" ")
    header = [name.lstrip(" ") for name in header] if spaced else header
    keys = fields.keys(header)
    rows = csv.reader(
        chain(head[above:], lines), delimiter=delimiter, quoting=quoting, skipinitialspace=spaced, strict=True
    )
    line = above + 1
    try:
        fields.check_header(header, ["context", "question"])
        fewest = 1 + max(header.index(keys["context"]), header.index(keys["question"]))
        for cells in rows:
            if any(map(str.strip, cells)) and cells != header:
                if len(cells) < fewest or any(map(str.strip, cells[len(header) :])):
                    raise FieldError(
                        f"found {len(cells)} cells under {len(header)} headings. "
                        f"Put double quotes around text that holds a {delimiter!r} or a line break"
                    )
                row = dict(zip(header, cells + [""] * (len(header) - len(cells)), strict=False))
                if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                    raise csv.Error("it runs over both a tab and a line break, so it may have swallowed rows")
                if keys["answer"] is not None and row[keys["answer"]].lstrip().startswith(("[", "{")):
                    _read_lists(row, keys)
                yield fields.record(row, keys)
            line = above + rows.line_num + 1
    except csv.Error as error:
        raise FieldError(
            f"line {line}, a double quote is out of place ({error}). "
            "Put double quotes around that cell, and double the ones inside it; "
            "or, if the file never quotes its cells, pass --layout raw-tsv"
        ) from None
    except FieldError as error:
        raise FieldError(f"line {line}, {error}") from None


def _read_lists(row: dict[str, Any], keys: dict[str, Any]) -> None:
    """Parse an answer cell in brackets, unless it is a quotation from the passage, such as "[12]"."""
    if row[keys["answer"]] not in row[keys["context"]]:
        for key in filter(None, (keys["answer"], keys["answer_start"])):
            row[key] = cell_value(row[key])


def _find_header(head: list[str], fields: Fields) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and cells: the line that names the most fields."""
    best: tuple[int, str, list[str]] = (0, ",", [])
    best_score = (0, 0)
    for number, line in enumerate(head):
        for delimiter in ",\t;|":
            cells = next(csv.reader([line], delimiter=delimiter), [])
            keys = fields.keys(cells)
            if keys["context"] is not None and keys["question"] is not None:
                return number, delimiter, cells
            score = (sum(key is not None for key in keys.values()), len(cells) * (number == 0))
            if score > best_score:
                best, best_score = (number, delimiter, cells), score
    return best


def _text(file: TextIO, fields: Fields) -> Iterator[Record]:
    for blank, lines in groupby(_lines(file), lambda line: not line.strip()):
        if not blank:
            yield Record("".join(lines).removesuffix("\n"))


def _parquet(path: Path, fields: Fields) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            header = file.schema_arrow.names
            keys = fields.keys(header)
            fields.check_header(header, ["context"])
            if keys["question"] is None and keys["answer"] is not None:
                raise fields.missing("question", header)
            columns = [key for key in keys.values() if key is not None]
            batches = file.iter_batches(1024, columns=columns, use_threads=False)
            for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                try:
                    yield fields.record(row, keys)
                except FieldError as error:
                    raise FieldError(f"row {number}, {error}") from None
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{path} is damaged, or is not a Parquet file ({error}). Copy it again.") from None


_TEXT_READERS: dict[str, Callable[[TextIO, Fields], Iterator[Record]]] = {
    "json": _json,
    "csv": _csv,
    "raw-tsv": partial(_csv, quoting=csv.QUOTE_NONE),
    "text": _text,
}
