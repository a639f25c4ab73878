"""From words to senses, as NLTK 3.10's `synsets` goes: the word itself, then its exceptions or else its base forms.

A lemma is a headword, known here by its number in a hash table. An entry is a lemma in one word class, numbered
`lemma * N_CLASSES + word_class`. A sense is an entry's membership of one synset.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, offsets_of
from wnenrich.toolkit.jit import kernel
from wnenrich.toolkit.spelling import Table, code_points, extend, hash_slices, hashes_of, number_of, spell
from wnenrich.wordnet.index import CLASSES, IndexFile

N_CLASSES = len(CLASSES)
ALL_CLASSES = (1 << N_CLASSES) - 1

# For each class, "suffix>ending", in the order that NLTK tries them.
_DETACHMENTS = (
    "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "er> est> er>e est>e",
    "",
)
_RULES = [[rule.split(">") for rule in rules.split()] for rules in _DETACHMENTS]


class _Rows(NamedTuple):
    """A `Ragged`, in a form that a kernel takes."""

    offsets: Array
    values: Array

    @classmethod
    def of(cls, rows: Ragged) -> "_Rows":
        return cls(rows.offsets, rows.values)


class _Tables(NamedTuple):
    lemmas: Table
    synsets: _Rows  # Of each entry. A place in `synsets.values` is a sense.
    exception_of: Array  # Each entry's row in `bases`, or -1.
    bases: _Rows  # The lemmas that an irregular form stands for.
    rule_offsets: Array  # Each class's rows in the next two.
    suffixes: _Rows
    endings: _Rows


class Found(NamedTuple):
    """Word i has the senses `senses[offsets[i]:offsets[i + 1]]`.

    A sense is `doubtful` if an earlier suffix rule had already explained the word, as "rate" explains "rated"
    before "rat" does.
    """

    offsets: Array
    senses: Array
    doubtful: Array


class Morphy:
    def __init__(self, index: IndexFile, n_synsets: int) -> None:
        self._index = index
        self._exceptions = exceptions = [line.split() for line in index.lines("exceptions")]
        index.check(all(len(line) > 1 and line[0] in (*CLASSES,) for line in exceptions), "exceptions")
        lemma_hashes = _line_hashes(index.text("lemmas"))
        n_lemmas = len(lemma_hashes)
        # Irregular forms that are no lemmas are numbered after them, and have no senses. Number 0 is "unknown".
        self.lemmas = Table.of(np.concatenate([lemma_hashes, hashes_of(spell([line[1] for line in exceptions]))]))
        index.check(self.lemmas.numbers[n_lemmas - 1] == n_lemmas, "lemmas")
        n_entries = (len(self.lemmas.numbers) + 1) * N_CLASSES

        stored = index.rows("sense_counts", "senses", n_lemmas * N_CLASSES, n_synsets)
        self.synsets = Ragged(np.pad(stored.offsets, (N_CLASSES, len(exceptions) * N_CLASSES), "edge"), stored.values)

        exception_of = np.full(n_entries, -1, np.int32)
        classes = np.array([CLASSES.index(line[0]) for line in exceptions], np.intp)
        exception_of[self.lemmas.numbers[n_lemmas:] * N_CLASSES + classes] = np.arange(len(exceptions))
        bases = self.lemmas.find(hashes_of(spell([base for line in exceptions for base in line[2:]])))
        self._tables = _Tables(
            self.lemmas,
            _Rows.of(self.synsets),
            exception_of,
            _Rows(offsets_of([len(line) - 2 for line in exceptions]), bases),
            offsets_of([len(rules) for rules in _RULES]),
            _Rows.of(spell([suffix for rules in _RULES for suffix, _ in rules])),
            _Rows.of(spell([ending for rules in _RULES for _, ending in rules])),
        )
        self._most_forms = 1 + max([*map(len, _RULES), *map(len, exceptions)])

    def senses(
        self, words: Ragged, classes: Array, most: int | None = None, *, fall_back: bool = False, repeats: bool = False
    ) -> Found:
        """The senses of each lower-case word in the classes of its bit mask, with `most` synsets in each class.

        fall_back: a word that has no senses in its classes gets those in the others.
        repeats: keep a sense whose synset the word has already, through another of its base forms.
        """
        forms, room = np.empty(self._most_forms, np.int32), 256 + 16 * len(words)
        while True:
            found = Found(np.zeros(len(words) + 1, np.int32), np.empty(room, np.int32), np.empty(room, np.bool_))
            if _look_up(self._tables, _Rows.of(words), classes, most or 2**30, fall_back, repeats, forms, found):
                size = found.offsets[-1]
                return Found(found.offsets, found.senses[:size], found.doubtful[:size])
            room *= 4

    def synsets_of(self, words: Ragged, classes: Array, most: int | None = None, *, fall_back: bool = False) -> Ragged:
        """As `senses`, but their synsets."""
        found = self.senses(words, classes, most, fall_back=fall_back)
        return Ragged(found.offsets, self.synsets.values.take(found.senses))

    def entries_of(self, senses: Array) -> Array:
        return self.synsets.offsets.searchsorted(senses, "right") - 1

    def phrase_forms(self) -> list[str]:
        """Every spelling with an underscore or a hyphen in it that has senses, inflected ones too."""
        lemmas = self._index.lines("lemmas")
        is_phrase = ["_" in lemma or "-" in lemma for lemma in lemmas]
        phrases = list(compress(lemmas, is_phrase))
        sense_counts = np.diff(self.synsets.offsets).reshape(-1, N_CLASSES)[1 : len(lemmas) + 1][is_phrase]
        forms = phrases + [line[1] for line in self._exceptions if "_" in line[1] or "-" in line[1]]
        for rules, counts in zip(_RULES, sense_counts.T.tolist(), strict=True):
            in_class = list(compress(phrases, counts))
            for suffix, ending in rules:
                forms += [lemma.removesuffix(ending) + suffix for lemma in in_class if lemma.endswith(ending)]
        found = self.senses(spell(forms), np.full(len(forms), ALL_CLASSES), 1)
        return list(compress(forms, np.diff(found.offsets).tolist()))


def _line_hashes(text: str) -> Array:
    codes = code_points(text + "\n")
    ends = np.flatnonzero(codes == ord("\n")).astype(np.int32)
    return hash_slices(codes, np.append(np.int32(0), ends[:-1] + 1), ends)


@kernel
def _look_up(
    tables: _Tables, words: _Rows, classes: Array, most: int, fall_back: bool, repeats: bool, forms: Array, found: Found
) -> bool:
    """Fill `found`, or return False if it is too short."""
    size = 0
    for i in range(len(classes)):
        word = words.values[words.offsets[i] : words.offsets[i + 1]]
        for wanted in (classes[i], ALL_CLASSES - classes[i]):
            for word_class in range(N_CLASSES):
                if wanted >> word_class & 1:
                    n_forms, n_sure = _base_forms(tables, word, word_class, forms)
                    size = _add_senses(tables.synsets, forms[:n_forms], n_sure, most, repeats, found, size)
                    if size < 0:
                        return False
            if size > found.offsets[i] or not fall_back:
                break
        found.offsets[i + 1] = size
    return True


@kernel
def _base_forms(tables: _Tables, word: Array, word_class: int, forms: Array) -> tuple[int, int]:
    """List in `forms` the entries that the word may be a form of. Returns their number, and how many are sure."""
    forms[0] = number_of(tables.lemmas, extend(0, word, 0, len(word))) * N_CLASSES + word_class
    count = 1
    exception = tables.exception_of[forms[0]]
    if exception >= 0:
        for k in range(tables.bases.offsets[exception], tables.bases.offsets[exception + 1]):
            forms[count] = tables.bases.values[k] * N_CLASSES + word_class
            count += 1
        return count, count
    suffixes, endings = tables.suffixes, tables.endings
    for rule in range(tables.rule_offsets[word_class], tables.rule_offsets[word_class + 1]):
        suffix = suffixes.values[suffixes.offsets[rule] : suffixes.offsets[rule + 1]]
        if _ends_with(word, suffix):
            stem = extend(0, word, 0, len(word) - len(suffix))
            base = extend(stem, endings.values, endings.offsets[rule], endings.offsets[rule + 1])
            entry = number_of(tables.lemmas, base) * N_CLASSES + word_class
            if tables.synsets.offsets[entry + 1] > tables.synsets.offsets[entry] and entry != forms[count - 1]:
                forms[count] = entry
                count += 1
    return count, 2


@kernel
def _ends_with(word: Array, suffix: Array) -> bool:
    matched = 0
    while matched < min(len(word), len(suffix)) and word[-1 - matched] == suffix[-1 - matched]:
        matched += 1
    return matched == len(suffix)


@kernel
def _add_senses(synsets: _Rows, entries: Array, n_sure: int, most: int, repeats: bool, found: Found, size: int) -> int:
    """Append the entries' senses to the `size` that are found. Returns the new size, or -1 if they do not fit."""
    first, n_synsets = size, 0
    for form in range(len(entries)):
        of_earlier_forms = found.senses[first:size]
        for sense in range(synsets.offsets[entries[form]], synsets.offsets[entries[form] + 1]):
            is_repeat = False
            for earlier in of_earlier_forms:
                is_repeat |= synsets.values[earlier] == synsets.values[sense]
            n_synsets += not is_repeat
            if repeats if is_repeat else n_synsets <= most:
                if size == len(found.senses):
                    return -1
                found.senses[size], found.doubtful[size] = sense, form >= n_sure
                size += 1
    return size
