"""Tokens, tags and dependency heads from spaCy."""

import hashlib
import json
from functools import cache, partial
from typing import Any

from wnenrich.text.tokenizer import INVISIBLE_SPACES
from wnenrich.text.tokens import Row, Tokens, tokens_from_rows
from wnenrich.toolkit.errors import LimitError, SettingsError, require
from wnenrich.toolkit.files import PathLike, absolute_if_path
from wnenrich.toolkit.processes import SharedWork
from wnenrich.toolkit.threads import count_jobs

_VISIBLE = str.maketrans(dict.fromkeys(INVISIBLE_SPACES, " "))
_BATCH = 64
_SHARED_OUT = 2 * _BATCH  # The texts that a process takes at a time.
_CHARACTERS_FOR_A_HELPER = 400_000  # They take spaCy longer than a helper needs to start.


class SpacyPipeline:
    def __init__(self, source: PathLike) -> None:
        self._nlp = _load(source)
        self.name = _name_of(self._nlp)
        probe = self._nlp("Otters eat fish.")
        self._parses = probe.has_annotation("DEP")
        if not probe.has_annotation("TAG"):
            raise SettingsError(f"The spaCy pipeline {source} has no tagger. Use one that has, such as en_core_web_sm.")
        in_helpers = partial(_analyse_in_helper, str(absolute_if_path(source)), self.name)
        self._work = SharedWork(partial(_analyse, self._nlp), in_helpers, warm_up=[""])
        self._characters = 0

    def __call__(self, texts: list[str], jobs: int | None = 1) -> Tokens:
        if any(len(text) > self._nlp.max_length for text in texts):
            raise LimitError(f"spaCy takes at most {self._nlp.max_length:,} characters. Split it, or leave out --spacy")
        self._characters += sum(map(len, texts))
        jobs = min(count_jobs(jobs), 1 + self._characters // _CHARACTERS_FOR_A_HELPER)
        batches = [texts[start : start + _SHARED_OUT] for start in range(0, len(texts), _SHARED_OUT)]
        return tokens_from_rows([rows for batch in self._work.map(batches, jobs) for rows in batch], self._parses)


def _load(source: PathLike) -> Any:
    spacy = require("spacy", "spacy")
    try:
        return spacy.load(source, exclude=["ner", "lemmatizer"])
    except (OSError, ValueError, AttributeError) as error:
        raise SettingsError(
            f"Cannot load the spaCy pipeline {source}: {error} "
            "Name its folder, or install it, as with: python -m spacy download en_core_web_sm"
        ) from None


def _name_of(nlp: Any) -> str:
    """With a hash of its weights."""
    digest = hashlib.sha256(json.dumps([nlp.meta["version"], nlp.pipe_names]).encode())
    for _, component in nlp.pipeline:
        if hasattr(getattr(component, "model", None), "walk"):
            for layer in component.model.walk():
                for weights in filter(layer.has_param, layer.param_names):
                    digest.update(layer.get_param(weights).tobytes())
    return f"spacy:{nlp.meta['lang']}_{nlp.meta['name']}:{digest.hexdigest()[:16]}"


def _analyse(nlp: Any, texts: list[str]) -> list[list[Row]]:
    return [spacy_rows(doc) for doc in nlp.pipe((text.translate(_VISIBLE) for text in texts), batch_size=_BATCH)]


@cache
def _same_pipeline(source: str, name: str) -> Any:
    if _name_of(nlp := _load(source)) != name:
        raise SettingsError(f"{source} has changed since it was loaded.")
    return nlp


def _analyse_in_helper(source: str, name: str, texts: list[str]) -> list[list[Row]]:
    return _analyse(_same_pipeline(source, name), texts)


def spacy_rows(doc: Any) -> list[Row]:
    """The text, tag, start and head of each token that is not whitespace."""
    kept = [token for token in doc if not token.is_space]
    positions = {token.i: position for position, token in enumerate(kept)}

    def head(token: Any) -> int:
        return next((positions[above.i] for above in token.ancestors if above.i in positions), -1)

    return [(token.text, token.tag_, token.idx, head(token)) for token in kept]
