"""Where in a passage a span may start and end."""

import re

import numpy as np

from kar_reader.data.sentences import sentence_around, sentence_ends
from wnenrich.toolkit import Array

_FILE_ENDINGS = (
    "bat|bin|cfg|conf|cpp|cs|css|csv|db|dll|docx?|exe|gif|go|gz|html?|ini|ipynb|jar|java|jpe?g|js|jsonl?|lock|log|md"
    "|mp[34]|np[yz]|parquet|pdf|php|pkl|png|pptx?|pyi?|rb|rs|rst|sh|sql|svg|tar|tex|toml|ts|tsv|txt|wav|whl|xlsx?|xml"
    "|ya?ml|zip|com|org|net|edu|gov|io"
)
# A chunk between spaces that might hold a unit. Few do, which keeps the search for units short.
_CANDIDATE = re.compile(r"\.[^\W\d]|[@/\\_°]|[-+−±](?<![\w-].)[$€£.]?\d")
_UNIT = re.compile(
    rf"""(?:[a-z][a-z0-9+]{{1,15}}://|www\.)(?:[^\s<>"'`()\[\]{{}}|]|\([^\s()]*\))*(?:[\w/=#]|\([^\s()]*\))  # a URL
      | [\w.+%-]+@[\w-]+(?:\.[\w-]+)+  # an e-mail address
      | (?:[a-z]:\\|~?/|\.{{1,2}}/?)?[\w-]+(?:[./\\]+[\w-]+)*?
        (?:(?:\.(?:{_FILE_ENDINGS})|(?-i:\.[ch]))\b)+(?:[./\\][\w-]+)*  # a file's name, or a host's
      | (?:(?<![\w/])(?:~|\.{{1,2}})?/|\b[a-z]:\\)[\w.-]*\w(?:[/\\][\w.-]*\w)+  # a path
      | (?<![\w.])\.[a-z][\w-]*\w  # a hidden file
      | (?-i:\b[a-z_][\w-]*\w(?:\.[a-z][a-z0-9]{{1,7}})+\b)  # a name with any other ending
      | \w*[^\W_]_\w+  # a name_with_underscores
      | (?<![\w)%°.,+−-])[-+−±][$€£]?\.?\d+(?:[.,]\d+)*  # a signed number
      | °[CF]\b  # a scale of temperature
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CHUNK = re.compile(r"\S*")
_LONGEST_UNIT = 2000
_BLANK_LINE = re.compile(r"(?:\r\n|[\n\r])[^\S\n\r]*[\n\r]|[\u2029\f]")


class Boundaries:
    """For the passage whose tokens are `starts[i]` to `ends[i]`.

    A span from token i ends at a token from `nearest[i]`, its first word, to `furthest[i]`, the last before a blank
    line. It holds all or none of each of `units`, which are ranges of tokens.
    """

    def __init__(self, passage: str, starts: Array, ends: Array) -> None:
        self.passage = passage
        tokens = np.arange(len(starts))
        is_word = np.char.isalnum(np.frombuffer(passage.encode("utf-32-le", "surrogatepass"), "<U1")[starts])
        self.nearest = np.minimum.accumulate(np.where(is_word, tokens, len(tokens))[::-1])[::-1]
        blanks = [blank.start() for blank in _BLANK_LINE.finditer(passage)]
        paragraph_ends = starts.searchsorted([*blanks, len(passage)])
        self.furthest = paragraph_ends[paragraph_ends.searchsorted(tokens, "right")] - 1
        found = (
            (int(ends.searchsorted(start, "right")), int(starts.searchsorted(end))) for start, end in units(passage)
        )
        self.units = [(first, after) for first, after in found if after - first > 1]
        self._sentence_ends = sentence_ends(passage)

    def sentence(self, start: int, end: int) -> tuple[int, int]:
        return sentence_around(self.passage, self._sentence_ends, start, end)


def units(passage: str) -> list[tuple[int, int]]:
    """The characters of each signed number, temperature scale, URL, e-mail address and file name."""
    found: list[tuple[int, int]] = []
    position = 0
    while candidate := _CANDIDATE.search(passage, position):
        before = passage[max(position, candidate.start() - _LONGEST_UNIT) : candidate.start() + 1]
        start = candidate.start() + 1 - len(before.rsplit(None, 1)[-1])
        position = start + len(_CHUNK.match(passage, start)[0])  # type: ignore[index]
        if position - start <= _LONGEST_UNIT:
            found += [unit.span() for unit in _UNIT.finditer(passage, start, position)]
    return found
