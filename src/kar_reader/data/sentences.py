"""Where sentences end. A list's item, a table's row and a form's field each count as one."""

import re
from bisect import bisect_left, bisect_right

_ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Mt Ft Jr Sr Gen Gov Sen Rev Lt Col Capt No Fig Vol vs ca cf al approx Inc Co"
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split())
_SENTENCE_END = re.compile(
    rf"""[.?!]{_NOT_ABBREVIATED}(?<!\b[^\W\d]\.)["'”’)\]]*(?=\s+["'“‘(\[`*_]*[^\Wa-z])
      | \n(?=[^\S\n]*(?:\n|[-*+•>|\#][ |\#]|\d+[.)]\ |[A-Z][\w ]{{0,24}}:\s))  # before a list's item, a row or a field
      | [\u2029\f]
    """,
    re.VERBOSE,
)


def sentence_ends(passage: str) -> list[int]:
    """From 0 to the passage's length."""
    return [0, *(end.end() for end in _SENTENCE_END.finditer(passage)), len(passage)]


def sentence_around(passage: str, ends: list[int], start: int, end: int) -> tuple[int, int]:
    """The sentence that holds these characters or, if they run over its end, the sentences."""
    first, last = ends[bisect_right(ends, start) - 1], ends[bisect_left(ends, end)]
    text = passage[first:last]
    return first + len(text) - len(text.lstrip()), first + len(text.rstrip())
