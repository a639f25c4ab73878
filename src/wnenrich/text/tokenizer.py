"""The built-in tokeniser. docs/method.md states its rules."""

import unicodedata

import numpy as np

from wnenrich.toolkit.arrays import Array, number, offsets_of
from wnenrich.toolkit.jit import kernel
from wnenrich.toolkit.spelling import Table, code_points, hash_slices

INVISIBLE_SPACES = "\ufeff\u200b"

_UNKNOWN, _SPACE, _SYMBOL, _APOSTROPHE, _LETTER, _DIGIT, _MARK = range(7)
_HAN = ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH", "IDEOGRAPHIC", "HANGZHOU NUMERAL")
_DOT, _COMMA, _NEWLINE = map(ord, ".,\n")
_D, _E, _L, _M, _N, _R, _S, _T, _V = map(ord, "delmnrstv")
_LOWER = 0x20  # OR-ing this lower-cases an ASCII letter.
_LOOKAHEAD = "\n" * 4


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or character in INVISIBLE_SPACES:
        return _SPACE
    if character in "'‘’":
        return _APOSTROPHE
    if category[0] == "M" or category == "Cf":
        return _MARK
    if category == "Nd":
        return _DIGIT
    if category[0] in "LN" and not unicodedata.name(character, "").startswith(_HAN):
        return _LETTER
    return _SYMBOL


# Filled in as characters turn up. Threads that race write the same values.
_KINDS = np.zeros(0x110000, np.uint8)


def _kinds_of(codes: Array) -> Array:
    kinds = _KINDS.take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == _UNKNOWN].tolist()):
        _KINDS[code] = _kind(chr(code))
    return _KINDS.take(codes)


_KINDS[:128] = [_kind(chr(code)) for code in range(128)]


def tokenize(texts: list[str]) -> tuple[Array, Array, Array, list[str], Array]:
    """The `offsets`, `starts`, `ends`, `words` and `word_ids` of `Tokens`."""
    joined = "\n".join([*texts, _LOOKAHEAD])
    codes = code_points(joined)
    text_starts = offsets_of([len(text) + 1 for text in texts])
    offsets = np.zeros(len(texts) + 1, np.int32)
    starts, ends = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    count = _split(codes, _kinds_of(codes), text_starts, offsets, starts, ends)
    starts, ends = starts[:count], ends[:count]

    word_ids = Table.of(hash_slices(codes, starts, ends)).numbers - 1
    spelled = np.empty(len(codes) + count, np.int32)
    size = _spell_once(codes, starts, ends, word_ids, np.empty(count, np.int32), spelled)
    if size >= 0:
        words = str(spelled[:size].data, "utf-32-le").split("\n")[:-1]
    else:
        words, word_ids = number(joined[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
    shift = text_starts[:-1].repeat(offsets[1:] - offsets[:-1])
    return offsets, starts - shift, ends - shift, words, word_ids


@kernel
def _clitic_length(codes: Array, kinds: Array, i: int) -> int:
    """The length of the clitic ('s 'd 'm 're 've 'll n't) that starts at i, or 0."""
    first, second = codes[i + 1] | _LOWER, codes[i + 2] | _LOWER
    length = 0
    if kinds[i] != _APOSTROPHE:
        if codes[i] | _LOWER == _N and kinds[i + 1] == _APOSTROPHE and second == _T:
            length = 3
    elif (first == _S) | (first == _D) | (first == _M):
        length = 2
    elif ((first == _R) | (first == _V)) & (second == _E) | (first == _L) & (second == _L):
        length = 3
    return length if kinds[i + length] < _LETTER else 0


@kernel
def _token_end(codes: Array, kinds: Array, start: int) -> int:
    end = start + 1
    if kinds[start] < _LETTER:
        if kinds[start] == _APOSTROPHE:
            end = max(end, start + _clitic_length(codes, kinds, start))
        while kinds[end] == _MARK:
            end += 1
        return end
    if codes[end] == _DOT and kinds[start] == _LETTER:  # Initials, as in U.S.
        while codes[end] == _DOT and kinds[end + 1] == _LETTER and kinds[end + 2] < _LETTER:
            end += 2
        return end + (end > start + 1 and codes[end] == _DOT)
    while True:
        while kinds[np.uint32(end)] >= _LETTER:
            end += 1
        if kinds[end - 1] != _DIGIT or kinds[end + 1] != _DIGIT or (codes[end] != _DOT) & (codes[end] != _COMMA):
            break
        end += 1
    if kinds[end] == _APOSTROPHE and _clitic_length(codes, kinds, end - 1):  # The n belongs to n't.
        return end + 2 if end == start + 1 else end - 1
    return end


@kernel
def _split(codes: Array, kinds: Array, text_starts: Array, offsets: Array, starts: Array, ends: Array) -> int:
    count = 0
    for text in range(len(text_starts) - 1):
        i = text_starts[text] + 0  # Adding widens it to 64 bits, so that `_token_end` compiles once.
        while i < text_starts[text + 1]:
            if kinds[i] == _SPACE:
                i += 1
            else:
                starts[count] = i
                i = _token_end(codes, kinds, i)
                ends[count] = i
                count += 1
        offsets[text + 1] = count
    return count


@kernel
def _spell_once(codes: Array, starts: Array, ends: Array, word_ids: Array, places: Array, spelled: Array) -> int:
    """Spell each distinct word on a line. Returns the size of that, or -1 if two words have one hash, and so one id."""
    n_words = size = 0
    for token in range(len(starts)):
        word, letters = word_ids[token], codes[starts[token] : ends[token]]
        if word == n_words:
            places[word] = size
            for i in range(len(letters)):
                spelled[size + i] = letters[i]
            spelled[size + len(letters)] = _NEWLINE
            n_words, size = n_words + 1, size + len(letters) + 1
        else:
            line = spelled[places[word] :]
            difference = line[len(letters)] ^ _NEWLINE
            for i in range(len(letters)):
                difference |= line[i] ^ letters[i]
            if difference:
                return -1
    return size
