import random
from collections import defaultdict
from functools import cache
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import plain_links
import wnenrich
from wnenrich.links.paper import PaperLinker
from wnenrich.toolkit.arrays import Ragged, offsets_of


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.integers(0, 7), st.sampled_from([None, None, 1, 40]))
def test_kernel_equals_algorithm_1_on_random_graphs(seed, chi, max_distance):
    rng = random.Random(seed)
    n = rng.randint(1, 50)
    edges = [(rng.randrange(n), rng.randrange(n)) for _ in range(rng.randint(0, n + n // 2))]
    edges += [(b, a) for a, b in edges if rng.random() < 0.6]
    graph = defaultdict(list)
    for a, b in edges:
        graph[a].append(b)
    sets = [[], *(rng.choices(range(n), k=rng.randint(1, 3)) for _ in range(15))]
    passages = [rng.choices(range(16), k=rng.choice([0, 1, 9, 30, 70, 70, 300])) for _ in range(2)]
    questions = [[rng.choices(range(16), k=rng.randint(0, 6)) for _ in range(rng.randint(0, 2))] for _ in passages]
    texts = passages + [question for asked in questions for question in asked]

    found = PaperLinker(n, *np.array(edges, np.int32).reshape(-1, 2).T, chi, max_distance).link(
        offsets_of([len(text) for text in texts]),
        offsets_of([len(asked) for asked in questions]) + len(passages),
        Ragged(offsets_of([len(s) for s in sets]), np.array([x for s in sets for x in s], np.int32)),
        np.array([i for text in texts for i in text], np.int32),
    )

    phi = [[set(sets[i]) for i in passage] for passage in passages]
    jobs = [(own, own) for own in phi]
    jobs += [([set(sets[i]) for i in q], own) for own, asked in zip(phi, questions, strict=True) for q in asked]
    expected = [row for job in jobs for row in plain_links.links(*job, graph.__getitem__, chi, max_distance)]
    assert [
        list(zip(found.columns["z"][a:b], found.columns["hops"][a:b], strict=True)) for a, b in pairwise(found.offsets)
    ] == [list(row.items()) for row in expected]


def test_dev_equals_algorithm_1_on_nltk(dev_file, nltk_wordnet):
    from nltk.corpus import stopwords

    stop_words = set(stopwords.words("english")) - {"won", "haven", "don"}
    classes = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r", "RP": "r"}

    @cache
    def neighbours(synset):
        return [other for name in wnenrich.DEFAULT_RELATIONS for other in getattr(synset, f"{name}s")()]

    def phi(token, tag):
        if tag[:2] not in classes or token.lower() in stop_words:
            return set()
        return set(nltk_wordnet.synsets(token, classes[tag[:2]]) or nltk_wordnet.synsets(token))

    annotator = wnenrich.Annotator(chi=3)
    for stored in islice(wnenrich.read(dev_file), 0, None, 1000):
        pair = annotator.annotate(stored.passage.text, stored.question.text)
        passage, question = (list(map(phi, text.tokens, text.tags)) for text in (pair.passage, pair.question))
        assert plain_links.rows_of(pair.passage) == plain_links.links(passage, passage, neighbours, 3)
        assert plain_links.rows_of(pair.question) == plain_links.links(question, passage, neighbours, 3)
        within_3 = [{j: hops for j, hops in row.items() if hops <= 3} for row in plain_links.rows_of(stored.passage)]
        assert within_3 == plain_links.rows_of(pair.passage)


@pytest.mark.parametrize(
    ("passage", "question", "subject", "target", "hops"),
    [
        (
            "Teachers may use a lesson plan to facilitate student learning.",
            "What can a teacher use to help students learn?",
            "help",
            "facilitate",
            0,
        ),
        ("Teachers may use a lesson plan.", "What can a teacher use to help students learn?", "teacher", "Teachers", 0),
        ("The garment industry is growing in Brooklyn.", "In what borough is it?", "borough", "Brooklyn", 1),
        ("The parrot talks.", "What is keratin?", "keratin", "parrot", 3),
        ("They hope to win.", "Who won?", "won", "win", 0),
    ],
)
def test_the_papers_examples(annotator, passage, question, subject, target, hops):
    pair = annotator.annotate(passage, question)
    row = plain_links.rows_of(pair.question)[pair.question.tokens.index(subject)]
    assert row[pair.passage.tokens.index(target)] == hops


def test_links_per_word_is_near_the_papers_table_2(dev_file):
    assert wnenrich.stats(dev_file)["links_per_word"] == pytest.approx([0.39, 0.63, 1.24, 2.21, 3.68, 5.58], rel=0.12)


def test_function_words_have_no_links(annotator):
    assert annotator.annotate("Washington was in Indiana or Oregon.", "was in or").question.z.tolist() == [[], [], []]


def test_too_many_links_are_refused_and_max_distance_is_the_way_out(annotator):
    with pytest.raises(wnenrich.LimitError, match=r"'dog dog.*--max-distance N"):
        annotator.annotate("dog " * 200_000)
    pair = wnenrich.Annotator(max_distance=2).annotate("dog " * 200_000, "a dog")
    assert pair.passage.z[1000].tolist() == [998, 999, 1001, 1002]
    assert len(pair.question.z[1]) == 200_000


def test_the_limit_is_on_a_passage_and_not_on_its_batch(annotator, monkeypatch):
    monkeypatch.setattr("wnenrich.links.words.MAX_LINKS", 100)
    records = [wnenrich.Record("dog " * n) for n in (10, 9, 8)]
    assert [len(pair.passage.z.values) for pair in annotator.annotate_records(records)] == [90, 72, 56]
