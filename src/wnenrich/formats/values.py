"""One value of a row, read as text, an offset or a flag. The container that it came from makes no difference."""

import json
import re
from datetime import date, time, timedelta
from numbers import Number
from typing import Any

from wnenrich.formats.report import excerpt
from wnenrich.toolkit.errors import InputError

# How R, pandas, Excel and databases write an empty cell.
MISSING = frozenset(["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "NULL", "null", "\\N"])
_NOTHING = {marker.lower() for marker in MISSING} | {"", "-"}
_GROUPED = re.compile(r"\d{1,3}([,.'’\s]\d{3}){1,4}")
_NUMBER = re.compile(r"[-+]?\d{1,18}([.,]\d*)?([eE]\+?0?\d)?")
_FLAGS = dict.fromkeys(["true", "t", "yes", "1", "1.0"], True) | dict.fromkeys(["false", "f", "no", "0", "0.0"], False)


class FieldError(InputError):
    """A value is not what its field needs. The file and the place are added on the way out."""


class Decimal(str):
    """A number with a fraction, as the file wrote it: 7.50 is not 7.5 in a passage."""

    __slots__ = ()


parse_json = json.JSONDecoder(strict=False, parse_float=Decimal, parse_constant=lambda name: None).decode


def as_text(value: Any, field: str) -> str:
    if isinstance(value, str):
        return value[:] if type(value) is str else str.__str__(value)
    if value is None or (isinstance(value, Number) and value != value):  # pandas writes NaN for an empty cell.
        return ""
    if isinstance(value, Number | date | time | timedelta):
        return str(value)
    raise FieldError(f"the {field} is {excerpt(value)}, but must be text")


def as_offset(value: Any, passage: str = "", text: str = "") -> int | None:
    """The passage and the answer's text settle whether "2.000" is two or two thousand."""
    if type(value) is int and abs(value) < 2**62:
        return value
    written = as_text(value, "answer_start").strip()
    if written.isdecimal() and len(written) < 18:
        return int(written)
    if written.lower() in _NOTHING:
        return None
    readings = [int(re.sub(r"\D", "", written))] if _GROUPED.fullmatch(written) else []
    if _NUMBER.fullmatch(written) and (number := float(written.replace(",", "."))).is_integer():
        readings.append(int(number))
    if not readings:
        raise FieldError(f"the answer_start is {excerpt(value)}, but must be a whole number or be left out")
    return max(readings, key=lambda start: (passage.startswith(text, start), start < len(passage)))


def as_flag(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    written = as_text(value, "is_impossible").strip().lower()
    if written not in _FLAGS and written not in _NOTHING:
        raise FieldError(f"is_impossible is {excerpt(value)}, but must be true or false")
    return _FLAGS.get(written, False)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None or value == "" else [value]


def transposed(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """An object of parallel lists as a list of objects. A shorter list ends in nulls, and a single value repeats."""
    length = max(len(column) for column in columns.values() if isinstance(column, list))
    filled = [
        column + [None] * (length - len(column)) if isinstance(column, list) else [column] * length
        for column in columns.values()
    ]
    return [dict(zip(columns, values, strict=True)) for values in zip(*filled, strict=True)]
