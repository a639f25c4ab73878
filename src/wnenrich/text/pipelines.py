"""From texts to tagged tokens."""

from typing import Protocol

from wnenrich.settings import BUILTIN
from wnenrich.text.tagger import load_tagger
from wnenrich.text.tokenizer import tokenize
from wnenrich.text.tokens import Tokens


class Pipeline(Protocol):
    name: str

    def __call__(self, texts: list[str], jobs: int | None = 1) -> Tokens:
        """`jobs` is how many cores a pipeline may use, if the caller's threads cannot run it side by side."""


class BuiltinPipeline:
    name = BUILTIN

    def __init__(self, plainly: bool = False) -> None:
        self._tagger, self._plainly = load_tagger(), plainly

    def __call__(self, texts: list[str], jobs: int | None = 1) -> Tokens:
        offsets, starts, ends, words, word_ids = tokenize(texts)
        tag_ids = self._tagger.tag(offsets, words, word_ids, plainly=self._plainly)
        return Tokens(offsets, starts, ends, words, word_ids, self._tagger.tags, tag_ids)
