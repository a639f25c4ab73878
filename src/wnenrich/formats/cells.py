"""Lists and objects that were stored as strings, in the spelling of JSON, Python or NumPy."""

import ast
import re
import threading
import warnings
from typing import Any

from wnenrich.formats.report import excerpt
from wnenrich.formats.values import Decimal, FieldError, parse_json

# `ast` alone will not do: NumPy prints no commas, so Python would join its strings, and 7.50 would lose its zero.
_TOKEN = re.compile(
    r"""[\s,:]*+(?:
        (?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      | (?P<number>-?\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?)
      | (?P<constant>None|null|nan|NaN|True|true|False|false)
      | (?P<open>[\[{]|[\w.]*+\()
      | (?P<close>[\])}])
      | dtype=[^)]*+
    )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_WARNINGS_LOCK = threading.Lock()  # Two threads in catch_warnings can leave its filter behind.
_CONSTANTS = {"true": True, "false": False}
_STARTS_LIKE_DATA = re.compile(r"""[\[{][\s\[{(]*+(['"]|array\(|np\.)|\[[\d\s,]*+\.\.\.""")
_MOST_LEVELS = 20


def unpacked(value: Any) -> Any:
    """The list or object that a string spells. Any other value, such as the text "[sic]", comes back as it is."""
    if not isinstance(value, str) or not (cell := value.strip()).startswith(("[", "{")):
        return value
    # Without escapes or double quotes, what Python prints is mostly JSON with other quotes.
    as_json = cell if '"' in cell or "\\" in cell else cell.replace("'", '"')
    for parse, spelling in ((parse_json, as_json), (_parse_python, cell)):
        try:
            return parse(spelling)
        except (ValueError, SyntaxError, RecursionError):
            continue
    if _STARTS_LIKE_DATA.match(cell):
        raise FieldError(f"cannot read {excerpt(cell)} as a list or an object. Export the file as JSON Lines")
    return value


def _parse_python(cell: str) -> Any:
    stack: list[tuple[str, list[Any]]] = [("", [])]
    position = 0
    while token := _TOKEN.match(cell, position):
        position, kind = token.end(), token.lastgroup
        if kind == "open" and len(stack) < _MOST_LEVELS:
            stack.append((token[kind], []))
        elif kind == "close" and _CLOSERS.get(stack[-1][0][-1:]) == token[kind]:
            closed = _container(*stack.pop())
            stack[-1][1].append(closed)
        elif kind in ("open", "close"):
            break
        elif kind is not None:
            stack[-1][1].append(_scalar(kind, token[kind]))
        if len(stack) == 1:
            if position == len(cell):
                return stack[0][1][0]
            break
    raise ValueError(cell)


def _container(opener: str, items: list[Any]) -> Any:
    if opener == "{":
        return dict(zip(map(str, items[::2]), items[1::2], strict=True))
    if opener in _CLOSERS:
        return items
    (wrapped,) = items  # As in array([1]) and np.int64(1).
    return wrapped


def _scalar(kind: str, token: str) -> Any:
    if kind == "number":
        return int(token) if token.lstrip("-").isdigit() else Decimal(token)
    if kind == "constant":
        return _CONSTANTS.get(token.lower())
    if "\\" not in token:
        return token[1:-1]
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):  # Of unknown escapes, which stay as they are.
        return ast.literal_eval(token)
