"""Finding WordNet's multi-word entries in tokens.

Tokens spell an entry if they equal it in lower case, with "_" where whitespace parts them.
Spellings are compared by a 64-bit polynomial hash, which extends token by token.
"""

from typing import NamedTuple

import numpy as np

from wnenrich.arrays import Array, offsets_of
from wnenrich.jit import kernel
from wnenrich.text.tokens import Tokens

_BASE = 0x5851F42D4C957F2D
_FILTER_BITS = 23
_GAP = ord("_")


class Matches(NamedTuple):
    """Match i is the tokens `starts[i]` to `ends[i]`, which spell `forms[form_ids[i]]`."""

    starts: Array
    ends: Array
    form_ids: Array


class PhraseFinder:
    def __init__(self, forms: list[str]) -> None:
        self.forms = forms
        self._prefixes = np.zeros(1 << _FILTER_BITS - 3, np.uint8)
        hashes, _ = _hashed(forms, self._prefixes)
        self._order = hashes.argsort()
        self._hashes = hashes[self._order]

    def find(self, tokens: Tokens) -> Matches:
        """The longest match at each place, from left to right, without overlaps."""
        hashes, shifts = _hashed(list(map(str.lower, tokens.words)), self._prefixes[:0])
        found = np.empty((len(tokens.word_ids) // 2, 3), np.int32)
        columns = tokens.offsets, tokens.starts, tokens.ends, tokens.word_ids
        count = _match(*columns, hashes, shifts, self._prefixes, self._hashes, found)
        starts, ends, ranks = found[:count].T
        return Matches(starts, ends, self._order[ranks])


def _hashed(words: list[str], prefixes: Array) -> tuple[Array, Array]:
    hashes, shifts = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
    codes = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    _hash(codes, offsets_of(np.fromiter(map(len, words), np.int32)), hashes, shifts, prefixes)
    return hashes, shifts


@kernel
def _filter_place(digest: int) -> tuple[int, int]:
    bit = (digest * _BASE >> 64 - _FILTER_BITS) & (1 << _FILTER_BITS) - 1
    return bit >> 3, 1 << (bit & 7)


@kernel
def _hash(codes: Array, offsets: Array, hashes: Array, shifts: Array, prefixes: Array) -> None:
    """hash(a + b) is hash(a) * shift(b) + hash(b). Unless `prefixes` is empty, it gets a bit for each prefix."""
    for word in range(len(hashes)):
        digest, shift = 0, 1
        for k in range(offsets[word], offsets[word + 1]):
            digest, shift = digest * _BASE + codes[k], shift * _BASE
            if len(prefixes):
                byte, bit = _filter_place(digest)
                prefixes[byte] |= bit
        hashes[word], shifts[word] = digest, shift


@kernel
def _match(
    offsets: Array,
    starts: Array,
    ends: Array,
    word_ids: Array,
    hashes: Array,
    shifts: Array,
    prefixes: Array,
    entries: Array,
    found: Array,
) -> int:
    count = 0
    for text in range(len(offsets) - 1):
        first = offsets[text]
        while first < offsets[text + 1]:
            digest, after = hashes[word_ids[first]], first + 1
            for last in range(first + 1, offsets[text + 1]):
                if starts[last] > ends[last - 1]:
                    digest = digest * _BASE + _GAP
                digest = digest * shifts[word_ids[last]] + hashes[word_ids[last]]
                byte, bit = _filter_place(digest)
                if not prefixes[byte] & bit:
                    break
                low, high = 0, len(entries)
                while low < high:
                    middle = (low + high) >> 1
                    low, high = (middle + 1, high) if entries[middle] < digest else (low, middle)
                if low < len(entries) and entries[low] == digest:
                    after = last + 1
                    found[count, 0], found[count, 1], found[count, 2] = first, after, low
            count += after > first + 1
            first = after
    return count
