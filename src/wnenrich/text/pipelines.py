"""The two ways from texts to tagged tokens: built in, or through spaCy."""

import hashlib
import json
import threading
from typing import Any, Protocol

import numpy as np

from wnenrich.settings import BUILTIN
from wnenrich.text.tagger import load_tagger
from wnenrich.text.tokenizer import INVISIBLE_SPACES, tokenize
from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import number, offsets_of
from wnenrich.toolkit.errors import LimitError, SettingsError, require
from wnenrich.toolkit.files import PathLike

_VISIBLE = str.maketrans(dict.fromkeys(INVISIBLE_SPACES, " "))


class Pipeline(Protocol):
    name: str

    def __call__(self, texts: list[str]) -> Tokens: ...


class BuiltinPipeline:
    name = BUILTIN

    def __init__(self, plainly: bool = False) -> None:
        self._tagger, self._plainly = load_tagger(), plainly

    def __call__(self, texts: list[str]) -> Tokens:
        offsets, starts, ends, words, word_ids = tokenize(texts)
        tag_ids = self._tagger.tag(offsets, words, word_ids, plainly=self._plainly)
        return Tokens(offsets, starts, ends, words, word_ids, self._tagger.tags, tag_ids)


class SpacyPipeline:
    def __init__(self, source: PathLike) -> None:
        spacy = require("spacy", "spacy")
        try:
            self._nlp = spacy.load(source, exclude=["ner", "lemmatizer"])
        except (OSError, ValueError, AttributeError) as error:
            raise SettingsError(
                f"Cannot load the spaCy pipeline {source}: {error} "
                "Name its folder, or install it, as with: python -m spacy download en_core_web_sm"
            ) from None
        meta = self._nlp.meta
        digest = hashlib.sha256(json.dumps([meta["version"], self._nlp.pipe_names]).encode())
        for _, component in self._nlp.pipeline:
            if hasattr(getattr(component, "model", None), "walk"):
                for layer in component.model.walk():
                    for weights in filter(layer.has_param, layer.param_names):
                        digest.update(layer.get_param(weights).tobytes())
        self.name = f"spacy:{meta['lang']}_{meta['name']}:{digest.hexdigest()[:16]}"
        self._lock = threading.Lock()
        probe = self._nlp("Otters eat fish.")
        self._parses = probe.has_annotation("DEP")
        if not probe.has_annotation("TAG"):
            raise SettingsError(f"The spaCy pipeline {source} has no tagger. Use one that has, such as en_core_web_sm.")

    def __call__(self, texts: list[str]) -> Tokens:
        if any(len(text) > self._nlp.max_length for text in texts):
            raise LimitError(f"spaCy takes at most {self._nlp.max_length:,} characters. Split it, or leave out --spacy")
        with self._lock:
            docs = self._nlp.pipe((text.translate(_VISIBLE) for text in texts), batch_size=64)
            analysed = [spacy_rows(doc) for doc in docs]
        return tokens_from_rows(analysed, self._parses)


Row = tuple[str, str, int, int]


def spacy_rows(doc: Any) -> list[Row]:
    """The text, tag, start and head of each token that is not whitespace."""
    kept = [token for token in doc if not token.is_space]
    positions = {token.i: position for position, token in enumerate(kept)}

    def head(token: Any) -> int:
        return next((positions[above.i] for above in token.ancestors if above.i in positions), -1)

    return [(token.text, token.tag_, token.idx, head(token)) for token in kept]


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
