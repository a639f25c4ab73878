"""Finding WordNet's multi-word entries in tokens.

Tokens spell an entry if they equal it in lower case, with "_" where whitespace parts them.
"""

from typing import NamedTuple

import numpy as np

from wnenrich.text.tokens import Tokens
from wnenrich.toolkit.arrays import Array, Ragged
from wnenrich.toolkit.jit import kernel
from wnenrich.toolkit.spelling import BASE, Table, extend, hashes_of, number_of, spell

_FILTER_BITS = 23
_GAP = ord("_")


class Matches(NamedTuple):
    """Match i is the tokens `starts[i]` to `ends[i]`, which spell `forms[form_ids[i]]`."""

    starts: Array
    ends: Array
    form_ids: Array


class PhraseFinder:
    def __init__(self, forms: list[str]) -> None:
        self.forms = spell(forms)
        self._table = Table.of(hashes_of(self.forms))
        self._firsts = self._table.firsts()
        # A bit for the hash of each prefix of a form, so that most searches end at their second token.
        self._prefixes = np.zeros(1 << _FILTER_BITS - 3, np.uint8)
        _mark_prefixes(self.forms.offsets, self.forms.values, self._prefixes)

    def find(self, tokens: Tokens, lower: Ragged) -> Matches:
        """The longest match at each place, from left to right, without overlaps. `lower` spells the words."""
        found = np.empty((len(tokens.word_ids) // 2, 3), np.int32)
        columns = tokens.offsets, tokens.starts, tokens.ends, tokens.word_ids, lower.offsets, lower.values
        count = _match(*columns, hashes_of(lower), self._prefixes, self._table, found)
        starts, ends, numbers = found[:count].T
        return Matches(starts, ends, self._firsts[numbers - 1])


@kernel
def _filter_place(digest: int) -> tuple[int, int]:
    bit = (digest * BASE >> 64 - _FILTER_BITS) & (1 << _FILTER_BITS) - 1
    return bit >> 3, 1 << (bit & 7)


@kernel
def _is_prefix(prefixes: Array, digest: int) -> bool:
    byte, bit = _filter_place(digest)
    return prefixes[byte] & bit != 0


@kernel
def _mark_prefixes(offsets: Array, codes: Array, prefixes: Array) -> None:
    for form in range(len(offsets) - 1):
        digest = 0
        for k in range(offsets[form], offsets[form + 1]):
            digest = extend(digest, codes, k, k + 1)
            byte, bit = _filter_place(digest)
            prefixes[byte] |= bit


@kernel
def _match(
    offsets: Array,
    starts: Array,
    ends: Array,
    word_ids: Array,
    word_offsets: Array,
    codes: Array,
    hashes: Array,
    prefixes: Array,
    table: Table,
    found: Array,
) -> int:
    count = 0
    for text in range(len(offsets) - 1):
        first = offsets[text]
        while first < offsets[text + 1]:
            digest, after = hashes[word_ids[first]], first + 1
            for last in range(first + 1, offsets[text + 1]):
                if starts[last] > ends[last - 1]:
                    digest = digest * BASE + _GAP + 1
                if not _is_prefix(prefixes, digest):
                    break
                digest = extend(digest, codes, word_offsets[word_ids[last]], word_offsets[word_ids[last] + 1])
                if not _is_prefix(prefixes, digest):
                    break
                number = number_of(table, digest)
                if number:
                    after = last + 1
                    found[count, 0], found[count, 1], found[count, 2] = first, after, number
            count += after > first + 1
            first = after
    return count
