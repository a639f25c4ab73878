"""Tokens, and perhaps tags, that the caller already has."""

import dataclasses
from collections.abc import Sequence
from itertools import accumulate

from wnenrich.formats.records import without_surrogates
from wnenrich.text.tagger import load_tagger
from wnenrich.text.tokens import Row, Tokens, tokens_from_rows
from wnenrich.toolkit.arrays import number
from wnenrich.toolkit.errors import InputError

Given = tuple[Sequence[str], Sequence[str] | None, Sequence[int] | None]


def given_tokens(texts: Sequence[Given], *, plainly: bool = False) -> tuple[list[str], Tokens]:
    """From each text's tokens, tags and starts: the texts that they spell, and `Tokens`. Missing tags are found."""
    rows = [_rows(*text) for text in texts]
    tokens = tokens_from_rows(rows, with_heads=False)
    if any(len(words) and tags is None for words, tags, _ in texts):
        tagger = load_tagger()
        found = tagger.tag(tokens.offsets, tokens.words, tokens.word_ids, plainly=plainly).tolist()
        lacking = [tags is None for words, tags, _ in texts for _ in words]
        own = (row[1] for text in rows for row in text)
        tags, ids = number(tagger.tags[i] if lacks else tag for i, lacks, tag in zip(found, lacking, own, strict=True))
        tokens = dataclasses.replace(tokens, tags=tags, tag_ids=ids)
    return [spelled([row[0] for row in text], [row[2] for row in text]) for text in rows], tokens


def _rows(words: Sequence[str], tags: Sequence[str] | None, starts: Sequence[int] | None) -> list[Row]:
    for values in (words, () if tags is None else tags):
        if isinstance(values, str) or not all(isinstance(value, str) for value in values):
            raise InputError("Tokens and tags must be lists of strings. For untokenised text, use `annotate`.")
    if tags is not None and len(tags) != len(words):
        raise InputError(f"There are {len(words)} tokens but {len(tags)} tags. Give each token one Penn tag.")
    if tags is not None and not {"NOUN", "VERB", "PROPN", "ADJ"}.isdisjoint(tags):
        raise InputError("These are Universal Dependencies tags. Give Penn tags (NN, VBD, ...), or leave them out.")
    if starts is not None:
        ends = [0, *(start + len(word) for start, word in zip(starts, words, strict=False))]
        if len(starts) != len(words) or any(start < end for start, end in zip(starts, ends, strict=False)):
            raise InputError("Each token needs one start, at or after the end of the token before it.")
    starts = [0, *accumulate(len(word) + 1 for word in words)] if starts is None else starts
    tags = [""] * len(words) if tags is None else tags
    return [(without_surrogates(word), tag, start, -1) for word, tag, start in zip(words, tags, starts, strict=False)]


def spelled(words: list[str], starts: list[int]) -> str:
    """The text that has these words at these places, and spaces elsewhere."""
    ends = [0, *(start + len(word) for word, start in zip(words, starts, strict=True))]
    return "".join(" " * (start - end) + word for word, start, end in zip(words, starts, ends, strict=False))
