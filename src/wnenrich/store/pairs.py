"""Annotations as Python objects."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wnenrich.formats.records import Answer, Record
from wnenrich.links.columns import LINK_COLUMNS, Links
from wnenrich.settings import Settings
from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import Array, Ragged
from wnenrich.toolkit.errors import SettingsError
from wnenrich.wordnet.supersenses import SUPERSENSES

_SUPERSENSE_OR_NONE = np.array([*SUPERSENSES, None], object)


@dataclass(frozen=True, eq=False)
class Text:
    """A passage or a question.

    Token i is `text[starts[i]:ends[i]]`. It links to the passage positions `z[i]`, ascending, at the
    parallel hop counts `hops[i]`. `heads[i]` is its dependency head or -1; `heads` is None without a parser.

    The graded rule adds `kinds[i]`, which index `KINDS`, and `strengths[i]`, both parallel to `z[i]`; and
    `supersenses[i]`, the token's likeliest lexicographer file or None. Under the paper's rule all three are None.
    """

    text: str
    tokens: list[str]
    tags: list[str] = field(repr=False)
    starts: Array = field(repr=False)
    ends: Array = field(repr=False)
    heads: Array | None = field(repr=False)
    z: Ragged = field(repr=False)
    hops: Ragged = field(repr=False)
    kinds: Ragged | None = field(default=None, repr=False)
    strengths: Ragged | None = field(default=None, repr=False)
    supersenses: list[str | None] | None = field(default=None, repr=False)

    @property
    def links(self) -> dict[str, Ragged]:
        """`z`, and whichever of `hops`, `kinds` and `strengths` the rule gives, by name."""
        return {name: column for name in LINK_COLUMNS if (column := getattr(self, name)) is not None}

    def column(self, name: str) -> Ragged:
        """One of `links`, or else an error that says how to get it."""
        if name not in (*LINK_COLUMNS,):
            raise SettingsError(f"A link has no attribute {name!r}. Choose from: {', '.join(LINK_COLUMNS)}.")
        if (column := getattr(self, name)) is None:
            raise SettingsError(f'Only graded links have {name}. Annotate with rule="graded".')
        return column

    def __len__(self) -> int:
        return len(self.tokens)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and all(
            np.array_equal(value, vars(other)[name]) if isinstance(value, np.ndarray) else value == vars(other)[name]
            for name, value in vars(self).items()
        )


@dataclass(frozen=True)
class Pair:
    """A passage and one of its questions. `answers` is None if unlabelled and empty if unanswerable.

    `kept` has the input's fields that were named with `keep`.
    """

    passage: Text
    question: Text
    settings: Settings = field(repr=False)
    title: str | None = None
    id: str | None = None
    source_id: str | None = None
    answers: list[Answer] | None = None
    kept: dict[str, Any] = field(default_factory=dict)

    def _repr_html_(self) -> str | None:
        from wnenrich.chains.view import notebook_frame  # Notebooks look for this on the object itself.

        return notebook_frame(self)


@dataclass(frozen=True)
class Annotations:
    """Records with their tokens and links, whose texts are all the passages and then all the questions."""

    records: list[Record]
    tokens: Tokens
    links: Links
    supersenses: Array | None = None  # Each token's number in `SUPERSENSES`, or -1.

    def pairs(self, settings: Settings) -> Iterator[Pair]:
        """One pair a question. A passage without questions makes one pair with an empty question and no id."""
        tokens, links = self.tokens, self.links
        words = np.array(tokens.words, object).take(tokens.word_ids).tolist()
        tags = np.array(tokens.tags, object).take(tokens.tag_ids).tolist()
        supersenses = None if self.supersenses is None else _SUPERSENSE_OR_NONE.take(self.supersenses).tolist()
        bounds = tokens.offsets.tolist()

        def text(string: str, begin: int, end: int) -> Text:
            offsets = links.offsets[begin : end + 1]
            own, span = slice(begin, end), slice(offsets[0], offsets[-1])
            offsets = offsets - span.start
            heads = None if tokens.heads is None else tokens.heads[own]
            found: dict[str, Any] = {name: Ragged(offsets, column[span]) for name, column in links.columns.items()}
            found["supersenses"] = None if supersenses is None else supersenses[own]
            return Text(string, words[own], tags[own], tokens.starts[own], tokens.ends[own], heads, **found)

        number = len(self.records)
        for row, record in enumerate(self.records):
            passage = text(record.context, bounds[row], bounds[row + 1])
            if not record.questions:
                yield Pair(passage, text("", 0, 0), settings, record.title)
            for question in record.questions:
                asked = text(question.text, bounds[number], bounds[number + 1])
                labels = question.id, question.source_id, question.answers, question.kept or {}
                yield Pair(passage, asked, settings, record.title, *labels)
                number += 1
