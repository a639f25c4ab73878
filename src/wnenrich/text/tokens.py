"""The tokens of many texts, as columns."""

from dataclasses import dataclass

import numpy as np

from wnenrich.toolkit.arrays import Array, number, offsets_of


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


Row = tuple[str, str, int, int]  # A token's text, tag, start and head.


def tokens_from_rows(texts: list[list[Row]], with_heads: bool) -> Tokens:
    rows = [row for text in texts for row in text]
    starts, lengths, heads = np.array([(row[2], len(row[0]), row[3]) for row in rows], np.int32).reshape(-1, 3).T.copy()
    return Tokens(
        offsets_of([len(text) for text in texts]),
        starts,
        starts + lengths,
        *number(row[0] for row in rows),
        *number(row[1] for row in rows),
        heads if with_heads else None,
    )
