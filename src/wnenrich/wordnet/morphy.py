"""From words to synsets, as NLTK 3.10's `synsets` goes: the word itself, then its exceptions or else its base forms."""

from itertools import chain, compress

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, offsets_of
from wnenrich.toolkit.jit import kernel
from wnenrich.toolkit.spelling import Table, extend, hashes_of, slot_of, spell
from wnenrich.wordnet.index import CLASSES, Index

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
_RULE_BOUNDS = offsets_of([len(rules) for rules in _RULES])
_RULE_PARTS = spell(list(chain.from_iterable(chain.from_iterable(_RULES))))


class Morphy:
    def __init__(self, index: Index) -> None:
        self._index = index
        lemmas = np.frombuffer(bytearray(str(index["lemmas"].data, "utf-8") + "\n", "utf-32-le"), np.int32)
        ends = np.flatnonzero(lemmas == ord("\n")).astype(np.int32)
        hashes = hashes_of(
            Ragged(np.append(np.int32(0), ends - np.arange(len(ends), dtype=np.int32)), np.delete(lemmas, ends))
        )
        self._exceptions = exceptions = [line.split() for line in index.lines("exceptions")]
        # Lemma i is key i + 1. Irregular forms that are no lemmas come after them, with no senses.
        self._keys = Table(np.concatenate([hashes, hashes_of(spell([line[1] for line in exceptions]))]))
        counts = np.zeros((len(self._keys.numbers) + 1) * N_CLASSES, np.int32)
        counts[N_CLASSES : (len(ends) + 1) * N_CLASSES] = index["sense_counts"]
        self._senses = Ragged(offsets_of(counts), index["senses"].astype(np.int32))
        self._exception_lines = np.full((len(self._keys.numbers) + 1, N_CLASSES), -1, np.int32)
        classes = np.array([CLASSES.index(line[0]) for line in exceptions], np.intp)
        self._exception_lines[self._keys.numbers[len(ends) :], classes] = np.arange(len(exceptions))
        bases = self._keys.find(hashes_of(spell([base for line in exceptions for base in line[2:]])))
        self._bases = Ragged(offsets_of([len(line) - 2 for line in exceptions]), bases)

    def senses(self, words: Ragged, rows: Array, classes: Array, most: int | None = None) -> Ragged:
        """The synsets of each lower-case word `words[rows[i]]` in the classes of the bit mask `classes[i]`.

        A negative mask -m means the classes of m or, if those have none, all. `most` is for each class.
        """
        offsets, room = np.zeros(len(rows) + 1, np.int32), 256 + 16 * len(rows)
        tables: tuple[Array, ...] = self._keys.slots, self._exception_lines, self._bases.offsets, self._bases.values
        tables += self._senses.offsets, self._senses.values, _RULE_BOUNDS, _RULE_PARTS.offsets, _RULE_PARTS.values
        while True:
            found = np.empty(room, np.int32)
            if _look_up(words.offsets, words.values, rows, classes, most or 2**30, offsets, found, *tables):
                return Ragged(offsets, found[: offsets[-1]])
            room *= 4

    def phrase_forms(self) -> list[str]:
        """Every spelling with an underscore or a hyphen in it that has senses, inflected ones too."""
        lemmas = self._index.lines("lemmas")
        is_phrase = ["_" in lemma or "-" in lemma for lemma in lemmas]
        phrases = list(compress(lemmas, is_phrase))
        counts = self._index["sense_counts"].reshape(-1, N_CLASSES)[is_phrase]
        forms = phrases + [line[1] for line in self._exceptions if "_" in line[1] or "-" in line[1]]
        for rules, members in zip(_RULES, (list(compress(phrases, own.tolist())) for own in counts.T), strict=True):
            for suffix, ending in rules:
                forms += [lemma.removesuffix(ending) + suffix for lemma in members if lemma.endswith(ending)]
        rows = np.arange(len(forms))
        found = self.senses(spell(forms), rows, np.full(len(forms), ALL_CLASSES), 1)
        return list(compress(forms, np.diff(found.offsets).tolist()))


@kernel
def _look_up(
    word_offsets: Array,
    codes: Array,
    rows: Array,
    classes: Array,
    most: int,
    offsets: Array,
    found: Array,
    slots: Array,
    exception_lines: Array,
    base_offsets: Array,
    bases: Array,
    sense_offsets: Array,
    senses: Array,
    rule_bounds: Array,
    part_offsets: Array,
    parts: Array,
) -> bool:
    """Returns False if `found` is too short. Rule r has the suffix `parts` 2r and the ending 2r + 1."""
    size = 0
    for i in range(len(rows)):
        start, end = word_offsets[rows[i]], word_offsets[rows[i] + 1]
        own = slots[slot_of(slots, extend(0, codes, start, end)), 1]
        mask = abs(classes[i])
        for turn in range(2 * N_CLASSES):
            word_class = turn % N_CLASSES
            if turn == N_CLASSES:
                mask = ~mask if classes[i] < 0 and size == offsets[i] else 0
            if not mask >> word_class & 1:
                continue
            line, class_start = exception_lines[own, word_class], size
            first, last = rule_bounds[word_class], rule_bounds[word_class + 1]
            if line >= 0:
                first, last = base_offsets[line], base_offsets[line + 1]
            for form in range(first - 1, last):
                if form < first:
                    key = own
                elif line >= 0:
                    key = bases[form]
                else:
                    suffix, ending = part_offsets[2 * form], part_offsets[2 * form + 1]
                    stem = end
                    while (
                        end - stem < ending - suffix
                        and stem > start
                        and codes[stem - 1] == parts[ending - 1 - end + stem]
                    ):
                        stem -= 1
                    if end - stem < ending - suffix:
                        continue
                    digest = extend(extend(0, codes, start, stem), parts, ending, part_offsets[2 * form + 2])
                    key = slots[slot_of(slots, digest), 1]
                form_start, row = size, key * N_CLASSES + word_class
                for sense in range(sense_offsets[row], sense_offsets[row + 1]):
                    new = size - class_start < most
                    for earlier in range(class_start, form_start):
                        new &= found[earlier] != senses[sense]
                    if size == len(found):
                        return False
                    found[size] = senses[sense]
                    size += new
        offsets[i + 1] = size
    return True
