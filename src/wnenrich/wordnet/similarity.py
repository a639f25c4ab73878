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


# One ancestor of one synset. What a measure needs lies together, because fetching it is most of the work.
_ANCESTOR = np.dtype(
    [
        ("synset", np.int32),
        ("hops", np.int8),  # Up to it.
        ("distance", np.int8),  # To it, by way of any synset above both.
        ("min_depth", np.int8),
        ("max_depth", np.int8),
    ]
)


class Ancestry(NamedTuple):
    """Synset i has the ancestors `offsets[i]` to `offsets[i + 1]`, itself among them. The last i is the root.

    They come in the order in which Wu and Palmer's measure prefers them: by `min_depth`, falling, then by name.
    """

    offsets: Array
    ancestors: Array
    class_ends: Array  # Synsets are numbered class by class.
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
        rows = np.zeros(len(order), _ANCESTOR)
        rows["synset"], rows["hops"] = ancestors[order], hops[order]
        rows["min_depth"], rows["max_depth"] = min_depths[rows["synset"]], np.append(max_depths, 0)[rows["synset"]]
        class_ends = np.bincount(classes, minlength=len(CLASSES)).cumsum()
        self._ancestry = Ancestry(offsets_of(np.bincount(owners)), rows, class_ends, np.array(class_depths, np.int32))
        _find_distances(self._ancestry, self._unmarked())

    def totals(self, counts: Array) -> Array:
        """Each synset's count, with those of all the synsets below it."""
        owners = owners_of(self._ancestry.offsets)
        return np.bincount(self._ancestry.ancestors["synset"], np.append(counts, 0)[owners])[:-1]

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
        return np.full(len(self._ancestry.offsets) - 1, -1, np.int32)


@kernel
def _mark(ours: Array, places: Array, marked: bool) -> None:
    """Give each of our ancestors its place among them, or else -1 again."""
    for place in range(len(ours)):
        places[np.uint32(ours[place].synset)] = place if marked else -1


@kernel
def _distance(ours: Array, places: Array, theirs: Array) -> int:
    """The fewest hops up to a common ancestor and down again."""
    shortest = _FAR
    for ancestor in theirs:
        place = places[np.uint32(ancestor.synset)]
        if place >= 0:
            shortest = min(shortest, ours[place].hops + ancestor.hops)
    return shortest


@kernel
def _find_distances(ancestry: Ancestry, places: Array) -> None:
    offsets, ancestors = ancestry.offsets, ancestry.ancestors
    for synset in range(len(places)):
        ours = ancestors[offsets[synset] : offsets[synset + 1]]
        _mark(ours, places, True)
        for place in range(len(ours)):
            above = ours[place].synset
            ours[place].distance = _distance(ours, places, ancestors[offsets[above] : offsets[above + 1]])
        _mark(ours, places, False)


@kernel
def _wu_palmer(synset: int, ours: Array, places: Array, theirs: Array) -> float:
    first = 0
    while first < len(theirs) and places[np.uint32(theirs[first].synset)] < 0:
        first += 1
    if first == len(theirs):
        return np.nan
    subsumer = theirs[first]
    for ancestor in theirs[first + 1 :]:
        if ancestor.min_depth < subsumer.min_depth:
            break
        if ancestor.synset == synset:  # Among equals, NLTK takes the first word's own synset.
            subsumer = ancestor
    twice_depth = 2.0 * (subsumer.max_depth + 1)
    return twice_depth / (twice_depth + ours[places[subsumer.synset]].distance + subsumer.distance)


@kernel
def _lin(both: float, content: Array, places: Array, theirs: Array) -> float:
    shared = -np.inf
    for ancestor in theirs:
        if places[np.uint32(ancestor.synset)] >= 0:
            shared = max(shared, content[ancestor.synset])
    return np.nan if both == 0 else 0.0 if shared == -np.inf else 2 * shared / both


@kernel
def _by_distance(measure: int, distance: int, depth: int) -> float:
    if distance == _FAR or (measure == _LCH and depth == 0):
        return np.nan
    return 1 / (distance + 1) if measure == _PATH else -np.log((distance + 1) / (2 * depth))


@kernel
def _class_of(synset: int, class_ends: Array) -> int:
    return (synset >= class_ends[0]) + (synset >= class_ends[1]) + (synset >= class_ends[2])


@kernel
def _compare(
    ancestry: Ancestry,
    measure: int,
    content: Array,
    words: tuple[Array, Array],
    others: tuple[Array, Array],
    crossed: bool,
    places: Array,
    scores: Array,
) -> None:
    offsets, ancestors, class_ends, class_depths = ancestry
    (word_offsets, word_synsets), (other_offsets, other_synsets) = words, others
    for i in range(len(scores)):
        for synset in word_synsets[word_offsets[i] : word_offsets[i + 1]]:
            ours, word_class = ancestors[offsets[synset] : offsets[synset + 1]], _class_of(synset, class_ends)
            _mark(ours, places, True)
            for column in range(scores.shape[1]):
                j = column if crossed else i
                for other in other_synsets[other_offsets[j] : other_offsets[j + 1]]:
                    if _class_of(other, class_ends) != word_class:
                        continue
                    theirs = ancestors[offsets[other] : offsets[other + 1]]
                    if measure == _WUP:
                        score = _wu_palmer(synset, ours, places, theirs)
                    elif measure == _LIN:
                        score = _lin(content[synset] + content[other], content, places, theirs)
                    else:
                        score = _by_distance(measure, _distance(ours, places, theirs), class_depths[word_class])
                    if score > scores[i, column] or np.isnan(scores[i, column]):
                        scores[i, column] = score
            _mark(ours, places, False)
