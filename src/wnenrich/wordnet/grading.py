"""The graded rule as data: what a chain is worth, and what kind of link it makes. docs/method.md explains it.

A strength is a product of weights. It is computed as a sum of costs, which are whole numbers, so that it is the
same from either end of a chain and ties are exact.
"""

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

# Relations that grade alike are one step: its weight, and its relations.
STEPS = {
    "up": (0.9, HYPERNYMS),
    "down": (0.9, ("hyponym", "instance_hyponym")),
    "whole": (0.6, ("member_holonym", "part_holonym", "substance_holonym")),
    "part": (0.6, ("member_meronym", "part_meronym", "substance_meronym")),
    "entail": (0.7, ("entailment", "entailed_by", "cause", "caused_by")),
    "similar": (0.7, ("similar_to",)),
    "akin": (0.7, ("also_see", "verb_group")),
    "derive": (0.9, ("derivation", "pertainym", "has_pertainym")),
    "oppose": (0.7, ("antonym",)),
    "other": (0.7, ("attribute", *DOMAIN_RELATIONS)),
}
STEP_OF_LABEL = np.array([[name in labels for _, labels in STEPS.values()].index(True) for name in LABELS], np.int32)

SENSE_POWER = 0.5  # Of a sense's share of its word.
POINTER_POWER = 0.25  # The same, where WordNet relates the two words themselves.
DEPTH_POWER = 0.5  # A hop between hypernym and hyponym is longer near the top.
FAN_POWER = 0.15  # A hop says less if it is one of many.

# A chain's shape is the state of an automaton that reads its steps: the kind of link that it makes, a weight,
# and the shapes that further steps lead to. "*" is any other step. Weights never rise along a chain.
SHAPES: dict[str, tuple[str | None, float, dict[str, str]]] = {
    "same lemma": ("same", 1.0, {}),
    # From one word to another.
    "word": (None, 0.9, {"derive": "derived word", "oppose": "opposite word"}),
    "derived word": ("derivation", 0.9, {}),
    "opposite word": ("antonym", 0.9, {}),
    # Straight up or down the hypernyms.
    "line": (None, 0.9, {"up": "line up", "down": "line down"}),
    "line up": ("hypernym", 0.9, {"up": "line up"}),
    "line down": ("hyponym", 0.9, {"down": "line down"}),
    # An antonym, perhaps with similar-to on either side.
    "pole": (None, 0.9, {"similar": "near pole", "oppose": "opposite"}),
    "near pole": (None, 0.9, {"oppose": "opposite"}),
    "opposite": ("antonym", 0.9, {"similar": "near opposite"}),
    "near opposite": ("antonym", 0.9, {}),
    # Any chain.
    "synset": (
        "synonym",
        0.9,
        {
            "up": "above",
            "down": "below",
            "whole": "whole",
            "part": "part",
            "entail": "entailed",
            "similar": "alike",
            "akin": "alike",
            "*": "neighbour",
        },
    ),
    "above": ("hypernym", 0.9, {"up": "above", "down": "beside", "part": "part", "*": "mixed"}),
    "below": ("hyponym", 0.9, {"down": "below", "*": "mixed"}),
    "beside": ("sibling", 0.6, {"down": "beside", "*": "mixed"}),
    "whole": ("holonym", 0.9, {"whole": "whole", "down": "kind of whole", "*": "mixed"}),
    "kind of whole": ("holonym", 0.9, {"down": "kind of whole", "*": "mixed"}),
    "part": ("meronym", 0.9, {"part": "part", "*": "mixed"}),
    "entailed": ("entailment", 0.9, {"entail": "entailed", "*": "mixed"}),
    "alike": ("similar", 0.9, {"similar": "alike", "akin": "alike", "*": "mixed"}),
    "neighbour": ("other", 0.9, {"*": "mixed"}),
    "mixed": ("other", 0.3, {"*": "mixed"}),
}

# The last of these strengths is still a positive float32.
MAX_COST = 8000
_COSTS_PER_NAT = 100
STRENGTH_OF_COST = np.exp(np.arange(MAX_COST + 1) / -_COSTS_PER_NAT).astype(np.float32)


def cost_of(weights: ArrayLike, power: float = 1.0) -> Array:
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
