"""The graded rule as data: what a chain is worth, and what kind of link it makes. docs/method.md explains it.

A strength is a product of weights. It is computed as a sum of costs, which are whole numbers, so that it is the
same from either end of a chain and ties are exact.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wnenrich.settings import DOMAIN_RELATIONS, HYPERNYMS, RELATIONS
from wnenrich.toolkit.arrays import Array

KINDS = (
    "same",
    "synonym",
    "derivation",
    "antonym",
    "hypernym",
    "hyponym",
    "sibling",
    "holonym",
    "meronym",
    "entailment",
    "similar",
    "other",
)

# WordNet names these relations in one direction only.
_REVERSED = {"entailment": "entailed_by", "cause": "caused_by", "pertainym": "has_pertainym"}
LABELS = (*RELATIONS, *_REVERSED.values())
_PAIRS = [
    *_REVERSED.items(),
    *((name, name.replace("hyper", "hypo")) for name in HYPERNYMS),
    *((f"{part}_holonym", f"{part}_meronym") for part in ("member", "part", "substance")),
    *((f"{part}_domain", f"in_{part}_domain") for part in ("topic", "region", "usage")),
]
_INVERSE_NAMES = dict(_PAIRS) | {back: name for name, back in _PAIRS}
INVERSES = np.array([LABELS.index(_INVERSE_NAMES.get(name, name)) for name in LABELS], np.int32)

# Relations that grade alike are one step.
STEPS = {
    "up": HYPERNYMS,
    "down": ("hyponym", "instance_hyponym"),
    "whole": ("member_holonym", "part_holonym", "substance_holonym"),
    "part": ("member_meronym", "part_meronym", "substance_meronym"),
    "entail": ("entailment", "entailed_by", "cause", "caused_by"),
    "similar": ("similar_to",),
    "akin": ("also_see", "verb_group"),
    "derive": ("derivation", "pertainym", "has_pertainym"),
    "oppose": ("antonym",),
    "other": ("attribute", *DOMAIN_RELATIONS),
}
STEP_OF_LABEL = np.array([[name in labels for labels in STEPS.values()].index(True) for name in LABELS], np.int32)


class Weights(NamedTuple):
    """Fitted to rated word pairs and to labelled links of SQuAD's training set."""

    # A sense weighs (its share of its word / (1 + the word's count) ** familiarity) ** power.
    prior: float = 5  # Most senses were never tagged, so each is granted this count, over its rank.
    familiarity: float = 0.5  # Common words meet by chance.
    power: float = 0.21
    direct_power: float = 0.17  # Words that WordNet relates directly leave less doubt about their senses.
    # Hops.
    close_hop: float = 0.98
    loose_hop: float = 0.6
    # Powers that weaken a hop between hypernym and hyponym: by how many times more synsets lie under the hypernym,
    # by how near the top it is, and by how common it is.
    concrete_breadth: float = 0.07
    abstract_breadth: float = 0.11  # People see that a trout is an animal, but hardly that golf is an event.
    height: float = 0.5
    commonness: float = 0.02
    # Shapes.
    direct: float = 0.95
    straight: float = 0.9
    bent: float = 0.5
    mixed: float = 0.3


WEIGHTS = Weights()
CLOSE_STEPS = ("up", "down", "similar", "derive", "oppose")


class Shape(NamedTuple):
    """A state of the automaton that reads a chain's steps. Weights never rise from one shape to the next."""

    kind: str | None  # Of the link that such a chain makes, if it makes one.
    weight: str | None  # A field of `Weights`. With no kind, it is the best that the chain can still come to.
    moves: dict[str, str]  # The shape that each further step leads to. "*" is any other step.


_ASTRAY = {"oppose": "contrary", "*": "mixed"}
_SIDEWAYS = dict.fromkeys(("similar", "akin", "derive", "other"), "sideways") | _ASTRAY
_ALIKE = dict.fromkeys(("similar", "akin"), "alike")
SHAPES = {
    "same lemma": Shape("same", None, {}),
    # A pointer from one word to another.
    "word": Shape(None, "direct", {"derive": "derived word", "oppose": "opposite word"}),
    "derived word": Shape("derivation", "direct", {}),
    "opposite word": Shape("antonym", "direct", {}),
    # An antonym, perhaps with similar-to on either side.
    "pole": Shape(None, "direct", {"similar": "near pole", "oppose": "opposite"}),
    "near pole": Shape(None, "direct", {"oppose": "opposite"}),
    "opposite": Shape("antonym", "straight", {"similar": "near opposite"}),
    "near opposite": Shape("antonym", "straight", {}),
    # One synset, or two that are similar.
    "near": Shape("synonym", "direct", {"similar": "much alike"}),
    "much alike": Shape("similar", "direct", {}),
    # Straight up or down the hypernyms.
    "line": Shape(None, "straight", {"up": "line up", "down": "line down"}),
    "line up": Shape("hypernym", "straight", {"up": "line up"}),
    "line down": Shape("hyponym", "straight", {"down": "line down"}),
    # Any other chain.
    "synset": Shape(
        None,
        "straight",
        _SIDEWAYS | _ALIKE | {"up": "above", "down": "below", "whole": "whole", "part": "part", "entail": "entailed"},
    ),
    "above": Shape(None, "straight", {"up": "above", "down": "beside", "part": "part"} | _ASTRAY),
    "below": Shape(None, "mixed", {"down": "below"} | _ASTRAY),
    "beside": Shape("sibling", "bent", {"down": "beside"} | _ASTRAY),
    "whole": Shape("holonym", "straight", {"whole": "whole", "down": "kind of whole"} | _ASTRAY),
    "kind of whole": Shape("holonym", "straight", {"down": "kind of whole"} | _ASTRAY),
    "part": Shape("meronym", "straight", {"part": "part"} | _ASTRAY),
    "entailed": Shape("entailment", "straight", {"entail": "entailed"} | _ASTRAY),
    "alike": Shape("similar", "straight", _SIDEWAYS | _ALIKE),
    "sideways": Shape("other", "bent", _SIDEWAYS),
    "mixed": Shape("other", "mixed", _ASTRAY),
    "contrary": Shape("antonym", "mixed", {"oppose": "mixed", "*": "contrary"}),
}

# The last of these strengths is still a positive float32.
MAX_COST = 8000
_COSTS_PER_NAT = 100
STRENGTH_OF_COST = np.exp(np.arange(MAX_COST + 1) / -_COSTS_PER_NAT).astype(np.float32)


def cost_of(weights: ArrayLike, power: float | Array = 1.0) -> Array:
    return np.rint(np.log(weights) * (-_COSTS_PER_NAT * power)).astype(np.int32)


def budget_of(min_strength: float) -> int:
    """The highest cost that is strong enough."""
    return int(np.count_nonzero(np.float32(min_strength) <= STRENGTH_OF_COST)) - 1


def unpack_grades(grades: Array) -> dict[str, Array]:
    """A grade is `cost << 16 | hops << 8 | kind`, so that the best chain has the lowest."""
    return {
        "hops": (grades >> 8).astype(np.uint8),
        "kinds": grades.astype(np.uint8),
        "strengths": STRENGTH_OF_COST.take(grades >> 16),
    }
