"""The fields that are carried through from the input, and the one Arrow type that each gets."""

from typing import Any

import msgspec
import pyarrow as pa

from wnenrich.formats.records import Question
from wnenrich.formats.values import Decimal

_NO_ONE_TYPE = (pa.ArrowException, OverflowError, UnicodeError)


def plain_value(value: Any) -> Any:
    """As JSON would hold it."""
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, list | tuple):
        return [plain_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain_value(item) for key, item in value.items()} or None
    if hasattr(value, "tolist"):  # NumPy's.
        return plain_value(value.tolist())
    if isinstance(value, int) and abs(value) >= 2**63:
        return str(value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


def widen_types(types: dict[str, pa.DataType], questions: list[Question]) -> None:
    """Make `types` wide enough for the questions' kept values, which are plain. A field of mixed types is text."""
    for name in {name: None for question in questions for name in question.kept or ()}:
        try:
            found = pa.array([(question.kept or {}).get(name) for question in questions]).type
            both = [pa.schema({name: kind}) for kind in (types.get(name, found), found)]
            types[name] = pa.unify_schemas(both, promote_options="permissive").types[0]
        except _NO_ONE_TYPE:
            types[name] = pa.string()


def conform(question: Question, types: dict[str, pa.DataType]) -> None:
    """Give the question a value for every field, and text for those of mixed types."""
    question.kept = values = {name: (question.kept or {}).get(name) for name in types}
    for name, value in values.items():
        if value is not None and not isinstance(value, str) and pa.types.is_string(types[name]):
            values[name] = msgspec.json.encode(value).decode()
        elif type(value) is int and pa.types.is_floating(types[name]):
            values[name] = float(value)
