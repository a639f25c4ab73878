"""Plain spellings, which the graded rule tags and looks up: `café`, `ﬁsh` and `OTTERS EAT.` lose no link."""

import unicodedata

import numpy as np

from wnenrich.toolkit.arrays import Array, number

SENTENCE_ENDS = (".", "?", "!")
# Letters that Unicode does not take apart.
_LETTERS = {"æ": "ae", "œ": "oe", "ß": "ss", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}
_CAPITALS = {"Æ": "AE", "Œ": "OE", "ẞ": "SS", "Ø": "O", "Ł": "L", "Đ": "D"}
_SPELLED_OUT = str.maketrans(_LETTERS | _CAPITALS)


def plain(word: str) -> str:
    """Without accents, ligatures and invisible marks such as soft hyphens."""
    if word.isascii() or not any(map(str.isalpha, word)):
        return word
    parts = unicodedata.normalize("NFKD", word)
    letters = "".join(part for part in parts if unicodedata.category(part) not in ("Mn", "Cf")) or word
    spelled = letters.translate(_SPELLED_OUT)
    return spelled.capitalize() if spelled != letters and letters.istitle() else spelled


def plain_words(words: list[str]) -> list[str]:
    return [word if word.isascii() else plain(word) for word in words]  # Most words are spared a call.


def plain_tokens(offsets: Array, words: list[str], word_ids: Array) -> tuple[list[str], Array]:
    """The `words` and `word_ids` of the same texts in plain spelling, with sentences in capitals in sentence case."""
    words = plain_words(words)
    has_no_lower = np.fromiter(map(str.__eq__, words, map(str.upper, words)), np.bool_, len(words))
    ends, shouts = np.zeros((2, len(words)), np.bool_)
    for i in np.flatnonzero(has_no_lower).tolist():
        ends[i], shouts[i] = words[i] in SENTENCE_ENDS, _is_shouted(words[i])
    if not shouts.any():
        return words, word_ids

    bounds = np.union1d(offsets, np.flatnonzero(ends.take(word_ids)) + 1)
    in_capitals = np.logical_and.reduceat(has_no_lower.take(word_ids), bounds[:-1])
    in_capitals &= np.logical_or.reduceat(shouts.take(word_ids), bounds[:-1])
    tokens: list[int] = []
    recased: list[str] = []
    for sentence in np.flatnonzero(in_capitals).tolist():
        start, end = bounds[sentence : sentence + 2]
        tokens += range(start, end)
        recased += _sentence_case([words[i] for i in word_ids[start:end].tolist()])
    added, added_ids = number(recased)
    word_ids = word_ids.copy()
    word_ids[tokens] = len(words) + added_ids
    return words + added, word_ids


def _is_shouted(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and word.isupper()


def _sentence_case(words: list[str]) -> list[str]:
    first = next(i for i, word in enumerate(words) if word.isupper())
    return [
        word if word == "I" or "." in word else word.capitalize() if i == first else word.lower()
        for i, word in enumerate(words)
    ]
