"""The tokens of many texts, as columns."""

from dataclasses import dataclass

from wnenrich.toolkit.arrays import Array


@dataclass(frozen=True)
class Tokens:
    """Text i owns tokens `offsets[i]` to `offsets[i + 1]`.

    Token t reads `words[word_ids[t]]`, has the tag `tags[tag_ids[t]]` and spans code points
    `starts[t]` to `ends[t]` of its text. All arrays are int32.
    """

    offsets: Array
    starts: Array
    ends: Array
    words: list[str]
    word_ids: Array
    tags: list[str]
    tag_ids: Array
    heads: Array | None = None
