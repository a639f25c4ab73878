from itertools import pairwise

import pytest

import plain_links
import wnenrich
from helpers import command


def test_the_papers_chain():
    assert command("wnenrich", "explain", "keratin", "parrot").stdout.split("\n  ")[1:] == [
        "keratin.n.01",
        "-> substance holonym: feather.n.01",
        "-> part holonym: bird.n.01",
        "-> hyponym: parrot.n.01\n",
    ]


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("Was", "dog", "'Was' is a stop word"),
        ("dog", "xyzzy", "'xyzzy' is not in WordNet"),
        ("keratin", "parrot", "has 3 hops"),
    ],
)
def test_why_there_is_no_chain(source, target, reason):
    found = wnenrich.explain(source, target, chi=2)
    assert not found and found.hops is None and reason in str(found)


@pytest.mark.parametrize("options", [{}, {"phrases": True, "max_senses": 2, "max_distance": 8}])
def test_every_link_has_a_true_chain_of_its_length_and_nothing_else_has(nltk_wordnet, options):
    passage = "Two sea otters eat clams under an oak tree, while a parrot cleans its keratin."
    pair = wnenrich.Annotator(**options).annotate(passage, "Which aquatic mammals like shellfish?")
    for side in ("passage", "question"):
        for i, row in enumerate(plain_links.rows_of(getattr(pair, side))):
            for j in [*row, 0, 2, 8]:
                found = wnenrich.explain_link(pair, i, j, side)
                assert found.hops == row.get(j)
                for (one, other), relation in zip(pairwise(found.synsets), found.relations, strict=True):
                    assert nltk_wordnet.synset(other) in getattr(nltk_wordnet.synset(one), f"{relation}s")()
    assert "tagged CD" in wnenrich.explain_link(pair, 2, 0).reason
