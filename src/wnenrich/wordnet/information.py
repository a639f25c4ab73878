"""Information content, for Lin's measure: minus the log of a synset's share of its class's counts."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from wnenrich.toolkit.arrays import Array
from wnenrich.toolkit.errors import SettingsError
from wnenrich.wordnet.index import CLASSES, IndexFile
from wnenrich.wordnet.similarity import Taxonomy

_NEVER_SEEN = 1e300  # NLTK's stand-in for infinity.

# NLTK's form: for each class, each synset's count by its offset in the data file, and their total at 0.
Counts = Mapping[str, Mapping[int, float]]


class Information:
    def __init__(self, index: IndexFile, taxonomy: Taxonomy, classes: Array, tag_counts: Array) -> None:
        self._index, self._classes = index, classes
        smoothed = tag_counts + 1
        self._counts, self._class_totals = taxonomy.totals(smoothed), np.bincount(classes, smoothed, len(CLASSES))
        self._own = self._content(self._counts, self._class_totals)

    def counts(self) -> dict[str, dict[int, float]]:
        table = {name: {0: total} for name, total in zip(CLASSES, self._class_totals.tolist(), strict=True)}
        for (name, offset), count in zip(self._keys, self._counts.tolist(), strict=True):
            table[name][offset] = count
        return table

    def content(self, ic: Counts | None) -> Array:
        """Of each synset, from these counts or else from the wordnet's own."""
        if ic is None:
            return self._own
        try:
            counts = np.array([ic.get(name, {}).get(offset, 0) for name, offset in self._keys], np.float64)
            class_totals = np.array([ic.get(name, {}).get(0, 0) for name in CLASSES], np.float64)
        except (AttributeError, TypeError, ValueError):
            raise SettingsError("ic must hold counts by class and offset, as `information_content()` does.") from None
        return self._content(counts, class_totals)

    def _content(self, counts: Array, class_totals: Array) -> Array:
        totals = class_totals[self._classes]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.select([totals == 0, counts == 0], [np.nan, _NEVER_SEEN], -np.log(counts / totals))

    @cached_property
    def _keys(self) -> list[tuple[str, int]]:
        offsets = self._index.numbers("offset_gaps", len(self._classes))
        for in_class in (self._classes == number for number in range(len(CLASSES))):
            offsets[in_class] = offsets[in_class].cumsum()
        return list(zip(map(CLASSES.__getitem__, self._classes.tolist()), offsets.tolist(), strict=True))
