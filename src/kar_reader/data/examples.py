"""Annotated questions as flat arrays."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wnenrich import Annotations, Question
from wnenrich.toolkit import Array, offsets_of, ranges

_OPEN_TAGS = "JJ JJR JJS NN NNP NNPS NNS RB RBR RBS RP VB VBD VBG VBN VBP VBZ"
_OTHER_TAGS = "CC CD DT EX FW IN LS MD PDT POS PRP PRP$ SYM TO UH WDT WP WP$ WRB , . : $"
TAGS = ["", *_OPEN_TAGS.split(), *_OTHER_TAGS.split()]  # The first stands for any other.
_TAG_IDS = {tag: number for number, tag in enumerate(TAGS)}
N_TAGS = len(TAGS)


@dataclass(frozen=True)
class Examples:
    """Example i asks `asked[i]`, which is the text `questions[i]`, of the text `passages[i]`.

    Text t has the tokens `offsets[t]` to `offsets[t + 1]`, and token k the links `link_offsets[k]` to the next.
    """

    asked: list[Question]
    passages: Array
    questions: Array
    texts: list[str]
    titles: list[str | None]  # For each text.
    offsets: Array
    words: list[str]
    tokens: dict[str, Array]  # "words", "tags", "starts" and "ends"; "heads" if parsed; "supersenses" if graded.
    link_offsets: Array
    links: dict[str, Array]  # "z", "hops" and, if graded, "kinds" and "strengths".

    def __len__(self) -> int:
        return len(self.asked)

    @property
    def passage_texts(self) -> list[str]:
        return [self.texts[text] for text in self.passages]

    def lengths(self, texts: Array) -> Array:
        return self.offsets[texts + 1] - self.offsets[texts]

    def span(self, text: int) -> slice:
        return slice(self.offsets[text], self.offsets[text + 1])

    def token_texts(self, text: int) -> list[str]:
        return [self.words[word] for word in self.tokens["words"][self.span(text)]]

    def line_breaks(self) -> Array:
        """For each token, the line breaks between it and the token before: 0, 1, or 2 for more."""
        breaks = np.zeros(self.offsets[-1], np.int64)
        for number, text in enumerate(self.texts):
            if "\n" in text and len(starts := self.tokens["starts"][self.span(number)]):
                following = starts.searchsorted([found.start() for found in re.finditer("\n", text)])
                breaks[self.span(number)][1:] = np.bincount(following, minlength=len(starts) + 1)[1:-1].clip(max=2)
        return breaks

    @classmethod
    def of(cls, chunks: Sequence[Annotations], chi: int) -> "Examples":
        """The paper's links are cut to `chi` hops. Graded ones serve only the chi that they were made at."""
        return cls.joined([cls._of_chunk(chunk, chi) for chunk in chunks])

    @classmethod
    def _of_chunk(cls, chunk: Annotations, chi: int) -> "Examples":
        records, tokens = chunk.records, chunk.tokens
        asked = [question for record in records for question in record.questions]
        tag_ids = np.array([_TAG_IDS.get(tag, 0) for tag in tokens.tags], np.int32)
        columns = {
            "words": tokens.word_ids,
            "tags": tag_ids[tokens.tag_ids],
            "starts": tokens.starts,
            "ends": tokens.ends,
        }
        if tokens.heads is not None:
            columns["heads"] = tokens.heads
        if chunk.supersenses is not None:
            columns["supersenses"] = chunk.supersenses + 1  # 0 is none.
        link_offsets, links = chunk.links.offsets, chunk.links.columns
        if "kinds" not in links and not (near := links["hops"] <= chi).all():
            link_offsets, links = offsets_of(near)[link_offsets], {name: values[near] for name, values in links.items()}
        return cls(
            asked,
            np.arange(len(records)).repeat([len(record.questions) for record in records]),
            np.arange(len(records), len(records) + len(asked)),
            [record.context for record in records] + [question.text for question in asked],
            [record.title for record in records] + [None] * len(asked),
            tokens.offsets,
            tokens.words,
            columns,
            link_offsets,
            links,
        )

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        if len(parts) == 1:
            return parts[0]
        numbers: dict[str, int] = {}
        tokens = []
        for part in parts:
            renumbered = np.array([numbers.setdefault(word, len(numbers)) for word in part.words], np.int32)
            tokens.append(part.tokens | {"words": renumbered[part.tokens["words"]]})
        first_texts = offsets_of([len(part.texts) for part in parts])
        return cls(
            [question for part in parts for question in part.asked],
            np.concatenate([part.passages + first for part, first in zip(parts, first_texts, strict=False)]),
            np.concatenate([part.questions + first for part, first in zip(parts, first_texts, strict=False)]),
            [text for part in parts for text in part.texts],
            [title for part in parts for title in part.titles],
            _joined_offsets([part.offsets for part in parts]),
            list(numbers),
            _joined_columns(tokens),
            _joined_offsets([part.link_offsets for part in parts]),
            _joined_columns([part.links for part in parts]),
        )

    def take(self, rows: Array) -> "Examples":
        """Some of the examples. Texts and words are numbered as they occur, however the input was cut into chunks."""
        texts, text_ids = _by_first_use(np.stack([self.passages[rows], self.questions[rows]], 1).ravel())
        tokens = ranges(self.offsets[texts], self.lengths(texts))
        words, word_ids = _by_first_use(self.tokens["words"][tokens])
        link_counts = np.diff(self.link_offsets[self.offsets])[texts]
        links = ranges(self.link_offsets[self.offsets[texts]], link_counts)
        return dataclasses.replace(
            self,
            asked=[self.asked[row] for row in rows],
            passages=text_ids[::2],
            questions=text_ids[1::2],
            texts=[self.texts[text] for text in texts],
            titles=[self.titles[text] for text in texts],
            offsets=offsets_of(self.lengths(texts)),
            words=[self.words[word] for word in words],
            tokens={name: values[tokens] for name, values in self.tokens.items()}
            | {"words": word_ids.astype(np.int32)},
            link_offsets=offsets_of(np.diff(self.link_offsets)[tokens]),
            links={name: values[links] for name, values in self.links.items()},
        )


def _by_first_use(values: Array) -> tuple[Array, Array]:
    """The distinct values in order of appearance, and each value's place among them."""
    first_use = np.full(values.max(initial=-1) + 1, len(values))
    np.minimum.at(first_use, values, np.arange(len(values)))
    order = first_use.argsort()
    return order[: np.count_nonzero(first_use < len(values))], order.argsort()[values]


def _joined_offsets(parts: list[Array]) -> Array:
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))


def _joined_columns(parts: list[dict[str, Array]]) -> dict[str, Array]:
    shared = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in shared}
