"""How alike two words are, by their places among the hypernyms. Each measure equals NLTK's, quirks and all.

As there, every synset but a noun also lies under a made-up root, one hop above its furthest hypernym.
"""

from typing import NamedTuple

import numpy as np

from wnenrich.toolkit.arrays import Array, Ragged, offsets_of, owners_of
from wnenrich.toolkit.jit import kernel
from wnenrich.wordnet.graph import Graph
from wnenrich.wordnet.index import CLASSES

MEASURES = ("path", "wup", "lch", "lin")
_PATH, _WUP, _LCH, _LIN = range(len(MEASURES))
_FAR = 1 << 20


class Ancestry(NamedTuple):
    """Synset i has the ancestors `offsets[i]` to `offsets[i + 1]`, itself among them. The last i is the root.

    They come in the order in which Wu and Palmer's measure prefers them: by `min_depths`, falling, then by name.
    """

    offsets: Array
    ancestors: Array
    hops: Array  # Up to each ancestor.
    distances: Array  # To each ancestor, by way of any synset above both.
    min_depths: Array
    max_depths: Array
    classes: Array
    class_depths: Array


class Taxonomy:
    def __init__(self, upward: Graph, names: list[str], classes: Array, max_depths: Array) -> None:
        root = n_synsets = upward.n_synsets
        each = np.arange(n_synsets + 1, dtype=np.int32)
        rings, reached = upward.closures(Ragged(each, each[:-1]), int(max_depths.max(initial=0)) + 1)
        ring_sizes = np.diff(rings)
        owners, hops = np.divmod(
            np.arange(ring_sizes.size, dtype=np.int32).repeat(ring_sizes.ravel()), len(rings.T) - 1
        )
        is_top = np.diff(upward.offsets)[reached] == 0
        min_depths = np.append(max_depths, np.int32(0))
        np.minimum.at(min_depths, owners[is_top], hops[is_top])

        rooted = np.flatnonzero(classes != CLASSES.index("n")).astype(np.int32)
        owners = np.concatenate([owners, rooted, [root]], dtype=np.int32)
        ancestors = np.concatenate([reached, np.full(len(rooted) + 1, root)]).astype(np.int32)
        hops = np.concatenate([hops, np.count_nonzero(ring_sizes[rooted], axis=1), [0]], dtype=np.int32)

        by_name = np.array([root, *sorted(range(n_synsets), key=names.__getitem__)])
        preference = by_name[np.argsort(-min_depths[by_name], kind="stable")].argsort()
        order = np.argsort(owners.astype(np.int64) << 32 | preference[ancestors], kind="stable")
        class_depths = [max_depths[classes == i].max(initial=0) + (name != "n") for i, name in enumerate(CLASSES)]
        self._ancestry = Ancestry(
            offsets_of(np.bincount(owners)),
            ancestors[order],
            hops[order],
            np.empty(len(order), np.int32),
            min_depths,
            np.append(max_depths, np.int32(0)),
            classes,
            np.array(class_depths, np.int32),
        )
        _find_distances(self._ancestry, self._unmarked())

    def totals(self, counts: Array) -> Array:
        """Each synset's count, with those of all the synsets below it."""
        owners = owners_of(self._ancestry.offsets)
        return np.bincount(self._ancestry.ancestors, np.append(counts, 0)[owners])[:-1]

    def compare(self, ours: Ragged, theirs: Ragged, measure: str, content: Array | None, *, crossed: bool) -> Array:
        """The best score between the synsets of row i of each or, if `crossed`, of every row with every row.

        content: each synset's information content, for "lin".
        """
        scores = np.full((len(ours), len(theirs) if crossed else 1), np.nan)
        content = np.zeros(0) if content is None else np.append(content, -np.inf)
        rows = (ours.offsets, ours.values), (theirs.offsets, theirs.values)
        _compare(self._ancestry, MEASURES.index(measure), content, *rows, crossed, self._unmarked(), scores)
        return scores if crossed else scores[:, 0]

    def _unmarked(self) -> Array:
        return np.full(len(self._ancestry.min_depths), -1, np.int32)


@kernel
def _mark(ancestry: Ancestry, synset: int, places: Array, marked: bool) -> None:
    """Give each of the synset's ancestors its place in the synset's row, or else -1 again."""
    for place in range(ancestry.offsets[synset], ancestry.offsets[synset + 1]):
        places[ancestry.ancestors[place]] = place if marked else -1


@kernel
def _distance(ancestry: Ancestry, places: Array, other: int) -> int:
    """The fewest hops from the marked synset up to a common ancestor, and down to `other`."""
    shortest = _FAR
    for theirs in range(ancestry.offsets[other], ancestry.offsets[other + 1]):
        ours = places[ancestry.ancestors[theirs]]
        if ours >= 0:
            shortest = min(shortest, ancestry.hops[ours] + ancestry.hops[theirs])
    return shortest


@kernel
def _find_distances(ancestry: Ancestry, places: Array) -> None:
    for synset in range(len(places)):
        _mark(ancestry, synset, places, True)
        for place in range(ancestry.offsets[synset], ancestry.offsets[synset + 1]):
            ancestry.distances[place] = _distance(ancestry, places, ancestry.ancestors[place])
        _mark(ancestry, synset, places, False)


@kernel
def _wu_palmer(ancestry: Ancestry, places: Array, synset: int, other: int) -> float:
    best = -1
    for theirs in range(ancestry.offsets[other], ancestry.offsets[other + 1]):
        ancestor = ancestry.ancestors[theirs]
        if best >= 0 and ancestry.min_depths[ancestor] < ancestry.min_depths[ancestry.ancestors[best]]:
            break
        if places[ancestor] >= 0 and (best < 0 or ancestor == synset):  # Among equals, NLTK takes the first synset.
            best = theirs
    if best < 0:
        return np.nan
    subsumer = ancestry.ancestors[best]
    twice_depth = 2.0 * (ancestry.max_depths[subsumer] + 1)
    return twice_depth / (ancestry.distances[places[subsumer]] + ancestry.distances[best] + twice_depth)


@kernel
def _lin(ancestry: Ancestry, content: Array, places: Array, synset: int, other: int) -> float:
    shared = -np.inf
    for theirs in range(ancestry.offsets[other], ancestry.offsets[other + 1]):
        if places[ancestry.ancestors[theirs]] >= 0:
            shared = max(shared, content[ancestry.ancestors[theirs]])
    both = content[synset] + content[other]
    return np.nan if both == 0 else 0.0 if shared == -np.inf else 2 * shared / both


@kernel
def _score(ancestry: Ancestry, measure: int, content: Array, places: Array, synset: int, other: int) -> float:
    if measure == _WUP:
        return _wu_palmer(ancestry, places, synset, other)
    if measure == _LIN:
        return _lin(ancestry, content, places, synset, other)
    distance, depth = _distance(ancestry, places, other), ancestry.class_depths[ancestry.classes[synset]]
    if distance == _FAR or (measure == _LCH and depth == 0):
        return np.nan
    return 1 / (distance + 1) if measure == _PATH else -np.log((distance + 1) / (2 * depth))


@kernel
def _compare(
    ancestry: Ancestry,
    measure: int,
    content: Array,
    ours: tuple[Array, Array],
    theirs: tuple[Array, Array],
    crossed: bool,
    places: Array,
    scores: Array,
) -> None:
    (our_offsets, our_synsets), (their_offsets, their_synsets) = ours, theirs
    for i in range(len(scores)):
        for synset in our_synsets[our_offsets[i] : our_offsets[i + 1]]:
            _mark(ancestry, synset, places, True)
            for column in range(scores.shape[1]):
                j = column if crossed else i
                for other in their_synsets[their_offsets[j] : their_offsets[j + 1]]:
                    if ancestry.classes[other] == ancestry.classes[synset]:
                        score = _score(ancestry, measure, content, places, synset, other)
                        if score > scores[i, column] or np.isnan(scores[i, column]):
                            scores[i, column] = score
            _mark(ancestry, synset, places, False)
