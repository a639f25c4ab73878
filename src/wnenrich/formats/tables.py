"""Tables with a header: delimited text, and Excel's sheets."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, TextIO

from wnenrich.formats import streams
from wnenrich.formats.names import Names
from wnenrich.formats.records import MAX_CHARACTERS
from wnenrich.formats.report import excerpt
from wnenrich.formats.values import FieldError

Rows = Iterator[tuple[str, Any]]

HEADER_LINES = 50
_DELIMITERS = ",\t;|"
_LONGEST_HEADER = 100_000
_COLUMN_NAME = re.compile(r"\"?[\w .#:/()-]{0,40}\"?")


def _best_header(candidates: Iterable[tuple[Any, list[str]]], names: Names) -> tuple[Any, list[str]]:
    """Of rows with their places: the first that names a passage and a question, or else the one that names most."""
    best: tuple[Any, list[str]] = (None, [])
    best_score, top = (-1, 0), None
    for place, cells in candidates:
        keys = names.match(cells)
        if keys.context is not None and (keys.question is not None or keys.questions is not None):
            return place, cells
        top = place[0] if top is None else top
        score = (len(keys.read), len(cells) * (place[0] == top))
        if score > best_score:
            best, best_score = (place, cells), score
    return best


def _delimited_header(head: list[str], names: Names) -> tuple[tuple[int, str], list[str]]:
    """The header's line number and delimiter, and its cells."""
    candidates = (
        ((number, delimiter), next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter)))
        for number, line in enumerate(head)
        if line.strip()
        for delimiter in _DELIMITERS
    )
    place, header = _best_header(candidates, names)
    return place or (0, ","), header


def starts_as_table(head: list[str], names: Names) -> bool:
    """Whether a text's first line is a header that we know, or has short names over lines with as many tabs."""
    lines = [line for line in head if line.strip()][:3]
    header = _delimited_header(lines[:1], names)[1]
    if len(header) > 1 and all(map(_COLUMN_NAME.fullmatch, header)) and len(names.match(header).read) > 1:
        return True
    first, *others = [line.rstrip("\r\n").split("\t") for line in lines] or [[]]
    is_header = sum(map(bool, first)) > 1 and all(map(_COLUMN_NAME.fullmatch, first))
    return is_header and bool(others) and all(len(cells) == len(first) for cells in others)


def delimited_rows(file: TextIO, names: Names, quoting: Any = csv.QUOTE_MINIMAL) -> Rows:
    csv.field_size_limit(max(MAX_CHARACTERS, csv.field_size_limit()))
    lines = streams.lines(file)
    head = list(islice(lines, HEADER_LINES))
    (above, delimiter), header = _delimited_header(head, names)
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:]) and not header[0].startswith(" ")
    header = [name.lstrip(" ") for name in header] if spaced else header
    keys = names.match(header)
    fewest = 1 + max((header.index(key) for key in (keys.context, keys.question) if key is not None), default=0)
    rows = csv.reader(
        chain(head[above + 1 :], lines), delimiter=delimiter, quoting=quoting, skipinitialspace=spaced, strict=True
    )
    line = above + 2
    try:
        for cells in rows:
            if any(map(str.strip, cells)) and cells != header:
                if len(cells) != len(header):
                    if len(cells) < fewest or any(map(str.strip, cells[len(header) :])):
                        raise FieldError(
                            f"line {line}, found {len(cells)} cells under {len(header)} headings. "
                            f"Put double quotes around text that holds a {delimiter!r} or a line break"
                        )
                    cells += [""] * (len(header) - len(cells))
                if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                    raise csv.Error("it runs over both a tab and a line break, so it may have swallowed rows")
                yield f"line {line}", dict(zip(header, cells, strict=False))
            line = above + rows.line_num + 2
    except csv.Error as error:
        if "field limit" in str(error):
            raise streams.too_long() from None
        raise FieldError(
            f"line {line}, a double quote is out of place ({error}). "
            "Put double quotes around that cell, and double the ones inside it; "
            "or, if the file never quotes its cells, pass --layout raw-tsv"
        ) from None


def sheet_rows(file: BinaryIO, names: Names) -> Rows:
    """The rows of every sheet that has passages or questions. If none has, the first sheet's, for the error."""
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except python_calamine.CalamineError as error:
        raise FieldError(f"it is damaged, or is not an Excel workbook ({error}). Save it again as .xlsx") from None
    heads = {
        name: [((number,), list(map(str, row))) for number, row in enumerate(rows[:HEADER_LINES]) if any(row)]
        for name, rows in sheets.items()
    }
    headers = {name: _best_header(head, names) for name, head in heads.items() if head}
    keys = {name: names.match(header) for name, (_, header) in headers.items()}
    used = [name for name in keys if keys[name].context] or [name for name in keys if keys[name].question]
    for name, ((above,), header) in headers.items():
        if used and name not in used:
            logging.getLogger("wnenrich").warning("Skipped the sheet %s, which has no passages.", excerpt(name))
            continue
        for number, cells in enumerate(sheets[name][above + 1 :], above + 2):
            if any(str(cell).strip() for cell in cells) and cells != header:
                yield f"sheet {excerpt(name)}, row {number}", dict(zip(header, map(_as_shown, cells), strict=True))


def _as_shown(cell: Any) -> Any:
    """Excel has only floats, and shows the whole ones with no fraction."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
