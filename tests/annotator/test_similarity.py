import math
import random
from itertools import pairwise, product

import numpy as np
import pytest

import wnenrich
from helpers import assert_refused, command

AWKWARD = ["entity", "be", "Einstein", "geese", "person", "dog", "run", "inhibit", "quickly", "xyzzy", "", "sea otter"]


@pytest.fixture(scope="module")
def wordnet(annotator):
    return annotator.wordnet


def nltk_similarity(nltk_wordnet, word, other, measure, classes="nv", ic=None):
    scores = []
    for word_class in classes:
        for one, two in product(*(nltk_wordnet.synsets(each.replace(" ", "_"), word_class) for each in (word, other))):
            if measure == "lin" and one.name() == two.name() == "entity.n.01":
                continue  # NLTK divides by zero.
            scores.append(getattr(one, f"{measure}_similarity")(two, *[ic] * (measure == "lin")))
    return max((score for score in scores if score is not None), default=math.nan)


@pytest.mark.parametrize("measure", ["path", "wup", "lch", "lin"])
def test_each_measure_equals_nltks(wordnet, nltk_wordnet, measure):
    rng, ic = random.Random(0), wordnet.information_content()
    words = [name.rsplit(".", 2)[0] for name in rng.sample(wordnet.names, 160)]
    pairs = [*pairwise(words), *product(AWKWARD[:6], AWKWARD), *zip(words, words, strict=True)]
    expected = [nltk_similarity(nltk_wordnet, *pair, measure, ic=ic) for pair in pairs]
    np.testing.assert_allclose(wordnet.similarity(*zip(*pairs, strict=True), measure), expected, atol=1e-12)
    matrix = wordnet.similarity_matrix(AWKWARD[:6], AWKWARD, measure)
    np.testing.assert_allclose(matrix.ravel(), expected[159 : 159 + matrix.size], atol=1e-12)


def test_a_named_class(wordnet, nltk_wordnet):
    for word_class, measure in product("nvar", ["path", "wup"]):
        expected = nltk_similarity(nltk_wordnet, "well", "fast", measure, word_class)
        assert wordnet.similarity("well", "fast", measure, word_class) == pytest.approx(expected)


def test_information_content_adds_up_wordnets_counts(wordnet, nltk_wordnet):
    ic, parrot = wordnet.information_content(), nltk_wordnet.synset("parrot.n.01")
    below = {parrot, *parrot.closure(lambda synset: synset.hyponyms() + synset.instance_hyponyms())}
    assert ic["n"][parrot.offset()] == sum(1 + sum(lemma.count() for lemma in each.lemmas()) for each in below)
    assert ic["n"][0] == ic["n"][nltk_wordnet.synset("entity.n.01").offset()]


def test_lin_takes_nltks_tables(wordnet, nltk_wordnet):
    class Corpus:
        def words(self):
            return ["dog", "dog", "cat", "run", "walk", "chair"]

    ic = nltk_wordnet.ic(Corpus(), smoothing=0)
    for pair in [("dog", "cat"), ("run", "walk"), ("dog", "parrot")]:
        expected = nltk_similarity(nltk_wordnet, *pair, "lin", ic=ic)
        assert wordnet.similarity(*pair, "lin", ic=ic) == pytest.approx(expected)


def test_antonyms_equal_nltks(wordnet, nltk_wordnet):
    for word in ["good", "man", "rise", "light", "quickly", "parrot"]:
        expected = {other.name().lower() for lemma in nltk_wordnet.lemmas(word) for other in lemma.antonyms()}
        assert set(wordnet.antonyms(word)) == expected
    assert (wordnet.antonyms("Bought"), wordnet.antonyms("light", "n"), wordnet.antonyms("xyzzy")) == (
        ["sell"],
        ["dark"],
        [],
    )


def test_bad_arguments_are_refused(wordnet):
    assert wordnet.similarity([], []).shape == (0,)
    for arguments, words in [
        ((["a"], ["b", "c"]), "similarity_matrix"),
        (([None], ["b"]), "string"),
        (("a", "b", "cosine"), "wup"),
        (("a", "b", "wup", "noun"), "word class"),
    ]:
        with pytest.raises(wnenrich.Error, match=words):
            wordnet.similarity(*arguments)


def test_the_command():
    assert command("wnenrich", "similarity", "dog", "cat", "--measure", "path").stdout == "0.2\n"
    unknown = command("wnenrich", "similarity", "dog", "xyzzy")
    assert (unknown.stdout, "'xyzzy' is not in WordNet" in unknown.stderr) == ("nan\n", True)
    assert_refused(command("wnenrich", "similarity", "dog", "cat", "--measure", "cosine"), "path, wup, lch, lin")
