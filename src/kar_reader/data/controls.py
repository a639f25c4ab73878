"""Experimental controls, which take away some of what the links say."""

import numpy as np

from kar_reader.data.padding import RowLinks, Rows
from wnenrich import KINDS
from wnenrich.toolkit import Array


def controlled(links: RowLinks, control: str, side: Rows, passages: Rows, lower_ids: Array) -> RowLinks:
    """`control` is a value of the setting `links`. `lower_ids` numbers the words without regard to case."""
    if control == "wordnet":
        return links
    if control == "none":
        return links.take(np.zeros(0, int))
    if control == "same":
        return links.take(side.examples.links["kinds"][links.ids] == KINDS.index("same"))
    identical = lower_ids[side.words.take(links.sources)] == lower_ids[passages.words.take(links.targets(passages))]
    if control == "identical":
        return links.take(identical)
    # A hash of the link, so that it points to the same place in any batch.
    sizes = passages.lengths[links.rows]
    key = (links.sources % side.width * 7919 + links.positions) * 1009 + sizes
    scrambled = key * 2654435761 >> 13  # Knuth's multiplicative hash.
    return links._replace(positions=np.where(identical, links.positions, scrambled % sizes))
