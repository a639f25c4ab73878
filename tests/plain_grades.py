"""The graded rule of docs/method.md, by walking every chain. It shares only the weights with the package."""

import math
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import wnenrich
from wnenrich.wordnet.grading import WEIGHTS as W

# A letter for each relation, and one for the same edge walked backwards.
LETTERS = {
    "hypernym": "UD",
    "hyponym": "DU",
    "holonym": "WP",
    "meronym": "PW",
    "entailment": "EE",
    "cause": "EE",
    "similar_to": "SS",
    "also_see": "KK",
    "verb_group": "KK",
    "derivation": "VV",
    "pertainym": "VV",
    "antonym": "AA",
    "attribute": "OO",
    "domain": "OO",
}
# The letters of a chain, its kind, the weight of its shape, and the power of its senses.
SHAPES = [
    ("", "synonym", W.direct, W.direct_power),
    ("S", "similar", W.direct, W.direct_power),
    ("S?AS?", "antonym", W.straight, W.direct_power),
    ("U+", "hypernym", W.straight, W.power),
    ("D+", "hyponym", W.straight, W.power),
    ("U+D+", "sibling", W.bent, W.power),
    ("W+D*", "holonym", W.straight, W.power),
    ("U*P+", "meronym", W.straight, W.power),
    ("E+", "entailment", W.straight, W.power),
    ("[SK]+", "similar", W.straight, W.power),
    ("[SKVO]+", "other", W.bent, W.power),
    ("[^A]*A[^A]*(A[^A]*A[^A]*)*", "antonym", W.mixed, W.power),
    (".*", "other", W.mixed, W.power),
]
CONCRETE = "noun.(Tops|animal|artifact|body|food|location|object|person|plant|substance)"


class Sense(NamedTuple):
    lemma: str
    synset: object
    rank: int
    count: int


class Word(NamedTuple):
    names: set  # Its lemmas, and its spelling.
    senses: list[Sense]


def cost(weight, power=1):
    return round(math.log(weight) * (-100 * power))


@cache
def shape_of(letters):
    return next(shape[1:] for shape in SHAPES if re.fullmatch(shape[0], letters))


@cache
def letters_of(relation):
    return next(letters for name, letters in LETTERS.items() if relation.endswith(name))


class Rule:
    """edges: (synset, relation, synset). pointers: the same between (lemma, synset)s.

    place: a synset's depth, the size of its subtree, its count and its supersense.
    ends: the synsets of all the words that will be graded.
    """

    def __init__(self, edges, pointers, place, chi, ends):
        self.place, self.chi, self.ends = cache(place), chi, ends
        self.edges, self.pointers = defaultdict(set), defaultdict(set)
        lifted = [(one[1], relation, other[1]) for one, relation, other in pointers]
        for graph, triples in ((self.edges, [*edges, *lifted]), (self.pointers, pointers)):
            for one, relation, other in triples:
                if one != other:
                    graph[one].add((letters_of(relation)[0], other))
                    graph[other].add((letters_of(relation)[1], one))
        self.chains_from = cache(self._chains_from)

    def hop_cost(self, one, letter, other):
        total = cost(W.close_hop if letter in "UDSVA" else W.loose_hop)
        if letter in "UD":
            (_, below, _, _), (depth, above, count, supersense) = map(
                self.place, (one, other) if letter == "U" else (other, one)
            )
            breadth = W.concrete_breadth if re.fullmatch(CONCRETE, supersense) else W.abstract_breadth
            total += cost(min(1, below / above), breadth) + cost((depth + 1) / (depth + 2), W.height)
            total += cost(1 / (1 + count), W.commonness)
        return total

    def _chains_from(self, start):
        """{synset: {letters: cost}}. Long chains are walked upwards only; `grade` turns them round."""
        found, ring = defaultdict(dict), {(start, ""): 0}
        while ring:
            last, ring = ring, {}
            for (synset, letters), total in last.items():
                found[synset][letters] = total
                for letter, other in self.edges[synset]:
                    if len(letters) + (other not in self.ends) < self.chi or set(letters + letter) == {"U"}:
                        further = total + self.hop_cost(synset, letter, other)
                        ring[other, letters + letter] = min(further, ring.get((other, letters + letter), math.inf))
        return found

    def grade(self, word, other):
        """(hops, kind, strength), or None."""
        if word.names & other.names:
            return 0, "same", 1.0
        candidates, opposed = [], False
        for ours, our_cost in sense_costs(word):
            for theirs, their_cost in sense_costs(other):
                chains = dict(self.chains_from(ours.synset).get(theirs.synset, {}))
                back = self.chains_from(theirs.synset).get(ours.synset, {})
                chains |= {"D" * len(letters): total for letters, total in back.items() if set(letters) == {"U"}}
                opposed |= any(re.fullmatch("S?AS?", letters) for letters in chains)
                shaped = [(total, len(letters), *shape_of(letters)) for letters, total in chains.items()]
                for letter, kind in (("V", "derivation"), ("A", "antonym")):
                    if self.chi and (letter, theirs[:2]) in self.pointers[ours[:2]]:
                        shaped.append((cost(W.close_hop), 1, kind, W.direct, W.direct_power))
                for total, hops, kind, weight, power in shaped:
                    senses = sum(each * round(100 * power) // 100 for each in (our_cost, their_cost))
                    candidates.append((total + cost(weight) + senses, hops, wnenrich.KINDS.index(kind)))
        if not candidates:
            return None
        total, hops, kind = min(candidates)
        return hops, "antonym" if opposed else wnenrich.KINDS[kind], math.exp(-total / 100)


def sense_costs(word):
    frequencies = [sense.count + W.prior / sense.rank for sense in word.senses]
    familiarity = (1 + sum(sense.count for sense in word.senses)) ** W.familiarity
    return [
        (sense, cost(own / sum(frequencies) / familiarity)) for sense, own in zip(word.senses, frequencies, strict=True)
    ]


def rows_of(text):
    """{position: (hops, kind, strength)} for each token of an annotated text."""
    return [
        {j: (hops, wnenrich.KINDS[kind], strength) for j, hops, kind, strength in zip(*row, strict=True)}
        for row in zip(*(column.tolist() for column in text.links.values()), strict=True)
    ]


def rounded(rows):
    return [
        {j: (hops, kind, round(-100 * math.log(strength))) for j, (hops, kind, strength) in row.items()} for row in rows
    ]


def links(subjects, passage, rule, min_strength, max_distance=None):
    """The same form. Both texts are lists of `Word`s."""
    return [
        {
            j: found
            for j, other in enumerate(passage)
            if not (subjects is passage and (i == j or abs(i - j) > (max_distance or len(passage))))
            and word.senses
            and other.senses
            and (found := rule.grade(word, other))
            and found[2] >= min_strength
        }
        for i, word in enumerate(subjects)
    ]
